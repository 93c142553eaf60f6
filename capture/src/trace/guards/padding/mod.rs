//! Adds padding to buffers and allocations, and keeps the application from seeing it.
//!
//! This stage lies below the registry, so all else sees the size that the application asked for.
//! The application gets the driver's own handle, with the flags that it gave. What would show the
//! padding is a query for the size, and a range that the driver would otherwise have refused.

mod bounds;
mod size;

pub use size::PADDING_BYTES;

use crate::api::{Args, Call, Effect, Handle, Id, Kind, OutList, args, kind};
use crate::cl::Info;
use crate::objects::memory::{self, Padded};
use crate::objects::{allocations, contexts};
use crate::os;
use clreplay_wire::mutex::lock;
use opencl_sys::*;
use size::Limits;
use std::collections::HashMap;
use std::sync::Mutex;

/// The flags with which a buffer can be padded. With any other it may lie in someone else's memory.
const PLAIN_FLAGS: u64 = CL_MEM_READ_WRITE
    | CL_MEM_WRITE_ONLY
    | CL_MEM_READ_ONLY
    | CL_MEM_ALLOC_HOST_PTR
    | CL_MEM_COPY_HOST_PTR
    | CL_MEM_HOST_WRITE_ONLY
    | CL_MEM_HOST_READ_ONLY
    | CL_MEM_HOST_NO_ACCESS;
/// What copied padding holds until it gets its canary. A sub-buffer's launch gives it none, and is
/// likelier to write zeros.
const FIRST_PADDING: u8 = 0x15;
/// How much of the application's memory is copied at once. The system copies less than 2 GiB.
const COPY_BYTES: usize = 1 << 30;

/// The padding of one process's memory. A buffer's is in its layout, since the driver tells it.
#[derive(Default)]
pub struct Padding {
    /// The padding of each SVM or USM allocation that has any, by its context and its address.
    of_allocations: Mutex<HashMap<(Handle, u64), u64>>,
}

impl Padding {
    /// Returns how many bytes we have added to the allocation that starts at an address.
    pub fn of_allocation(&self, context: Handle, address: u64) -> u64 {
        let of_allocations = lock(&self.of_allocations);
        of_allocations
            .get(&(context, address))
            .copied()
            .unwrap_or(0)
    }

    /// The stage that adds padding, and hides it.
    pub fn apply(&self, call: &Call) {
        let entry = call.entry;
        match call.args() {
            Args::clGetMemObjectInfo(args) if args.name == CL_MEM_SIZE => {
                hide_in_object(call, args)
            }
            Args::clGetMemAllocInfoINTEL(args) if args.name == CL_MEM_ALLOC_SIZE_INTEL => {
                self.hide_in_allocation(call, args);
            }
            _ if matches!(
                entry.id(),
                Id::clCreateBuffer | Id::clCreateBufferWithProperties
            ) =>
            {
                pad_buffer(call);
            }
            _ if entry.has(Effect::AllocatesSvm) || entry.has(Effect::AllocatesUsm) => {
                self.pad_allocation(call);
            }
            _ if entry.takes(Kind::Freed) => self.forget_allocation(call),
            _ => bounds::refuse_if_in_padding(call),
        }
    }

    fn pad_allocation(&self, call: &Call) -> Option<()> {
        let context = call.get::<kind::Context>()?.handle();
        let size = call.get::<kind::ByteCount>()?;
        let padding = padding_for(call).unwrap_or(0);
        // SAFETY: only the size of new memory changes.
        let address = unsafe {
            call.with::<kind::ByteCount, _>(size + padding, |call| call.forward_for_handle())
        };
        // This also replaces what is known of an earlier allocation at the same address.
        lock(&self.of_allocations).insert((context, address?.word()), padding as u64);
        Some(())
    }

    fn forget_allocation(&self, call: &Call) {
        if let Some(context) = call.get::<kind::Context>()
            && let Some(address) = call.get::<kind::Freed>()
        {
            lock(&self.of_allocations).remove(&(context.handle(), address.word()));
        }
    }

    fn hide_in_allocation(&self, call: &Call, args: args::clGetMemAllocInfoINTEL) {
        let context = args.context.handle();
        if call.forward_succeeds()
            && let Some(addresses) = allocations::range_around(context, args.ptr as u64)
        {
            let padding = self.of_allocation(context, addresses.start);
            correct_size(args.value, addresses.end - addresses.start, padding);
        }
    }
}

/// Returns how many bytes the memory that a call makes can be given.
fn padding_for(call: &Call) -> Option<usize> {
    // The driver has yet to check the context.
    let context = call.get::<kind::Context>()?;
    if !contexts::is_held(context.handle()) {
        return None;
    }
    let size = call.get::<kind::ByteCount>()? as u64;
    let mut padding = PADDING_BYTES;
    for device in context.devices().ok()? {
        let limits = Limits {
            allocation: device.word(CL_DEVICE_MAX_MEM_ALLOC_SIZE).ok()?,
            constant: device.word(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE).ok()?,
            is_cpu: device.word(CL_DEVICE_TYPE).ok()? & CL_DEVICE_TYPE_CPU != 0,
        };
        padding = padding.min(size::padding(size, limits));
    }
    Some(padding as usize).filter(|&padding| padding > 0)
}

fn pad_buffer(call: &Call) -> Option<()> {
    let flags = call.get::<kind::MemFlags>()?;
    let properties = call.get::<kind::Properties>();
    if flags & !PLAIN_FLAGS != 0 || properties.is_some_and(|list| !list.pairs().is_empty()) {
        return None;
    }
    let size = call.get::<kind::ByteCount>()?;
    let padded_size = size + padding_for(call)?;
    let given = call.get::<kind::HostPtr>()?;
    let copy = match flags & CL_MEM_COPY_HOST_PTR {
        0 => None,
        _ => Some(padded_copy(call, given as u64, size, padded_size)?),
    };
    let host_pointer = copy.as_ref().map_or(given, |copy| copy.as_ptr() as usize);
    // SAFETY: what the driver is to copy has the new size, and is copied before the call returns.
    unsafe {
        call.with::<kind::ByteCount, _>(padded_size, |call| {
            call.with::<kind::HostPtr, _>(host_pointer, |call| call.forward())
        });
    }
    Some(())
}

/// Returns the contents of a new buffer with room for its padding, which the driver will read too.
fn padded_copy(call: &Call, address: u64, size: usize, padded_size: usize) -> Option<Vec<u8>> {
    // The contents of an allocation may be on a device.
    let context = call.get::<kind::Context>()?.handle();
    if allocations::range_around(context, address).is_some() {
        return None;
    }
    let mut copy = bytemuck::try_zeroed_vec(padded_size).ok()?;
    copy[size..].fill(FIRST_PADDING);
    let mut parts = copy[..size]
        .chunks_mut(COPY_BYTES)
        .zip((address..u64::MAX).step_by(COPY_BYTES));
    let is_readable = parts.all(|(part, address)| os::read_own_memory(address, part));
    is_readable.then_some(copy)
}

/// Takes the padding out of the size of a buffer, which some drivers also give for an image of it.
fn hide_in_object(call: &Call, args: args::clGetMemObjectInfo) {
    if !call.forward_succeeds() {
        return;
    }
    let mut object = memory::get(args.memobj.handle());
    while let Some(mem) = object {
        if let Some(Padded { size, padding }) = mem.padded() {
            return correct_size(args.value, size, padding);
        }
        object = mem.layout().ok().and_then(|it| memory::get(it.parent?));
    }
}

/// Replaces the answer to a query with `size`, if it is that size with the padding.
fn correct_size(answer: OutList<u8>, size: u64, padding: u64) {
    if answer.read(size_of::<u64>()) == (size + padding).to_ne_bytes() {
        answer.write(&size.to_ne_bytes());
    }
}
