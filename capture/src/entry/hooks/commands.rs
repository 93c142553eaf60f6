//! What every command of the application's must do, so that our reads see what they should.

use crate::api::{Call, Handle, kind};
use crate::capture;

/// Has `enqueue` forward a command, which waits for our reads of each staged kernel that it waits
/// for. It could otherwise overwrite that kernel's outputs before they have been read.
pub fn behind_our_reads(call: &Call, enqueue: impl FnOnce(&Call)) {
    if !capture::has_staged() {
        enqueue(call);
        return;
    }
    match call.wait_list().and_then(capture::extend_wait_list) {
        Some(extended) => call.with_wait_list(&extended.events(), enqueue),
        None => enqueue(call),
    }
    if call.blocks() {
        capture::catch_up();
    }
}

/// Forwards a command that is not to be captured, once no capture is under way.
pub fn forward_uncaptured(call: &Call) {
    let queue = call.get::<kind::Queue>();
    let _admission = capture::admit(queue.map_or(Handle::NULL, |queue| queue.handle()));
    call.forward();
}
