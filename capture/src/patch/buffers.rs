//! `--zero-buffers`: has the driver copy zeros into each new buffer that has no contents.

use crate::api::{Call, kind};
use clreplay_wire::trace::{Problem, Sender};
use opencl_sys::{CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR};

/// Patches a call that creates a memory object, if that is a buffer without contents.
pub fn fill_with_zeros(sender: &Sender, call: &Call) {
    // Of the calls that create memory objects, only those for buffers take all three.
    let (Some(flags), Some(size), Some(host_ptr)) = (
        call.get::<kind::MemFlags>(),
        call.get::<kind::ByteCount>(),
        call.get::<kind::HostPtr>(),
    ) else {
        return;
    };
    if host_ptr != 0 || flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0 {
        return;
    }

    // The system's fresh pages are zero already, so this takes little time or memory.
    let Ok(zeros) = bytemuck::try_zeroed_vec::<u8>(size) else {
        if call.forward_for_handle().is_some() {
            sender.report(Problem::NotZeroed { bytes: size as u64 });
        }
        return;
    };
    // SAFETY: the zeros are as long as the buffer, and the driver copies them before it returns.
    unsafe {
        call.with::<kind::MemFlags, _>(flags | CL_MEM_COPY_HOST_PTR, |call| {
            call.with::<kind::HostPtr, _>(zeros.as_ptr() as usize, |call| call.forward())
        });
    }
}
