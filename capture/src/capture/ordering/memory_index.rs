//! Finds, among many launches or queues, those that have to do with some memory.

use super::memory_set::MemorySet;
use std::collections::BTreeSet;
use std::ops::Bound;

/// The place of the keys that are filed under [`MemorySet::ALL`], behind one for each bit.
const FOR_ALL: usize = u64::BITS as usize;

/// Keys that are each filed under a set of memory. A search does not visit the keys whose sets do
/// not overlap its own.
pub struct MemoryIndex<K>([BTreeSet<K>; FOR_ALL + 1]);

impl<K: Copy + Ord> MemoryIndex<K> {
    pub const fn new() -> Self {
        MemoryIndex([const { BTreeSet::new() }; FOR_ALL + 1])
    }

    pub fn insert(&mut self, key: K, memory: MemorySet) {
        for place in places_of(memory) {
            self.0[place].insert(key);
        }
    }

    /// Removes a key, if it is filed under `memory`.
    pub fn remove(&mut self, key: K, memory: MemorySet) {
        for place in places_of(memory) {
            self.0[place].remove(&key);
        }
    }

    /// Returns the lowest key after `start` whose set overlaps `memory`.
    pub fn first_overlapping(&self, memory: MemorySet, start: Bound<K>) -> Option<K> {
        let for_all = memory.overlaps(MemorySet::ALL).then_some(FOR_ALL);
        let places = memory.bits().chain(for_all);
        let first_in = |place: usize| self.0[place].range((start, Bound::Unbounded)).next();
        places.filter_map(first_in).min().copied()
    }
}

/// Returns where the keys of a set are filed.
fn places_of(memory: MemorySet) -> impl Iterator<Item = usize> {
    let (by_bits, for_all) = match memory {
        MemorySet::ALL => (MemorySet::NONE, Some(FOR_ALL)),
        _ => (memory, None),
    };
    by_bits.bits().chain(for_all)
}
