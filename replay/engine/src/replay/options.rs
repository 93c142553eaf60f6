//! What a caller can choose about a replay.

use crate::build::Edits;
use crate::rules::{Rule, Tolerance};
use crate::worker::{SLOW_STEP, Timeouts};
use std::time::Duration;

/// How launches are run and judged. The default runs each once, as it was recorded, and compares
/// exactly unless the bundle's rules say otherwise.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// A device's index, or part of its name or its platform's. Without it, a launch runs on the
    /// device that it was captured on if that is here, and otherwise on the best one.
    pub device: Option<String>,
    /// How long a kernel may run.
    pub timeout: Duration,
    /// How long any other step of a run, such as a build, may go on without using the CPU. One that
    /// uses it gets ten minutes, or `timeout` if that is longer. The default is ten minutes too.
    pub stall_timeout: Duration,
    /// Other source or build options than the recorded ones.
    pub edits: Edits,
    /// How far values may differ. Each part that it sets overrides the bundle's rules.
    pub tolerance: Tolerance,
    /// The element types of arguments, each made by [`Rule::stating_type`]. They override the
    /// bundle's rules.
    pub types: Vec<Rule>,
    /// How often a launch is run for one verdict, each time from the same inputs.
    pub runs: u32,
    /// Whether each run gets fresh memory, and has all of it read back and hashed. Otherwise memory
    /// stays on the device between runs, and fingerprints tell what has changed.
    pub read_all: bool,
    /// Whether the errors of every run are surveyed, for rules to be suggested from them.
    pub(crate) surveys: bool,
}

impl Options {
    /// How long a kernel may run by default.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

    /// Returns the time limits of a run.
    pub(crate) fn timeouts(&self) -> Timeouts {
        Timeouts {
            kernel: self.timeout,
            step: self.timeout.max(SLOW_STEP),
            stall: self.stall_timeout,
        }
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            device: None,
            timeout: Options::DEFAULT_TIMEOUT,
            stall_timeout: SLOW_STEP,
            edits: Edits::default(),
            tolerance: Tolerance::default(),
            types: Vec::new(),
            runs: 1,
            read_all: false,
            surveys: false,
        }
    }
}
