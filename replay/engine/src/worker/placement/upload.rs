//! Brings a launch's memory to its recorded inputs, by writing the chunks that it does not hold.

use super::allocate::Placement;
use super::chunks::{Chunk, Place};
use super::copy_error::explain_copy;
use super::examine::Question;
use super::held::{Held, Words};
use super::residence::Residence;
use super::staging::Buffers;
use super::verified::Verified;
use crate::memory::ChunkStore;
use crate::worker::device::{Device, Memory};
use crate::worker::failure::Cause;
use clreplay_fingerprint::Key;
use clreplay_format::image::ImageShape;
use clreplay_format::memory::Storage;

/// Makes the device's memory hold the launch's inputs. Returns whether any pointer in them has been
/// given a new address.
pub(in crate::worker) fn upload<D: Device>(
    device: &D,
    placement: &mut Placement<D::Memory>,
    store: &ChunkStore,
    residence: &mut Residence<D>,
) -> Result<bool, Cause> {
    forget_stray_writes(device, placement, residence)?;

    let places = missing_inputs(placement);
    let uploader = Uploader {
        placement,
        store,
        key: &residence.key,
        verified: &residence.verified,
    };
    let staging = residence.pinned.staging();
    let written = placement.map_chunks(&places, &staging, |chunk, buffers| {
        uploader.write(chunk, buffers)
    })?;
    for (place, held) in places.into_iter().zip(written) {
        placement.hold(place, Some(held));
    }

    let chunks = placement.holdings.iter().flat_map(|it| &it.chunks);
    Ok(chunks.flatten().any(|held| held.words == Words::Pointers))
}

/// Looks at the inputs in memory that has sat out a launch, and forgets those that have changed.
fn forget_stray_writes<D: Device>(
    device: &D,
    placement: &mut Placement<D::Memory>,
    residence: &mut Residence<D>,
) -> Result<(), Cause> {
    let mut questions = Vec::new();
    for (allocation, holdings) in placement.holdings.iter().enumerate() {
        if holdings.has_sat_out {
            let inputs = &placement.launch.allocations[allocation].before;
            let indices = (0..inputs.len()).filter(|&index| holdings.agrees_at(index, inputs));
            questions.extend(indices.map(|index| Question {
                place: Place { allocation, index },
                expects_change: false,
            }));
        }
    }

    let (mut examiner, _) = residence.tools(device);
    let read = examiner.examine(placement, &questions, |chunk, _, fingerprint| {
        Ok(chunk.held.filter(|held| held.fingerprint == fingerprint))
    })?;
    for (place, held) in read {
        placement.hold(place, held);
    }
    // The chunks that were not looked at are about to be written.
    for holdings in &mut placement.holdings {
        holdings.has_sat_out = false;
    }
    Ok(())
}

/// Returns the chunks that must be written.
fn missing_inputs<M>(placement: &Placement<M>) -> Vec<Place> {
    let mut places = Vec::new();
    for (allocation, recorded) in placement.launch.allocations.iter().enumerate() {
        let holdings = &placement.holdings[allocation];
        let all = 0..recorded.before.len();
        let is_missing = |&index: &usize| !holdings.agrees_at(index, &recorded.before);
        let mut indices: Vec<usize> = all.clone().filter(is_missing).collect();
        // A row of an image may span chunks, and is written with the first of them.
        if matches!(recorded.storage, Storage::Image { .. }) && !indices.is_empty() {
            indices = all.collect();
        }
        places.extend(indices.into_iter().map(|index| Place { allocation, index }));
    }
    places
}

/// What the threads that write chunks share.
struct Uploader<'a, M> {
    placement: &'a Placement<'a, M>,
    store: &'a ChunkStore,
    key: &'a Key,
    verified: &'a Verified,
}

impl<M: Memory> Uploader<'_, M> {
    /// Writes a chunk's input, and returns what the device then holds.
    fn write(&self, chunk: &Chunk<M>, buffers: Buffers) -> Result<Held, Cause> {
        let bytes = buffers.chunk;
        let name = chunk.input();
        let mut fingerprint = self.verified.load(self.store, self.key, name, bytes)?;

        let storage = &chunk.allocation.storage;
        let relocation = &self.placement.relocation;
        let relocated = relocation.in_memory(storage, bytes);
        let words = if self.placement.check_relocated(relocated)? {
            fingerprint = self.key.fingerprint(bytes);
            Words::Pointers
        } else {
            Words::of_plain(bytes, relocation)
        };

        let range = chunk.range();
        match storage {
            Storage::Image { shape } if shape.whole_rows(range.clone()) != range => {
                self.write_rows(chunk, shape, buffers.spare)?;
            }
            _ => chunk
                .memory
                .write(range.start, bytes)
                .map_err(explain_copy)?,
        }
        Ok(Held {
            name,
            fingerprint,
            words,
        })
    }

    /// Writes the rows of an image that start in a chunk. An image is copied by whole rows, and
    /// this chunk begins or ends in the middle of one.
    fn write_rows(
        &self,
        chunk: &Chunk<M>,
        shape: &ImageShape,
        buffer: &mut Vec<u8>,
    ) -> Result<(), Cause> {
        let start = chunk.range().start.next_multiple_of(shape.row_bytes());
        let end = chunk.range().end.next_multiple_of(shape.row_bytes());
        let allocation = chunk.allocation;
        let mut reader = self.store.reader(allocation, &allocation.before);
        reader.read(start..end, buffer).map_err(Cause::unreadable)?;
        chunk.memory.write(start, buffer).map_err(explain_copy)
    }
}
