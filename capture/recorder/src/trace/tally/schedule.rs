//! Decides when a report is due while the application runs.

use std::time::{Duration, Instant};

/// How often a report is made while the application runs.
#[derive(Clone, Copy, Debug)]
pub enum Interval {
    /// After this much time.
    Time(Duration),
    /// After this many calls that enqueue a command.
    Enqueues(u64),
}

/// What has passed since the last report.
pub struct Schedule {
    interval: Option<Interval>,
    last_report: Instant,
    enqueues: u64,
}

impl Schedule {
    pub fn new(interval: Option<Interval>) -> Schedule {
        Schedule {
            interval,
            last_report: Instant::now(),
            enqueues: 0,
        }
    }

    /// Counts a call that enqueues a command, and returns whether that makes a report due.
    pub fn count_enqueue(&mut self) -> bool {
        self.enqueues += 1;
        matches!(self.interval, Some(Interval::Enqueues(count)) if self.enqueues >= count)
    }

    /// Returns whether the time has come for a report.
    pub fn is_time_up(&self) -> bool {
        matches!(self.interval, Some(Interval::Time(time)) if self.last_report.elapsed() >= time)
    }

    /// Begins the next interval.
    pub fn restart(&mut self) {
        *self = Schedule::new(self.interval);
    }
}
