//! Reads that we gave up on while they were still under way.
//!
//! Their events cannot simply be released: PoCL 3 aborts if an event fails after its last release.
//! So they are kept here until they have ended.

use super::callbacks::is_in_callback;
use super::reads::Reads;
use clreplay_wire::mutex::lock;
use std::mem;
use std::sync::Mutex;

static PARKED: Mutex<Vec<Reads>> = Mutex::new(Vec::new());

pub(super) fn keep(reads: Reads) {
    lock(&PARKED).push(reads);
}

/// Releases the reads that have ended, since their events keep a queue and a context alive.
pub fn sweep() {
    if is_in_callback() {
        return;
    }
    // They are taken out, so that no lock is held while the driver is called.
    let mut parked = mem::take(&mut *lock(&PARKED));
    parked.retain(|reads| !reads.have_ended());
    lock(&PARKED).append(&mut parked);
}

/// Forgets the reads in the child of a `fork`, which must not touch its parent's events.
pub fn after_fork() {
    if let Ok(mut parked) = PARKED.try_lock() {
        mem::forget(mem::take(&mut *parked));
    }
}
