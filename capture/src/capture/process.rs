//! This process's one [`Protocol`], bound to the real driver, and the functions through which the
//! hooks inform it of the application's calls.

use super::ordering::{
    self, Admission, Driver, ExtendedWaitList, Host, Protocol, StagedLaunch, Turn,
};
use super::snapshot::{DeviceSnapshot, release_pinned_buffers};
use crate::api::{self, EventRef, Handle, QueueRef};
use crate::cl::{self, EventState};
use crate::objects::{events, queues};
use crate::os;
use std::io;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

pub static PROTOCOL: Protocol<OpenCl> = Protocol::new(OpenCl);

/// Must be held around each uncaptured call that adds a command to `queue`, or releases the queue.
#[inline(always)]
pub fn admit(queue: Handle) -> Admission<'static> {
    PROTOCOL.admit(queue)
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

/// Must be called before the application can learn that a kernel has ended.
#[inline]
pub fn catch_up() {
    PROTOCOL.catch_up();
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
    PROTOCOL.user_event_will_fail();
}

/// Lets go of all that we can in a context. Our events and pinned buffers must not keep it alive,
/// nor show in its reference count.
pub fn release_context_resources(context: Handle) {
    PROTOCOL.catch_up();
    PROTOCOL.release_ended_events();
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
    fn now(&self) -> Instant {
        Instant::now()
    }

    fn sleep(&self, duration: Duration) {
        std::thread::sleep(duration);
    }

    fn is_in_callback(&self) -> bool {
        cl::is_in_callback()
    }

    fn has_pending_user_event(&self) -> bool {
        events::user_events_pending()
    }

    fn memory_limit(&self) -> u64 {
        os::memory_limit()
    }

    fn start_background_thread(&self) -> io::Result<()> {
        // Exit handlers run in reverse order. This one is registered late, so that it runs before
        // the driver's own.
        static EXIT_HANDLER: Once = Once::new();
        EXIT_HANDLER.call_once(|| os::at_exit(before_exit));
        let thread = std::thread::Builder::new().name("clreplay".into());
        os::without_signals(|| thread.spawn(run_background))?;
        Ok(())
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

    fn gate(&self, queue: QueueRef) -> cl::Result<cl::Gate> {
        cl::Gate::new(queue)
    }

    fn flush(&self, queue: QueueRef) {
        queue.flush();
    }

    fn queues_of<'a>(&self, context: Handle, _turn: &'a Turn) -> Vec<ordering::Queue<'a>> {
        let mut found = Vec::new();
        for queue in queues::all() {
            if queue.context == context && !queue.on_device {
                // SAFETY: the queue is in the registry, and its release needs an admission, which
                // the barrier does not give during the turn.
                let object = unsafe { QueueRef::assume_alive(queue.handle) };
                found.push(ordered_queue(object, &queue));
            }
        }
        found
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

    fn wait(&self, timeout: Duration) -> EventState {
        cl::Event::wait(self, timeout)
    }
}

impl ordering::Gate for cl::Gate {
    fn as_ref(&self) -> EventRef<'_> {
        cl::Gate::as_ref(self)
    }
}
