//! What buffers and images have in common: a `cl_mem` that is released when it is dropped.
//!
//! The `Buffer` and `Image` of `opencl3` are not used, for two reasons. They panic if the release
//! fails, as it does after a kernel has faulted. And writing to one needs `&mut` and makes an
//! event, while we write chunks from several threads and want no events.

use super::session::Session;
use clreplay_format::memory::Access;
use opencl3::memory::{
    CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, cl_mem, cl_mem_flags,
    release_mem_object,
};
use std::sync::Arc;

/// Whatever holds the bytes of an object that has none of its own.
pub(super) type Backing = Box<dyn Send + Sync>;

/// An owned reference to a buffer or an image.
pub(super) struct MemObject {
    handle: cl_mem,
    /// It is dropped after the object has been released.
    _backing: Option<Backing>,
    pub session: Arc<Session>,
}

// SAFETY: a handle may be used from any thread.
unsafe impl Send for MemObject {}
// SAFETY: OpenCL makes every call on a memory object thread-safe.
unsafe impl Sync for MemObject {}

impl MemObject {
    /// Takes over a reference to an object.
    ///
    /// # Safety
    ///
    /// `handle` must be a valid object of the session's context, and the reference must be the
    /// caller's to give. If the object lies in other memory, `backing` must keep that alive.
    pub(super) unsafe fn adopt(
        session: &Arc<Session>,
        handle: cl_mem,
        backing: Option<Backing>,
    ) -> Arc<MemObject> {
        Arc::new(MemObject {
            handle,
            _backing: backing,
            session: session.clone(),
        })
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.handle
    }
}

impl Drop for MemObject {
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and nothing uses it after this.
        let _ = unsafe { release_mem_object(self.handle) };
    }
}

pub(super) fn access_flags(access: Access) -> cl_mem_flags {
    match access {
        Access::ReadWrite => CL_MEM_READ_WRITE,
        Access::ReadOnly => CL_MEM_READ_ONLY,
        Access::WriteOnly => CL_MEM_WRITE_ONLY,
    }
}
