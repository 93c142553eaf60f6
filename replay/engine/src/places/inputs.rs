//! Reads the pointers that a launch's arguments and memory held when its kernel started.

use super::selected::Home;
use clreplay_format::bundle::ChunkSource;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{AddressMap, AddressRange, CHUNK};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

/// The size of the only pointers that a capture follows.
pub(super) const POINTER_BYTES: u64 = 8;
/// The most memory that is read. It is all kept, since pointers lead back and forth.
const MAX_BYTES_READ: usize = 64 << 20;

/// A byte of one of the launch's allocations. They sort by allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Address {
    pub allocation: usize,
    pub offset: u64,
}

/// The error of reading memory that is not to be had, or more of it than is allowed.
#[derive(Debug)]
pub(super) struct Unread;

/// A reader of pointers.
pub(super) struct Inputs<'a> {
    launch: &'a Launch,
    source: &'a dyn ChunkSource,
    addresses: AddressMap,
    /// The chunks that have been read, by the indices of their allocations and their own.
    chunks: HashMap<(usize, usize), Vec<u8>>,
    bytes_read: usize,
}

impl<'a> Inputs<'a> {
    pub fn new(launch: &'a Launch, source: &'a dyn ChunkSource) -> Inputs<'a> {
        let allocations = launch.allocations.iter().enumerate();
        let addresses = AddressMap::new(allocations.filter_map(|(tag, allocation)| {
            let address = allocation.storage.address()?;
            let size = allocation.size;
            Some(AddressRange { address, size, tag })
        }));
        Inputs {
            launch,
            source,
            addresses,
            chunks: HashMap::new(),
            bytes_read: 0,
        }
    }

    /// Returns whether any allocation has an address that a pointer could hold.
    pub fn has_addresses(&self) -> bool {
        !self.addresses.is_empty()
    }

    /// Returns where the pointer at an offset leads, unless that is outside the recorded memory.
    pub fn follow(&mut self, home: Home, offset: u64) -> Result<Option<Address>, Unread> {
        let mut word = [0; POINTER_BYTES as usize];
        match home {
            Home::Value(argument) => {
                let Value::Bytes { bytes } = &self.launch.arguments[argument].value else {
                    return Err(Unread);
                };
                let rest = bytes.get(offset as usize..).ok_or(Unread)?;
                word = *rest.first_chunk().ok_or(Unread)?;
            }
            Home::Allocation(allocation) => self.read(allocation, offset as usize, &mut word)?,
        }
        let target = self.addresses.target(u64::from_le_bytes(word));
        Ok(target.map(|target| Address {
            allocation: target.tag,
            offset: target.offset,
        }))
    }

    /// Returns where each word of a by-value argument leads that a replay takes for a pointer.
    pub fn all_in_value(&self, bytes: &[u8]) -> impl Iterator<Item = Address> + use<> {
        let pointers = self.addresses.pointers(bytes, 1).into_iter();
        pointers.map(|pointer| Address {
            allocation: pointer.target.tag,
            offset: pointer.target.offset,
        })
    }

    /// Fills `out` from an allocation. In a packed struct, a pointer can lie in two chunks.
    fn read(&mut self, allocation: usize, start: usize, out: &mut [u8]) -> Result<(), Unread> {
        let (head, tail) = out.split_at_mut(out.len().min(CHUNK - start % CHUNK));
        let chunk = self.chunk(allocation, start / CHUNK)?;
        head.copy_from_slice(&chunk[start % CHUNK..][..head.len()]);
        if tail.is_empty() {
            return Ok(());
        }
        self.read(allocation, start + head.len(), tail)
    }

    fn chunk(&mut self, allocation: usize, index: usize) -> Result<&[u8], Unread> {
        let unread = match self.chunks.entry((allocation, index)) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(unread) => unread,
        };
        let allocation = &self.launch.allocations[allocation];
        let length = allocation.chunk_len(index);
        self.bytes_read += length;
        if self.bytes_read > MAX_BYTES_READ {
            return Err(Unread);
        }
        let mut bytes = vec![0; length];
        let read = self.source.chunk(allocation.before[index], &mut bytes);
        read.map_err(|_| Unread)?;
        Ok(unread.insert(bytes))
    }
}
