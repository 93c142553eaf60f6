//! Reuse of the last outputs: when one captured launch directly follows another, what the first
//! left in memory is what the second finds, and need not be read again.
//!
//! "Directly" is strict. It takes the same in-order queue, no wait list, and no call in between
//! that could write memory or order a command. No flag or qualifier is trusted.

use super::driver::Queue;
use crate::api::{EventRef, Handle};
use clreplay_wire::mutex::lock;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// The outputs of the last captured launch.
pub struct LastOutputs<T> {
    kept: Mutex<Option<Kept<T>>>,
    /// Set as a capture begins, so that a call *during* the capture invalidates its outputs too.
    is_valid: AtomicBool,
}

/// Outputs that no call has invalidated.
pub struct Kept<T> {
    queue: Handle,
    outputs: T,
}

impl<T> LastOutputs<T> {
    pub const fn new() -> Self {
        LastOutputs {
            kept: Mutex::new(None),
            is_valid: AtomicBool::new(false),
        }
    }

    /// Notes that memory may have changed.
    #[inline(always)]
    pub fn invalidate(&self) {
        // Looking first keeps the cache line shared between threads while nothing is captured.
        if self.is_valid.load(SeqCst) {
            self.is_valid.store(false, SeqCst);
        }
    }

    /// Takes the outputs, if they are still valid. Every capture begins with this, so that outputs
    /// never outlast the next kernel.
    pub fn take(&self) -> Option<Kept<T>> {
        let kept = lock(&self.kept).take();
        let was_valid = self.is_valid.swap(true, SeqCst);
        kept.filter(|_| was_valid)
    }

    /// Keeps the outputs of a launch in `queue` for the next capture.
    pub fn keep(&self, queue: Handle, outputs: T) {
        *lock(&self.kept) = Some(Kept { queue, outputs });
    }
}

impl<T> Kept<T> {
    /// Returns the outputs, if a launch with this queue and wait list directly follows theirs.
    pub fn for_launch(self, queue: Queue, wait_list: &[EventRef]) -> Option<T> {
        let follows_directly =
            queue.handle() == self.queue && queue.in_order && wait_list.is_empty();
        follows_directly.then_some(self.outputs)
    }
}
