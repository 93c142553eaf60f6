//! What the protocol needs from the process that it runs in.

use std::io;
use std::time::{Duration, Instant};

/// The clock, the threads, and what the application is doing at present.
pub trait Host: Sync + 'static {
    /// While one of these exists, the application's event callbacks run on a thread of ours. They
    /// can then block without taking a thread from the driver, and can wait for us like any code.
    type Diversion: Send + Sync;

    fn now(&self) -> Instant;

    fn sleep(&self, duration: Duration);

    /// Pauses between two looks at something for which this thread has been waiting for so long.
    fn pause(&self, waited: Duration);

    fn divert_callbacks(&self) -> Self::Diversion;

    /// Returns whether the driver has lent this thread to a callback that was not diverted. The
    /// driver needs the thread back in order to get on, so it must not wait for the driver.
    fn is_in_callback(&self) -> bool;

    /// Returns whether that is so of any thread. Its callback may be waiting for the application.
    fn is_callback_running(&self) -> bool;

    /// Returns whether the application has a user event that it is yet to set. Any command may then
    /// be waiting for the application.
    fn has_pending_user_event(&self) -> bool;

    /// Returns whether the application may be enqueueing commands that we do not see.
    fn has_unseen_commands(&self) -> bool;

    /// Returns how many bytes staging may take in all, of which it has `used_bytes` already.
    fn staging_limit(&self, used_bytes: u64) -> u64;

    /// Starts a thread that runs [`Protocol::run_background`](super::Protocol::run_background).
    fn start_background_thread(&self) -> io::Result<()>;
}
