//! Markers of ours that we stopped waiting for.
//!
//! PoCL 3 aborts if an event fails after its last release, so each is kept until it has ended.
//! Until then it also shows that its queue is busy, which spares the next launch the same wait.

use super::driver::Event;
use crate::api::Handle;
use crate::cl::EventState;
use clreplay_wire::mutex::lock;
use std::mem;
use std::sync::Mutex;

pub struct ParkedMarkers<E>(Mutex<Vec<Parked<E>>>);

struct Parked<E> {
    queue: Handle,
    marker: E,
}

impl<E: Event> ParkedMarkers<E> {
    pub const fn new() -> Self {
        ParkedMarkers(Mutex::new(Vec::new()))
    }

    pub fn park(&self, queue: Handle, marker: E) {
        lock(&self.0).push(Parked { queue, marker });
    }

    pub fn has_one_in(&self, queue: Handle) -> bool {
        lock(&self.0).iter().any(|parked| parked.queue == queue)
    }

    pub fn release_ended(&self) {
        // They are taken out, so that no lock is held while the driver is called.
        let mut markers = mem::take(&mut *lock(&self.0));
        markers.retain(|parked| parked.marker.state() == EventState::Running);
        lock(&self.0).append(&mut markers);
    }

    /// Leaks the markers in the child of a `fork`, since they are the parent's to release.
    pub fn after_fork(&self) {
        if let Ok(mut markers) = self.0.try_lock() {
            mem::forget(mem::take(&mut *markers));
        }
    }
}
