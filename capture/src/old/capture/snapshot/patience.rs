//! How long a capture waits inside the application's call before it defers the launch.

use crate::old::entry::Handle;
use std::cell::Cell;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Deferring a launch with more memory than this is dear enough to be worth a long wait.
const LARGE: u64 = 64 << 20;
const FOR_LARGE: Duration = Duration::from_secs(60);

static USER_EVENTS: AtomicI64 = AtomicI64::new(0);
/// For small launches. It shrinks each time it runs out, so an application that always holds us up loses little.
static MILLISECONDS: AtomicU64 = AtomicU64::new(2000);

thread_local!(static IN_CALLBACK: Cell<bool> = const { Cell::new(false) });

pub fn count_user_event(change: i64) {
    USER_EVENTS.fetch_add(change, Relaxed);
}

pub fn user_events_pending() -> bool {
    USER_EVENTS.load(Relaxed) > 0
}

pub fn in_callback(callback: impl FnOnce()) {
    let outer = IN_CALLBACK.replace(true);
    callback();
    IN_CALLBACK.set(outer);
}

/// A callback runs on a thread that the driver needs, so it cannot wait for the driver.
pub fn is_in_callback() -> bool {
    IN_CALLBACK.get()
}

pub fn wear() {
    if !user_events_pending() {
        MILLISECONDS.store((MILLISECONDS.load(Relaxed) / 4).max(20), Relaxed);
    }
}

pub fn for_kernel(bytes: u64) -> Duration {
    if bytes > LARGE {
        FOR_LARGE
    } else {
        Duration::from_millis(MILLISECONDS.load(Relaxed))
    }
}

/// For what is ahead of the kernel. `None` where there is no use in looking.
pub fn for_queue(queue: Handle, bytes: u64) -> Option<Duration> {
    match user_events_pending() {
        _ if is_in_callback() => None,
        true if super::deferred::is_held_up(queue) => None,
        true => Some(Duration::from_millis(if bytes > LARGE { 500 } else { 5 })),
        false => Some(for_kernel(bytes)),
    }
}
