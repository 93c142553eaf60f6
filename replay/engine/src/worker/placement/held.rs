//! What the memory of an allocation is known to hold.

use crate::plan::Relocation;
use clreplay_fingerprint::Fingerprint;
use clreplay_format::memory::{ChunkId, Contents};

/// A chunk of the launch's store, as it lies on the device.
#[derive(Clone, Copy)]
pub(super) struct Held {
    /// Its name, or `None` for zeros. The store has been seen to hold the chunk undamaged.
    pub name: Option<ChunkId>,
    /// The host's fingerprint of the bytes on the device, with any pointers at their new addresses.
    pub fingerprint: Fingerprint,
    pub has_pointers: bool,
}

/// What is known of each chunk of one allocation.
#[derive(Default)]
pub(super) struct Holdings {
    /// `None` stands for bytes that are unknown, or that the store does not hold.
    pub chunks: Vec<Option<Held>>,
    /// Whether a launch has run without this memory since it was last looked at. A kernel that
    /// writes out of bounds may then have changed it.
    pub has_sat_out: bool,
}

impl Holdings {
    /// Makes the holdings of new memory with so many chunks.
    pub(super) fn unknown(chunks: usize) -> Holdings {
        Holdings {
            chunks: vec![None; chunks],
            has_sat_out: false,
        }
    }

    /// Returns whether the chunk at `index` is the one that `contents` has there.
    pub(super) fn agrees_at(&self, index: usize, contents: &Contents) -> bool {
        self.chunks[index].is_some_and(|held| held.name == contents[index])
    }

    /// Forgets the chunks that were written under the relocation `then`, and that `current` might
    /// write in another way.
    pub(super) fn forget_relocated(&mut self, then: &Relocation, current: &Relocation) {
        // A word that led nowhere may lead into an allocation that the earlier launch lacked.
        if !then.covers(current) {
            self.chunks.fill(None);
        } else if !then.is_same_as(current) {
            for chunk in &mut self.chunks {
                chunk.take_if(|held| held.has_pointers);
            }
        }
    }
}
