//! Finds out whether a loader runs this library as a layer.
//!
//! If the real loader does, the shim must not wrap calls, or each would be recorded twice. So we
//! make a harmless call of the loader, and see whether that arrives in one of our wrappers.

use crate::api::{Id, place_for};
use std::cell::Cell;

/// A function that this library exports, and no loader does.
pub const LAYER_SYMBOL: &str = "clDeinitLayer";

#[derive(Clone, Copy, PartialEq)]
enum Probe {
    NotRunning,
    Sent,
    Arrived,
}

thread_local! {
    static PROBE: Cell<Probe> = const { Cell::new(Probe::NotRunning) };
}

/// Asks a loader how many platforms there are, and returns whether that call came back to us.
///
/// # Safety
/// `get_platform_ids` is the loader's `clGetPlatformIDs`.
pub unsafe fn comes_back(get_platform_ids: usize) -> bool {
    let mut platforms = 0u32;
    let count_alone = [0, 0, place_for(&mut platforms) as u64];
    let outer = PROBE.replace(Probe::Sent);
    let entry = Id::clGetPlatformIDs.entry();
    // SAFETY: as the caller promises, and the count's place outlives the call.
    unsafe { entry.invoke(get_platform_ids, &count_alone) };
    let outcome = PROBE.replace(outer);
    outcome == Probe::Arrived
}

/// Returns whether this thread is inside [`comes_back`].
pub fn is_running() -> bool {
    PROBE.get() != Probe::NotRunning
}

/// Notes that a call of `clGetPlatformIDs` has reached a wrapper, and returns whether it is ours.
pub fn note_arrival() -> bool {
    let is_ours = is_running();
    if is_ours {
        PROBE.set(Probe::Arrived);
    }
    is_ours
}
