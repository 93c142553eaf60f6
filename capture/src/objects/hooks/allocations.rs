//! Allocating and freeing SVM and USM.
//!
//! We may be reading an allocation that no kernel uses, which the application is then free to free.
//! Such a free is postponed until we have finished.

use crate::api::{Args, Call, Handle, Id, args, guarded, kind};
use crate::cl;
use crate::objects::allocations::{self, Allocation, Key, Wishes};
use clreplay_format::limits::ALIGNMENT_BYTES;
use clreplay_format::memory::AddressApi;
use opencl_sys::{
    CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_SVM_ATOMICS, CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_SUCCESS,
    CL_SVM_ALLOC_ALIGNMENT_KHR,
};
use std::sync::Arc;

/// Returns the sort of SVM that the flags of `clSVMAlloc` ask for.
pub fn svm_api(flags: u64) -> AddressApi {
    if flags & CL_MEM_SVM_ATOMICS != 0 {
        AddressApi::SvmAtomics
    } else if flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0 {
        AddressApi::SvmFine
    } else {
        AddressApi::Svm
    }
}

/// Adds the allocation whose address a call returns.
pub fn allocate(call: &Call, api: AddressApi) {
    if let Some(address) = call.forward_for_handle()
        && let Some(key) = key_of(call, address)
        && let Some(size) = call.get::<kind::ByteCount>()
    {
        // SAFETY: the driver has just made this allocation.
        unsafe { allocations::add(key, size as u64, api, wishes_of(call)) };
    }
}

/// Returns the flags and the alignment that a call asks for.
fn wishes_of(call: &Call) -> Wishes {
    let property = |name| {
        let pairs = call.get::<kind::Properties>()?.pairs();
        pairs.iter().find(|pair| pair.0 == name).map(|pair| pair.1)
    };
    let alignment = match call.args() {
        Args::clSVMAlloc(args) => Some(args.alignment.into()),
        Args::clHostMemAllocINTEL(args) => Some(args.alignment.into()),
        Args::clDeviceMemAllocINTEL(args) => Some(args.alignment.into()),
        Args::clSharedMemAllocINTEL(args) => Some(args.alignment.into()),
        _ => property(CL_SVM_ALLOC_ALIGNMENT_KHR),
    };
    let flags = call.get::<kind::MemFlags>();
    Wishes {
        flags: flags
            .or_else(|| property(CL_MEM_ALLOC_FLAGS_INTEL))
            .unwrap_or(0),
        // An alignment of 0 leaves the choice to the driver.
        alignment: alignment.filter(|&it| it.is_power_of_two() && it <= ALIGNMENT_BYTES),
    }
}

/// Returns the key of an address in the call's context.
fn key_of(call: &Call, address: Handle) -> Option<Key> {
    Some(Key {
        context: call.get::<kind::Context>()?.handle(),
        address: address.word(),
    })
}

/// Removes the allocation that a call frees, and postpones the call if we are reading it.
pub fn free(call: &Call) {
    let key = call
        .get::<kind::Freed>()
        .and_then(|address| key_of(call, address));
    let Some(allocation) = key.and_then(allocations::remove) else {
        return;
    };
    if allocation.is_in_use() && can_be_postponed(call) {
        // SAFETY: no argument points to the caller's memory, and the events of our reads keep the
        // context alive.
        allocation.free_later(unsafe { call.postponed() });
        call.answer(CL_SUCCESS as u64);
    }
}

/// Returns whether a free has no argument but the context and the address that matters.
fn can_be_postponed(call: &Call) -> bool {
    match call.args() {
        Args::clSVMFreeWithPropertiesKHR(args) => args.properties.is_null() && args.flags == 0,
        _ => true,
    }
}

/// Does the same for the allocations of a command that frees them.
pub fn enqueue_free(call: &Call, args: args::clEnqueueSVMFree) {
    if call.has_callback() {
        // The application's own function will call `clSVMFree`, or keep the memory.
        cl::relay_svm_free(call);
        return;
    }
    let Ok(context) = args.queue.context().map(|context| context.handle()) else {
        return;
    };
    // Once the driver has the command, it may hand the addresses out again at any moment.
    let addresses = args.svm_pointers.items();
    let remove = |address: &Handle| {
        let address = address.word();
        allocations::remove(Key { context, address })
    };
    let removed: Vec<_> = addresses.iter().filter_map(remove).collect();

    let all_are_known = removed.len() == addresses.len();
    if all_are_known
        && removed.iter().any(Allocation::is_in_use)
        && let Ok(device) = args.queue.device()
        && let Ok(svm_free) = device.function(Id::clSVMFree)
    {
        let freed = Freed {
            svm_free,
            context,
            allocations: removed.clone(),
        };
        // SAFETY: `free_when_unused` suits this call, and takes this data.
        unsafe { cl::forward_with_callback(call, free_when_unused as *const (), freed) };
    }
    if !call.forward_succeeds() {
        for allocation in removed {
            allocations::insert(allocation);
        }
    }
}

/// The allocations of a `clEnqueueSVMFree` that we free in the driver's place.
struct Freed {
    /// The address of the driver's `clSVMFree`.
    svm_free: usize,
    context: Handle,
    allocations: Vec<Arc<Allocation>>,
}

unsafe extern "system" fn free_when_unused(
    _queue: Handle,
    _count: u32,
    _addresses: usize,
    data: *mut Freed,
) {
    // SAFETY: the driver calls this once, with the box from `enqueue_free`.
    let Freed {
        svm_free,
        context,
        allocations,
    } = *unsafe { Box::from_raw(data) };
    guarded(|| {
        for allocation in allocations {
            let words = [context.word(), allocation.address];
            let free = move || {
                // SAFETY: the application asked for this free, and the events of our reads keep
                // the context alive.
                unsafe { Id::clSVMFree.entry().invoke(svm_free, &words) };
            };
            allocation.free_later(Box::new(free));
        }
    });
}
