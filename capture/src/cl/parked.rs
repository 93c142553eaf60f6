//! Reads that we gave up on while they were still under way.
//!
//! The driver will yet write to their memory. Nor can their events simply be released: PoCL 3
//! aborts if an event fails after its last release. So both are kept here until the reads have
//! ended.

use super::diversion::is_in_callback;
use super::reads::Reads;
use clreplay_wire::mutex::lock;
use std::mem;
use std::sync::Mutex;

static PARKED: Mutex<Vec<Parked>> = Mutex::new(Vec::new());

struct Parked {
    _destination: Box<dyn Send>,
    reads: Reads,
}

/// Keeps reads, and the owner of the memory that they fill.
pub(super) fn keep(reads: Reads, destination: impl Send + 'static) {
    lock(&PARKED).push(Parked {
        _destination: Box::new(destination),
        reads,
    });
}

/// Releases the reads that have ended, since their events keep a queue and a context alive.
pub fn sweep() {
    if is_in_callback() {
        return;
    }
    // They are taken out, so that no lock is held while the driver is called.
    let mut parked = mem::take(&mut *lock(&PARKED));
    parked.retain(|it| !it.reads.have_ended());
    lock(&PARKED).append(&mut parked);
}

/// Forgets the reads in the child of a `fork`, which must not touch its parent's events.
pub(super) fn after_fork() {
    if let Ok(mut parked) = PARKED.try_lock() {
        mem::forget(mem::take(&mut *parked));
    }
}
