//! Streams memory from an idle queue to the spool, a few megabytes at a time and on several
//! threads.

use super::batches::{self, Batch, Run};
use super::buffer_pool;
use super::region::Region;
use super::regions::{Addresses, Tag, pointed_to};
use crate::api::QueueRef;
use crate::capture::ordering::{StreamError, WaitForReads};
use crate::cl::{Event, EventState, StagingBuffer};
use crate::objects::queues::Queue;
use crate::os;
use clreplay_format::memory::{CHUNK, Contents};
use clreplay_wire::spool::VolumeWriter;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// What one thread reads at a time.
const BATCH_BYTES: usize = 4 * CHUNK;
/// The same for a CPU device, whose copy should still be in the cache when it is hashed.
const CPU_BATCH_BYTES: usize = 2 * CHUNK;
const MOST_THREADS: usize = 16;
/// A thread is worth starting only for this many batches.
const BATCHES_PER_THREAD: usize = 2;

/// Where memory is streamed from and to.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    pub object: QueueRef<'a>,
    pub queue: &'a Queue,
    pub volume: &'a VolumeWriter,
    pub wait: &'a WaitForReads<'a>,
}

/// Regions whose chunks are in the spool.
pub struct Stored {
    /// The contents of each region.
    pub contents: Vec<Contents>,
    /// The addressed allocations that they point into.
    pub pointed_to: BTreeSet<Tag>,
}

impl Stream<'_> {
    /// Stores regions in the spool, and searches them for pointers into `addresses`.
    pub fn store(self, regions: &[&Region], addresses: &Addresses) -> Result<Stored, StreamError> {
        let batch_bytes = if self.queue.is_cpu {
            CPU_BATCH_BYTES
        } else {
            BATCH_BYTES
        };
        let sizes = regions.iter().map(|region| region.size);
        let transfer = Transfer {
            stream: self,
            regions,
            addresses,
            batches: batches::cut(sizes, batch_bytes as u64),
            next_batch: AtomicUsize::new(0),
        };
        let mut stored_batches = transfer.run_on_all_threads()?;
        stored_batches.sort_unstable_by_key(|batch| batch.index);

        let mut stored = Stored {
            contents: vec![Contents::new(); regions.len()],
            pointed_to: BTreeSet::new(),
        };
        for batch in stored_batches {
            for (run, contents) in transfer.batches[batch.index].iter().zip(batch.runs) {
                stored.contents[run.region].extend(contents);
            }
            stored.pointed_to.extend(batch.pointed_to);
        }
        Ok(stored)
    }
}

/// The work of one [`Stream::store`], which threads take from batch by batch.
struct Transfer<'a> {
    stream: Stream<'a>,
    regions: &'a [&'a Region],
    addresses: &'a Addresses,
    batches: Vec<Batch>,
    next_batch: AtomicUsize,
}

struct StoredBatch {
    index: usize,
    /// The contents of each of its runs.
    runs: Vec<Contents>,
    pointed_to: BTreeSet<Tag>,
}

impl Transfer<'_> {
    fn run_on_all_threads(&self) -> Result<Vec<StoredBatch>, StreamError> {
        let sizes = self.batches.iter().map(|batch| self.buffer_bytes(batch));
        let Some(buffer_bytes) = sizes.max() else {
            return Ok(Vec::new());
        };
        let work = || self.run_on_this_thread(buffer_bytes);
        // A helper that cannot be started leaves its share to the others.
        let mut stored = Vec::new();
        for share in os::run_with_helpers(self.thread_count() - 1, work) {
            stored.extend(share?);
        }
        Ok(stored)
    }

    fn thread_count(&self) -> usize {
        static CORES: LazyLock<usize> = LazyLock::new(|| {
            os::with_own_descriptors(thread::available_parallelism).map_or(1, usize::from)
        });
        let worthwhile = self.batches.len() / BATCHES_PER_THREAD;
        if worthwhile <= 1 || !self.stream.queue.takes_several_threads() {
            return 1;
        }
        worthwhile.min(*CORES).min(MOST_THREADS)
    }

    /// Stores batches until none is left. A failure makes the other threads stop too.
    fn run_on_this_thread(&self, buffer_bytes: usize) -> Result<Vec<StoredBatch>, StreamError> {
        let Stream { object, queue, .. } = self.stream;
        let wait = |event: &Event| self.wait_for_event(event);
        let mut buffer = buffer_pool::take(object, queue, buffer_bytes, wait)?;
        let mut stored = Vec::new();
        while let Some(index) = self.claim_batch() {
            match self.store_batch(index, &mut buffer) {
                Ok(batch) => stored.push(batch),
                Err(failure) => {
                    self.next_batch.store(self.batches.len(), Relaxed);
                    return Err(failure);
                }
            }
        }
        buffer_pool::give_back(queue, buffer);
        Ok(stored)
    }

    /// Waits for a command that moves no memory, and returns its last state.
    fn wait_for_event(&self, event: &Event) -> EventState {
        let has_ended = || event.state() != EventState::Running;
        match (self.stream.wait)(0, &has_ended) {
            Ok(()) => event.state(),
            Err(_) => EventState::Running,
        }
    }

    fn claim_batch(&self) -> Option<usize> {
        let index = self.next_batch.fetch_add(1, Relaxed);
        (index < self.batches.len()).then_some(index)
    }

    fn store_batch(
        &self,
        index: usize,
        buffer: &mut StagingBuffer,
    ) -> Result<StoredBatch, StreamError> {
        let runs = self.read(&self.batches[index], buffer)?;
        let tags = runs.iter().flat_map(|run| pointed_to(run, self.addresses));
        Ok(StoredBatch {
            index,
            pointed_to: tags.collect(),
            runs: self.stream.volume.store(&runs)?,
        })
    }

    /// Reads a batch into `buffer`, and returns the bytes of each run.
    fn read<'b>(
        &self,
        batch: &Batch,
        buffer: &'b mut StagingBuffer,
    ) -> Result<Vec<&'b [u8]>, StreamError> {
        let mut places = Vec::new();
        let mut position = 0;
        for run in batch {
            let readable = self.readable_range(run);
            let in_buffer = |offset: u64| position + (offset - readable.start) as usize;
            places.push(in_buffer(run.range.start)..in_buffer(run.range.end));
            let next_position = in_buffer(readable.end);
            self.regions[run.region].read(self.stream.object, readable, buffer, position, &[])?;
            position = next_position;
        }
        self.stream.object.flush();
        (self.stream.wait)(position as u64, &|| !buffer.is_busy())?;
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
