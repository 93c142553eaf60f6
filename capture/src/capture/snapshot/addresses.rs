//! Finds the allocations that a launch's pointers lead to.
//!
//! An application may have millions of allocations, of which a launch reaches a few. So they are
//! not copied for each launch: a word that could be a pointer is looked up in the registry.

use crate::api::Handle;
use crate::objects::allocations::{self, Allocation, Extent};
use std::ops::{Range, RangeInclusive};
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

    /// Returns the addresses from the start of the first allocation to the end of the last.
    pub fn range(&self) -> Option<RangeInclusive<u64>> {
        self.0.map(|it| it.extent.range())
    }

    /// Returns the addresses of the allocations that some words point into, each once. The words
    /// are in order, so the pointers into one allocation need only one look-up.
    pub fn targets_of(&self, sorted_words: &[u64]) -> Vec<Range<u64>> {
        let mut targets = Vec::new();
        let mut end_of_last = 0;
        for &word in sorted_words {
            if word >= end_of_last
                && let Some(occupied) = self.0.filter(|it| it.extent.covers(word))
                && let Some(range) = allocations::range_around(occupied.context, word)
            {
                end_of_last = range.end;
                targets.push(range);
            }
        }
        targets.dedup();
        targets
    }
}
