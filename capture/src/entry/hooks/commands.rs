//! What every command of the application's must do, so that our reads see what they should.

use crate::api::{Call, Handle, QueueRef};
use crate::capture::Session;
use crate::objects::{contexts, queues};
use crate::{capture, cl};

/// Has `enqueue` forward a command, which waits for our reads of each staged kernel that it waits
/// for. It could otherwise overwrite that kernel's outputs before they have been read.
pub fn behind_our_reads(call: &Call, enqueue: impl FnOnce(&Call)) {
    match call
        .wait_list()
        .filter(|_| capture::has_staged())
        .and_then(capture::extend_wait_list)
    {
        Some(extended) => call.with_wait_list(&extended.events(), enqueue),
        None => enqueue(call),
    }
    if call.blocks() {
        capture::catch_up();
    }
}

/// Forwards a command that is not to be captured, once no capture is under way.
pub fn forward_uncaptured(call: &Call) {
    let _admission = capture::admit_call(call);
    call.forward();
}

/// Does the same for a command that is no launch, and records it.
pub fn forward_recorded(call: &Call, session: &Session) {
    let _admission = capture::admit_call(call);
    session.record_command(call);
}

/// Forwards `clReleaseCommandQueue`, and keeps the queue alive while a capture may be using it.
pub fn release_queue(call: &Call, queue: Handle) {
    // The queue may be the last thing that keeps its context alive.
    if let Some(context) = queues::get(queue).map(|queue| queue.context)
        && !contexts::is_held(context)
    {
        capture::release_context_resources(context);
    }
    let admission = capture::admit_release(queue);
    if admission.has_overtaken() && queues::get(queue).is_some() {
        // SAFETY: the application holds this queue, and is giving it to the driver.
        let kept = unsafe { QueueRef::assume_alive(queue) }.retain();
        // Once it has left the registry, no later capture will use it.
        call.forward();
        cl::run_later(move || {
            while capture::admit_release(queue).has_overtaken() {}
            drop(kept);
        });
    }
    call.forward();
}
