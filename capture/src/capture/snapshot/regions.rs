//! The memory that a launch can reach.
//!
//! Besides what its arguments name, a kernel can reach *addressed* memory (SVM, USM, and buffers
//! with a device address) through pointers. Such an allocation becomes a region once a pointer to
//! it is found, in an argument or in another region.

use super::addresses::{Addresses, Tag};

use super::region::{Piece, Region};
use crate::api::Handle;
use crate::objects::allocations::Allocation;
use clreplay_format::memory::{Access, AddressApi, AddressMap, AddressRange, Storage};
use std::collections::HashMap;
use std::sync::Arc;

pub struct Regions {
    /// The regions, in the order of the launch's allocations.
    pub list: Vec<Region>,
    /// Finds the allocation for an address.
    pub addresses: Addresses,
    reached: HashMap<Tag, Reached>,
}

/// An addressed allocation that is a region.
struct Reached {
    /// Holding it postpones its free.
    allocation: Arc<Allocation>,
    /// Its place in [`Regions::list`].
    index: usize,
}

impl Regions {
    /// Starts with no region, for a launch in `context`.
    pub fn new(context: Handle) -> Regions {
        Regions {
            list: Vec::new(),
            addresses: Addresses::of_context(context),
            reached: HashMap::new(),
        }
    }

    /// Adds a region, and returns its index.
    pub fn push(&mut self, region: Region) -> usize {
        self.list.push(region);
        self.list.len() - 1
    }

    /// Adds the allocation that an address points into, and returns whether there is one.
    pub fn reach(&mut self, address: u64) -> bool {
        let allocation = self.addresses.containing(address);
        allocation.map(|it| self.include(it)).is_some()
    }

    /// Adds the allocations that some addresses point into, in the order in which they were made.
    /// That of their addresses differs from run to run, and the order of allocations should not.
    pub fn reach_each(&mut self, addresses: impl IntoIterator<Item = u64>) {
        let addresses = addresses.into_iter();
        let mut allocations: Vec<_> = addresses
            .filter_map(|it| self.addresses.containing(it))
            .collect();
        allocations.sort_by_key(|it| it.identity.map(|identity| identity.object));
        for allocation in allocations {
            self.include(allocation);
        }
    }

    /// Adds every addressed allocation of the context.
    pub fn reach_all(&mut self) {
        for allocation in self.addresses.all() {
            self.include(allocation);
        }
    }

    /// Returns the index of an addressed allocation's region, which is added if it is new.
    pub fn include(&mut self, allocation: Arc<Allocation>) -> usize {
        let address = allocation.address;
        if let Some(reached) = self.reached.get(&address) {
            return reached.index;
        }
        let index = self.push(Region {
            storage: Storage::Addressed {
                address,
                api: allocation.api,
            },
            access: Access::ReadWrite,
            size: allocation.size,
            identity: allocation.identity,
            pieces: vec![Piece::whole(allocation.source(), allocation.size)],
            is_exposed: true,
        });
        self.reached.insert(address, Reached { allocation, index });
        index
    }

    /// Returns a map of the addressed regions, whose tags are their indices. It also knows those
    /// that the application has freed since they were reached.
    pub fn address_map(&self) -> AddressMap {
        AddressMap::new(self.reached.values().map(|it| AddressRange {
            address: it.allocation.address,
            size: it.allocation.size,
            tag: it.index,
        }))
    }

    pub fn bytes(&self) -> u64 {
        self.list.iter().map(|region| region.size).sum()
    }

    /// Returns what [`bytes`](Self::bytes) would after [`reach_all`](Self::reach_all).
    pub fn bytes_with_all_addressed(&self) -> u64 {
        let of_reached: u64 = self.reached.values().map(|it| it.allocation.size).sum();
        self.bytes() - of_reached + self.addresses.bytes()
    }

    /// Returns whether only OpenCL calls can change the memory, and no pointer can lead out of it.
    pub fn is_private(&self) -> bool {
        self.addresses.is_empty() && !self.list.iter().any(|region| region.is_exposed)
    }

    pub fn has_svm_atomics(&self) -> bool {
        let mut reached = self.reached.values();
        reached.any(|it| it.allocation.api == AddressApi::SvmAtomics)
    }
}

#[cfg(test)]
mod tests {
    use super::super::pointer_search::PointerSearch;
    use super::*;
    use crate::api::fake::{self, SUCCESS};
    use crate::api::{Args, Id};
    use crate::objects::tests::application::call;
    use clreplay_format::memory::{CHUNK, ChunkId};
    use std::cell::Cell;

    const FIRST_ADDRESS: u64 = 0x10_0000;
    const SIZE: u64 = 64;

    /// Makes a context with allocations of [`SIZE`] bytes, which start `stride` bytes apart.
    fn context_with(count: u64, stride: u64) -> Handle {
        let next = Cell::new(FIRST_ADDRESS);
        fake::install(move |args| match args {
            Args::clSVMAlloc(_) => Some(next.replace(next.get() + stride)),
            _ => SUCCESS,
        });
        let context = fake::new_handle();
        for _ in 0..count {
            call(Id::clSVMAlloc, &[context.word(), 0, SIZE, 0]);
        }
        context
    }

    fn free(context: Handle, index: u64) {
        let address = FIRST_ADDRESS + index * SIZE;
        call(Id::clSVMFree, &[context.word(), address]);
    }

    /// Returns where the allocations start that some pointers lead to. Both count from
    /// [`FIRST_ADDRESS`].
    fn targets(context: Handle, offsets: &[i64]) -> Vec<u64> {
        let bytes_of = |&offset| FIRST_ADDRESS.wrapping_add_signed(offset).to_ne_bytes();
        let memory: Vec<u8> = offsets.iter().flat_map(bytes_of).collect();
        let search = PointerSearch::among(Addresses::of_context(context));
        search.search(Some(ChunkId::fast(&memory)), &memory);
        let tags = search.into_targets().into_iter();
        tags.map(|tag| tag - FIRST_ADDRESS).collect()
    }

    #[test]
    fn a_launch_holds_only_the_allocations_that_it_reaches() {
        let context = context_with(1000, SIZE);
        let mut regions = Regions::new(context);
        regions.reach(FIRST_ADDRESS + 7 * SIZE);
        for index in 0..1000 {
            free(context, index);
        }
        assert_eq!(fake::count(Id::clSVMFree), 999);
        drop(regions);
        assert_eq!(fake::count(Id::clSVMFree), 1000);
    }

    #[test]
    fn pointers_lead_into_an_allocation_or_just_past_it() {
        let context = context_with(4, 100);
        let offsets = [364, -1, 63, 0, 165, 64, 299, 365];
        assert_eq!(targets(context, &offsets), [0, 300]);
    }

    #[test]
    fn a_pointer_to_the_border_of_two_allocations_leads_to_the_second() {
        let context = context_with(3, SIZE);
        assert_eq!(targets(context, &[64, 8]), [0, 64]);
    }

    #[test]
    fn an_unread_chunk_leads_to_an_allocation_that_was_made_after_its_search() {
        let context = context_with(1, SIZE);
        let later = FIRST_ADDRESS + SIZE;
        let mut chunk = vec![0xee; CHUNK];
        chunk[800..808].copy_from_slice(&(later + 8).to_ne_bytes());
        let entry = Some(ChunkId::fast(&chunk));
        let first = PointerSearch::among(Addresses::of_context(context));
        assert!(!first.search_unread(entry));
        first.search(entry, &chunk);
        assert!(first.into_targets().is_empty());

        call(Id::clSVMAlloc, &[context.word(), 0, SIZE, 0]);
        let second = PointerSearch::among(Addresses::of_context(context));
        assert!(second.search_unread(entry));
        assert_eq!(second.into_targets(), [later].into());
    }

    #[test]
    fn a_chunk_is_read_again_once_an_allocation_lies_far_from_the_others() {
        let context = context_with(1, 1 << 40);
        let chunk = vec![0xdd; CHUNK];
        let entry = Some(ChunkId::fast(&chunk));
        PointerSearch::among(Addresses::of_context(context)).search(entry, &chunk);
        call(Id::clSVMAlloc, &[context.word(), 0, SIZE, 0]);
        assert!(!PointerSearch::among(Addresses::of_context(context)).search_unread(entry));
    }

    #[test]
    fn the_size_of_all_addressed_memory_follows_its_frees() {
        let context = context_with(5, SIZE);
        free(context, 3);
        let mut regions = Regions::new(context);
        regions.reach(FIRST_ADDRESS);
        assert_eq!(regions.bytes_with_all_addressed(), 4 * SIZE);
        regions.reach_all();
        assert_eq!(regions.bytes(), 4 * SIZE);
    }

    #[test]
    fn a_region_that_has_been_freed_is_still_in_the_address_map() {
        let context = context_with(2, SIZE);
        let mut regions = Regions::new(context);
        regions.reach_all();
        free(context, 1);
        let target = regions.address_map().target(FIRST_ADDRESS + SIZE + 1);
        assert_eq!(target.map(|it| it.tag), Some(1));
    }
}
