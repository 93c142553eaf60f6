//! The application's device memory, as something that we can read.

use super::error::{Error, Result};
use crate::api::Handle;
use clreplay_format::image::ImageShape;
use opencl_sys::CL_INVALID_MEM_OBJECT;
use std::sync::{Arc, Weak};

/// Whether the flags of a memory object let the host read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostAccess {
    Readable,
    /// It must first be copied to a bounce buffer of ours.
    Unreadable,
}

/// Where some memory is, and so by which command it is read.
#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    Buffer {
        mem: Handle,
        access: HostAccess,
    },
    Image {
        mem: Handle,
        access: HostAccess,
        shape: ImageShape,
    },
    Svm {
        address: u64,
    },
    Usm {
        address: u64,
    },
}

/// What knows whether some memory still exists: its entry in the registry.
pub trait Owner: Send + Sync {
    fn is_alive(&self) -> bool;
}

/// A buffer, an image or an allocation, from its byte 0 on. An image's rows count as packed.
///
/// It may be kept for any time. It keeps nothing alive, and reading fails once the memory is gone.
#[derive(Clone, Debug)]
pub struct Source {
    pub(super) location: Location,
    size: u64,
    owner: Weak<dyn Owner>,
}

impl Source {
    /// # Safety
    /// There are `size` bytes at `location` while `owner` exists and says that it is alive.
    pub unsafe fn new(location: Location, size: u64, owner: Weak<dyn Owner>) -> Source {
        Source {
            location,
            size,
            owner,
        }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Returns the same buffer or allocation, with more bytes at its end.
    ///
    /// # Safety
    /// It has that many more.
    pub unsafe fn extended(&self, more: u64) -> Source {
        Source {
            size: self.size + more,
            ..self.clone()
        }
    }

    /// Returns its memory object, unless it is SVM or USM.
    pub fn mem(&self) -> Option<Handle> {
        match self.location {
            Location::Buffer { mem, .. } | Location::Image { mem, .. } => Some(mem),
            Location::Svm { .. } | Location::Usm { .. } => None,
        }
    }

    /// Returns the owner, which is to be held until a transfer has ended.
    pub(super) fn hold(&self) -> Result<Arc<dyn Owner>> {
        let owner = self.owner.upgrade().filter(|owner| owner.is_alive());
        owner.ok_or(Error {
            call: "reaching memory that the application has released",
            status: CL_INVALID_MEM_OBJECT,
        })
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Source) -> bool {
        self.location == other.location
    }
}
