//! Allocations that lay end to end when they were recorded, and must do so again.
//!
//! Where one allocation starts at the end of another, a pointer just past the first is also a
//! pointer to the second. Nothing tells which was meant. If both are made as parts of one block,
//! the relocated pointer is right either way.

use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{AddressApi, Storage};
use std::collections::HashSet;

/// One piece of addressed memory that holds several of a launch's allocations.
///
/// A device that cannot divide such memory makes each allocation on its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// How the application allocated each of the parts.
    pub api: AddressApi,
    /// The sum of the parts' sizes.
    pub size: u64,
    /// Two or more parts, in the order of their addresses.
    pub parts: Vec<BlockPart>,
}

/// The place of one allocation in a [`Block`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockPart {
    /// An index into the launch's allocations.
    pub allocation: usize,
    /// Where it starts in the block, in bytes.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
}

/// An allocation that may become part of a block.
struct Candidate {
    allocation: usize,
    address: u64,
    size: u64,
    api: AddressApi,
}

impl Candidate {
    fn is_followed_by(&self, next: &Candidate) -> bool {
        self.api == next.api && self.address.checked_add(self.size) == Some(next.address)
    }
}

/// Returns the launch's blocks, in the order of their addresses.
pub(super) fn of(launch: &Launch) -> Vec<Block> {
    let mut candidates = candidates(launch);
    candidates.sort_by_key(|candidate| candidate.address);
    candidates
        .chunk_by(Candidate::is_followed_by)
        .filter(|neighbours| neighbours.len() > 1)
        .map(join)
        .collect()
}

/// Returns the allocations that have an address, but for those that an argument views as a buffer
/// or an image: such an object is made over a whole allocation, which a part of a block is not.
fn candidates(launch: &Launch) -> Vec<Candidate> {
    let under_objects: HashSet<usize> = launch
        .arguments
        .iter()
        .filter_map(|argument| match argument.value {
            Value::Buffer { allocation, .. } | Value::Image { allocation, .. } => Some(allocation),
            _ => None,
        })
        .collect();

    let mut candidates = Vec::new();
    for (index, allocation) in launch.allocations.iter().enumerate() {
        if let Storage::Addressed { address, api } = allocation.storage
            && !under_objects.contains(&index)
        {
            candidates.push(Candidate {
                allocation: index,
                address,
                size: allocation.size,
                api,
            });
        }
    }
    candidates
}

/// Makes a block of allocations that follow each other.
fn join(neighbours: &[Candidate]) -> Block {
    let first = &neighbours[0];
    let parts = neighbours.iter().map(|candidate| BlockPart {
        allocation: candidate.allocation,
        offset: candidate.address - first.address,
        size: candidate.size,
    });
    Block {
        api: first.api,
        size: neighbours.iter().map(|candidate| candidate.size).sum(),
        parts: parts.collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::samples::{allocation, buffer_at, launch, pointer_to, svm};

    #[test]
    fn neighbours_form_a_block_in_the_order_of_their_addresses() {
        let allocations = [svm(0x1040, 0x20), svm(0x9000, 0x10), svm(0x1000, 0x40)];
        let first = BlockPart {
            allocation: 2,
            offset: 0,
            size: 0x40,
        };
        let second = BlockPart {
            allocation: 0,
            offset: 0x40,
            size: 0x20,
        };
        let block = Block {
            api: AddressApi::Svm,
            size: 0x60,
            parts: vec![first, second],
        };
        assert_eq!(of(&launch(allocations, [pointer_to(0)])), [block]);
    }

    #[test]
    fn a_byte_between_them_keeps_allocations_apart() {
        assert_eq!(of(&launch([svm(0x1000, 0x3f), svm(0x1040, 8)], [])), []);
    }

    #[test]
    fn neighbours_from_different_apis_stay_apart() {
        let usm = Storage::Addressed {
            address: 0x1040,
            api: AddressApi::UsmDevice,
        };
        assert_eq!(of(&launch([svm(0x1000, 0x40), allocation(usm, 8)], [])), []);
    }

    #[test]
    fn memory_under_a_buffer_stays_apart() {
        let allocations = [svm(0x1000, 0x40), svm(0x1040, 8)];
        assert_eq!(of(&launch(allocations, [buffer_at(0, 0x40)])), []);
    }
}
