//! Where the bytes of an overlay are kept, in room that does not grow with the number of launches.

use super::overlay::Overlay;
use crate::memory::{ChunkStore, ScratchError, Snapshot};
use clreplay_format::launch::Launch;
use clreplay_format::memory::ChunkId;

/// How many chunks may be added, beyond as many as are needed, before the others are dropped.
pub(super) const SPARE_CHUNKS: usize = 256;

/// The bundle's chunks, and one scratch folder with those that the chain has made.
pub(super) struct Kept {
    chunks: ChunkStore,
    /// How many chunks were needed when the folder was made, and how many have been added since.
    needed: usize,
    added: usize,
}

impl Kept {
    pub fn new(of_bundle: ChunkStore) -> Kept {
        Kept {
            chunks: of_bundle,
            needed: 0,
            added: 0,
        }
    }

    pub fn chunks(&self) -> &ChunkStore {
        &self.chunks
    }

    /// Keeps a chunk, and returns its name.
    pub fn add(&mut self, bytes: &[u8]) -> Result<Option<ChunkId>, ScratchError> {
        self.added += 1;
        self.writable()?.store(bytes)
    }

    /// Keeps the chunks that a run of a launch has made.
    pub fn add_run(&mut self, launch: &Launch, outputs: &Snapshot) -> Result<(), ScratchError> {
        let mut made = Vec::new();
        for (allocation, left) in launch.allocations.iter().zip(&outputs.contents) {
            for (index, &output) in left.iter().enumerate() {
                let is_known = allocation.states().any(|state| state[index] == output);
                made.extend(output.filter(|_| !is_known));
            }
        }
        self.added += made.len();
        self.writable()?.adopt(&outputs.chunks, made)
    }

    /// Drops the chunks that the overlay does not name, once that is worth the work.
    pub fn drop_unused(&mut self, overlay: &Overlay) -> Result<(), ScratchError> {
        if self.added > self.needed + SPARE_CHUNKS {
            self.chunks = self.chunks.compacted(overlay.own_chunks())?;
            self.needed = overlay.own_chunks().count();
            self.added = 0;
        }
        Ok(())
    }

    fn writable(&mut self) -> Result<&ChunkStore, ScratchError> {
        if !self.chunks.has_scratch() {
            self.chunks = self.chunks.with_scratch()?;
        }
        Ok(&self.chunks)
    }
}
