//! What a kernel does with each region of memory that it can reach.

use super::layout::{Content, Id};
use super::offset::Offset;
use std::collections::{BTreeSet, HashMap, HashSet};

/// The place of a region in [`Usage::regions`].
pub(super) type RegionIndex = usize;

/// What a kernel does with the memory that its parameters lead to.
#[derive(Default)]
pub(super) struct Usage {
    pub regions: Vec<Region>,
    /// The region behind each parameter that is a pointer, or of each struct passed by value.
    pub of_parameters: HashMap<Id, RegionIndex>,
}

/// A private variable, or the memory behind a pointer that the application gave the kernel.
#[derive(Default)]
pub(super) struct Region {
    pub accesses: HashSet<(Offset, Content)>,
    /// The structs that it is indexed as, and where.
    pub views: BTreeSet<(Id, Offset)>,
    /// The regions behind the pointers that the application put in it, and where those lie.
    pub targets: Vec<(Offset, RegionIndex)>,
    /// Whether it may be touched in ways that are not listed.
    pub has_escaped: bool,
    /// Whether only one work-item can see it.
    pub is_private: bool,
    /// How many further pointers are followed from it.
    pub reach: usize,
}
