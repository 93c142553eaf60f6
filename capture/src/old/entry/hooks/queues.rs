//! Queues and contexts.

use crate::old::capture::snapshot::{deferred, parked, scratch, turn};
use crate::old::entry::call::Call;
use crate::old::objects::queues::{QUEUES, Queue};
use opencl_sys::CL_CONTEXT_REFERENCE_COUNT;

pub fn create(call: &Call) {
    if let Some(handle) = call.creates()
        && let Ok(queue) = Queue::describe(handle)
    {
        QUEUES.insert(handle, queue);
    }
}

pub fn retain(call: &Call) {
    QUEUES.retain(call.handle(0));
}

pub fn release(call: &Call) {
    // A capture may be using the queue from another thread.
    let _pass = turn::pass(call.handle(0));
    QUEUES.release(call.handle(0));
    call.forward();
}

/// Our pinned buffers must not keep a context alive, nor show in its reference count.
pub fn context_in_question(call: &Call) {
    if call
        .words
        .get(1)
        .is_none_or(|&name| name == u64::from(CL_CONTEXT_REFERENCE_COUNT))
    {
        deferred::catch_up();
        parked::sweep();
        scratch::release(call.handle(0));
    }
}
