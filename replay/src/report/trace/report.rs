//! One report of a trace, before it is worded as text or as JSON.

use super::capture_command::capture_command;
use clreplay_recorder::trace::{KernelTotals, Summary};
use clreplay_wire::trace::Config;

/// What a trace has found, with what is needed to word it.
pub struct Report<'a> {
    pub summary: &'a Summary,
    /// What the library was asked to do.
    pub config: &'a Config,
    /// The application and its arguments.
    pub application: &'a [String],
    /// How the application ended. It is `None` in a report that is made while it runs.
    pub ending: Option<&'a Ending>,
}

/// How the application ended.
pub struct Ending {
    /// Its exit status, as a shell gives it.
    pub status: u8,
    /// The logged calls that never returned.
    pub unfinished_calls: Vec<String>,
}

impl Report<'_> {
    /// Returns whether the report lists leaks, even if there are none.
    pub fn covers_leaks(&self) -> bool {
        self.config.leaks && self.ending.is_some()
    }

    /// Returns the command that captures a kernel's slowest launch.
    pub fn capture_command(&self, kernel: &KernelTotals) -> Option<String> {
        capture_command(kernel, self.summary, self.config, self.application)
    }
}
