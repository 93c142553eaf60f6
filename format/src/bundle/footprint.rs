//! Counting the room that launches take in a bundle's folder, where they share files.

use super::error::{Error, Result};
use super::format2::{KnownPages, SharedFiles};
use super::store::Store;
use super::writer::Writer;
use super::{chunks, launches, layout};
use crate::launch::Launch;
use crate::memory::ChunkId;
use foldhash::HashSet;

/// The files that have been counted for some launches.
#[derive(Default)]
pub struct Footprint {
    chunks: HashSet<ChunkId>,
    shared_files: HashSet<String>,
    /// Some of the pages among those, which need not be encoded again.
    pages: KnownPages,
}

impl Footprint {
    /// Returns the size of the files that a launch needs and those before it did not, apart from
    /// its program's. Its chunks must be stored. The launch itself need not be.
    pub fn add(&mut self, writer: &Writer, launch: &Launch) -> Result<u64> {
        let mut shared = SharedFiles::new(&self.pages);
        let file = launches::encode(writer.manifest.layout(), launch, &mut shared)
            .map_err(|cause| Error::of(writer.root(), cause))?;
        let mut bytes = file.len() as u64;
        shared.hand_over(|name, file| {
            if self.shared_files.insert(name.into()) {
                bytes += file.len() as u64;
            }
            Ok(())
        })?;
        if writer.manifest.hashes_only {
            return Ok(bytes);
        }

        let store = Store::open(writer.root())?;
        for (id, _) in launch.chunks() {
            // A patch needs its base, and that one's, too.
            let mut next = Some(id);
            while let Some(id) = next.filter(|&id| self.chunks.insert(id)) {
                bytes += store.size(&layout::chunk_file(id))?;
                next = chunks::base_of(&store, id)?;
            }
        }
        Ok(bytes)
    }
}
