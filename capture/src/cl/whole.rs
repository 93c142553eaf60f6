//! Reading or replacing all of a [`Source`] at once.
//!
//! Both wait without a limit, so nothing may be holding the queue up.

use super::error::{Error, Result, check};
use super::source::{Location, Source};
use super::staging::StagingBuffer;
use super::twin::{self, FIRST_PIXEL};
use crate::api::{Handle, Id, QueueRef, Ref, address_of, driver, signature};
use clreplay_format::image::{ImageKind, ImageShape};
use opencl_sys::{CL_INVALID_VALUE, CL_TRUE};

impl Source {
    /// Returns the contents, as they are after the commands that are in the queue.
    pub fn read_all(&self, queue: QueueRef) -> Result<Vec<u8>> {
        let mut staging = StagingBuffer::heap(self.size() as usize)?;
        staging.read(queue, self, 0..self.size(), 0, &[])?;
        staging.into_bytes()
    }

    /// Replaces the contents with as many bytes.
    pub fn write_all(&self, queue: QueueRef, bytes: &[u8]) -> Result<()> {
        if bytes.len() as u64 != self.size() {
            return Err(Error {
                call: "writing contents of another size",
                status: CL_INVALID_VALUE,
            });
        }
        let _owner = self.hold()?;
        // SAFETY: the source is held, and has the size of the bytes.
        unsafe {
            match self.location {
                Location::Buffer { mem, .. } => write_buffer(queue, mem, bytes),
                Location::Image { mem, ref shape, .. } if shape.kind == ImageKind::D1Array => {
                    write_layers(queue, mem, shape, bytes)
                }
                Location::Image { mem, ref shape, .. } => {
                    write_image(queue, mem, &shape.region, bytes)
                }
                Location::Svm { address } => copy(queue, Id::clEnqueueSVMMemcpy, address, bytes),
                Location::Usm { address } => copy(queue, Id::clEnqueueMemcpyINTEL, address, bytes),
            }
        }
    }
}

/// Writes to a buffer by way of one of ours, since its flags may forbid the host to write to it.
///
/// # Safety
/// The buffer is alive.
unsafe fn write_buffer(queue: QueueRef, buffer: Handle, bytes: &[u8]) -> Result<()> {
    let ours = queue.new_buffer_of(bytes)?;
    // SAFETY: as the caller promises.
    let status = unsafe {
        driver::clEnqueueCopyBuffer(
            queue.handle(),
            ours.handle(),
            buffer,
            0,
            0,
            bytes.len(),
            0,
            0,
            0,
        )
    };
    check("clEnqueueCopyBuffer", status)?;
    queue.finish()
}

/// Does the same for an image, whose extent is `region`.
///
/// # Safety
/// The image is alive.
unsafe fn write_image(
    queue: QueueRef,
    image: Handle,
    region: &[u64; 3],
    bytes: &[u8],
) -> Result<()> {
    let ours = queue.new_buffer_of(bytes)?;
    let origin = [0u64; 3];
    // SAFETY: as the caller promises, and the arrays outlive the call.
    let status = unsafe {
        driver::clEnqueueCopyBufferToImage(
            queue.handle(),
            ours.handle(),
            image,
            0,
            address_of(&origin),
            address_of(region),
            0,
            0,
            0,
        )
    };
    check("clEnqueueCopyBufferToImage", status)?;
    queue.finish()
}

/// Does the same for a 1D image array, by way of a twin.
///
/// # Safety
/// The image is alive.
unsafe fn write_layers(
    queue: QueueRef,
    image: Handle,
    shape: &ImageShape,
    bytes: &[u8],
) -> Result<()> {
    let region @ [_, layers, _] = shape.region.map(|size| size as usize);
    // SAFETY: as the caller promises, and the twin is ours.
    unsafe {
        let twin = twin::new_twin(queue, Ref::assume_alive(image), shape, layers, bytes)?;
        twin::copy_image(queue, &[], twin.handle(), image, &FIRST_PIXEL, &region)?;
    }
    queue.finish()
}

/// Writes to SVM or USM with `memcpy`, which is that API's function for copying.
///
/// # Safety
/// There is room for the bytes at the address `to`.
unsafe fn copy(queue: QueueRef, memcpy: Id, to: u64, bytes: &[u8]) -> Result<()> {
    let function = queue.device()?.function(memcpy)?;
    let from = address_of(bytes);
    // SAFETY: both functions have this signature, and the copy ends before the call returns.
    let status = unsafe {
        let function = std::mem::transmute::<usize, signature::clEnqueueSVMMemcpy>(function);
        function(
            queue.handle(),
            CL_TRUE,
            to as usize,
            from,
            bytes.len(),
            0,
            0,
            0,
        )
    };
    check(memcpy.entry().name, status)
}
