//! The memory that a launch can reach.
//!
//! Besides what its arguments name, a kernel can reach *addressed* memory (SVM, USM, and buffers
//! with a device address) through pointers. Such an allocation becomes a region once a pointer to
//! it is found, in an argument or in another region.

use super::region::{Piece, Region};
use crate::api::Handle;
use crate::objects::allocations::{self, Allocation};
use clreplay_format::memory::{
    Access, AddressApi, AddressMap, AddressRange, CHUNK, POINTER_STEP, Storage,
};
use std::collections::HashMap;
use std::sync::Arc;

/// Names an addressed allocation, by its place in [`Regions::addressed`].
pub type Tag = usize;

pub struct Regions {
    /// The regions, in the order of the launch's allocations.
    pub list: Vec<Region>,
    /// All the addressed allocations of the context. Holding one postpones its free.
    pub addressed: Vec<Arc<Allocation>>,
    /// Finds the [`Tag`] for an address.
    pub addresses: AddressMap,
    /// The index in `list` of each addressed allocation that has been reached.
    reached: HashMap<Tag, usize>,
}

impl Regions {
    /// Starts with no region, for a launch in `context`.
    pub fn new(context: Handle) -> Regions {
        let addressed = allocations::of_context(context);
        let ranges = addressed.iter().enumerate().map(|(tag, it)| AddressRange {
            address: it.address,
            size: it.size,
            tag,
        });
        Regions {
            list: Vec::new(),
            addresses: AddressMap::new(ranges),
            addressed,
            reached: HashMap::new(),
        }
    }

    /// Adds a region, and returns its index.
    pub fn push(&mut self, region: Region) -> usize {
        self.list.push(region);
        self.list.len() - 1
    }

    /// Returns the index of an addressed allocation's region, which is added if it is new.
    pub fn reach(&mut self, tag: Tag) -> usize {
        if let Some(&index) = self.reached.get(&tag) {
            return index;
        }
        let allocation = &self.addressed[tag];
        let index = self.push(Region {
            storage: Storage::Addressed {
                address: allocation.address,
                api: allocation.api,
            },
            access: Access::ReadWrite,
            size: allocation.size,
            identity: allocation.identity,
            pieces: vec![Piece::whole(allocation.source(), allocation.size)],
            is_exposed: true,
        });
        self.reached.insert(tag, index);
        index
    }

    /// Adds every addressed allocation of the context.
    pub fn reach_all(&mut self) {
        for tag in 0..self.addressed.len() {
            self.reach(tag);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.list.iter().map(|region| region.size).sum()
    }

    /// Returns whether only OpenCL calls can change the memory, and no pointer can lead out of it.
    pub fn is_private(&self) -> bool {
        self.addressed.is_empty() && !self.list.iter().any(|region| region.is_exposed)
    }

    pub fn has_svm_atomics(&self) -> bool {
        let mut reached = self.reached.keys().map(|&tag| &self.addressed[tag]);
        reached.any(|allocation| allocation.api == AddressApi::SvmAtomics)
    }
}

/// Returns the allocations that the words of some memory point into.
pub fn pointed_to<'a>(memory: &'a [u8], addresses: &'a AddressMap) -> impl Iterator<Item = Tag> {
    // Going chunk by chunk bounds the list of pointers that is held at once.
    memory
        .chunks(CHUNK)
        .flat_map(|chunk| addresses.pointers(chunk, POINTER_STEP))
        .map(|pointer| pointer.target.tag)
}
