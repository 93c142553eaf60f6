//! Kernels and their arguments.

use crate::ffi::Handle;
use crate::ffi::call::{Call, out, slice, store};
use crate::track::kernels::{self, Arg};

pub fn create(call: &Call) {
    if let Some(kernel) = call.creates() {
        kernels::add(kernel, call.handle(0));
    }
}

pub fn create_all(call: &Call) {
    let [_, room, list, count_ret] = call.first();
    let mut count = 0u32;
    // SAFETY: `count` outlives the call, and the application's own counter is NULL or a `cl_uint`.
    let made: &[Handle] = unsafe {
        if list == 0 || !call.with(&[(3, out(&mut count) as u64)], |call| call.succeeds()) {
            return;
        }
        store(count_ret, count);
        slice(list, room.min(count.into()))
    };
    made.iter().for_each(|&kernel| kernels::add(kernel, call.handle(0)));
}

pub fn clone(call: &Call) {
    if let Some(copy) = call.creates() {
        kernels::add_clone(copy, call.handle(0));
    }
}

pub fn retain(call: &Call) {
    kernels::retain(call.handle(0));
}

pub fn release(call: &Call) {
    kernels::release(call.handle(0));
}

pub fn set_arg(call: &Call) {
    let [_, index, size, value] = call.first();
    if call.succeeds() {
        kernels::with(call.handle(0), |kernel| match value {
            0 => kernel.set(index, Arg::Empty(size)),
            // SAFETY: the driver has just read as much.
            _ => kernel.set_bytes(index, unsafe { slice(value, size) }),
        });
    }
}

pub fn set_pointer(call: &Call) {
    let [_, index, address] = call.first();
    if call.succeeds() {
        kernels::with(call.handle(0), |kernel| kernel.set(index, Arg::Pointer(address)));
    }
}

pub fn set_exec_info(call: &Call) {
    let [_, name, size, value] = call.first();
    if call.succeeds() {
        // SAFETY: the driver has just read as much.
        let bytes = unsafe { slice::<u8>(value, size) };
        kernels::with(call.handle(0), |kernel| kernel.set_exec_info(name as u32, bytes));
    }
}
