//! Copies a launch's memory to the device and back, a chunk at a time, on several threads.
//!
//! What comes back is named by hashes. A chunk that equals the reference or the input takes that
//! one's name, so only a chunk that the bundle does not hold is hashed with SHA-256 and stored.

use super::allocate::Placement;
use super::copy_error::explain_copy;
use crate::memory::ChunkStore;
use crate::plan::Relocation;
use crate::worker::device::Memory;
use crate::worker::failure::Cause;
use clreplay_format::image::ImageShape;
use clreplay_format::memory::{Allocation, CHUNK, ChunkId, Contents, Storage, is_zero};
use rayon::prelude::*;
use std::cell::RefCell;
use std::ops::Range;

/// Below this many bytes in all, waking other threads costs more than it saves.
const MIN_PARALLEL_BYTES: u64 = 2 * CHUNK as u64;
/// The most chunks that a thread takes at once. Chunks differ in cost, so small shares balance
/// best.
const MAX_CHUNKS_PER_TASK: usize = 8;

/// What was written to the device, for each chunk of the launch in order.
pub(in crate::worker) struct Inputs(Vec<Uploaded>);

impl Inputs {
    /// Returns whether any pointer in them was given a new address.
    pub(in crate::worker) fn were_relocated(&self) -> bool {
        self.0.iter().any(|chunk| chunk.was_relocated)
    }
}

struct Uploaded {
    /// A fast hash of the recorded bytes, by which to know them if they come back unchanged.
    hash: ChunkId,
    was_relocated: bool,
}

/// One chunk of one allocation.
struct Chunk<'a, M> {
    /// Its position among all the chunks of the launch.
    number: usize,
    /// Its position among the chunks of its allocation.
    index: usize,
    allocation: &'a Allocation,
    memory: &'a M,
}

impl<M> Chunk<'_, M> {
    fn len(&self) -> usize {
        self.allocation.chunk_len(self.index)
    }

    /// Returns where it lies in its allocation.
    fn range(&self) -> Range<u64> {
        let start = (self.index * CHUNK) as u64;
        start..start + self.len() as u64
    }

    /// Returns the name of what it held before the recorded launch.
    fn input(&self) -> Option<ChunkId> {
        self.allocation.before[self.index]
    }

    /// Returns the name of what it held after the recorded launch, unless that is unknown or zeros.
    fn reference(&self) -> Option<ChunkId> {
        self.allocation.after.as_ref()?[self.index]
    }
}

/// Host memory that a thread uses for one chunk after another.
#[derive(Default)]
struct StagingBuffers {
    /// For bytes on their way to or from the device.
    transfer: Vec<u8>,
    /// For other bytes of the bundle that are needed at the same time.
    spare: Vec<u8>,
}

thread_local! {
    static STAGING: RefCell<StagingBuffers> = RefCell::default();
}

/// Fills the device's memory with the launch's recorded inputs.
pub(in crate::worker) fn upload<M: Memory>(
    placement: &Placement<M>,
    store: &ChunkStore,
) -> Result<Inputs, Cause> {
    let uploaded = map_chunks(placement, |chunk, staging| {
        upload_chunk(placement, store, chunk, staging)
    })?;
    Ok(Inputs(uploaded))
}

/// Returns the contents of every allocation. Chunks that the bundle lacks are added to `store`.
pub(in crate::worker) fn download<M: Memory>(
    placement: &Placement<M>,
    store: &ChunkStore,
    inputs: &Inputs,
) -> Result<Vec<Contents>, Cause> {
    let to_recorded = placement.relocation.reversed();
    let names = map_chunks(placement, |chunk, staging| {
        let bytes = read_chunk(chunk, &to_recorded, &mut staging.transfer)?;
        name_output(
            chunk,
            bytes,
            &inputs.0[chunk.number],
            store,
            &mut staging.spare,
        )
    })?;

    let mut names = names.into_iter();
    let mut contents = Vec::new();
    for allocation in &placement.launch.allocations {
        contents.push(names.by_ref().take(allocation.before.len()).collect());
    }
    Ok(contents)
}

/// Calls `work` for every chunk of the launch, and returns the results in the chunks' order.
fn map_chunks<M: Memory, T: Send>(
    placement: &Placement<M>,
    work: impl Fn(&Chunk<M>, &mut StagingBuffers) -> Result<T, Cause> + Sync,
) -> Result<Vec<T>, Cause> {
    let allocations = &placement.launch.allocations;
    let mut chunks = Vec::new();
    for (allocation, memory) in allocations.iter().zip(&placement.memory) {
        for index in 0..allocation.before.len() {
            chunks.push(Chunk {
                number: chunks.len(),
                index,
                allocation,
                memory,
            });
        }
    }

    let with_staging = |chunk: &Chunk<M>| STAGING.with_borrow_mut(|staging| work(chunk, staging));
    let total_bytes: u64 = allocations.iter().map(|allocation| allocation.size).sum();
    if total_bytes < MIN_PARALLEL_BYTES || !placement.info.is_thread_safe() {
        return chunks.iter().map(with_staging).collect();
    }
    let tasks = chunks.par_iter().with_max_len(MAX_CHUNKS_PER_TASK);
    tasks.map(with_staging).collect()
}

fn upload_chunk<M: Memory>(
    placement: &Placement<M>,
    store: &ChunkStore,
    chunk: &Chunk<M>,
    staging: &mut StagingBuffers,
) -> Result<Uploaded, Cause> {
    let bytes = &mut staging.transfer;
    bytes.resize(chunk.len(), 0);
    store
        .chunk(chunk.input(), bytes)
        .map_err(Cause::unreadable)?;
    let hash = ChunkId::fast(bytes);

    let storage = &chunk.allocation.storage;
    let was_relocated =
        placement.check_relocated(placement.relocation.in_memory(storage, bytes))?;
    let range = chunk.range();
    match storage {
        Storage::Image { shape } if shape.whole_rows(range.clone()) != range => {
            upload_rows(chunk, shape, store, &mut staging.spare)?;
        }
        _ => chunk
            .memory
            .write(range.start, bytes)
            .map_err(explain_copy)?,
    }
    Ok(Uploaded {
        hash,
        was_relocated,
    })
}

/// Writes the rows of an image that start in a chunk. An image is copied by whole rows, and this
/// chunk begins or ends in the middle of one.
fn upload_rows<M: Memory>(
    chunk: &Chunk<M>,
    shape: &ImageShape,
    store: &ChunkStore,
    buffer: &mut Vec<u8>,
) -> Result<(), Cause> {
    let start = chunk.range().start.next_multiple_of(shape.row_bytes());
    let end = chunk.range().end.next_multiple_of(shape.row_bytes());
    let mut reader = store.reader(chunk.allocation, &chunk.allocation.before);
    reader.read(start..end, buffer).map_err(Cause::unreadable)?;
    chunk.memory.write(start, buffer).map_err(explain_copy)
}

/// Reads a chunk from the device into `buffer`, and returns it with the recorded addresses in it.
fn read_chunk<'a, M: Memory>(
    chunk: &Chunk<M>,
    to_recorded: &Relocation,
    buffer: &'a mut Vec<u8>,
) -> Result<&'a [u8], Cause> {
    let storage = &chunk.allocation.storage;
    // An image is read by whole rows, which may reach beyond the chunk at both ends.
    let widened = storage.widen(chunk.range());
    buffer.resize((widened.end - widened.start) as usize, 0);
    chunk
        .memory
        .read(widened.start, buffer)
        .map_err(explain_copy)?;

    let start = (chunk.range().start - widened.start) as usize;
    let bytes = &mut buffer[start..start + chunk.len()];
    // No pointer is stranded on the way back: each new address came from a recorded one.
    let _ = to_recorded.in_outputs(bytes);
    Ok(bytes)
}

/// Returns the name of what the kernel has left in a chunk, and stores the bytes if they are new.
fn name_output<M>(
    chunk: &Chunk<M>,
    bytes: &[u8],
    input: &Uploaded,
    store: &ChunkStore,
    expected: &mut Vec<u8>,
) -> Result<Option<ChunkId>, Cause> {
    if is_zero(bytes) {
        return Ok(None);
    }
    let reference = chunk.reference();
    if reference.is_some() && reference != chunk.input() {
        // Reading the reference, where a hash would do, also finds out whether it is damaged.
        expected.resize(chunk.len(), 0);
        store
            .chunk(reference, expected)
            .map_err(Cause::unreadable)?;
        if expected == bytes {
            return Ok(reference);
        }
    }
    if ChunkId::fast(bytes) == input.hash {
        return Ok(chunk.input());
    }
    store.store(bytes).map_err(Cause::unreadable)
}
