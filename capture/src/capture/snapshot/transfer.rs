//! Reads runs of memory from an idle queue and stores them in the spool, a megabyte at a time.
//!
//! The calling thread keeps the device reading, and hands each buffer that is full to a
//! *writer*: a thread that hashes it and writes it to a file. Writers never call the driver.

use super::batches::{self, Batch, Run};
use super::buffer_pool;
use super::channel::{Channel, thread_count};
use super::conveyor::Conveyor;
use super::pointer_search::PointerSearch;
use super::region::Region;
use crate::capture::ordering::StreamError;
use crate::cl::{self, StagingBuffer};
use crate::os::{self, Descriptors};
use clreplay_format::memory::{CHUNK, Contents};
use std::collections::VecDeque;
use std::io;
use std::mem::ManuallyDrop;
use std::ops::Range;

/// What one thread stores at a time. It is still in the cache when it is written.
const BATCH_BYTES: usize = CHUNK;
/// How many batches are being read at once, so that the device does not wait for us.
const READS_AHEAD: usize = 4;
/// Fewer batches than this are stored in less time than it takes to start writers.
const BATCHES_WORTH_WRITERS: usize = 4;

/// Stores runs of the regions and searches them for pointers, and returns their chunks in order.
pub fn store(
    channel: Channel,
    regions: &[&Region],
    runs: Vec<Run>,
    search: &PointerSearch,
) -> Result<Contents, StreamError> {
    let transfer = Transfer {
        channel,
        regions,
        search,
        batches: batches::cut(runs, BATCH_BYTES as u64),
        to_writers: Conveyor::new(),
        from_writers: Conveyor::new(),
    };
    let writers = match transfer.batches.len() {
        ..BATCHES_WORTH_WRITERS => 0,
        batches => thread_count(batches),
    };
    let write = |descriptors| transfer.write_until_closed(descriptors);
    os::lead_file_threads(writers, write, |started| match started {
        0 => transfer.work_alone(),
        writers => transfer.lead(writers),
    })
}

/// The work of one [`store`].
struct Transfer<'a> {
    channel: Channel<'a>,
    regions: &'a [&'a Region],
    search: &'a PointerSearch,
    batches: Vec<Batch>,
    to_writers: Conveyor<Load>,
    from_writers: Conveyor<Written>,
}

/// A batch in a buffer, or on its way there.
struct Load {
    index: usize,
    buffer: StagingBuffer,
    /// Where in the buffer each of its runs is.
    places: Vec<Range<usize>>,
}

/// A load that has been stored, and its chunks.
type Written = (Load, io::Result<Contents>);

impl Transfer<'_> {
    /// Takes every batch from the device to the spool, one after the other.
    fn work_alone(&self) -> Result<Contents, StreamError> {
        let mut chunks = Contents::new();
        for index in 0..self.batches.len() {
            let mut load = self.start_reading(index)?;
            self.finish_reading(&mut load)?;
            chunks.extend(self.write(&load, Descriptors::APPLICATIONS)?);
            buffer_pool::give_back(self.channel.queue, load.buffer);
        }
        Ok(chunks)
    }

    /// Does the same with the help of so many writers.
    fn lead(&self, writers: usize) -> Result<Contents, StreamError> {
        let _closing = self.to_writers.closing();
        let mut chunks = vec![Contents::new(); self.batches.len()];
        let mut unread = 0..self.batches.len();
        let mut reading = VecDeque::new();
        let mut writing = 0;
        loop {
            while reading.len() < READS_AHEAD && reading.len() + writing < writers + READS_AHEAD {
                let Some(index) = unread.next() else { break };
                reading.push_back(self.start_reading(index)?);
            }
            let written = match self.from_writers.try_take() {
                Some(written) => written,
                None if let Some(mut load) = reading.pop_front() => {
                    self.finish_reading(&mut load)?;
                    self.to_writers.put(load);
                    writing += 1;
                    continue;
                }
                None if writing == 0 => return Ok(chunks.concat()),
                None => self.from_writers.take().expect("no writer has panicked"),
            };
            writing -= 1;
            let (load, stored) = written;
            buffer_pool::give_back(self.channel.queue, load.buffer);
            chunks[load.index] = stored?;
        }
    }

    fn start_reading(&self, index: usize) -> cl::Result<Load> {
        let batch = &self.batches[index];
        let queue = self.channel.object;
        let mut buffer = self.channel.take_buffer(self.buffer_bytes(batch))?;
        let mut places = Vec::new();
        let mut position = 0;
        for run in batch {
            let readable = self.readable_range(run);
            let in_buffer = |offset: u64| position + (offset - readable.start) as usize;
            places.push(in_buffer(run.range.start)..in_buffer(run.range.end));
            let next_position = in_buffer(readable.end);
            self.regions[run.region].read(queue, readable, &mut buffer, position, &[])?;
            position = next_position;
        }
        queue.flush();
        Ok(Load {
            index,
            buffer,
            places,
        })
    }

    fn finish_reading(&self, load: &mut Load) -> Result<(), StreamError> {
        let bytes = self.buffer_bytes(&self.batches[load.index]);
        self.channel
            .wait_until(bytes as u64, &|| !load.buffer.is_busy())?;
        load.buffer.finish()?;
        Ok(())
    }

    fn write_until_closed(&self, descriptors: Descriptors) {
        // If this thread panics, the leader must not wait for its load.
        let _closing = self.from_writers.closing();
        while let Some(load) = self.to_writers.take() {
            // Nor must the load be dropped here, which would call the driver.
            let load = ManuallyDrop::new(load);
            let stored = self.write(&load, descriptors);
            self.from_writers
                .put((ManuallyDrop::into_inner(load), stored));
        }
    }

    /// Stores a load that has been read, and searches it for pointers.
    fn write(&self, load: &Load, descriptors: Descriptors) -> io::Result<Contents> {
        let in_buffer = |place: &Range<usize>| &load.buffer.bytes()[place.clone()];
        let runs: Vec<&[u8]> = load.places.iter().map(in_buffer).collect();
        let entries = self.channel.volume.store_with(descriptors, &runs)?.concat();
        let chunks = runs.iter().flat_map(|run| run.chunks(CHUNK));
        for (&entry, bytes) in entries.iter().zip(chunks) {
            self.search.search(entry, bytes);
        }
        Ok(entries)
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
