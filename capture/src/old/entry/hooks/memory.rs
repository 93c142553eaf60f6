//! Buffers, images, samplers and shared allocations.

use crate::old::capture::snapshot::{deferred, patience};
use crate::old::entry::Handle;
use crate::old::entry::call::{Call, guarded, properties, slice};
use crate::old::entry::driver::About;
use crate::old::entry::table::cl;
use crate::old::objects::memory::{self, SAMPLERS};
use crate::old::objects::shared;
use clreplay_format::memory::AddressApi;
use opencl_sys::*;
use std::sync::Arc;

const MEM_DEVICE_PRIVATE_ADDRESS_EXT: u64 = 0x5000;
const MEM_DEVICE_ADDRESS_EXT: u32 = 0x5001;

pub fn create(call: &Call) {
    let Some(handle) = call.creates() else { return };
    let external =
        call.entry.name.starts_with("clCreateFrom") || call.entry.name.starts_with("clImport");
    let serial = memory::add(handle, external);
    // Views and commands keep a released object alive, so only the driver knows when it ends.
    // SAFETY: the function has the callback's signature, and the library is never unloaded.
    unsafe {
        cl::clSetMemObjectDestructorCallback(handle, destroyed as *const () as usize, serial)
    };
}

extern "C" fn destroyed(handle: Handle, serial: usize) {
    guarded(|| memory::destroyed(handle, serial));
}

pub fn create_with_properties(call: &Call) {
    create(call);
    let ([_, list, _, size], Some(handle)) = (call.first(), call.creates()) else {
        return;
    };
    // SAFETY: the driver accepted the list.
    let list = unsafe { properties(list) };
    if list
        .iter()
        .any(|&(name, value)| name == MEM_DEVICE_PRIVATE_ADDRESS_EXT && value != 0)
    {
        for address in About::Mem(handle)
            .words(MEM_DEVICE_ADDRESS_EXT)
            .unwrap_or_default()
        {
            shared::add(
                call.handle(0),
                address,
                size,
                AddressApi::DeviceAddress,
                Some(handle),
            );
        }
    } else if !list.is_empty() {
        memory::expose(handle);
    }
}

pub fn map(call: &Call) {
    super::plain_enqueue(call);
    memory::expose(call.handle(1));
}

pub fn create_sampler(call: &Call) {
    if let Some(handle) = call.creates() {
        SAMPLERS.insert(handle, memory::sampler(handle));
    }
}

pub fn retain_sampler(call: &Call) {
    SAMPLERS.retain(call.handle(0));
}

pub fn release_sampler(call: &Call) {
    SAMPLERS.release(call.handle(0));
}

fn allocate(call: &Call, size: u64, api: AddressApi) {
    if call.forward() != 0 {
        shared::add(call.handle(0), call.forward(), size, api, None);
    }
}

pub fn svm_alloc(call: &Call) {
    let [_, flags, size] = call.first();
    let api = match flags {
        _ if flags & CL_MEM_SVM_ATOMICS != 0 => AddressApi::SvmAtomics,
        _ if flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 => AddressApi::SvmFine,
        _ => AddressApi::Svm,
    };
    allocate(call, size, api);
}

pub fn unified_svm_alloc(call: &Call) {
    allocate(call, call.words[3], AddressApi::Svm);
}

pub fn usm_host_alloc(call: &Call) {
    allocate(call, call.words[2], AddressApi::UsmHost);
}

pub fn usm_device_alloc(call: &Call) {
    allocate(call, call.words[3], AddressApi::UsmDevice);
}

pub fn usm_shared_alloc(call: &Call) {
    allocate(call, call.words[3], AddressApi::UsmShared);
}

/// A snapshot may be reading an allocation that no kernel uses; the free then happens when it has finished.
pub fn free(call: &Call) {
    deferred::catch_up();
    let address = call.words[call.words.len() - 1];
    if let Some(allocation) = shared::remove(call.handle(0), address)
        && Arc::strong_count(&allocation) > 1
        && call.words[1..call.words.len() - 1]
            .iter()
            .all(|&word| word == 0)
    {
        // SAFETY: no argument points to the caller's memory, and the snapshot's events keep the context alive.
        allocation.free_later(unsafe { call.postponed() });
        call.answer(CL_SUCCESS as u64);
    }
}

pub fn enqueue_free(call: &Call) {
    let [_, count, list, function, data] = call.first();
    if function != 0 {
        // The application's own function will call `clSVMFree`, or keep the memory.
        // SAFETY: `own_free` has the callback's signature, and takes this data.
        return unsafe {
            enqueue_with(
                call,
                own_free as *const (),
                (function as usize, data as usize),
            )
        };
    }
    let Ok(context) = About::Queue(call.handle(0)).handle(CL_QUEUE_CONTEXT) else {
        return super::plain_enqueue(call);
    };
    // SAFETY: the API requires `count` pointers there.
    let addresses: &[u64] = unsafe { slice(list, count) };
    // Once the driver has the command, it may hand the addresses out again at any moment.
    let removed: Vec<_> = addresses
        .iter()
        .filter_map(|&address| shared::remove(context, address))
        .collect();
    if removed.len() == addresses.len()
        && removed
            .iter()
            .any(|allocation| Arc::strong_count(allocation) > 1)
    {
        // SAFETY: `free_when_unread` has the callback's signature, and takes this data.
        unsafe {
            enqueue_with(
                call,
                free_when_unread as *const (),
                (context, removed.clone()),
            )
        };
    } else {
        super::plain_enqueue(call);
    }
    if !call.succeeds() {
        removed.into_iter().for_each(shared::restore);
    }
}

/// # Safety
/// `function` suits `clEnqueueSVMFree`, and takes over a box of `data`.
unsafe fn enqueue_with<T>(call: &Call, function: *const (), data: T) {
    let data = Box::into_raw(Box::new(data));
    // SAFETY: as the caller promises; a refused function is never called.
    unsafe {
        call.with(
            &[(3, function as u64), (4, data as u64)],
            super::plain_enqueue,
        );
        if !call.succeeds() {
            drop(Box::from_raw(data));
        }
    }
}

unsafe extern "C" fn own_free(
    queue: Handle,
    count: u32,
    list: usize,
    callback: *mut (usize, usize),
) {
    type Function = unsafe extern "C" fn(Handle, u32, usize, usize);
    // SAFETY: the driver calls this once, with the box from `enqueue_free`.
    let (function, data) = *unsafe { Box::from_raw(callback) };
    // SAFETY: this is the call that the application asked for.
    patience::in_callback(|| unsafe {
        std::mem::transmute::<usize, Function>(function)(queue, count, list, data)
    });
}

unsafe extern "C" fn free_when_unread(
    _queue: Handle,
    _count: u32,
    _list: usize,
    held: *mut (Handle, Vec<Arc<shared::Shared>>),
) {
    // SAFETY: the driver calls this once, with the box from `enqueue_free`.
    let (context, allocations) = *unsafe { Box::from_raw(held) };
    for allocation in allocations {
        let address = allocation.address as usize;
        // SAFETY: the application asked for this free, and the snapshot's events keep the context alive.
        allocation.free_later(Box::new(move || unsafe { cl::clSVMFree(context, address) }));
    }
}
