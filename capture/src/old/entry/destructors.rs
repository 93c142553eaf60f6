//! The application's callbacks for the end of a memory object or a context. A driver may run one on the thread that
//! ends commands, so we must know not to wait inside it.

use super::Handle;
use super::call::Call;
use crate::old::capture::snapshot::patience::in_callback;

/// Has `forward` register the callback.
pub fn set(call: &Call, forward: impl FnOnce(&Call)) {
    let [_, function, data] = call.first();
    if function == 0 {
        return forward(call);
    }
    let callback = Box::into_raw(Box::new((function as usize, data as usize)));
    // SAFETY: `relay` has the callback's signature, and frees its data; a refused callback is never called.
    unsafe {
        call.with(
            &[(1, relay as *const () as u64), (2, callback as u64)],
            forward,
        );
        if !call.succeeds() {
            drop(Box::from_raw(callback));
        }
    }
}

unsafe extern "C" fn relay(object: Handle, callback: *mut (usize, usize)) {
    // SAFETY: the driver calls this once, with the box from `set`.
    let (function, data) = *unsafe { Box::from_raw(callback) };
    // SAFETY: this is the call that the application asked for.
    in_callback(|| unsafe {
        std::mem::transmute::<usize, unsafe extern "C" fn(Handle, usize)>(function)(object, data)
    });
}
