//! Finds out whether the real loader runs this library as a layer, too.
//!
//! If it does, the shim must not wrap calls, or each would be recorded twice. So the shim
//! makes a harmless call of the loader, and sees whether that arrives in one of our wrappers.

use std::cell::Cell;

#[derive(Clone, Copy, PartialEq)]
enum Probe {
    NotRunning,
    Sent,
    Arrived,
}

thread_local! {
    static PROBE: Cell<Probe> = const { Cell::new(Probe::NotRunning) };
}

/// Has `send` call the loader's `clGetPlatformIDs`, and returns whether that came back to us.
pub fn comes_back(send: impl FnOnce()) -> bool {
    PROBE.set(Probe::Sent);
    send();
    let outcome = PROBE.replace(Probe::NotRunning);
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
