//! The way in through a loader that supports `cl_loader_layers`.

use super::call::{slice, store};
use super::table::ENTRIES;
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS};

const LAYER_API_VERSION: u32 = 0x4240;
const LAYER_NAME: u32 = 0x4241;

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(
    name: u32,
    size: usize,
    value: *mut u8,
    size_ret: *mut usize,
) -> i32 {
    let answer: &[u8] = match name {
        LAYER_API_VERSION => &100u32.to_ne_bytes(),
        LAYER_NAME => b"clreplay\0",
        _ => return CL_INVALID_VALUE,
    };
    if !value.is_null() {
        if size < answer.len() {
            return CL_INVALID_VALUE;
        }
        // SAFETY: `value` has room for `size` bytes.
        unsafe { value.copy_from(answer.as_ptr(), answer.len()) };
    }
    // SAFETY: `size_ret` is NULL or points to a `size_t`.
    unsafe { store(size_ret as u64, answer.len()) };
    CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    count: u32,
    next: *const usize,
    count_ret: *mut u32,
    table_ret: *mut *const usize,
) -> i32 {
    if next.is_null() || count_ret.is_null() || table_ret.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the loader passes `count` slots, which may be fewer than we know, and some of them NULL.
    let mut table = unsafe { slice::<usize>(next as u64, count.into()) }.to_vec();
    for entry in ENTRIES {
        if let Some(slot) = entry.slot.and_then(|slot| table.get_mut(slot)) {
            *slot = entry.bind(*slot).unwrap_or(*slot);
        }
    }
    // SAFETY: both point to room for a result, and the table is never freed.
    unsafe {
        count_ret.write(count);
        table_ret.write(table.leak().as_ptr());
    }
    CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayerWithProperties(
    count: u32,
    next: *const usize,
    count_ret: *mut u32,
    table_ret: *mut *const usize,
    _properties: *const u64,
) -> i32 {
    // SAFETY: the two have the same contract.
    unsafe { clInitLayer(count, next, count_ret, table_ret) }
}

#[unsafe(no_mangle)]
extern "C" fn clDeinitLayer() -> i32 {
    CL_SUCCESS
}
