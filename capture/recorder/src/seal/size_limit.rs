//! Keeps count of a bundle's size on disk, for `--max-size`.

use clreplay_format::bundle::{self, Cause, Damage, Footprint, Writer};
use clreplay_format::launch::Launch;

/// What is allowed for the files of a bundle without launches.
const EMPTY_BUNDLE_BYTES: u64 = 1024;
/// What is allowed for a launch's entry in the manifest, besides the kernel's name.
const MANIFEST_ENTRY_BYTES: u64 = 200;

/// A limit on the bundle's size, and how much of it is used.
pub struct SizeLimit {
    limit: u64,
    used: u64,
    /// The launches' files that are in `used`.
    counted: Footprint,
}

impl SizeLimit {
    pub fn new(limit: u64) -> SizeLimit {
        SizeLimit {
            limit,
            used: EMPTY_BUNDLE_BYTES,
            counted: Footprint::default(),
        }
    }

    /// Counts the files of a program.
    pub fn count_program(&mut self, bytes: u64) {
        self.used += bytes;
    }

    /// Counts a launch and the files that it needs. One that does not fit stays counted, so that no
    /// later launch fits either, and the bundle holds the first launches without holes.
    pub fn count_launch(&mut self, launch: &Launch, writer: &Writer) -> Result<(), bundle::Error> {
        if self.is_exceeded() {
            return Ok(());
        }
        match self.counted.add(writer, launch) {
            Ok(bytes) => self.used += bytes + MANIFEST_ENTRY_BYTES + launch.kernel.len() as u64,
            // An earlier sealer found that it did not fit, and had begun to remove its chunks.
            Err(error) if matches!(error.cause, Cause::Damaged(Damage::Missing)) => {
                self.used = self.limit.saturating_add(1);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub fn is_exceeded(&self) -> bool {
        self.used > self.limit
    }
}
