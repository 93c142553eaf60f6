//! Makes the hashes of memory with pointers comparable between two runs, under `--hashes-only`.
//!
//! A bundle of hashes has no bytes in which a reader could rewrite the addresses. So each chunk
//! that holds a pointer is named by its [`Outline`].

use super::region::Region;
use clreplay_format::memory::{AddressMap, AddressRange, ChunkId, Contents, Outline, Storage};
use clreplay_wire::mutex::lock;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Mutex;

/// The outlines of one launch's chunks, by the hashes of their bytes. Each tag is an address.
#[derive(Default)]
pub struct Outlines(Mutex<HashMap<ChunkId, Outline>>);

impl Outlines {
    /// Adds a chunk that points into the allocations at these addresses.
    pub fn add(&self, id: ChunkId, bytes: &[u8], targets: &[Range<u64>]) {
        let addresses = AddressMap::new(targets.iter().map(|target| AddressRange {
            address: target.start,
            size: target.end - target.start,
            tag: target.start as usize,
        }));
        let outline = Outline::of(bytes, &addresses);
        lock(&self.0).extend(outline.map(|outline| (id, outline)));
    }

    pub fn has(&self, id: ChunkId) -> bool {
        lock(&self.0).contains_key(&id)
    }

    /// Renames the chunks in a state of the regions that are the launch's allocations.
    pub fn rename(&self, regions: &[&Region], state: &mut [Contents]) {
        let tag_of = |region: &Region| Some(region.storage.address()? as usize);
        let indexed = regions.iter().enumerate();
        let indices: HashMap<usize, usize> = indexed
            .filter_map(|(index, region)| Some((tag_of(region)?, index)))
            .collect();
        // A pointer out of the launch's memory can go only by its address.
        let index_of = |tag| indices.get(&tag).copied().unwrap_or(tag);

        let outlines = lock(&self.0);
        for (region, contents) in regions.iter().zip(state) {
            if matches!(region.storage, Storage::Image { .. }) {
                continue;
            }
            for id in contents.iter_mut().flatten() {
                *id = outlines.get(id).map_or(*id, |it| it.name(index_of));
            }
        }
    }
}
