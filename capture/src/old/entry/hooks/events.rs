//! Events: the ways in which an application holds kernels up, and learns that they have ended.

use crate::old::capture::snapshot::{carry, deferred, patience, turn};
use crate::old::entry::call::{Call, guarded, store};
use crate::old::entry::driver::Owned;
use crate::old::entry::table::cl;
use crate::old::entry::{Handle, destructors};
use crate::old::objects::Table;
use opencl_sys::{CL_COMPLETE, CL_EVENT_COMMAND_TYPE};

/// Markers that the application got in place of another command's event, and that command's type.
pub static DISGUISED: Table<u32> = Table::new();

/// Once the application knows that a kernel has ended, it may overwrite the outputs, or exit.
pub fn wait(call: &Call) {
    call.forward();
    deferred::catch_up();
}

pub fn finish(call: &Call) {
    turn::draining(call.handle(0), || call.succeeds());
    deferred::catch_up();
}

pub fn info(call: &Call) {
    let [_, name, _, value] = call.first();
    if call.succeeds()
        && name == u64::from(CL_EVENT_COMMAND_TYPE)
        && let Some(command) = DISGUISED.get(call.handle(0))
    {
        // SAFETY: the driver has just written a `cl_command_type` there, unless it is NULL.
        unsafe { store(value, *command) };
    }
    deferred::catch_up();
}

pub fn retain(call: &Call) {
    DISGUISED.retain(call.handle(0));
}

pub fn release(call: &Call) {
    DISGUISED.release(call.handle(0));
}

pub fn create_user(call: &Call) {
    if call.creates().is_some() {
        patience::count_user_event(1);
    }
}

pub fn set_user(call: &Call) {
    if (call.words[1] as i32) < 0 {
        deferred::terminate();
    }
    if call.succeeds() {
        patience::count_user_event(-1);
    }
}

pub fn set_destructor(call: &Call) {
    destructors::set(call, |call| _ = call.forward());
}

struct Callback {
    function: unsafe extern "C" fn(Handle, i32, usize),
    data: usize,
    /// The event that the application named, where we registered on a later one.
    original: Option<Owned>,
}

pub fn set_callback(call: &Call) {
    let [event, status, function, data] = call.first();
    if function == 0 {
        return;
    }
    // A kernel's callback waits for our reads of its outputs, since it cannot wait for them itself.
    let job = deferred::of_kernel(call.handle(0)).filter(|_| status as i32 == CL_COMPLETE);
    let callback = Box::into_raw(Box::new(Callback {
        // SAFETY: the API gives the function this signature.
        function: unsafe {
            std::mem::transmute::<usize, unsafe extern "C" fn(Handle, i32, usize)>(
                function as usize,
            )
        },
        data: data as usize,
        original: job
            .as_ref()
            .map(|job| Owned(job.kernel.retained(), cl::clReleaseEvent)),
    }));
    let event = job
        .as_ref()
        .map_or(event, |job| job.outputs.handle().word());
    let changes = [
        (0, event),
        (2, relay as *const () as u64),
        (3, callback as u64),
    ];
    // SAFETY: `relay` has the callback's signature, and frees its data; a refused callback is never called.
    unsafe {
        if !call.with(&changes, |call| call.succeeds()) {
            drop(Box::from_raw(callback));
        }
    }
}

unsafe extern "C" fn relay(event: Handle, status: i32, callback: *mut Callback) {
    // SAFETY: the driver calls this once, with the box from `set_callback`.
    let Callback {
        function,
        data,
        original,
    } = *unsafe { Box::from_raw(callback) };
    patience::in_callback(|| {
        guarded(|| {
            carry::forget();
            deferred::catch_up();
        });
        // SAFETY: this is the call that the application asked for.
        unsafe { function(original.as_ref().map_or(event, Owned::handle), status, data) };
    });
}
