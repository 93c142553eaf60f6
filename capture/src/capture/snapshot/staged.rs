//! A launch's inputs or its outputs, on their way from the device to host memory.
//!
//! A launch is *staged* if its memory cannot be read inside the application's call. Reads then go
//! into the queue, one for each [region](super::region) of memory, and are collected later.

use super::pointer_search::PointerSearch;
use super::regions::Regions;
use crate::api::{EventRef, QueueRef};
use crate::capture::ordering::{Failure, StagedReads};
use crate::cl::{self, StagingBuffer};
use clreplay_format::memory::{CHUNK, Contents, POINTER_STEP};
use clreplay_wire::spool::VolumeWriter;
use std::collections::HashSet;

/// How much is stored at a time, which bounds a data file and how far `--spool-size` is overrun.
const STORE_BYTES: usize = 4 * CHUNK;

/// The staging buffers, in the order of the regions.
pub struct StagedRegions(Vec<StagingBuffer>);

impl StagedRegions {
    /// Enqueues reads of all the regions behind `wait_list`.
    pub(super) fn enqueue(
        regions: &Regions,
        queue: QueueRef,
        wait_list: &[EventRef],
    ) -> cl::Result<StagedRegions> {
        let mut buffers = Vec::new();
        for region in &regions.list {
            let mut buffer = StagingBuffer::heap(region.size as usize)?;
            region.read(queue, 0..region.size, &mut buffer, 0, wait_list)?;
            buffers.push(buffer);
        }
        Ok(StagedRegions(buffers))
    }

    /// Returns the indices of the regions that the kernel can reach: the first `named_count`, which
    /// its arguments name, and all that pointers lead to from those. The reads must have ended.
    pub(super) fn reachable(
        &mut self,
        regions: &Regions,
        named_count: usize,
    ) -> cl::Result<Vec<usize>> {
        // It has all that has an address, since all of that was staged.
        let addresses = regions.address_map();
        let mut found: Vec<usize> = (0..named_count).collect();
        let mut seen: HashSet<usize> = (0..named_count).collect();
        let mut searched = 0;
        while searched < found.len() {
            let mut further = Vec::new();
            for &index in &found[searched..] {
                // Going chunk by chunk bounds the list of pointers that is held at once.
                for chunk in self.0[index].finish()?.chunks(CHUNK) {
                    let pointers = addresses.pointers(chunk, POINTER_STEP);
                    let targets = pointers.iter().map(|pointer| pointer.target.tag);
                    further.extend(targets.filter(|&target| seen.insert(target)));
                }
            }
            // A launch that is streamed has them in this order too.
            further.sort_by_key(|&index| regions.list[index].identity.map(|it| it.object));
            searched = found.len();
            found.extend(further);
        }
        Ok(found)
    }

    /// Stores the regions at `indices` in the spool and searches them, and returns their contents.
    pub(super) fn store(
        &mut self,
        indices: &[usize],
        volume: &VolumeWriter,
        search: &PointerSearch,
    ) -> Result<Vec<Contents>, Failure> {
        let mut all = Vec::new();
        for &index in indices {
            let mut contents = Contents::new();
            for run in self.0[index].finish()?.chunks(STORE_BYTES) {
                let entries = volume.store(&[run])?.concat();
                for (&entry, bytes) in entries.iter().zip(run.chunks(CHUNK)) {
                    search.search(entry, bytes);
                }
                contents.extend(entries);
            }
            all.push(contents);
        }
        Ok(all)
    }
}

impl StagedReads for StagedRegions {
    fn events(&self) -> Vec<EventRef<'_>> {
        self.0.iter().flat_map(StagingBuffer::events).collect()
    }

    fn is_busy(&self) -> bool {
        // The last read is the likeliest to be running.
        self.0.iter().rev().any(StagingBuffer::is_busy)
    }
}
