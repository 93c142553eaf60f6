//! The hash of a chunk that holds pointers, in a bundle of hashes.
//!
//! Addresses differ from run to run, so such a chunk is hashed by where its pointers lead: to which
//! of the launch's allocations, and how far into it. That takes two steps, since a capture reads a
//! chunk before it knows all of the launch's allocations.

use super::addresses::{AddressMap, POINTER_STEP};
use super::chunk::ChunkId;
use std::collections::HashMap;
use twox_hash::XxHash3_128;

/// A chunk with pointers, of which only their targets are yet to be named.
#[derive(Clone, Debug)]
pub struct Outline {
    /// The hash of all else.
    hash: u128,
    /// The tags of the allocations that it points into, in the order in which it first does.
    targets: Vec<usize>,
}

impl Outline {
    /// Returns the outline of a chunk, if it points into any of these allocations.
    pub fn of(chunk: &[u8], addresses: &AddressMap) -> Option<Outline> {
        let pointers = addresses.pointers(chunk, POINTER_STEP);
        if pointers.is_empty() {
            return None;
        }
        let mut text = chunk.to_vec();
        let mut targets = Vec::new();
        let mut ranks = HashMap::new();
        for pointer in pointers {
            let rank = *ranks.entry(pointer.target.tag).or_insert_with(|| {
                targets.push(pointer.target.tag);
                targets.len() as u32 - 1
            });
            let offset = pointer.target.offset.to_le_bytes();
            text[pointer.position..][..offset.len()].copy_from_slice(&offset);
            text.extend((pointer.position as u32).to_le_bytes());
            text.extend(rank.to_le_bytes());
        }
        let hash = XxHash3_128::oneshot(&text);
        Some(Outline { hash, targets })
    }

    /// Returns the chunk's name. `index_of` turns a tag into the index of the launch's allocation.
    pub fn name(&self, index_of: impl Fn(usize) -> usize) -> ChunkId {
        let mut text = self.hash.to_be_bytes().to_vec();
        for &tag in &self.targets {
            text.extend((index_of(tag) as u64).to_le_bytes());
        }
        ChunkId::fast(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::super::addresses::AddressRange;
    use super::*;

    /// Returns the name of some words, where two allocations of 64 bytes start at these addresses.
    fn name(starts: [u64; 2], words: &[u64]) -> Option<ChunkId> {
        let range = |tag: usize| AddressRange {
            address: starts[tag],
            size: 64,
            tag,
        };
        let chunk: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let outline = Outline::of(&chunk, &AddressMap::new([range(0), range(1)]))?;
        Some(outline.name(|tag| tag))
    }

    #[test]
    fn pointers_count_by_where_they_lead() {
        let expected = name([1000, 2000], &[7, 1008, 2064]).unwrap();
        assert_eq!(name([9000, 5000], &[7, 9008, 5064]), Some(expected));
    }

    #[test]
    fn another_target_another_offset_or_a_mere_number_gives_another_name() {
        let name_of = |words: [u64; 2]| name([1000, 2000], &words).unwrap();
        for other in [
            [2008, 1000],
            [1008, 2000],
            [2008, 2000],
            [1016, 1000],
            [8, 1000],
        ] {
            assert_ne!(name_of(other), name_of([1008, 1000]), "{other:?}");
        }
    }

    #[test]
    fn a_chunk_without_pointers_has_no_outline() {
        assert_eq!(name([1000, 2000], &[7, 1065]), None);
    }
}
