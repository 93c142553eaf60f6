//! This process's one [`Protocol`], bound to the real driver, and the functions through which the
//! hooks inform it of the application's calls.

use super::ordering::{
    self, Admission, Command, Driver, ExtendedWaitList, Host, Mark, MemorySet, Protocol,
    StagedLaunch, Turn,
};
use super::snapshot::{DeviceSnapshot, release_pinned_buffers, release_scanners, written_by};
use crate::api::{self, Call, EventRef, Handle, QueueRef, kind};
use crate::cl::{self, EventState};
use crate::objects::{events, extensions, queues};
use crate::os;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

pub static PROTOCOL: Protocol<OpenCl> = Protocol::new(OpenCl);
/// Until a user event has failed, nobody need ask about the events of a wait list.
static A_USER_EVENT_HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// Must be held around each uncaptured call that adds a command to `queue`. The command is taken to
/// write to any memory.
#[inline(always)]
pub fn admit(queue: Handle) -> Admission<'static> {
    PROTOCOL.admit(Command {
        queue,
        wait_list: &[],
        writes: MemorySet::ALL,
    })
}

/// Does the same as [`admit`], and goes by what the call's arguments say of its command.
pub fn admit_call(call: &Call) -> Admission<'static> {
    let queue = call.get::<kind::Queue>();
    PROTOCOL.admit(Command {
        queue: queue.map_or(Handle::NULL, |queue| queue.handle()),
        wait_list: call.wait_list().unwrap_or_default(),
        writes: written_by(call),
    })
}

/// Must be held around the release of a queue, which a capture on another thread may be using.
pub fn admit_release(queue: Handle) -> Admission<'static> {
    PROTOCOL.admit(Command {
        queue,
        wait_list: &[],
        writes: MemorySet::NONE,
    })
}

/// Must be called for each call that is not inert, and not [admitted](admit).
#[inline]
pub fn note_side_effect() {
    PROTOCOL.note_side_effect();
}

/// Must be called before an event's callback runs, and before tracing reads or writes memory.
pub fn before_outside_access() {
    PROTOCOL.before_outside_access();
}

/// Must be called at the end of each call from which the application can learn that a command has
/// ended.
#[inline]
pub fn catch_up() {
    PROTOCOL.catch_up();
    cl::after_application_waited();
}

/// Must be called before the application frees SVM or USM. Our reads that have ended let go of
/// their memory, so that the free need not be postponed.
pub fn before_free() {
    PROTOCOL.catch_up();
    PROTOCOL.release_ended_events();
}

/// Must be run around the application's `clFinish`, which returns whether it succeeded.
pub fn finish_queue(queue: Handle, finish: impl FnOnce() -> bool) {
    PROTOCOL.finish_queue(queue, finish);
    cl::after_application_waited();
}

/// Returns whether a launch is staged, so that wait lists must be [extended](extend_wait_list).
#[inline(always)]
pub fn has_staged() -> bool {
    PROTOCOL.has_staged()
}

/// Returns the wait list that a command must get in place of the application's, if that differs.
pub fn extend_wait_list<'a>(wait_list: &'a [EventRef<'a>]) -> Option<ExtendedWaitList<'a, OpenCl>> {
    PROTOCOL.extend_wait_list(wait_list)
}

/// Returns the staged launch whose kernel has this event. A callback for the kernel's end must be
/// registered on the reads of its outputs instead, since it cannot wait for them itself.
pub fn staged_launch(event: Handle) -> Option<Arc<StagedLaunch<OpenCl>>> {
    PROTOCOL.staged_launch(event)
}

/// Must be called before a user event is given an error status.
pub fn user_event_will_fail() {
    A_USER_EVENT_HAS_FAILED.store(true, SeqCst);
    PROTOCOL.user_event_will_fail();
}

/// Lets go of all that we can in a context. Our events, kernels and buffers must not keep it
/// alive, nor show in its reference count.
pub fn release_context_resources(context: Handle) {
    PROTOCOL.catch_up();
    PROTOCOL.release_ended_events();
    release_scanners(context);
    release_pinned_buffers(context);
}

/// Must be called in the child of a `fork`. It waits for no lock.
pub fn after_fork() {
    PROTOCOL.after_fork();
}

/// Puts together what the protocol knows of a queue.
pub fn ordered_queue<'a>(object: QueueRef<'a>, queue: &queues::Queue) -> ordering::Queue<'a> {
    ordering::Queue {
        object,
        context: queue.context,
        in_order: queue.in_order,
        is_simulator: queue.is_simulator(),
    }
}

/// The application's real driver and process.
pub struct OpenCl;

impl Host for OpenCl {
    type Diversion = cl::Diversion;

    fn now(&self) -> Instant {
        Instant::now()
    }

    fn sleep(&self, duration: Duration) {
        std::thread::sleep(duration);
    }

    fn pause(&self, waited: Duration) {
        cl::pause(waited);
    }

    fn divert_callbacks(&self) -> cl::Diversion {
        cl::Diversion::begin()
    }

    fn is_callback_running(&self) -> bool {
        cl::is_callback_running()
    }

    fn is_in_callback(&self) -> bool {
        cl::is_in_callback()
    }

    fn has_pending_user_event(&self) -> bool {
        events::user_events_pending()
    }

    fn has_unseen_commands(&self) -> bool {
        extensions::unseen_commands_possible()
    }

    fn staging_limit(&self, used_bytes: u64) -> u64 {
        /// Staging takes at most this fraction of the memory that the process could still get.
        const MEMORY_DIVISOR: u64 = 2;
        /// It takes less of a limited address space, which a job is given little more of than it
        /// needs, and in which the driver's and our own threads take much.
        const ADDRESS_SPACE_DIVISOR: u64 = 4;
        let share_of = |spare: u64, divisor| spare.saturating_add(used_bytes) / divisor;
        let of_memory = share_of(os::spare_memory(), MEMORY_DIVISOR);
        of_memory.min(share_of(os::spare_address_space(), ADDRESS_SPACE_DIVISOR))
    }

    fn start_background_thread(&self) -> io::Result<()> {
        // Exit handlers run in reverse order. This one is registered late, so that it runs before
        // the driver's own.
        static EXIT_HANDLER: Once = Once::new();
        EXIT_HANDLER.call_once(|| os::at_exit(before_exit));
        os::spawn_detached(c"clreplay", run_background)
    }
}

fn run_background() {
    let has_ended_well = api::guarded(|| PROTOCOL.run_background());
    if !has_ended_well {
        PROTOCOL.abandon_staged();
    }
}

extern "C" fn before_exit() {
    PROTOCOL.before_exit();
}

impl Driver for OpenCl {
    type Event = cl::Event;
    type Gate = cl::Gate;
    type Snapshot = DeviceSnapshot;

    fn marker(&self, queue: QueueRef, wait_list: &[EventRef]) -> cl::Result<cl::Event> {
        cl::Event::marker(queue, wait_list)
    }

    fn after_all(&self, queue: ordering::Queue, commands: &[EventRef]) -> cl::Result<cl::Event> {
        cl::Event::after_all(queue.object, queue.in_order, commands)
    }

    fn has_failed_user_event(&self, events: &[EventRef]) -> bool {
        let has_failed = |event: &EventRef| matches!(event.state(), EventState::Failed(_));
        A_USER_EVENT_HAS_FAILED.load(SeqCst) && events.iter().any(has_failed)
    }

    fn gate(&self, queue: QueueRef) -> cl::Result<cl::Gate> {
        cl::Gate::new(queue)
    }

    fn flush(&self, queue: QueueRef) {
        queue.flush();
    }

    fn flush_queues_of(&self, events: &[EventRef]) {
        for event in events {
            if let Ok(queue) = event.queue()
                && self.has_queue(queue.handle())
            {
                queue.flush();
            }
        }
    }

    fn context_of(&self, queue: Handle) -> Option<Handle> {
        let queue = queues::get(queue)?;
        (!queue.on_device).then_some(queue.context)
    }

    fn queue<'a>(
        &self,
        handle: Handle,
        _mark: Mark,
        _turn: &'a Turn,
    ) -> Option<ordering::Queue<'a>> {
        let queue = queues::get(handle)?;
        // SAFETY: the queue is in the registry, and no release of it was under way at the mark. A
        // later one waits for the turn's end, or leaves a reference that does.
        let object = unsafe { QueueRef::assume_alive(handle) };
        Some(ordered_queue(object, &queue))
    }

    fn release_abandoned_reads(&self) {
        cl::parked::sweep();
    }
}

impl ordering::Event for cl::Event {
    fn as_ref(&self) -> EventRef<'_> {
        cl::Event::as_ref(self)
    }

    fn state(&self) -> EventState {
        cl::Event::state(self)
    }
}

impl ordering::Gate for cl::Gate {
    fn as_ref(&self) -> EventRef<'_> {
        cl::Gate::as_ref(self)
    }
}
