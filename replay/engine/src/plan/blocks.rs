//! The blocks that memory with an address is cut from, so that it lies as it did when it was
//! recorded.
//!
//! A block is larger than its parts, which gives them their [`Alignment`]. And allocations that lay
//! end to end share one: a pointer just past the first is also a pointer to the second, and nothing
//! tells which was meant. In one block, the relocated pointer is right either way.

use super::alignment::{Alignment, boundary_of};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{AddressApi, LARGEST_TYPE_BYTES, Storage};
use std::collections::HashSet;

/// One piece of addressed memory that holds some of a launch's allocations.
///
/// A device that cannot divide such memory makes each allocation on its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// How the application allocated each of the parts.
    pub api: AddressApi,
    /// The sum of the parts' sizes.
    pub size: u64,
    /// Where the first part must start.
    pub alignment: Alignment,
    /// Whether its one part lies under a buffer or an image, and asked for no unusual alignment.
    /// OpenCL promises such an object only over the start of SVM or USM, so a device that may not
    /// manage more makes the allocation on its own.
    pub is_under_object: bool,
    /// One or more parts, in the order of their addresses.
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
    /// The power of two below which its address is to be kept.
    boundary: u64,
    is_under_object: bool,
}

impl Candidate {
    fn is_followed_by(&self, next: &Candidate) -> bool {
        let may_join = self.api == next.api && !self.is_under_object && !next.is_under_object;
        may_join && self.address.checked_add(self.size) == Some(next.address)
    }
}

/// Returns the launch's blocks, in the order of their addresses.
pub(super) fn of(launch: &Launch) -> Vec<Block> {
    let mut candidates = candidates(launch);
    candidates.sort_by_key(|candidate| candidate.address);
    candidates
        .chunk_by(Candidate::is_followed_by)
        .map(join)
        .collect()
}

/// Returns the allocations that are to be cut from blocks.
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
        let Storage::Addressed { address, api } = allocation.storage else {
            continue;
        };
        let asked = allocation.identity.and_then(|it| it.alignment).unwrap_or(1);
        candidates.push(Candidate {
            allocation: index,
            address,
            size: allocation.size,
            api,
            boundary: boundary_of(address, allocation.size).max(asked),
            is_under_object: under_objects.contains(&index) && asked <= LARGEST_TYPE_BYTES,
        });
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
    let boundaries = neighbours.iter().map(|candidate| candidate.boundary);
    Block {
        api: first.api,
        alignment: Alignment::like(first.address, boundaries.fold(1, u64::max)),
        size: neighbours.iter().map(|candidate| candidate.size).sum(),
        is_under_object: first.is_under_object,
        parts: parts.collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::samples::{allocation, buffer_at, launch, pointer_to, svm};
    use clreplay_format::memory::{Allocation, Identity};

    /// Returns the indices of the allocations in each block.
    fn grouping(launch: &Launch) -> Vec<Vec<usize>> {
        let indices = |block: Block| block.parts.iter().map(|part| part.allocation).collect();
        of(launch).into_iter().map(indices).collect()
    }

    fn asked_to_align(alignment: u64, allocation: Allocation) -> Allocation {
        let identity = Identity {
            object: 0,
            object_size: Some(allocation.size),
            offset: 0,
            flags: 0,
            alignment: Some(alignment),
            host_address: None,
        };
        Allocation {
            identity: Some(identity),
            ..allocation
        }
    }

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
            alignment: Alignment::like(0, 0x1000),
            is_under_object: false,
            parts: vec![first, second],
        };
        assert_eq!(of(&launch(allocations, [pointer_to(0)]))[0], block);
    }

    #[test]
    fn a_byte_between_them_keeps_allocations_apart() {
        let launch = launch([svm(0x1000, 0x3f), svm(0x1040, 8)], []);
        assert_eq!(grouping(&launch), [[0], [1]]);
    }

    #[test]
    fn neighbours_from_different_apis_stay_apart() {
        let usm = Storage::Addressed {
            address: 0x1040,
            api: AddressApi::UsmDevice,
        };
        let launch = launch([svm(0x1000, 0x40), allocation(usm, 8)], []);
        assert_eq!(grouping(&launch), [[0], [1]]);
    }

    #[test]
    fn memory_under_a_buffer_has_a_block_to_itself() {
        let launch = launch([svm(0x1000, 0x40), svm(0x1040, 8)], [buffer_at(0, 0x40)]);
        assert_eq!(grouping(&launch), [[0], [1]]);
        assert!(of(&launch)[0].is_under_object);
    }

    #[test]
    fn memory_under_a_buffer_gets_the_alignment_that_was_asked_for() {
        let allocations = [asked_to_align(8 << 20, svm(0x7f00_0000, 0x40))];
        let blocks = of(&launch(allocations, [buffer_at(0, 0x40)]));
        assert_eq!(blocks[0].alignment, Alignment::like(0, 8 << 20));
        assert!(!blocks[0].is_under_object);
    }

    #[test]
    fn a_block_is_aligned_for_its_most_demanding_part() {
        let blocks = of(&launch([svm(0x2_ff80, 0x80), svm(0x3_0000, 8)], []));
        let expected = Alignment {
            boundary: 0x1_0000,
            remainder: 0xff80,
        };
        assert_eq!(blocks[0].alignment, expected);
    }
}
