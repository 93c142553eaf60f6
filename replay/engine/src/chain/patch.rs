//! The bytes that a launch has left in one chunk, in the chain and in the recording.

use crate::memory::ChunkStore;
use clreplay_format::bundle::Error;
use clreplay_format::memory::ChunkId;
use std::ops::Range;

/// One chunk of a launch's outputs, as it lies in some object. It holds no bytes, so a copy can cut
/// it up and move it at no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Patch {
    /// What the chain's launch left.
    pub own: Option<ChunkId>,
    /// What the recorded one left.
    pub recorded: Option<ChunkId>,
    /// The length of both.
    pub length: usize,
    /// The offset in the object at which the chunk would start. It wraps below zero.
    pub origin: u64,
    /// Whether something may have changed the bytes since, of which no command tells.
    pub is_exposed: bool,
}

impl Patch {
    /// Returns whether any byte of the whole chunk is not the recorded one.
    pub fn differs(&self) -> bool {
        self.own != self.recorded
    }

    /// Returns the patch whose byte at the offset `from` lies at `to`.
    pub fn moved(self, from: u64, to: u64) -> Patch {
        Patch {
            origin: self.origin.wrapping_sub(from).wrapping_add(to),
            ..self
        }
    }
}

/// A reader of patches, which keeps the last one. The rows of a rectangle share theirs.
#[derive(Default)]
pub(super) struct PatchReader {
    own: LastChunk,
    recorded: LastChunk,
}

impl PatchReader {
    /// Returns the chain's bytes and the recorded ones at some offsets of a patch's object.
    pub fn read(
        &mut self,
        chunks: &ChunkStore,
        patch: &Patch,
        offsets: &Range<u64>,
    ) -> Result<[&[u8]; 2], Error> {
        let start = offsets.start.wrapping_sub(patch.origin) as usize;
        let bytes = start..start + (offsets.end - offsets.start) as usize;
        let recorded = &self.recorded.load(chunks, patch.recorded, patch.length)?[bytes.clone()];
        if !patch.differs() {
            return Ok([recorded, recorded]);
        }
        let own = &self.own.load(chunks, patch.own, patch.length)?[bytes];
        Ok([own, recorded])
    }
}

#[derive(Default)]
struct LastChunk {
    /// The name and the length of what `bytes` holds.
    held: Option<(Option<ChunkId>, usize)>,
    bytes: Vec<u8>,
}

impl LastChunk {
    fn load(
        &mut self,
        chunks: &ChunkStore,
        id: Option<ChunkId>,
        length: usize,
    ) -> Result<&[u8], Error> {
        if self.held.take() != Some((id, length)) {
            self.bytes.resize(length, 0);
            chunks.chunk(id, &mut self.bytes)?;
        }
        self.held = Some((id, length));
        Ok(&self.bytes)
    }
}
