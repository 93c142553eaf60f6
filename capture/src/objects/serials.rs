//! The numbers that tell memory apart where a driver uses a handle or an address again.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Returns a number that no other memory object or allocation of the process has.
pub(super) fn next() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    NEXT.fetch_add(1, Relaxed)
}
