//! What the memory of an allocation is known to hold.

use crate::plan::Relocation;
use clreplay_fingerprint::Fingerprint;
use clreplay_format::memory::{ChunkId, Contents, POINTER_STEP};
use std::ops::RangeInclusive;

/// A chunk of the launch's store, as it lies on the device.
#[derive(Clone, Copy)]
pub(super) struct Held {
    /// Its name, or `None` for zeros. The store has been seen to hold the chunk undamaged.
    pub name: Option<ChunkId>,
    /// The host's fingerprint of the bytes on the device, with any pointers at their new addresses.
    pub fingerprint: Fingerprint,
    pub words: Words,
}

/// What a chunk's words were to the relocation that it was written under. That tells under which
/// other relocations it would be written in the same way.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Words {
    /// Some are pointers, and have been given new addresses.
    Pointers,
    /// None is a pointer.
    Plain,
    /// None lies between these two addresses, as all the launch's memory does. So none is a pointer
    /// into any other memory there.
    Outside { below: u64, above: u64 },
}

impl Words {
    /// Describes a chunk in which the relocation has found no pointer.
    pub(super) fn of_plain(bytes: &[u8], relocation: &Relocation) -> Words {
        let Some(extent) = relocation.extent() else {
            return Words::Plain;
        };
        let mut below = 0;
        let mut above = u64::MAX;
        let (words, _) = bytes.as_chunks::<POINTER_STEP>();
        for word in words.iter().map(|&word| u64::from_le_bytes(word)) {
            // Both are updated each time, since a branch on data would be mispredicted.
            let is_below = word < *extent.start();
            below = below.max(if is_below { word } else { 0 });
            above = above.min(if is_below { u64::MAX } else { word });
        }
        let words = Words::Outside { below, above };
        if words.lie_outside(&extent) {
            words
        } else {
            Words::Plain
        }
    }

    fn lie_outside(self, extent: &RangeInclusive<u64>) -> bool {
        matches!(self, Words::Outside { below, above }
            if below < *extent.start() && *extent.end() < above)
    }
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

    /// Forgets the chunks that the relocation `current` might write in another way than `then`,
    /// that of their last run.
    pub(super) fn forget_relocated(&mut self, then: &Relocation, current: &Relocation) {
        if then.is_same_as(current) {
            return;
        }
        // A word that led nowhere may lead into an allocation that the last launch lacked.
        let new_targets = current.extent().filter(|_| !then.covers(current));
        let is_outdated = |held: &mut Held| match &new_targets {
            Some(extent) => !held.words.lie_outside(extent),
            None => held.words == Words::Pointers,
        };
        for chunk in &mut self.chunks {
            chunk.take_if(is_outdated);
        }
    }
}
