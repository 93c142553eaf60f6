//! The way in through a loader that supports `cl_loader_layers`.
//!
//! The loader gives us its dispatch table, and takes back a copy in which our wrappers stand in the
//! place of its functions.

use super::loaders;
use super::wrappers::bind;
use crate::api::{ENTRIES, List, Out, OutList, ROUTES, Value};
use crate::{os, warn};
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS};

const CL_LAYER_API_VERSION: u32 = 0x4240;
const CL_LAYER_NAME: u32 = 0x4241;
const CL_LAYER_API_VERSION_100: u32 = 100;

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetLayerInfo(
    name: u32,
    size: usize,
    value: usize,
    size_ret: usize,
) -> i32 {
    let answer: &[u8] = match name {
        CL_LAYER_API_VERSION => &CL_LAYER_API_VERSION_100.to_ne_bytes(),
        CL_LAYER_NAME => c"clreplay".to_bytes_with_nul(),
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: it is NULL, or has room for `size` bytes.
    let value = unsafe { OutList::from_raw(value as u64, size as u64) };
    // SAFETY: it is NULL, or points to a `size_t`.
    let size_ret = unsafe { Out::from_raw(size_ret as u64, 0) };
    if !value.is_null() && size < answer.len() {
        return CL_INVALID_VALUE;
    }
    value.write(answer);
    size_ret.set(answer.len());
    CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clInitLayer(
    num_entries: u32,
    target_dispatch: *const usize,
    num_entries_ret: *mut u32,
    layer_dispatch_ret: *mut *const usize,
) -> i32 {
    if target_dispatch.is_null() || num_entries_ret.is_null() || layer_dispatch_ret.is_null() {
        return CL_INVALID_VALUE;
    }
    os::stay_loaded();
    // SAFETY: the loader passes that many slots.
    let slots: List<usize> = unsafe { List::from_raw(target_dispatch as u64, num_entries.into()) };
    let mut table = slots.items().to_vec();
    loaders::adopt(&table);
    let mut is_whole = true;
    for entry in &ENTRIES {
        // The loader may have fewer slots than we know.
        let Some(function) = entry.slot.and_then(|slot| table.get_mut(slot)) else {
            continue;
        };
        // SAFETY: the slot is NULL, or holds this entry point's function, which has been adopted.
        match unsafe { bind(entry, *function) } {
            Some(wrapper) => *function = wrapper,
            None => is_whole = false,
        }
    }
    if !is_whole {
        warn(format_args!(
            "process {} has more OpenCL loaders than the {ROUTES} that can be followed, and calls \
             through the last are not seen",
            std::process::id()
        ));
    }
    // SAFETY: both point to room for a result, and the table is never freed.
    unsafe {
        num_entries_ret.write(num_entries);
        layer_dispatch_ret.write(table.leak().as_ptr());
    }
    CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clInitLayerWithProperties(
    num_entries: u32,
    target_dispatch: *const usize,
    num_entries_ret: *mut u32,
    layer_dispatch_ret: *mut *const usize,
    _properties: *const u64,
) -> i32 {
    // SAFETY: the two have the same requirements.
    unsafe {
        clInitLayer(
            num_entries,
            target_dispatch,
            num_entries_ret,
            layer_dispatch_ret,
        )
    }
}

#[unsafe(no_mangle)]
extern "system" fn clDeinitLayer() -> i32 {
    CL_SUCCESS
}
