//! Finds the allocations that a launch's pointers lead to.
//!
//! An application may have millions of allocations, of which a launch reaches a few. So they are
//! not copied for each launch: a word that could be a pointer is looked up in the registry.

use crate::api::Handle;
use crate::objects::allocations::{self, Allocation, Extent};
use clreplay_format::memory::{CHUNK, POINTER_STEP};
use std::sync::Arc;

/// Names an addressed allocation of a context, by its first address.
pub type Tag = u64;

/// Where the addressed memory of a context lay when a launch was made. By default there is none.
#[derive(Clone, Copy, Default)]
pub struct Addresses(Option<Occupied>);

/// A context that has addressed memory.
#[derive(Clone, Copy)]
struct Occupied {
    context: Handle,
    extent: Extent,
}

impl Addresses {
    pub fn of_context(context: Handle) -> Addresses {
        Addresses(allocations::extent(context).map(|extent| Occupied { context, extent }))
    }

    /// Returns whether there is no allocation, so that no word can be a pointer.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Returns the size of all the allocations.
    pub fn bytes(&self) -> u64 {
        self.0.map_or(0, |it| it.extent.bytes)
    }

    /// Returns all the allocations.
    pub fn all(&self) -> Vec<Arc<Allocation>> {
        let all = self.0.map(|it| allocations::of_context(it.context));
        all.unwrap_or_default()
    }

    /// Returns the allocation that a word points into, or just past.
    pub fn containing(&self, word: u64) -> Option<Arc<Allocation>> {
        let occupied = self.0.filter(|it| it.extent.covers(word))?;
        allocations::containing(occupied.context, word)
    }

    /// Returns the allocation that is a buffer's device address, if it has one.
    pub fn of_buffer(&self, buffer: Handle) -> Option<Arc<Allocation>> {
        allocations::of_buffer(self.0?.context, buffer)
    }

    /// Returns the allocations that the words of some memory point into, each once.
    fn targets_in(&self, memory: &[u8]) -> Vec<Tag> {
        let Some(Occupied { extent, .. }) = self.0 else {
            return Vec::new();
        };
        let (words, _) = memory.as_chunks::<POINTER_STEP>();
        let words = words.iter().map(|&word| u64::from_ne_bytes(word));
        let mut candidates: Vec<u64> = words.filter(|&word| extent.covers(word)).collect();
        // In order, the pointers into one allocation need only one look-up.
        candidates.sort_unstable();
        candidates.dedup();

        let mut tags = Vec::new();
        let mut end_of_last = 0;
        for word in candidates {
            if word >= end_of_last
                && let Some(allocation) = self.containing(word)
            {
                tags.push(allocation.address);
                end_of_last = allocation.end();
            }
        }
        tags.dedup();
        tags
    }
}

/// Returns the allocations that the words of some memory point into.
pub fn pointed_to<'a>(memory: &'a [u8], addresses: &'a Addresses) -> impl Iterator<Item = Tag> {
    // Going chunk by chunk bounds the list of pointers that is held at once.
    memory
        .chunks(CHUNK)
        .flat_map(|chunk| addresses.targets_in(chunk))
}
