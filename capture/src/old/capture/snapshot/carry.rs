//! When one captured launch directly follows another, the first one's outputs are the second one's inputs, and
//! need not be read again.
//!
//! "Directly" is strict: the same in-order queue, no wait list, no call in between that could write memory or
//! order a command, and memory that the host cannot reach. No flag or qualifier is trusted.

use super::regions::{Piece, Region, Regions};
use crate::lock;
use crate::old::capture::session::Volume;
use crate::old::entry::Handle;
use clreplay_format::memory::Contents;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};

/// Set as a capture begins, and cleared by every other call that matters.
static UNDISTURBED: AtomicBool = AtomicBool::new(false);
static KEPT: Mutex<Option<Carried>> = Mutex::new(None);

pub struct Carried {
    queue: Handle,
    volume: Weak<Volume>,
    regions: Vec<(Vec<Piece>, Contents)>,
}

#[inline]
pub fn forget() {
    // Looking first keeps the cache line shared while nothing is captured.
    if UNDISTURBED.load(SeqCst) {
        UNDISTURBED.store(false, SeqCst);
    }
}

pub fn take(queue: Handle, wait_list: &[Handle]) -> Option<Carried> {
    let (kept, undisturbed) = (lock(&KEPT).take(), UNDISTURBED.swap(true, SeqCst));
    kept.filter(|kept| undisturbed && kept.queue == queue && wait_list.is_empty())
}

pub(super) fn keep(queue: Handle, volume: &Arc<Volume>, regions: &Regions, after: &[Contents]) {
    let regions = regions
        .list
        .iter()
        .zip(after)
        .map(|(region, contents)| (region.pieces.clone(), contents.clone()))
        .collect();
    *lock(&KEPT) = Some(Carried {
        queue,
        volume: Arc::downgrade(volume),
        regions,
    });
}

impl Carried {
    /// Chunks can be named only in the volume that holds them.
    pub(super) fn suits(&self, volume: &Arc<Volume>) -> bool {
        self.volume.as_ptr() == Arc::as_ptr(volume)
    }

    pub(super) fn contents(&self, region: &Region) -> Option<Contents> {
        self.regions
            .iter()
            .find(|kept| kept.0 == region.pieces)
            .map(|kept| kept.1.clone())
    }
}
