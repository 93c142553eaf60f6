//! Keeps count of a bundle's size on disk, for `--max-size`.

use clreplay_format::launch::Launch;
use clreplay_format::memory::ChunkId;
use clreplay_wire::spool::SealedChunk;
use std::collections::HashSet;

/// What is allowed for the files of a bundle without launches.
const EMPTY_BUNDLE_BYTES: u64 = 1024;
/// What is allowed for a launch's entry in the manifest, besides the kernel's name.
const MANIFEST_ENTRY_BYTES: u64 = 200;

/// A limit on the bundle's size, and how much of it is used.
pub struct SizeLimit {
    limit: u64,
    used: u64,
    /// The chunks that are in `used`. Launches share a chunk's file.
    counted: HashSet<ChunkId>,
}

impl SizeLimit {
    pub fn new(limit: u64) -> SizeLimit {
        SizeLimit {
            limit,
            used: EMPTY_BUNDLE_BYTES,
            counted: HashSet::new(),
        }
    }

    /// Counts the files of a program.
    pub fn count_program(&mut self, bytes: u64) {
        self.used += bytes;
    }

    /// Counts a launch and its chunks. One that does not fit stays counted, so that no later
    /// launch fits either, and the bundle holds the first launches without holes.
    pub fn count_launch(&mut self, launch: &Launch, chunks: &[SealedChunk]) {
        for chunk in chunks {
            if self.counted.insert(chunk.in_bundle) {
                self.used += chunk.file_size;
            }
        }
        let file = serde_json::to_vec_pretty(launch).expect("a launch has only string keys");
        self.used += file.len() as u64 + MANIFEST_ENTRY_BYTES + launch.kernel.len() as u64;
    }

    pub fn is_exceeded(&self) -> bool {
        self.used > self.limit
    }
}
