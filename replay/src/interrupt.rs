//! Ctrl-C, and the other signals that ask us to end.

use clreplay_engine::cancel::Cancel;
use clreplay_recorder::os;
use std::sync::OnceLock;

/// The first such signal that was caught.
static CAUGHT: OnceLock<i32> = OnceLock::new();

/// From this call on, such a signal does not end the process. It cancels the work that is given
/// the result, which can then clear up.
pub fn catch() -> Cancel {
    poll();
    Cancel::when(|| poll().is_some())
}

/// Returns the signal that cancelled the work, if one did.
pub fn signal() -> Option<i32> {
    CAUGHT.get().copied()
}

fn poll() -> Option<i32> {
    if let Some(signal) = os::take_signal() {
        CAUGHT.get_or_init(|| signal);
    }
    signal()
}
