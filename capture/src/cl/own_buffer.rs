//! A buffer of our own, as something that our commands can use and hold.

use super::error::Result;
use super::owned::Owned;
use super::source::{HostAccess, Location, Owner, Source};
use crate::api::{Handle, QueueRef, object};
use opencl_sys::CL_MEM_READ_WRITE;
use std::sync::Arc;

/// A buffer of ours, which commands hold until they have ended.
pub(super) struct OwnBuffer {
    mem: Owned<object::Mem>,
    size: usize,
}

impl Owner for OwnBuffer {
    fn is_alive(&self) -> bool {
        true
    }
}

impl OwnBuffer {
    pub fn of_size(queue: QueueRef, size: usize) -> Result<Arc<OwnBuffer>> {
        let mem = queue.new_buffer(CL_MEM_READ_WRITE, size)?;
        Ok(Arc::new(OwnBuffer { mem, size }))
    }

    pub fn holding(queue: QueueRef, bytes: &[u8]) -> Result<Arc<OwnBuffer>> {
        let mem = queue.new_buffer_of(bytes)?;
        let size = bytes.len();
        Ok(Arc::new(OwnBuffer { mem, size }))
    }

    pub fn handle(&self) -> Handle {
        self.mem.handle()
    }

    pub fn source(self: &Arc<Self>) -> Source {
        let location = Location::Buffer {
            mem: self.mem.handle(),
            access: HostAccess::Readable,
        };
        let owner = Arc::downgrade(self);
        // SAFETY: the buffer has this size, and lasts as long as its owner.
        unsafe { Source::new(location, self.size as u64, owner) }
    }
}
