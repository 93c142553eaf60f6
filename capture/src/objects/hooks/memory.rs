//! Making and mapping memory objects.

use crate::api::{Call, ContextRef, Effect, MemRef, Properties, kind};
use crate::cl::Info;
use crate::objects::allocations::{self, Key};
use crate::objects::memory;

/// The property of `cl_ext_buffer_device_address` that gives a buffer an address, and its query.
const CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT: u64 = 0x5000;
const CL_MEM_DEVICE_ADDRESS_EXT: u32 = 0x5001;

/// Adds the memory object that a call returns.
pub fn create(call: &Call) {
    let Some(mem) = call.forward_for_object::<kind::Mem>() else {
        return;
    };
    let entry = memory::add(mem);
    if call.entry.has(Effect::Imports) {
        entry.expose();
    }
}

/// Adds a buffer that was made with a property list.
pub fn create_buffer(call: &Call, context: ContextRef, properties: Properties, size: usize) {
    let Some(buffer) = call.forward_for_object::<kind::Mem>() else {
        return;
    };
    let entry = memory::add(buffer);
    let properties = properties.pairs();
    let has_address = properties
        .iter()
        .any(|&(name, value)| name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && value != 0);
    if has_address {
        let context = context.handle();
        let source = entry.buffer_source(size as u64);
        for address in buffer.words(CL_MEM_DEVICE_ADDRESS_EXT).unwrap_or_default() {
            allocations::add_buffer(Key { context, address }, buffer.handle(), source.clone());
        }
    } else if !properties.is_empty() {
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
