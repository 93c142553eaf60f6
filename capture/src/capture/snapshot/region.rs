//! A region: a run of memory that the bundle holds as one allocation.

use crate::api::{EventRef, QueueRef};
use crate::cl::{self, Source, StagingBuffer};
use clreplay_format::memory::{Access, AddressApi, Allocation, Contents, Identity, Storage};
use opencl_sys::CL_MEM_WRITE_ONLY;
use std::ops::Range;

pub struct Region {
    pub storage: Storage,
    pub access: Access,
    pub size: u64,
    pub identity: Option<Identity>,
    /// Its parts, in order. There are several where sub-buffers overlap.
    pub pieces: Vec<Piece>,
    /// Whether it can change without a call that we see.
    pub is_exposed: bool,
}

/// A part of a region that is read from one object.
#[derive(Clone, PartialEq)]
pub struct Piece {
    /// The part, in bytes from the region's start.
    pub range: Range<u64>,
    pub source: Source,
    /// Where in the region the source's first byte lies. It may be before `range`.
    pub source_start: u64,
}

impl Piece {
    /// A piece that is all of `source`, and all of its region.
    pub fn whole(source: Source, size: u64) -> Piece {
        Piece {
            range: 0..size,
            source,
            source_start: 0,
        }
    }
}

impl Region {
    /// Returns the object that the region starts in.
    pub fn first_source(&self) -> Option<&Source> {
        self.pieces.first().map(|piece| &piece.source)
    }

    /// Returns the object that is all of the region, if there is one.
    pub fn only_source(&self) -> Option<&Source> {
        self.first_source().filter(|_| self.pieces.len() == 1)
    }

    /// Returns whether its flags allow a kernel to read it.
    pub fn is_readable_by_kernels(&self) -> bool {
        let svm_flags = match self.storage {
            Storage::Addressed {
                api: AddressApi::Svm | AddressApi::SvmFine | AddressApi::SvmAtomics,
                ..
            } => self.identity.map_or(0, |identity| identity.flags),
            _ => 0,
        };
        self.access != Access::WriteOnly && svm_flags & CL_MEM_WRITE_ONLY == 0
    }

    /// Enqueues reads of `range` into `buffer` at `position`. In an image, the range is whole rows.
    pub fn read(
        &self,
        queue: QueueRef,
        range: Range<u64>,
        buffer: &mut StagingBuffer,
        position: usize,
        wait_list: &[EventRef],
    ) -> cl::Result<()> {
        for piece in &self.pieces {
            let start = piece.range.start.max(range.start);
            let end = piece.range.end.min(range.end);
            if start < end {
                let in_source = start - piece.source_start..end - piece.source_start;
                let in_buffer = position + (start - range.start) as usize;
                buffer.read(queue, &piece.source, in_source, in_buffer, wait_list)?;
            }
        }
        Ok(())
    }

    /// Returns the region as the bundle holds it, with its contents before the kernel.
    pub fn to_allocation(&self, before: Contents) -> Allocation {
        Allocation {
            storage: self.storage.clone(),
            access: self.access,
            size: self.size,
            identity: self.identity,
            before,
            after: None,
        }
    }
}
