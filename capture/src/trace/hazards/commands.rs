//! Tells of each command: what orders it, which objects it names, and whether it is accepted.

use super::host_memory::Transferred;
use super::reporter::Reporter;
use super::tasks::{Tasks, memory_objects};
use crate::api::{Args, Call, Effect, Handle, Id, Kind, kind};
use crate::cl::Event;
use crate::objects::transfers::Transfer;
use crate::objects::{Numbers, command_buffers, queues};
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::step::{Enqueue, Role, Step};

impl Reporter {
    /// Tells of a command before the driver gets it, since the driver may not survive it.
    pub(super) fn enqueue(&self, call: &Call, numbers: &Numbers) {
        let Some(queue) = queue_of(call) else {
            return;
        };
        let command = numbers.enqueue;
        let site = self.site_of(call);
        let known_queue = queues::get(queue);
        let tasks = Tasks {
            reporter: self,
            context: lock(&self.contexts)
                .get(&queue)
                .copied()
                .unwrap_or(Handle::NULL),
            queue: known_queue.as_deref(),
        };
        let transfer = Transfer::of(call);
        let transferred = Transferred {
            command,
            site,
            queue,
            context: tasks.context,
            is_on_cpu: tasks.queue.is_some_and(|it| it.is_cpu),
        };
        let mut watches = Vec::new();
        if call.blocks() {
            self.host_memory.look(&|| site);
        } else if let Some(transfer) = &transfer {
            watches = self.host_memory.prepare(transfer, &transferred);
        }

        for task in tasks.of(call, transfer.as_ref(), numbers.launches()) {
            self.send(Step::Task { command, task });
        }
        self.send(Step::Enqueuing(describe(call, command, site, queue)));

        let needs_event = watches.iter().any(|watch| watch.needs_event());
        let own_event = needs_event.then(|| Event::of_call(call)).flatten();
        if !call.forward_succeeds() {
            return self.send(Step::Refused { command });
        }
        let event = call.forward_for_event();
        self.send(Step::Accepted {
            command,
            event: event.map(Handle::word),
            mapped_at: mapped_at(call),
        });
        self.host_memory.add(watches, event, own_event);
        if call.blocks() && tasks.queue.is_some_and(|it| it.in_order) {
            self.host_memory.forget_queue(queue);
        }
    }
}

fn queue_of(call: &Call) -> Option<Handle> {
    let Args::clEnqueueCommandBufferKHR(args) = call.args() else {
        return Some(call.get::<kind::Queue>()?.handle());
    };
    let own = || command_buffers::get(args.command_buffer.handle()).map(|it| it.queue);
    let given = args.queues.items().first().map(|queue| queue.handle());
    // One that has been released has no queue that we know.
    given.or_else(own).or(Some(Handle::NULL))
}

fn describe(call: &Call, number: u64, site: u32, queue: Handle) -> Enqueue {
    let events = call.wait_list().unwrap_or_default().iter();
    let mut waits_for: Vec<u64> = events.map(|event| event.handle().word()).collect();
    let mut signals = Vec::new();
    let words = |handles: &[Handle]| handles.iter().map(|it| it.word()).collect::<Vec<_>>();
    match call.args() {
        Args::clEnqueueWaitSemaphoresKHR(it) => waits_for.extend(words(it.sema_objects.items())),
        Args::clEnqueueSignalSemaphoresKHR(it) => signals = words(it.sema_objects.items()),
        _ => {}
    }
    Enqueue {
        number,
        site,
        queue: queue.word(),
        role: role_of(call),
        blocks: call.blocks(),
        waits_for,
        signals,
        objects: objects_of(call),
    }
}

fn role_of(call: &Call) -> Role {
    match call.entry.id() {
        Id::clEnqueueMarker | Id::clEnqueueMarkerWithWaitList => Role::Marker,
        Id::clEnqueueCommandBufferKHR => Role::CommandBuffer,
        _ if call.entry.has(Effect::Synchronizes) => Role::Barrier,
        _ if call.has_callback() => Role::CallsHost,
        _ => Role::Plain,
    }
}

/// Returns the handles of the objects that a call names, apart from its events.
fn objects_of(call: &Call) -> Vec<u64> {
    let is_other = |kind| matches!(kind, Kind::Queue | Kind::Kernel | Kind::CommandBuffer);
    let others = call.arguments().filter(|it| is_other(it.kind));
    let others = others.map(|argument| argument.word);
    others.chain(memory_objects(call)).collect()
}

/// Returns the address at which an accepted call maps memory.
fn mapped_at(call: &Call) -> Option<u64> {
    match call.args() {
        Args::clEnqueueSVMMap(args) => Some(args.svm_ptr as u64),
        _ => call.entry.takes(Kind::MapFlags).then(|| call.forward()),
    }
}
