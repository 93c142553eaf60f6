//! Making and mapping memory objects.

use crate::api::{Args, Call, ContextRef, Effect, Kind, MemRef, Properties, kind};
use crate::cl::Info;
use crate::objects::allocations::{self, Key};
use crate::objects::memory::{self, Making};
use opencl_sys::{CL_MEM_FLAGS, CL_MEM_USE_HOST_PTR};

/// The property of `cl_ext_buffer_device_address` that gives a buffer an address, and its query.
const CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT: u64 = 0x5000;
const CL_MEM_DEVICE_ADDRESS_EXT: u32 = 0x5001;

/// The bits of `cl_mem_flags` that Khronos keeps for itself.
const CORE_FLAGS: u64 = 0xFFFF;

/// Adds the memory object that a call returns.
pub fn create(call: &Call) {
    let Some(mem) = call.forward_for_object::<kind::Mem>() else {
        return;
    };
    let entry = memory::add(mem, making_of(call));
    let is_on_host = || {
        mem.word(CL_MEM_FLAGS)
            .is_ok_and(|it| it & CL_MEM_USE_HOST_PTR != 0)
    };
    if matches!(call.args(), Args::clCreateSubBuffer(_)) && is_on_host() {
        // Its parent tells where it lies, and may answer no longer once it is released.
        let _ = entry.layout();
    }
    // Any property of an image may share it with another API.
    let properties = call.get::<kind::Properties>();
    let has_properties = properties.is_some_and(|list| !list.pairs().is_empty());
    if call.entry.has(Effect::Imports) || has_properties || has_vendors_flags(call) {
        entry.expose();
    }
}

/// Returns how a call makes its memory object.
fn making_of(call: &Call) -> Making {
    if call.entry.takes(Kind::BufferRegion) {
        return Making::SubBuffer;
    }
    if call.entry.takes(Kind::ImageFormat) {
        return Making::Image;
    }
    match call.get::<kind::ByteCount>() {
        Some(size) if call.entry.takes(Kind::HostPtr) => Making::Buffer { size: size as u64 },
        _ => Making::Other,
    }
}

/// Returns whether a call has a vendor's memory flags, some of which import memory.
fn has_vendors_flags(call: &Call) -> bool {
    let flags = call.get::<kind::MemFlags>();
    flags.is_some_and(|flags| flags & !CORE_FLAGS != 0)
}

/// Adds a buffer that was made with a property list.
pub fn create_buffer(call: &Call, context: ContextRef, properties: Properties, size: usize) {
    let Some(buffer) = call.forward_for_object::<kind::Mem>() else {
        return;
    };
    let entry = memory::add(buffer, making_of(call));
    let properties = properties.pairs();
    let has_address = properties
        .iter()
        .any(|&(name, value)| name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && value != 0);
    if has_address {
        let context = context.handle();
        let source = entry.buffer_source(size as u64);
        let identity = entry.layout().ok().map(|layout| entry.identity(layout));
        for address in buffer.words(CL_MEM_DEVICE_ADDRESS_EXT).unwrap_or_default() {
            let key = Key { context, address };
            allocations::add_buffer(key, buffer.handle(), identity, source.clone());
        }
    } else if !properties.is_empty() || has_vendors_flags(call) {
        // Any other property may share the buffer with another API.
        entry.expose();
    }
}

/// Notes that the host can write to a memory object from now on.
pub fn map(call: &Call, mem: MemRef) {
    call.forward();
    if let Some(entry) = memory::get(mem.handle()) {
        entry.expose();
    }
}
