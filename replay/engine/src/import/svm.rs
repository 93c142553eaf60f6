//! Decides which of a capture's buffers were really SVM or USM.
//!
//! It matters because replay moves the pointers into SVM, and must leave all other numbers alone.
//! The Intercept Layer saves both kinds alike, with one word that is a handle or an address. An
//! argument with an offset proves that its object is SVM. Otherwise the only hint is data that
//! points into the object, and whatever is concluded from that is recorded as a doubt.

use super::memory::MemoryObject;
use clreplay_format::launch::{Argument, Doubt, Launch, Value};
use clreplay_format::memory::{AddressApi, AddressMap, AddressRange, POINTER_STEP, Storage};
use std::collections::BTreeSet;

/// The least that drivers align SVM and USM to. Handles come from `malloc`, and mostly have less.
const SVM_ALIGNMENT: u64 = 64;

/// The lowest address for which a pointer to it is a good hint. Ordinary numbers often lie below
/// this, and so does the heap of an executable that is not position-independent.
const LOWEST_TELLING_ADDRESS: u64 = 1 << 32;

/// The addresses that an allocation had, if it was SVM.
#[derive(Clone, Copy)]
struct Extent {
    allocation: usize,
    address: u64,
    size: u64,
}

impl Extent {
    /// Returns the address after the last byte.
    fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }

    /// Returns whether it shares a byte with another allocation among these, as real SVM never
    /// does.
    fn overlaps_any(&self, others: &[Extent]) -> bool {
        others.iter().any(|other| {
            other.allocation != self.allocation
                && other.address < self.end()
                && self.address < other.end()
        })
    }
}

/// The evidence on which of one launch's allocations are SVM.
pub struct SvmEvidence<'a> {
    objects: &'a [MemoryObject],
    /// The allocations that an argument points into at an offset.
    proven: BTreeSet<usize>,
    /// The others whose word could be an address.
    candidates: Vec<Extent>,
    candidate_map: AddressMap,
    /// The candidates that some data points into.
    pointed_to: BTreeSet<usize>,
}

impl<'a> SvmEvidence<'a> {
    /// Gathers what the arguments show. The memory is then to be shown to [`Self::scan`].
    pub fn new(objects: &'a [MemoryObject], arguments: &[Argument]) -> SvmEvidence<'a> {
        let proven = allocations_of_pointers(arguments);
        let candidates = candidates(objects, &proven);
        let ranges = candidates.iter().map(|extent| AddressRange {
            address: extent.address,
            size: extent.size,
            tag: extent.allocation,
        });
        let mut evidence = SvmEvidence {
            objects,
            proven,
            candidate_map: AddressMap::new(ranges),
            candidates,
            pointed_to: BTreeSet::new(),
        };
        for argument in arguments {
            if let Value::Bytes { bytes } = &argument.value {
                evidence.scan(bytes);
            }
        }
        evidence
    }

    /// Notes the candidates that a word of this data points into.
    pub fn scan(&mut self, data: &[u8]) {
        for pointer in self.candidate_map.pointers(data, POINTER_STEP) {
            self.pointed_to.insert(pointer.target.tag);
        }
    }

    /// Makes SVM of the launch's allocations that are, or seem to be, and adds a doubt for each
    /// guess.
    pub fn apply(self, launch: &mut Launch) {
        let mut svm = self.proven;
        for candidate in &self.candidates {
            if !self.pointed_to.contains(&candidate.allocation) {
                continue;
            }
            let taken_for_svm = candidate.address >= LOWEST_TELLING_ADDRESS
                && !candidate.overlaps_any(&self.candidates);
            if taken_for_svm {
                svm.insert(candidate.allocation);
            }
            launch.doubts.push(Doubt::ImportedMemoryKind {
                argument: self.objects[candidate.allocation].argument,
                taken_for_svm,
            });
        }

        for &allocation in &svm {
            launch.allocations[allocation].storage = Storage::Addressed {
                // No allocation may start at 0, so a capture without the address is found damaged.
                address: self.objects[allocation].possible_address.unwrap_or(0),
                api: AddressApi::Svm,
            };
        }
        for argument in &mut launch.arguments {
            if let Value::Buffer { allocation, .. } = argument.value
                && svm.contains(&allocation)
            {
                argument.value = Value::Pointer {
                    allocation,
                    offset: 0,
                };
            }
        }
    }
}

/// Returns the allocations that pointer arguments lead into.
fn allocations_of_pointers(arguments: &[Argument]) -> BTreeSet<usize> {
    let allocation_of = |argument: &Argument| match argument.value {
        Value::Pointer { allocation, .. } => Some(allocation),
        _ => None,
    };
    arguments.iter().filter_map(allocation_of).collect()
}

/// Returns the objects that are not `proven` to be SVM, but whose word could be such an address.
fn candidates(objects: &[MemoryObject], proven: &BTreeSet<usize>) -> Vec<Extent> {
    let extents = objects
        .iter()
        .enumerate()
        .filter_map(|(allocation, object)| {
            Some(Extent {
                allocation,
                address: object.possible_address?,
                size: object.size,
            })
        });
    let (certain, mut possible): (Vec<Extent>, Vec<Extent>) =
        extents.partition(|extent| proven.contains(&extent.allocation));
    possible.retain(|extent| extent.address % SVM_ALIGNMENT == 0 && !extent.overlaps_any(&certain));
    possible
}
