//! How long a worker may stay silent before it is taken to hang, and saying what it is waited for.
//!
//! A healthy build can take minutes, whatever the kernel is like. So a step other than the kernel
//! has two limits: a long one, and one for a *stall*, in which the worker uses next to no CPU.

use super::connection::{Connection, Disconnect};
use super::failure::Stage;
use super::protocol::Reply;
use crate::cancel::Cancel;
use std::fmt;
use std::time::Duration;

/// The least time that a driver which is at work gets to start, to build, or to copy memory.
pub(crate) const SLOW_STEP: Duration = Duration::from_secs(600);
/// After this long a wait is first reported, and then each time that it has doubled.
const LONG_WAIT: Duration = Duration::from_secs(10);
/// How often a silent worker is looked at.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// A worker is at work if it uses the CPU for one part in this many of the time.
const LEAST_CPU_SHARE: u32 = 100;

/// The timeouts of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Timeouts {
    /// For the kernel to end.
    pub kernel: Duration,
    /// For any other step to end.
    pub step: Duration,
    /// For a stall in such a step to end.
    pub stall: Duration,
}

impl Timeouts {
    /// Returns the limit of a stage. `None` stands for the loading of the drivers.
    pub(super) fn of(&self, stage: Option<Stage>) -> Duration {
        match stage {
            Some(Stage::Running) => self.kernel,
            _ => self.step,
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

/// Waits for a worker's next message, and tells `report` if that takes long. A wait that is
/// cancelled ends as if its time were up.
pub(super) fn receive(
    connection: &mut dyn Connection,
    stage: Option<Stage>,
    timeouts: Timeouts,
    report: fn(LongWait),
    cancel: &Cancel,
) -> Result<Reply, Disconnect> {
    let limit = timeouts.of(stage);
    // A kernel on a GPU needs no CPU.
    let can_stall = stage != Some(Stage::Running);
    let mut progress = Progress::default();
    let mut so_far = Duration::ZERO;
    let mut next_report = LONG_WAIT;
    while so_far + LOOK_INTERVAL < limit && connection.stays_silent_for(LOOK_INTERVAL) {
        if cancel.is_requested() {
            return Err(Disconnect::TimedOut);
        }
        so_far += LOOK_INTERVAL;
        if can_stall && progress.has_stalled(connection.cpu_time(), so_far, timeouts.stall) {
            return Err(Disconnect::Stalled);
        }
        if so_far >= next_report {
            next_report = so_far * 2;
            report(LongWait {
                stage,
                so_far,
                limit,
            });
        }
    }
    connection.receive(limit - so_far)
}

/// When a worker was last seen to be at work, during one wait.
#[derive(Default)]
struct Progress {
    /// How long the wait had lasted then.
    at: Duration,
    /// The CPU time that it had used by then, once that has been measured.
    cpu_time: Option<Duration>,
}

impl Progress {
    /// Takes the worker's CPU time, and returns whether it has done no work for `timeout`. One
    /// whose time is unknown counts as at work.
    fn has_stalled(
        &mut self,
        cpu_time: Option<Duration>,
        now: Duration,
        timeout: Duration,
    ) -> bool {
        let Some(cpu_time) = cpu_time else {
            return false;
        };
        let earlier = *self.cpu_time.get_or_insert(cpu_time);
        if cpu_time.abs_diff(earlier) >= timeout / LEAST_CPU_SHARE {
            self.at = now;
            self.cpu_time = Some(cpu_time);
        }
        now - self.at >= timeout
    }
}
