//! Searches a launch's inputs for pointers, including the chunks that are not read.
//!
//! What a chunk points to changes as allocations come and go. So what is remembered of a chunk is
//! its words that lie anywhere near the allocations. Nearly all data has none, or very few.

use super::addresses::{Addresses, Tag};
use super::outlines::Outlines;
use clreplay_format::memory::{CHUNK, ChunkId, POINTER_STEP};
use clreplay_wire::mutex::lock;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, Mutex};

/// The addresses that count as near are those of the allocations, rounded out to a multiple of this.
const NEARNESS: u64 = 1 << 38;
/// A chunk with more such words is not remembered, and so is read each time.
const MOST_WORDS: usize = 16;
/// Above this many chunks, all are forgotten.
const MOST_CHUNKS: usize = 1 << 18;

static SEARCHED: Mutex<BTreeMap<ChunkId, NearWords>> = Mutex::new(BTreeMap::new());

/// All the words of a chunk that lie in a range, in order and each once.
struct NearWords {
    range: RangeInclusive<u64>,
    words: Vec<u64>,
}

/// A search of some memory, which any number of threads may take part in.
#[derive(Default)]
pub struct PointerSearch {
    addresses: Addresses,
    targets: Mutex<BTreeSet<Tag>>,
    /// Where the outline of each chunk with pointers goes, if those are wanted.
    outlines: Option<Arc<Outlines>>,
}

impl PointerSearch {
    pub fn among(addresses: Addresses) -> PointerSearch {
        PointerSearch {
            addresses,
            ..PointerSearch::default()
        }
    }

    /// Returns a search that also gives each chunk with pointers an outline.
    pub fn outlining(addresses: Addresses, outlines: Arc<Outlines>) -> PointerSearch {
        PointerSearch {
            outlines: Some(outlines),
            ..PointerSearch::among(addresses)
        }
    }

    /// Searches a chunk that has been read. `entry` is its name, or `None` for zeros.
    pub fn search(&self, entry: Option<ChunkId>, bytes: &[u8]) {
        let (Some(id), Some(range)) = (entry, self.near_range()) else {
            return;
        };
        let (words, _) = bytes.as_chunks::<POINTER_STEP>();
        let words = words.iter().map(|&word| u64::from_ne_bytes(word));
        let mut words: Vec<u64> = words.filter(|word| range.contains(word)).collect();
        words.sort_unstable();
        words.dedup();
        let targets = self.follow(&words);
        if let Some(outlines) = &self.outlines {
            outlines.add(id, bytes, &targets);
        }

        if bytes.len() == CHUNK && words.len() <= MOST_WORDS {
            words.shrink_to_fit();
            let mut searched = lock(&SEARCHED);
            if searched.len() >= MOST_CHUNKS {
                searched.clear();
            }
            searched.insert(id, NearWords { range, words });
        }
    }

    /// Searches a chunk without its bytes, and returns whether that was possible.
    pub fn search_unread(&self, entry: Option<ChunkId>) -> bool {
        let (Some(id), Some(needed)) = (entry, self.addresses.range()) else {
            return true;
        };
        let covers_needed =
            |it: &&NearWords| it.range.contains(needed.start()) && it.range.contains(needed.end());
        let searched = lock(&SEARCHED);
        let Some(words) = searched
            .get(&id)
            .filter(covers_needed)
            .map(|it| it.words.clone())
        else {
            return false;
        };
        drop(searched);
        let has_no_pointer = self.follow(&words).is_empty();
        has_no_pointer || self.outlines.as_ref().is_none_or(|it| it.has(id))
    }

    /// Returns the allocations that the memory points into.
    pub fn into_targets(self) -> BTreeSet<Tag> {
        std::mem::take(&mut lock(&self.targets))
    }

    fn near_range(&self) -> Option<RangeInclusive<u64>> {
        let (lowest, highest) = self.addresses.range()?.into_inner();
        // Small numbers are common, so the range does not grow down to them.
        let start = Some(lowest - lowest % NEARNESS).filter(|&start| start > 0);
        Some(start.unwrap_or(lowest)..=highest | (NEARNESS - 1))
    }

    /// Notes the allocations that some words point into, and returns their addresses.
    fn follow(&self, sorted_words: &[u64]) -> Vec<Range<u64>> {
        let targets = self.addresses.targets_of(sorted_words);
        if !targets.is_empty() {
            lock(&self.targets).extend(targets.iter().map(|it| it.start));
        }
        targets
    }
}
