//! Names chunks whose bytes are at hand as a bundle of hashes does.

use super::error::Error;
use super::reader::ChunkSource;
use crate::launch::Launch;
use crate::memory::{AddressMap, AddressRange, ChunkId, Outline, Storage};
use std::collections::HashMap;
use std::iter;

/// The hashes of the chunks that have been read.
pub struct Hashes {
    follows_pointers: bool,
    /// Those of the chunks that can hold no pointer, by their names in their source.
    plain: HashMap<ChunkId, ChunkId>,
    /// Those of the others, first by what their pointers can lead to.
    with_pointers: HashMap<Vec<AddressRange>, HashMap<ChunkId, ChunkId>>,
}

impl Hashes {
    /// Starts with none. Unless it `follows_pointers`, it hashes their bytes, as format 1 does.
    pub fn new(follows_pointers: bool) -> Hashes {
        Hashes {
            follows_pointers,
            plain: HashMap::new(),
            with_pointers: HashMap::new(),
        }
    }

    /// Renames the chunks of the allocations of a launch, whose bytes are in `chunks`.
    pub fn rename(&mut self, launch: &mut Launch, chunks: &dyn ChunkSource) -> Result<(), Error> {
        let addressed = launch.address_ranges();
        let addresses = AddressMap::new(addressed.iter().copied());
        let with_pointers = self.with_pointers.entry(addressed).or_default();
        for allocation in &mut launch.allocations {
            let is_image = matches!(allocation.storage, Storage::Image { .. });
            let may_point = self.follows_pointers && !is_image && !addresses.is_empty();
            let known = if may_point {
                &mut *with_pointers
            } else {
                &mut self.plain
            };

            let indices = 0..allocation.before.len();
            let lengths: Vec<usize> = indices.map(|it| allocation.chunk_len(it)).collect();
            for state in iter::once(&mut allocation.before).chain(&mut allocation.after) {
                for (slot, &length) in state.iter_mut().zip(&lengths) {
                    let Some(id) = slot else { continue };
                    if !known.contains_key(id) {
                        let mut bytes = vec![0; length];
                        chunks.chunk(Some(*id), &mut bytes)?;
                        known.insert(*id, hash(&bytes, may_point.then_some(&addresses)));
                    }
                    *id = known[id];
                }
            }
        }
        Ok(())
    }
}

/// Returns the hash of a chunk. The tags of `addresses` are the indices of the launch's
/// allocations.
fn hash(bytes: &[u8], addresses: Option<&AddressMap>) -> ChunkId {
    match addresses.and_then(|addresses| Outline::of(bytes, addresses)) {
        Some(outline) => outline.name(|index| index),
        None => ChunkId::fast(bytes),
    }
}
