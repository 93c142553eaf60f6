//! Events of ours that we stopped waiting for. PoCL 3 aborts if an event fails after its last release, so each is
//! kept until it has ended.

use super::patience;
use crate::lock;
use crate::old::entry::Handle;
use crate::old::entry::driver::{Event, State};
use std::sync::Mutex;

/// Each with the queue that it shows to be busy, or NULL.
static PARKED: Mutex<Vec<(Handle, Event)>> = Mutex::new(Vec::new());

pub fn keep(queue: Handle, event: Event) {
    lock(&PARKED).push((queue, event));
}

/// Releases those that have ended, since they keep their queue and context alive.
pub fn sweep() {
    if !patience::is_in_callback() {
        // Taken out, so that no lock is held while the driver is called.
        let mut events = std::mem::take(&mut *lock(&PARKED));
        events.retain(|(_, event)| event.state() == State::Running);
        lock(&PARKED).append(&mut events);
    }
}

pub fn is_busy(queue: Handle) -> bool {
    lock(&PARKED).iter().any(|parked| parked.0 == queue)
}

/// The parent's events are not ours to touch.
pub fn after_fork() {
    if let Ok(mut parked) = PARKED.try_lock() {
        std::mem::forget(std::mem::take(&mut *parked));
    }
}
