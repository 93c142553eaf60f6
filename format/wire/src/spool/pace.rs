//! How much of the disk a sifted volume may take beyond the chunks that it must keep.
//!
//! Those are one copy of the memory that launches reach. Both margins are shares of that, so they
//! suit tiny launches and huge ones, and neither grows with the run.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The application waits once the kept bytes divided by this are yet to be sifted. A solver that
/// rewrites one of its two grids can thus run one launch ahead of the sealer.
const BACKLOG_DIVISOR: u64 = 2;
const BACKLOG_BYTES: RangeInclusive<u64> = 1 << 20..=256 << 20;
/// Chunks are forgotten each time that the kept bytes divided by this have been written. It takes a
/// look at every kept chunk.
const FORGETTING_DIVISOR: u64 = 16;
const FORGETTING_BYTES: RangeInclusive<u64> = 256 << 10..=64 << 20;

/// The sizes of a volume when it last forgot chunks.
#[derive(Default)]
pub struct Pace {
    written: AtomicU64,
    kept: AtomicU64,
}

impl Pace {
    /// Returns how many bytes may wait for the sealer.
    pub fn most_backlog(&self) -> u64 {
        self.share(BACKLOG_DIVISOR, BACKLOG_BYTES)
    }

    /// Returns whether a volume that has written so many bytes in all should forget chunks.
    pub fn is_time_to_forget(&self, written: u64) -> bool {
        let since = written.saturating_sub(self.written.load(Relaxed));
        since >= self.share(FORGETTING_DIVISOR, FORGETTING_BYTES)
    }

    /// Notes that it has done so, and has kept so many bytes.
    pub fn note_forgetting(&self, written: u64, kept: u64) {
        self.written.store(written, Relaxed);
        self.kept.store(kept, Relaxed);
    }

    fn share(&self, divisor: u64, bounds: RangeInclusive<u64>) -> u64 {
        (self.kept.load(Relaxed) / divisor).clamp(*bounds.start(), *bounds.end())
    }
}
