//! The command that writes a few bytes of ours to a [`Source`], without waiting.

use super::error::{Error, Result};
use super::event::Event;
use super::info::Info;
use super::own_buffer::OwnBuffer;
use super::placement::Placement;
use super::source::{Location, Owner, Source};
use crate::api::{Handle, Id, MemRef, Ref, address_of, driver};
use opencl_sys::*;
use std::sync::Arc;

/// A write that may be under way, with what must last until it has ended.
pub(super) struct Write {
    pub event: Event,
    pub owners: Vec<Arc<dyn Owner>>,
}

/// Starts to write bytes at an offset of a buffer or an allocation.
pub(super) fn start(
    placement: Placement,
    target: &Source,
    offset: u64,
    bytes: &'static [u8],
) -> Result<Write> {
    const MISPLACED: Error = Error {
        call: "writing outside a buffer or an allocation",
        status: CL_INVALID_VALUE,
    };
    if offset.saturating_add(bytes.len() as u64) > target.size() {
        return Err(MISPLACED);
    }
    let mut owners = vec![target.hold()?];
    // SAFETY: the target is held, and the bytes fit it and last for ever.
    let event = unsafe {
        match target.location {
            Location::Buffer { mem, .. } if host_may_write(mem)? => {
                write_buffer(placement, mem, offset, bytes)
            }
            Location::Buffer { mem, .. } => {
                let ours = OwnBuffer::holding(placement.queue, bytes)?;
                owners.push(ours.clone());
                copy_buffer(placement, &ours, mem, offset, bytes.len())
            }
            Location::Svm { address } => placement.memcpy(
                Id::clEnqueueSVMMemcpy,
                (address + offset) as usize,
                address_of(bytes),
                bytes.len(),
            ),
            Location::Usm { address } => placement.memcpy(
                Id::clEnqueueMemcpyINTEL,
                (address + offset) as usize,
                address_of(bytes),
                bytes.len(),
            ),
            Location::Image { .. } => Err(MISPLACED),
        }
    }?;
    Ok(Write { event, owners })
}

/// # Safety
/// The buffer is alive. The same goes for the functions below.
unsafe fn host_may_write(buffer: Handle) -> Result<bool> {
    // SAFETY: as the caller promises.
    let buffer: MemRef = unsafe { Ref::assume_alive(buffer) };
    Ok(buffer.word(CL_MEM_FLAGS)? & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0)
}

unsafe fn write_buffer(
    Placement { queue, after }: Placement,
    buffer: Handle,
    offset: u64,
    bytes: &'static [u8],
) -> Result<Event> {
    // SAFETY: as the caller promises, and the bytes last for ever.
    unsafe {
        Event::of_command("clEnqueueWriteBuffer", |event| {
            driver::clEnqueueWriteBuffer(
                queue.handle(),
                buffer,
                CL_FALSE,
                offset as usize,
                bytes.len(),
                address_of(bytes),
                after.len() as u32,
                address_of(after),
                event,
            )
        })
    }
}

unsafe fn copy_buffer(
    Placement { queue, after }: Placement,
    from: &OwnBuffer,
    to: Handle,
    offset: u64,
    length: usize,
) -> Result<Event> {
    // SAFETY: as the caller promises, and the driver checks the bounds.
    unsafe {
        Event::of_command("clEnqueueCopyBuffer", |event| {
            driver::clEnqueueCopyBuffer(
                queue.handle(),
                from.handle(),
                to,
                0,
                offset as usize,
                length,
                after.len() as u32,
                address_of(after),
                event,
            )
        })
    }
}
