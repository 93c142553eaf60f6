//! Names the chunks of a full capture as a capture of hashes does, so that the two can be compared.

use crate::values;
use clreplay_format::bundle::{self, ChunkSource};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{AddressMap, ChunkId, Outline, Storage};
use std::collections::HashMap;
use std::iter;

/// Where each allocation of a launch starts and how large it is, if pointers can lead to it.
type Places = Vec<Option<(u64, u64)>>;

/// The hashes of the chunks that have been read.
pub(super) struct Hashes {
    /// Whether the capture of hashes goes by where pointers lead. Format 1 hashes their bytes.
    follows_pointers: bool,
    /// Those of the chunks that can hold no pointer, by their names in their bundle.
    plain: HashMap<ChunkId, ChunkId>,
    /// Those of the others, first by what their pointers can lead to.
    with_pointers: HashMap<Places, HashMap<ChunkId, ChunkId>>,
}

impl Hashes {
    pub fn new(follows_pointers: bool) -> Hashes {
        Hashes {
            follows_pointers,
            plain: HashMap::new(),
            with_pointers: HashMap::new(),
        }
    }

    /// Renames the chunks of the allocations of a full capture's launch.
    pub fn rename(
        &mut self,
        launch: &mut Launch,
        chunks: &dyn ChunkSource,
    ) -> Result<(), bundle::Error> {
        let addresses = values::addresses(launch);
        let allocations = launch.allocations.iter();
        let places: Places = allocations
            .map(|it| Some((it.storage.address()?, it.size)))
            .collect();
        let with_pointers = self.with_pointers.entry(places).or_default();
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

/// Returns the hash of a chunk. The tags of `addresses` are the indices of the launch's allocations.
fn hash(bytes: &[u8], addresses: Option<&AddressMap>) -> ChunkId {
    match addresses.and_then(|addresses| Outline::of(bytes, addresses)) {
        Some(outline) => outline.name(|index| index),
        None => ChunkId::fast(bytes),
    }
}
