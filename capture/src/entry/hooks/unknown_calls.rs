//! What capture does around a call of a function that we do not know.

use crate::api::{QueueRef, UnknownCall};
use crate::capture::{self, Request, Session};
use crate::objects::kernels::{self, Kernel};
use crate::objects::{Launch, LaunchNumber, queues, work};
use clreplay_format::launch::Gap;
use std::sync::Arc;

/// Forwards a call of an unknown function, which may enqueue a command or wait for one.
pub fn intercept_unknown(call: &UnknownCall, session: &'static Session) {
    capture::note_side_effect();
    if queues::get(call.subject()).is_some() {
        // SAFETY: the application holds this queue, and is giving it to the driver.
        let queue = unsafe { QueueRef::assume_alive(call.subject()) };
        forward_command(call, session, queue);
    }
    (call.forward)();
    // Only a function that enqueues is known to return a status.
    if !call.enqueues() || call.forward_succeeds() {
        session.record_unknown(call);
    }
    capture::catch_up();
}

/// Forwards a call that is given a queue. A command that is also given a kernel counts as a launch.
fn forward_command(call: &UnknownCall, session: &'static Session, queue: QueueRef) {
    let kernel = call.leading.into_iter().find_map(kernels::get);
    let Some(kernel) = kernel.filter(|_| call.enqueues()) else {
        let _admission = capture::admit(queue.handle());
        (call.forward)();
        return;
    };
    // The function may launch the kernel by a call that comes through us, and is counted there.
    let launches_before = kernel.launches_of_its_name();
    if call.forward_succeeds() && kernel.launches_of_its_name() == launches_before {
        count_launch(call, session, queue, kernel);
    }
}

/// Numbers a launch that the driver has accepted, and records it with a gap if it is selected.
fn count_launch(
    call: &UnknownCall,
    session: &'static Session,
    queue: QueueRef,
    kernel: Arc<Kernel>,
) {
    let Some(counter) = session.launch_counter() else {
        return;
    };
    let number = LaunchNumber::take(counter, &kernel);
    let choice = session.choose(&kernel, number, || true);
    if choice.is_selected() {
        let request = Request {
            queue,
            launch: &Launch::of_unknown_call(kernel, number),
            work: work::unknown(),
        };
        session.record_gap(&request, Gap::UnknownLaunchCall(call.name.into()));
    }
    session.launched(&choice);
}
