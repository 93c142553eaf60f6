//! The account of a fake device's memory, which all its workers share.

use std::sync::{Arc, Mutex, Weak};

/// The bytes of one allocation.
pub(super) type Bytes = Mutex<Vec<u8>>;

/// How many bytes have been moved between the host and a device.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Traffic {
    pub written: usize,
    pub read: usize,
}

/// What has been allocated and copied.
#[derive(Default)]
pub(super) struct Ledger {
    pub traffic: Traffic,
    /// The most bytes that have been allocated at once.
    pub peak: usize,
    /// Each allocation with its size, for as long as it lives.
    allocations: Vec<(Weak<Bytes>, usize)>,
}

impl Ledger {
    pub(super) fn enter(&mut self, allocation: &Arc<Bytes>, size: usize) {
        self.allocations.retain(|(it, _)| it.strong_count() > 0);
        self.allocations.push((Arc::downgrade(allocation), size));
        self.peak = self.peak.max(self.in_use());
    }

    /// Returns how many bytes are allocated.
    pub(super) fn in_use(&self) -> usize {
        self.live().map(|(_, size)| size).sum()
    }

    /// Returns the allocations that have not been freed, each with its size.
    pub(super) fn live(&self) -> impl Iterator<Item = (Arc<Bytes>, usize)> {
        let allocations = self.allocations.iter();
        allocations.filter_map(|(allocation, size)| Some((allocation.upgrade()?, *size)))
    }
}
