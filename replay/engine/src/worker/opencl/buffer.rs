//! Buffers: plain ones, sub-buffers, those with a device address, and those over shared memory or
//! an array of the host's.

use super::loader::{self, check, error_of};
use super::object::{MemObject, access_flags};
use super::session::Session;
use super::shared::SharedMemory;
use crate::plan::Alignment;
use crate::worker::api_version::ApiVersion;
use crate::worker::failure::{Call, ClError};
use clreplay_format::memory::Access;
use opencl_sys::{CL_MEM_DEVICE_ADDRESS_EXT, CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT};
use opencl3::memory::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR,
    CL_TRUE, cl_buffer_region, cl_mem_flags, create_buffer, create_buffer_with_properties,
    create_sub_buffer,
};
use opencl3::types::CL_BLOCKING;
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// The flags with which a sub-buffer takes its parent's.
const INHERITED_FLAGS: u64 = 0;
/// The value that ends a list of properties.
const END_OF_PROPERTIES: u64 = 0;

/// A handle to a buffer, or to a part of one that has a device address.
#[derive(Clone)]
pub(in crate::worker) struct Buffer {
    pub(super) object: Arc<MemObject>,
    /// Where it starts in the object, which is 0 but for a part.
    pub(super) start: u64,
    pub(super) size: u64,
    /// The object's address, if it was made with `cl_ext_buffer_device_address`.
    pub(super) object_address: Option<u64>,
}

impl Buffer {
    pub(super) fn create(
        session: &Arc<Session>,
        size: u64,
        access: Access,
    ) -> Result<Buffer, ClError> {
        Buffer::with_flags(session, size, access_flags(access))
    }

    /// Makes a buffer in host memory of the driver's choice.
    pub(super) fn pinned(session: &Arc<Session>, size: u64) -> Result<Buffer, ClError> {
        Buffer::with_flags(session, size, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)
    }

    fn with_flags(
        session: &Arc<Session>,
        size: u64,
        flags: cl_mem_flags,
    ) -> Result<Buffer, ClError> {
        let context = session.context.get();
        // SAFETY: the driver is given no host pointer, and the new reference is ours.
        let object = unsafe {
            let handle = create_buffer(context, flags, size as usize, null_mut())
                .map_err(error_of(Call::CreateBuffer))?;
            MemObject::adopt(session, handle, None)
        };
        Ok(Buffer::without_address(object, size))
    }

    /// Makes a buffer on an array of our own, which a CPU device's kernels then work in.
    pub(super) fn on_host(
        session: &Arc<Session>,
        size: u64,
        access: Access,
        alignment: Alignment,
    ) -> Result<Buffer, ClError> {
        let context = session.context.get();
        let flags = access_flags(access) | CL_MEM_USE_HOST_PTR;
        let mut array = vec![0u8; (size + alignment.boundary) as usize];
        let padding = alignment.padding(array.as_ptr() as u64);
        let start = array.as_mut_ptr().wrapping_add(padding as usize);
        // SAFETY: the padding is less than the boundary, so `size` bytes of the array follow
        // `start`. Nothing but the driver touches them, and the backing keeps them for the buffer's
        // life.
        let object = unsafe {
            let handle = create_buffer(context, flags, size as usize, start.cast())
                .map_err(error_of(Call::CreateBuffer))?;
            MemObject::adopt(session, handle, Some(Box::new(array)))
        };
        Ok(Buffer::without_address(object, size))
    }

    /// Makes a buffer that a kernel can also reach by its address.
    pub(super) fn with_device_address(
        session: &Arc<Session>,
        size: u64,
    ) -> Result<Buffer, ClError> {
        let context = session.context.get();
        let properties = [
            CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT,
            CL_TRUE.into(),
            END_OF_PROPERTIES,
        ];
        // SAFETY: the list is ended, the flags ask for no host pointer, and the reference is ours.
        let object = unsafe {
            let handle = create_buffer_with_properties(
                context,
                properties.as_ptr(),
                CL_MEM_READ_WRITE,
                size as usize,
                null_mut(),
            )
            .map_err(error_of(Call::CreateBufferWithProperties))?;
            MemObject::adopt(session, handle, None)
        };
        Ok(Buffer {
            object_address: Some(device_address_of(&object)?),
            object,
            start: 0,
            size,
        })
    }

    /// Makes a buffer whose bytes are those of `shared`.
    pub(super) fn over(shared: &SharedMemory) -> Result<Buffer, ClError> {
        let session = shared.session();
        let context = session.context.get();
        let size = shared.size();
        // SAFETY: the pointer is valid for `size` bytes for as long as the backing is held.
        let object = unsafe {
            let handle = create_buffer(
                context,
                CL_MEM_USE_HOST_PTR,
                size as usize,
                shared.pointer(0),
            )
            .map_err(error_of(Call::CreateBuffer))?;
            MemObject::adopt(session, handle, Some(Box::new(shared.clone())))
        };
        Ok(Buffer::without_address(object, size))
    }

    /// Returns the address by which a kernel can reach it, if it has one.
    pub(super) fn address(&self) -> Option<u64> {
        Some(self.object_address? + self.start)
    }

    /// Returns a range of a buffer that has a device address. Unlike a sub-buffer, it may start at
    /// any byte.
    pub(super) fn part(&self, offset: u64, size: u64) -> Option<Buffer> {
        let lies_within = offset.checked_add(size)? <= self.size;
        (lies_within && self.object_address.is_some()).then(|| Buffer {
            start: self.start + offset,
            size,
            ..self.clone()
        })
    }

    /// Returns a buffer of some of this one's bytes: a sub-buffer, unless it is all of them.
    pub(super) fn slice(&self, offset: u64, size: u64) -> Result<Buffer, ClError> {
        let origin = self.start + offset;
        if origin == 0 && size >= self.size {
            return Ok(self.clone());
        }
        if self.object.session.info.is_older_than(ApiVersion::V1_1) {
            return Err(Call::CreateSubBuffer.failed_with(loader::MISSING_FUNCTION));
        }
        let region = cl_buffer_region {
            origin: origin as usize,
            size: size as usize,
        };
        // SAFETY: the region is what this type of sub-buffer is described by, and the backing keeps
        // the parent alive.
        let object = unsafe {
            let handle = create_sub_buffer(
                self.object.handle(),
                INHERITED_FLAGS,
                CL_BUFFER_CREATE_TYPE_REGION,
                (&raw const region).cast(),
            )
            .map_err(error_of(Call::CreateSubBuffer))?;
            MemObject::adopt(&self.object.session, handle, Some(Box::new(self.clone())))
        };
        Ok(Buffer::without_address(object, size))
    }

    fn without_address(object: Arc<MemObject>, size: u64) -> Buffer {
        Buffer {
            object,
            start: 0,
            size,
            object_address: None,
        }
    }

    pub(super) fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), ClError> {
        // SAFETY: the call blocks, and reads no more than the slice holds.
        let status = unsafe {
            loader::functions().clEnqueueWriteBuffer(
                self.object.session.queue.get(),
                self.object.handle(),
                CL_BLOCKING,
                (self.start + offset) as usize,
                bytes.len(),
                bytes.as_ptr().cast(),
                0,
                null(),
                null_mut(),
            )
        };
        check(Call::EnqueueWriteBuffer, status)
    }

    pub(super) fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), ClError> {
        // SAFETY: the call blocks, and writes no more than the slice holds.
        let status = unsafe {
            loader::functions().clEnqueueReadBuffer(
                self.object.session.queue.get(),
                self.object.handle(),
                CL_BLOCKING,
                (self.start + offset) as usize,
                bytes.len(),
                bytes.as_mut_ptr().cast(),
                0,
                null(),
                null_mut(),
            )
        };
        check(Call::EnqueueReadBuffer, status)
    }
}

/// Asks for a buffer's address, which `opencl3` has no typed query for.
fn device_address_of(object: &MemObject) -> Result<u64, ClError> {
    let mut address = 0u64;
    // SAFETY: the answer is written to `address`, whose size is given.
    let status = unsafe {
        loader::functions().clGetMemObjectInfo(
            object.handle(),
            CL_MEM_DEVICE_ADDRESS_EXT,
            size_of_val(&address),
            (&raw mut address).cast(),
            null_mut(),
        )
    };
    check(Call::GetMemObjectInfo, status)?;
    Ok(address)
}
