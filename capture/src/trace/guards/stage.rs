//! What the guards do around each call: they watch launches, note what else writes to memory, and
//! look at the checks that have ended.

use super::launches::{Launches, behind};
use super::ledger::{NewCommand, Place};
use super::pending::Pending;
use crate::api::{Args, Call, Effect, EventRef, Handle, Id, Kind, QueueRef, kind};
use crate::cl::{self, Event};
use crate::objects::queues::{self, Queue};
use crate::objects::transfers::Transfer;
use crate::objects::{Numbers, command_buffers, events, memory};
use crate::os;
use crate::trace::watcher::{Outstanding, Watcher};
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::{HazardKind, Sender, Unwatched};
use opencl_sys::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_MAP_READ};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// How long an application that only enqueues goes without our looking, in nanoseconds.
const LOOK_INTERVAL: u64 = 1_000_000;

/// Watches the launches of one process.
pub struct Guards {
    sender: &'static Sender,
    launches: Launches,
    pending: &'static Pending,
    watcher: Watcher,
    /// When an enqueue last had us look for ended checks.
    last_look: AtomicU64,
    /// Whether the application has set a destructor callback, which our events may hold back.
    has_destructors: AtomicBool,
}

impl Guards {
    /// Returns the guards, if the configuration asks for either kind of hazard.
    pub fn new(sender: &'static Sender) -> Option<Guards> {
        let kinds = [HazardKind::Overflow, HazardKind::ReadOnlyWrite];
        if !kinds.into_iter().any(|kind| sender.config.looks_for(kind)) {
            return None;
        }
        let pending = Box::leak(Box::new(Pending::new(sender)));
        Some(Guards {
            sender,
            launches: Launches::new(&sender.config, pending),
            pending,
            watcher: Watcher::new(pending),
            last_look: AtomicU64::new(0),
            has_destructors: AtomicBool::new(false),
        })
    }

    /// The stage that pads memory. It must lie below the registry.
    pub fn pad(&self, call: &Call) {
        if self.sender.config.looks_for(HazardKind::Overflow) {
            self.launches.padding.apply(call);
        }
    }

    /// The stage that watches launches.
    pub fn watch(&'static self, call: &Call, numbers: &Numbers) {
        if call.entry.has(Effect::Enqueues) {
            return self.enqueue(call, numbers);
        }
        match call.args() {
            Args::clFinish(args) => self.finish(call, args.queue),
            Args::clWaitForEvents(args) if call.forward_succeeds() => {
                self.note_awaited(args.event_list.items());
            }
            Args::clGetEventInfo(args) if args.name == CL_EVENT_COMMAND_EXECUTION_STATUS => {
                let complete = CL_COMPLETE.to_ne_bytes();
                if call.forward_succeeds() && args.value.read(complete.len()) == complete {
                    self.note_awaited(&[args.event]);
                }
            }
            Args::clSetEventCallback(_) => self.pending.note_callback(),
            Args::clSetUserEventStatus(args) if args.execution_status < CL_COMPLETE => {
                self.pending.note_failing_event();
            }
            Args::clReleaseEvent(args) if events::release_would_abandon_commands(args.event) => {
                self.pending.note_failing_event();
            }
            Args::clMemBlockingFreeINTEL(args) => {
                // The registry would put the free off, and the call would then wait for nothing.
                self.pending.wait_for_allocation(args.ptr.word());
                self.look();
            }
            _ => self.keep_references_from_showing(call),
        }
    }

    /// Our events hold references to queues, contexts and memory. Those of checks that have ended
    /// must neither show in a count nor keep an object alive.
    fn keep_references_from_showing(&'static self, call: &Call) {
        match call.entry.id() {
            Id::clGetCommandQueueInfo | Id::clGetContextInfo | Id::clGetMemObjectInfo => {
                self.look()
            }
            Id::clSetMemObjectDestructorCallback | Id::clSetContextDestructorCallback => {
                self.has_destructors.store(true, Relaxed);
            }
            Id::clReleaseCommandQueue | Id::clReleaseContext | Id::clReleaseMemObject => {
                self.look();
                // The application may now wait for a destructor, and make no call until that has run.
                if self.has_destructors.load(Relaxed) {
                    self.watcher.wake();
                }
            }
            _ if call.entry.takes(Kind::Freed) => self.look(),
            _ => {}
        }
    }

    fn look(&'static self) {
        // A driver may run a callback with an event locked, so inside one we ask about none.
        if cl::is_in_callback() {
            self.watcher.wake();
        } else if !self.pending.is_empty() {
            self.pending.look();
        }
    }

    fn finish(&'static self, call: &Call, queue: QueueRef) {
        let began = lock(&self.pending.ledger).order.tick();
        if call.forward_succeeds() {
            self.pending.settle_queue(queue.handle(), began);
            lock(&self.pending.ledger)
                .order
                .note_finished(queue.handle(), began);
        }
        self.look();
    }

    fn note_awaited(&'static self, events: &[EventRef]) {
        for event in events {
            let command = lock(&self.pending.ledger).order.command_of(event.handle());
            if let Some(command) = command {
                self.pending.settle(&command);
                lock(&self.pending.ledger).order.note_awaited(&command);
            }
        }
        self.look();
    }

    fn enqueue(&'static self, call: &Call, numbers: &Numbers) {
        let Some((handle, queue)) = queue_of(call) else {
            return;
        };
        let launch = numbers
            .launches()
            .first()
            .filter(|_| call.entry.has(Effect::Launches));
        let new = {
            let order = &mut lock(&self.pending.ledger).order;
            let events = call.wait_list().unwrap_or_default().iter();
            NewCommand {
                awaited: events
                    .filter_map(|event| order.command_of(event.handle()))
                    .collect(),
                command: order.begin(handle, queue.in_order),
            }
        };
        self.behind_checks(call, &new, |call| match launch {
            Some(launch) => self.launches.watch(call, launch, &queue, &new),
            None => self.other_command(call, numbers, &queue, &new),
        });
        self.end_call(call, &new);
        self.watcher.look_at_exit();

        let now = os::now();
        if call.blocks() || now.saturating_sub(self.last_look.load(Relaxed)) > LOOK_INTERVAL {
            self.last_look.store(now, Relaxed);
            self.look();
        }
    }

    /// Gives `then` the call with a wait list that also has the checks of the launches in it.
    fn behind_checks(&self, call: &Call, new: &NewCommand, then: impl FnOnce(&Call)) {
        let command = &new.command;
        let elsewhere = new
            .awaited
            .iter()
            .filter(|it| !command.is_in_order || it.queue != command.queue);
        let checks: Vec<Event> = elsewhere
            .flat_map(|it| self.pending.events_of(it))
            .collect();
        behind(call, &checks, then);
    }

    fn end_call(&self, call: &Call, new: &NewCommand) {
        let is_accepted = call.forward_succeeds();
        let order = &mut lock(&self.pending.ledger).order;
        if !is_accepted {
            order.end_call(&new.command, None, &[]);
            return order.note_ended(&new.command);
        }
        order.end_call(&new.command, call.forward_for_event(), &new.awaited);
        let is_barrier = matches!(
            call.entry.id(),
            Id::clEnqueueBarrier | Id::clEnqueueBarrierWithWaitList
        );
        if call.blocks() {
            order.note_awaited(&new.command);
        } else if is_barrier && call.wait_list().unwrap_or_default().is_empty() {
            order.note_barrier(&new.command);
        }
    }

    fn other_command(&self, call: &Call, numbers: &Numbers, queue: &Queue, new: &NewCommand) {
        if let Some(place) = written_by(call, queue) {
            lock(&self.pending.ledger).add_write(new, &place);
        }
        if call.forward_succeeds() && !numbers.launches().is_empty() {
            self.pending.tell(Unwatched::WritesInCommandBuffer);
        }
    }
}

/// Returns the queue of a call's command, if the application holds it.
fn queue_of(call: &Call) -> Option<(Handle, Arc<Queue>)> {
    let handle = match call.args() {
        Args::clEnqueueCommandBufferKHR(args) => match args.queues.items().first() {
            Some(queue) => queue.handle(),
            None => command_buffers::get(args.command_buffer.handle())?.queue,
        },
        _ => call.get::<kind::Queue>()?.handle(),
    };
    Some((handle, queues::get(handle)?))
}

/// Returns what a command that is no launch may write, or lets the host write.
fn written_by(call: &Call, queue: &Queue) -> Option<Place> {
    let entry = call.entry;
    let is_opaque = entry.has(Effect::Overwrites) || entry.takes(Kind::CommandBuffer);
    if is_opaque {
        return Some(Place::ANYWHERE);
    }
    let extent = match call.args() {
        // It writes back what the host has changed.
        Args::clEnqueueUnmapMemObject(args) => {
            memory::get(args.memobj.handle())?.whole(queue.context)?
        }
        _ => {
            let transfer = Transfer::of(call)?;
            let maps_to_write = call
                .get::<kind::MapFlags>()
                .is_some_and(|it| it != CL_MAP_READ);
            let side = if maps_to_write {
                transfer.source
            } else {
                transfer.target
            };
            side?.extent(queue.context)?
        }
    };
    Some(Place {
        object: extent.object,
        bytes: extent.span(),
    })
}
