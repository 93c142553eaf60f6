//! The application's callbacks. A driver may run one with an event locked, or on the thread that ends commands, so
//! inside one we neither ask about events nor wait for them.

use super::{Traced, running};
use crate::old::capture::snapshot::patience::in_callback;
use crate::old::entry::call::{Call, guarded};
use crate::old::entry::{Handle, destructors};
use crate::old::trace::Tracer;

struct Callback {
    tracer: &'static Tracer,
    function: usize,
    data: usize,
}

/// Registers the callback of an event, or of the end of a memory object or a context.
pub fn set(traced: &Traced, call: &Call) {
    let (tracer, at) = (traced.tracer, call.words.len() - 2);
    let (function, data) = (call.words[at] as usize, call.words[at + 1] as usize);
    if function == 0 {
        return traced.forward(call);
    }
    if call.entry.name != "clSetEventCallback" {
        running::expect_destructor(tracer);
        return destructors::set(call, |call| traced.forward(call));
    }
    running::count_callback(tracer, call.handle(0), 1);
    let callback = Box::into_raw(Box::new(Callback {
        tracer,
        function,
        data,
    }));
    // SAFETY: the relay has the callback's signature, and frees its data.
    unsafe {
        traced.forward_with(
            call,
            &[
                (at, of_event as *const () as u64),
                (at + 1, callback as u64),
            ],
        )
    };
    if !call.succeeds() {
        // SAFETY: a refused callback is never called.
        drop(unsafe { Box::from_raw(callback) });
        running::count_callback(tracer, call.handle(0), -1);
    }
}

unsafe extern "C" fn of_event(event: Handle, status: i32, callback: *mut Callback) {
    // SAFETY: the driver calls this once, with the box from `set`.
    let Callback {
        tracer,
        function,
        data,
    } = *unsafe { Box::from_raw(callback) };
    // SAFETY: this is the call that the application asked for.
    in_callback(|| unsafe {
        std::mem::transmute::<usize, unsafe extern "C" fn(Handle, i32, usize)>(function)(
            event, status, data,
        )
    });
    guarded(|| running::count_callback(tracer, event, -1));
}
