//! The chunks of a placement, and working through some of them on several threads.

use super::allocate::Placement;
use super::copy_error::explain_copy;
use super::held::Held;
use super::staging::{Buffers, Staging};
use crate::worker::device::Memory;
use crate::worker::failure::Cause;
use clreplay_format::memory::{Allocation, CHUNK, ChunkId};
use rayon::prelude::*;
use std::ops::Range;

/// Below this many bytes in all, waking other threads costs more than it saves.
const MIN_PARALLEL_BYTES: usize = CHUNK + CHUNK / 2;

/// Where a chunk lies in a launch.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// An index into the launch's allocations.
    pub allocation: usize,
    /// Its position among the chunks of that allocation.
    pub index: usize,
}

/// One chunk of one allocation.
pub(super) struct Chunk<'a, M> {
    index: usize,
    pub allocation: &'a Allocation,
    pub memory: &'a M,
    /// What it was last known to hold.
    pub held: Option<Held>,
}

impl<M: Memory> Chunk<'_, M> {
    fn len(&self) -> usize {
        self.allocation.chunk_len(self.index)
    }

    /// Returns where it lies in its allocation.
    pub(super) fn range(&self) -> Range<u64> {
        self.allocation.chunk_range(self.index)
    }

    /// Returns the name of what it held before the recorded launch.
    pub(super) fn input(&self) -> Option<ChunkId> {
        self.allocation.before[self.index]
    }

    /// Returns the name of what it held after the recorded launch, unless that is unknown or zeros.
    pub(super) fn reference(&self) -> Option<ChunkId> {
        self.allocation.after.as_ref()?[self.index]
    }

    /// Copies it from the device into `buffers.chunk`.
    pub(super) fn read(&self, buffers: &mut Buffers) -> Result<(), Cause> {
        let range = self.range();
        // An image is read by whole rows, which may reach beyond the chunk at both ends.
        let widened = self.allocation.storage.widen(range.clone());
        if widened == range {
            let read = self.memory.read(range.start, buffers.chunk);
            return read.map_err(explain_copy);
        }
        let rows = &mut *buffers.spare;
        rows.resize((widened.end - widened.start) as usize, 0);
        let read = self.memory.read(widened.start, rows);
        read.map_err(explain_copy)?;
        let start = (range.start - widened.start) as usize;
        buffers.chunk.copy_from_slice(&rows[start..][..self.len()]);
        Ok(())
    }
}

impl<M: Memory> Placement<'_, M> {
    /// Calls `work` for the chunk at each place, and returns the results in that order.
    pub(super) fn map_chunks<T: Send>(
        &self,
        places: &[Place],
        staging: &Staging,
        work: impl Fn(&Chunk<M>, Buffers) -> Result<T, Cause> + Sync,
    ) -> Result<Vec<T>, Cause> {
        let work_at = |&place: &Place| {
            let chunk = self.chunk(place);
            staging.lend(chunk.len(), |buffers| work(&chunk, buffers))
        };
        let bytes: usize = places.iter().map(|&place| self.chunk(place).len()).sum();
        if bytes < MIN_PARALLEL_BYTES || !self.info.is_thread_safe() {
            return places.iter().map(work_at).collect();
        }
        // Chunks differ in cost, so the smallest shares balance best.
        places.par_iter().with_max_len(1).map(work_at).collect()
    }

    /// Notes what the chunk at a place holds.
    pub(super) fn hold(&mut self, place: Place, held: Option<Held>) {
        self.holdings[place.allocation].chunks[place.index] = held;
    }

    fn chunk(&self, Place { allocation, index }: Place) -> Chunk<'_, M> {
        Chunk {
            index,
            allocation: &self.launch.allocations[allocation],
            memory: &self.memory[allocation],
            held: self.holdings[allocation].chunks[index],
        }
    }
}
