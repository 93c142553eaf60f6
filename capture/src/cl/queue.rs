//! What we do with one of the application's command queues.

use super::error::{Result, check, retrying};
use super::info::{Info, related};
use super::owned::Owned;
use crate::api::{ContextRef, DeviceRef, QueueRef, address_of, driver, object};
use opencl_sys::{
    CL_CONTEXT_NUM_DEVICES, CL_MEM_COPY_HOST_PTR, CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE, CL_SUCCESS,
};

impl<'a> QueueRef<'a> {
    pub fn context(self) -> Result<ContextRef<'a>> {
        // SAFETY: a queue keeps its context alive.
        unsafe { related(self, CL_QUEUE_CONTEXT) }
    }

    pub fn device(self) -> Result<DeviceRef<'a>> {
        // SAFETY: a queue keeps its device alive.
        unsafe { related(self, CL_QUEUE_DEVICE) }
    }

    /// Returns whether its device is the only one of its context.
    pub fn has_lone_device(self) -> bool {
        self.context()
            .and_then(|it| it.uint(CL_CONTEXT_NUM_DEVICES))
            == Ok(1)
    }

    /// Makes a buffer of ours in the queue's context.
    pub(super) fn new_buffer(self, flags: u64, size: usize) -> Result<Owned<object::Mem>> {
        // SAFETY: a NULL host pointer is not read.
        unsafe { self.create_buffer(flags, size, 0) }
    }

    /// Makes a buffer of ours that holds a copy of `bytes`.
    pub(super) fn new_buffer_of(self, bytes: &[u8]) -> Result<Owned<object::Mem>> {
        // SAFETY: the bytes are copied before the call returns.
        unsafe { self.create_buffer(CL_MEM_COPY_HOST_PTR, bytes.len(), address_of(bytes)) }
    }

    /// # Safety
    /// `host` is as `clCreateBuffer` requires.
    unsafe fn create_buffer(
        self,
        flags: u64,
        size: usize,
        host: usize,
    ) -> Result<Owned<object::Mem>> {
        let context = self.context()?.handle();
        // SAFETY: as the caller promises, and the context is alive.
        unsafe {
            Owned::create("clCreateBuffer", |status| {
                driver::clCreateBuffer(context, flags, size, host, status)
            })
        }
    }

    /// Takes a reference to the queue, unless the driver refuses.
    pub fn retain(self) -> Option<Owned<object::Queue>> {
        // SAFETY: the queue is alive, and the new reference is ours.
        unsafe {
            let status = retrying(|| driver::clRetainCommandQueue(self.handle()));
            (status == CL_SUCCESS).then(|| Owned::adopt(self.handle()))
        }
    }

    /// Starts the queue's commands.
    pub fn flush(self) {
        // SAFETY: the queue is alive.
        retrying(|| unsafe { driver::clFlush(self.handle()) });
    }

    /// Waits for the queue's commands, without a limit.
    pub fn finish(self) -> Result<()> {
        // SAFETY: the queue is alive.
        check("clFinish", unsafe { driver::clFinish(self.handle()) })
    }
}
