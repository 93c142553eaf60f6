//! Reads runs of memory from an idle queue and stores them in the spool, a few megabytes at a time
//! and on several threads.

use super::batches::{self, Batch, Run};
use super::buffer_pool;
use super::channel::Channel;
use super::pointer_search::PointerSearch;
use super::region::Region;
use crate::capture::ordering::StreamError;
use crate::cl::StagingBuffer;
use crate::os;
use clreplay_format::memory::{CHUNK, Contents};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// What one thread reads at a time.
const BATCH_BYTES: usize = 4 * CHUNK;
/// The same for a CPU device, whose copy should still be in the cache when it is hashed.
const CPU_BATCH_BYTES: usize = 2 * CHUNK;
/// A thread is worth starting only for this many batches.
const BATCHES_PER_THREAD: usize = 2;

/// Stores runs of the regions and searches them for pointers, and returns their chunks in order.
///
/// One of the threads does `side_job` first.
pub fn store(
    channel: Channel,
    regions: &[&Region],
    runs: Vec<Run>,
    search: &PointerSearch,
    side_job: impl Fn() + Sync,
) -> Result<Contents, StreamError> {
    let batch_bytes = if channel.queue.is_cpu {
        CPU_BATCH_BYTES
    } else {
        BATCH_BYTES
    };
    let transfer = Transfer {
        channel,
        regions,
        search,
        batches: batches::cut(runs, batch_bytes as u64),
        next_batch: AtomicUsize::new(0),
    };
    let mut stored = transfer.run_on_all_threads(side_job)?;
    stored.sort_unstable_by_key(|batch| batch.index);
    Ok(stored.into_iter().flat_map(|batch| batch.chunks).collect())
}

/// The work of one [`store`], which threads take from batch by batch.
struct Transfer<'a> {
    channel: Channel<'a>,
    regions: &'a [&'a Region],
    search: &'a PointerSearch,
    batches: Vec<Batch>,
    next_batch: AtomicUsize,
}

struct StoredBatch {
    index: usize,
    chunks: Contents,
}

impl Transfer<'_> {
    fn run_on_all_threads(
        &self,
        side_job: impl Fn() + Sync,
    ) -> Result<Vec<StoredBatch>, StreamError> {
        let sizes = self.batches.iter().map(|batch| self.buffer_bytes(batch));
        let Some(buffer_bytes) = sizes.max() else {
            return Ok(Vec::new());
        };
        let is_side_job_taken = AtomicBool::new(false);
        let work = || {
            if !is_side_job_taken.swap(true, Relaxed) {
                side_job();
            }
            self.run_on_this_thread(buffer_bytes)
        };
        // A helper that cannot be started leaves its share to the others.
        let helpers = self
            .channel
            .helpers_for(self.batches.len() / BATCHES_PER_THREAD);
        let mut stored = Vec::new();
        for share in os::run_with_helpers(helpers, work) {
            stored.extend(share?);
        }
        Ok(stored)
    }

    /// Stores batches until none is left. A failure makes the other threads stop too.
    fn run_on_this_thread(&self, buffer_bytes: usize) -> Result<Vec<StoredBatch>, StreamError> {
        let mut buffer = self.channel.take_buffer(buffer_bytes)?;
        let mut stored = Vec::new();
        while let Some(index) = self.claim_batch() {
            match self.store_batch(&self.batches[index], &mut buffer) {
                Ok(chunks) => stored.push(StoredBatch { index, chunks }),
                Err(failure) => {
                    self.next_batch.store(self.batches.len(), Relaxed);
                    return Err(failure);
                }
            }
        }
        buffer_pool::give_back(self.channel.queue, buffer);
        Ok(stored)
    }

    fn claim_batch(&self) -> Option<usize> {
        let index = self.next_batch.fetch_add(1, Relaxed);
        (index < self.batches.len()).then_some(index)
    }

    fn store_batch(
        &self,
        batch: &Batch,
        buffer: &mut StagingBuffer,
    ) -> Result<Contents, StreamError> {
        let runs = self.read(batch, buffer)?;
        let entries = self.channel.volume.store(&runs)?.concat();
        let chunks = runs.iter().flat_map(|run| run.chunks(CHUNK));
        for (&entry, bytes) in entries.iter().zip(chunks) {
            self.search.search(entry, bytes);
        }
        Ok(entries)
    }

    /// Reads a batch into `buffer`, and returns the bytes of each run.
    fn read<'b>(
        &self,
        batch: &Batch,
        buffer: &'b mut StagingBuffer,
    ) -> Result<Vec<&'b [u8]>, StreamError> {
        let queue = self.channel.object;
        let mut places = Vec::new();
        let mut position = 0;
        for run in batch {
            let readable = self.readable_range(run);
            let in_buffer = |offset: u64| position + (offset - readable.start) as usize;
            places.push(in_buffer(run.range.start)..in_buffer(run.range.end));
            let next_position = in_buffer(readable.end);
            self.regions[run.region].read(queue, readable, buffer, position, &[])?;
            position = next_position;
        }
        queue.flush();
        (self.channel.wait)(position as u64, &|| !buffer.is_busy())?;
        let bytes = buffer.finish()?;
        Ok(places.into_iter().map(|place| &bytes[place]).collect())
    }

    /// Returns what must be read to get a run. An image can be read only in whole rows.
    fn readable_range(&self, run: &Run) -> Range<u64> {
        self.regions[run.region].storage.widen(run.range.clone())
    }

    fn buffer_bytes(&self, batch: &Batch) -> usize {
        let ranges = batch.iter().map(|run| self.readable_range(run));
        ranges.map(|range| (range.end - range.start) as usize).sum()
    }
}
