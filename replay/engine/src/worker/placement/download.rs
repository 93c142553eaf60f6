//! Finds out what a kernel has left in a launch's memory, and names it by hashes.
//!
//! A chunk that has its input's fingerprint keeps that one's name. Every other is read back and
//! hashed, and is stored unless it is the reference.

use super::allocate::Placement;
use super::chunks::{Chunk, Place};
use super::examine::Question;
use super::held::{Held, Words};
use super::residence::Residence;
use super::staging::Buffers;
use super::verified::Verified;
use crate::memory::ChunkStore;
use crate::plan::{Relocated, Relocation};
use crate::worker::device::{Device, Memory};
use crate::worker::failure::Cause;
use clreplay_fingerprint::{Fingerprint, Key};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{ChunkId, Contents, is_zero};

/// Returns the contents of every allocation, with the recorded addresses in them. Chunks that the
/// bundle lacks are added to `store`.
pub(in crate::worker) fn download<D: Device>(
    device: &D,
    placement: &mut Placement<D::Memory>,
    store: &ChunkStore,
    residence: &mut Residence<D>,
) -> Result<Vec<Contents>, Cause> {
    let takes_shortcuts = residence.takes_shortcuts();
    let (mut examiner, verified) = residence.tools(device);
    let downloader = Downloader {
        to_device: &placement.relocation,
        to_recorded: placement.relocation.reversed(),
        store,
        key: examiner.key,
        verified,
        takes_shortcuts,
    };
    let questions = questions_about(placement.launch);
    let outputs = examiner.examine(placement, &questions, |chunk, buffers, fingerprint| {
        downloader.output_of(chunk, buffers, fingerprint)
    })?;

    let mut contents = placement.launch.inputs();
    for (place, output) in outputs {
        contents[place.allocation][place.index] = output.name;
        placement.hold(place, output.held);
    }
    Ok(contents)
}

/// Returns a question for every chunk of a launch, which expects what the recorded kernel did.
fn questions_about(launch: &Launch) -> Vec<Question> {
    let mut questions = Vec::new();
    for (allocation, recorded) in launch.allocations.iter().enumerate() {
        let reference = recorded.after.as_ref().unwrap_or(&recorded.before);
        let pairs = recorded.before.iter().zip(reference);
        questions.extend(pairs.enumerate().map(|(index, (before, after))| Question {
            place: Place { allocation, index },
            expects_change: before != after,
        }));
    }
    questions
}

/// What a kernel has left in a chunk.
struct Output {
    name: Option<ChunkId>,
    /// It is `None` unless a later launch could use the bytes as they lie.
    held: Option<Held>,
}

/// What the threads that read chunks share.
struct Downloader<'a> {
    to_device: &'a Relocation,
    to_recorded: Relocation,
    store: &'a ChunkStore,
    key: &'a Key,
    verified: &'a Verified,
    takes_shortcuts: bool,
}

impl Downloader<'_> {
    /// Names the bytes that were read from a chunk, and whose fingerprint is `on_device`.
    fn output_of<M: Memory>(
        &self,
        chunk: &Chunk<M>,
        buffers: Buffers,
        on_device: Fingerprint,
    ) -> Result<Output, Cause> {
        let bytes = buffers.chunk;
        if let Some(input) = chunk.held
            && self.is_unchanged(input, bytes, on_device)
        {
            return Ok(Output {
                name: input.name,
                held: Some(input),
            });
        }

        // No pointer is stranded on the way back: each new address came from a recorded one.
        let as_recorded = match self.to_recorded.in_outputs(bytes) {
            Relocated::Nothing => on_device,
            _ => self.key.fingerprint(bytes),
        };
        let name = self.name_of(chunk, bytes, as_recorded, buffers.spare)?;
        if let Some(id) = name
            && name != chunk.reference()
        {
            let stored = self.store.store_as(id, bytes);
            stored.map_err(Cause::unreadable)?;
            return Ok(Output { name, held: None });
        }

        let held = self.as_uploaded(chunk, name, bytes, as_recorded);
        // The kernel may have stored a number that an upload would take for a pointer, and change.
        let held = held.filter(|held| held.fingerprint == on_device);
        Ok(Output { name, held })
    }

    /// Returns what a chunk would hold if `bytes`, with this name and fingerprint, were its input.
    fn as_uploaded<M: Memory>(
        &self,
        chunk: &Chunk<M>,
        name: Option<ChunkId>,
        bytes: &mut [u8],
        fingerprint: Fingerprint,
    ) -> Option<Held> {
        let storage = &chunk.allocation.storage;
        let (fingerprint, words) = match self.to_device.in_memory(storage, bytes) {
            Relocated::Nothing => (fingerprint, Words::of_plain(bytes, self.to_device)),
            Relocated::Moved => (self.key.fingerprint(bytes), Words::Pointers),
            Relocated::Stranded => return None,
        };
        Some(Held {
            name,
            fingerprint,
            words,
        })
    }

    /// Returns whether bytes from the device, which have this fingerprint, are still the input.
    fn is_unchanged(&self, input: Held, bytes: &[u8], fingerprint: Fingerprint) -> bool {
        fingerprint == input.fingerprint && (self.takes_shortcuts || hash(bytes) == input.name)
    }

    /// Returns the name of a chunk's output. If that is the reference, it also makes sure that the
    /// bundle holds it undamaged, since nothing else will read it.
    fn name_of<M: Memory>(
        &self,
        chunk: &Chunk<M>,
        bytes: &[u8],
        fingerprint: Fingerprint,
        spare: &mut Vec<u8>,
    ) -> Result<Option<ChunkId>, Cause> {
        let Some(reference) = chunk.reference() else {
            return Ok(hash(bytes));
        };
        if self.verified.fingerprint_of(reference) == Some(fingerprint) {
            return Ok(Some(reference));
        }
        let name = hash(bytes);
        if name == Some(reference) {
            let output = (bytes, fingerprint);
            self.verified
                .confirm(self.store, reference, output, spare)?;
        }
        Ok(name)
    }
}

/// Returns the name that a bundle gives these bytes.
fn hash(bytes: &[u8]) -> Option<ChunkId> {
    (!is_zero(bytes)).then(|| ChunkId::sha256(bytes))
}
