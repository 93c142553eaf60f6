//! Making stored pointers follow the memory that they point into.
//!
//! SVM, USM and device addresses differ from run to run, and nothing says which of a launch's
//! bytes are pointers. So each 64-bit word that points into an allocation, or just past it, is
//! taken for one.

use clreplay_format::launch::Launch;
use clreplay_format::memory::{AddressMap, AddressRange, POINTER_STEP, Storage};
use std::ops::RangeInclusive;

/// A by-value argument may be a packed struct, so a pointer can start at any of its bytes.
const POINTER_STEP_IN_VALUE: usize = 1;

/// One allocation's change of address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Move {
    /// The address at which it was.
    pub from: u64,
    /// The address at which it is, or `None` if the device could not give it one.
    pub to: Option<u64>,
    /// Its size in bytes.
    pub size: u64,
}

/// What a [`Relocation`] did to some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocated {
    /// They hold no pointer, and are unchanged.
    Nothing,
    /// They hold pointers, and each leads to its allocation's new address.
    Moved,
    /// A pointer leads to an allocation that has no new address, so the bytes are of no use.
    Stranded,
}

/// A rewriting of pointers, from one set of addresses to another.
#[derive(Clone, Debug, Default)]
pub struct Relocation {
    /// They are sorted by the address that they move from.
    moves: Vec<Move>,
    /// The addresses that are moved from. Each is tagged with its index in `moves`.
    sources: AddressMap,
}

impl Relocation {
    /// Makes a relocation of the pointers into these allocations.
    pub fn new(moves: impl IntoIterator<Item = Move>) -> Relocation {
        let mut moves: Vec<Move> = moves.into_iter().collect();
        moves.sort_unstable();
        let sources = AddressMap::new(moves.iter().enumerate().map(|(tag, it)| AddressRange {
            address: it.from,
            size: it.size,
            tag,
        }));
        Relocation { moves, sources }
    }

    /// Makes a relocation from a launch's recorded addresses. `new_address` is given the index of
    /// each allocation that has one.
    pub fn of_launch(launch: &Launch, new_address: impl Fn(usize) -> Option<u64>) -> Relocation {
        let allocations = launch.allocations.iter().enumerate();
        Relocation::new(allocations.filter_map(|(index, allocation)| {
            Some(Move {
                from: allocation.storage.address()?,
                to: new_address(index),
                size: allocation.size,
            })
        }))
    }

    /// Returns the relocation that undoes this one.
    pub fn reversed(&self) -> Relocation {
        Relocation::new(self.moves.iter().filter_map(|forward| {
            Some(Move {
                from: forward.to?,
                to: Some(forward.from),
                size: forward.size,
            })
        }))
    }

    /// Returns whether there is no allocation that a pointer could lead to.
    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    /// Returns a range that holds every word which it takes for a pointer, unless it is empty.
    pub fn extent(&self) -> Option<RangeInclusive<u64>> {
        let ends = self.moves.iter().map(|it| it.from.saturating_add(it.size));
        Some(self.moves.first()?.from..=ends.max()?)
    }

    /// Returns whether it rewrites every word as `other` does.
    pub fn is_same_as(&self, other: &Relocation) -> bool {
        self.moves == other.moves
    }

    /// Returns whether it takes every word for a pointer that `other` does.
    pub fn covers(&self, other: &Relocation) -> bool {
        other.moves.iter().all(|theirs| {
            let start = self.sources.target(theirs.from);
            start.is_some_and(|start| start.offset + theirs.size <= self.moves[start.tag].size)
        })
    }

    /// Rewrites the pointers in a chunk of an allocation. Recorded pixels are not taken for any,
    /// since to change a pixel by mistake would change what the kernel computes.
    pub fn in_memory(&self, storage: &Storage, chunk: &mut [u8]) -> Relocated {
        match storage {
            Storage::Buffer | Storage::Addressed { .. } => self.rewrite(chunk, POINTER_STEP),
            Storage::Image { .. } => Relocated::Nothing,
        }
    }

    /// Rewrites the pointers in a chunk that a run has left, even in an image: a kernel can store
    /// an address anywhere, and nothing else is likely to equal one of that very run.
    pub fn in_outputs(&self, chunk: &mut [u8]) -> Relocated {
        self.rewrite(chunk, POINTER_STEP)
    }

    /// Rewrites the pointers in a by-value argument.
    pub fn in_value(&self, bytes: &mut [u8]) -> Relocated {
        self.rewrite(bytes, POINTER_STEP_IN_VALUE)
    }

    /// Rewrites the pointers that start at multiples of `step`.
    fn rewrite(&self, bytes: &mut [u8], step: usize) -> Relocated {
        let mut relocated = Relocated::Nothing;
        for pointer in self.sources.pointers(bytes, step) {
            let Some(start) = self.moves[pointer.target.tag].to else {
                return Relocated::Stranded;
            };
            let word = start.wrapping_add(pointer.target.offset).to_le_bytes();
            bytes[pointer.position..][..word.len()].copy_from_slice(&word);
            relocated = Relocated::Moved;
        }
        relocated
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::samples::{buffer, float_image, launch, svm};

    const OLD: u64 = 0x7f12_3456_1000;
    const NEW: u64 = 0x5598_7654_9000;
    const SIZE: u64 = 64;

    fn moving_to(address: Option<u64>) -> Relocation {
        Relocation::of_launch(&launch([buffer(8), svm(OLD, SIZE)], []), |_| address)
    }

    fn words(words: &[u64]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    fn unaligned(word: u64) -> Vec<u8> {
        [&[1, 2, 3], &word.to_le_bytes()[..]].concat()
    }

    #[test]
    fn words_that_point_into_an_allocation_or_just_past_it_are_moved() {
        let mut bytes = words(&[OLD - 1, OLD, OLD + 5, OLD + SIZE, OLD + SIZE + 1]);
        let relocated = moving_to(Some(NEW)).in_memory(&Storage::Buffer, &mut bytes);
        assert_eq!(relocated, Relocated::Moved);
        let expected = words(&[OLD - 1, NEW, NEW + 5, NEW + SIZE, OLD + SIZE + 1]);
        assert_eq!(bytes, expected);
    }

    #[test]
    fn the_reverse_leads_back() {
        let mut bytes = words(&[NEW + 5, OLD]);
        moving_to(Some(NEW)).reversed().in_value(&mut bytes);
        assert_eq!(bytes, words(&[OLD + 5, OLD]));
    }

    #[test]
    fn a_pointer_in_a_value_need_not_be_aligned() {
        let mut bytes = unaligned(OLD);
        moving_to(Some(NEW)).in_value(&mut bytes);
        assert_eq!(bytes, unaligned(NEW));
    }

    #[test]
    fn a_pointer_in_memory_must_be_aligned() {
        let relocated = moving_to(Some(NEW)).in_memory(&Storage::Buffer, &mut unaligned(OLD));
        assert_eq!(relocated, Relocated::Nothing);
    }

    #[test]
    fn recorded_pixels_are_not_taken_for_pointers() {
        let image = Storage::Image {
            shape: float_image(2, 1),
        };
        let relocated = moving_to(Some(NEW)).in_memory(&image, &mut words(&[OLD]));
        assert_eq!(relocated, Relocated::Nothing);
    }

    #[test]
    fn a_pointer_to_memory_without_an_address_is_stranded() {
        let relocated = moving_to(None).in_value(&mut words(&[OLD]));
        assert_eq!(relocated, Relocated::Stranded);
    }
}
