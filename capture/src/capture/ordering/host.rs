//! What the protocol needs from the process that it runs in.

use std::io;
use std::time::{Duration, Instant};

/// The clock, the threads, and what the application is doing at present.
pub trait Host: Sync + 'static {
    fn now(&self) -> Instant;

    fn sleep(&self, duration: Duration);

    /// Returns whether this thread is inside one of the application's callbacks. The driver needs
    /// such a thread back in order to get on, so it must not wait for the driver.
    fn is_in_callback(&self) -> bool;

    /// Returns whether the application has a user event that it is yet to set. Any command may then
    /// be waiting for the application.
    fn has_pending_user_event(&self) -> bool;

    /// Returns how many bytes of memory the process may have.
    fn memory_limit(&self) -> u64;

    /// Starts a thread that runs [`Protocol::run_background`](super::Protocol::run_background).
    fn start_background_thread(&self) -> io::Result<()>;
}
