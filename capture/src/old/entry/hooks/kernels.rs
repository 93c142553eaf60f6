//! Kernels and their arguments.

use crate::old::entry::Handle;
use crate::old::entry::call::{Call, out, slice, store};
use crate::old::objects::kernels::{self, Kernel};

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
    made.iter()
        .for_each(|&kernel| kernels::add(kernel, call.handle(0)));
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

/// Works on the kernel that is the call's argument at `position`.
///
/// # Safety
/// `work` ends before the driver's call could let the application release the kernel.
#[inline(always)]
pub unsafe fn with<T>(call: &Call, position: usize, work: impl FnOnce(&Kernel) -> T) -> Option<T> {
    #[cold]
    #[inline(never)]
    fn from_table<T>(handle: Handle, work: impl FnOnce(&Kernel) -> T) -> Option<T> {
        kernels::get(handle).map(|kernel| work(&kernel))
    }
    // SAFETY: an entry changes only as its kernel is made or released, and the application holds this one.
    match unsafe { kernels::INDEX.get(call.handle(position)) } {
        Some(kernel) => Some(work(kernel)),
        None => from_table(call.handle(position), work),
    }
}

#[inline(always)]
pub fn set_arg(call: &Call) {
    let [_, index, size, value] = call.first();
    if call.succeeds() {
        // SAFETY: setting an argument starts nothing, and the driver has just read `size` bytes.
        unsafe {
            with(call, 0, move |kernel| match value {
                0 => kernel.set_empty(index, size),
                _ => kernel.set_bytes(index, slice(value, size)),
            })
        };
    }
}

#[inline(always)]
pub fn set_pointer(call: &Call) {
    let [_, index, address] = call.first();
    if call.succeeds() {
        // SAFETY: setting an argument starts nothing.
        unsafe { with(call, 0, move |kernel| kernel.set_pointer(index, address)) };
    }
}

pub fn set_exec_info(call: &Call) {
    let [_, name, size, value] = call.first();
    if call.succeeds() {
        // SAFETY: this starts nothing, and the driver has just read `size` bytes.
        unsafe {
            with(call, 0, |kernel| {
                kernel.set_exec_info(name as u32, slice(value, size))
            })
        };
    }
}
