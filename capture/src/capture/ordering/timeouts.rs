//! How long a capture waits inside the application's call before it stages the launch.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Staging a launch with more memory than this costs enough to be worth a long wait.
const LARGE_BYTES: u64 = 64 << 20;
const LARGE_TIMEOUT: Duration = Duration::from_secs(60);
/// The timeout of other launches starts here, and is divided each time it expires.
const FIRST_TIMEOUT_MS: u64 = 2000;
const BACK_OFF_FACTOR: u64 = 4;
const LEAST_TIMEOUT_MS: u64 = 20;
/// While a user event is pending, a busy queue is probably waiting for the application.
const USER_EVENT_TIMEOUT: Duration = Duration::from_millis(5);
const LARGE_USER_EVENT_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Timeouts {
    /// The present timeout of launches that are not large.
    small_ms: AtomicU64,
}

impl Timeouts {
    pub const fn new() -> Timeouts {
        Timeouts {
            small_ms: AtomicU64::new(FIRST_TIMEOUT_MS),
        }
    }

    /// Returns how long to wait for the kernel of a launch of this size, or for what is ahead of
    /// it.
    pub fn usual(&self, bytes: u64) -> Duration {
        if bytes > LARGE_BYTES {
            return LARGE_TIMEOUT;
        }
        Duration::from_millis(self.small_ms.load(Relaxed))
    }

    /// Returns how long to wait for what is ahead of the kernel while a user event is pending.
    pub fn with_user_event(&self, bytes: u64) -> Duration {
        if bytes > LARGE_BYTES {
            return LARGE_USER_EVENT_TIMEOUT;
        }
        USER_EVENT_TIMEOUT
    }

    /// Shortens the timeout after a wait has expired, so that an application that always blocks us
    /// loses little time.
    pub fn back_off(&self) {
        let shorter = self.small_ms.load(Relaxed) / BACK_OFF_FACTOR;
        self.small_ms.store(shorter.max(LEAST_TIMEOUT_MS), Relaxed);
    }
}
