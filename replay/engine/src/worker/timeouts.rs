//! How long a worker may stay silent before it is taken to hang, and saying what it is waited for.

use super::connection::{Connection, Disconnect};
use super::failure::Stage;
use super::protocol::Reply;
use std::fmt;
use std::time::Duration;

/// How long a driver gets by default to start, to build, or to copy memory. These can be slow
/// whatever the kernel is like.
pub(crate) const SLOW_STEP: Duration = Duration::from_secs(600);
/// The bytes that even a slow machine decompresses and copies in a second.
const SLOW_COPY_BYTES: u64 = 20 << 20;
/// After this long a wait is first reported, and then each time that it has doubled.
const LONG_WAIT: Duration = Duration::from_secs(10);

/// A timeout for each stage of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Timeouts {
    /// For the kernel to end.
    pub kernel: Duration,
    /// For the device to be opened, and for a build to end.
    pub build: Duration,
    /// For memory to be copied to the device or back.
    pub copy: Duration,
}

impl Timeouts {
    /// Gives the kernel this long, and each other stage `step`. A copy gets more for its bytes.
    pub(crate) fn new(kernel: Duration, step: Duration, memory_bytes: u64) -> Timeouts {
        let for_bytes = Duration::from_secs(memory_bytes / SLOW_COPY_BYTES);
        Timeouts {
            kernel,
            build: step,
            copy: step.saturating_add(for_bytes),
        }
    }

    pub(super) fn of(&self, stage: Stage) -> Duration {
        match stage {
            Stage::Running => self.kernel,
            Stage::Checking | Stage::Building => self.build,
            Stage::Copying | Stage::Binding => self.copy,
        }
    }
}

/// A wait for a worker that has gone on for long. It displays as a message for the user.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LongWait {
    /// What the worker is doing, or `None` if it is loading the drivers.
    pub stage: Option<Stage>,
    /// How long it has been at that.
    pub so_far: Duration,
    /// When it will be given up.
    pub limit: Duration,
}

impl fmt::Display for LongWait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "still waiting for {}, after {} s of at most {} s; --timeout sets the limit",
            self.stage.map_or("the drivers to load", Stage::awaited),
            self.so_far.as_secs(),
            self.limit.as_secs_f64()
        )
    }
}

/// Waits up to `limit` for a worker's next message, and tells `report` if that takes long.
pub(super) fn receive(
    connection: &mut dyn Connection,
    stage: Option<Stage>,
    limit: Duration,
    report: fn(LongWait),
) -> Result<Reply, Disconnect> {
    let mut so_far = Duration::ZERO;
    let mut next_report = LONG_WAIT;
    while next_report < limit && connection.stays_silent_for(next_report - so_far) {
        so_far = next_report;
        next_report = so_far.saturating_mul(2);
        report(LongWait {
            stage,
            so_far,
            limit,
        });
    }
    connection.receive(limit - so_far)
}
