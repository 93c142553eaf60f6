//! The record of the experiments on one launch. It says what happened, and draws no conclusion.

use super::agreement::Agreement;
use super::guard::Guarded;
use super::oclgrind::{Complaints, Coverage, SimulationError};
use crate::replay::Failure;
use clreplay_format::launch::{Device, Doubt, Launch};

/// What each experiment on one launch has shown.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence {
    /// The launch that was examined.
    pub launch: Launch,
    /// The options that its program was built with.
    pub build_options: Option<String>,
    /// The device that it was replayed on.
    pub device: Device,
    /// What to call each of its allocations.
    pub allocation_names: Vec<String>,
    /// What the capture may have missed.
    pub doubts: Vec<Doubt>,
    /// The plain run, which the other runs are compared with. It is called "the replay".
    pub replay: Trial,
    /// Further plain runs. There are none unless the replay reached its end or crashed.
    pub repeats: Option<RepeatedRuns>,
    /// The runs between guard bands.
    pub guarded: Result<Guarded, Failure>,
    /// The run without optimization, or `None` if the program is already compiled.
    pub unoptimized: Option<Trial>,
    /// A run on each other device.
    pub other_devices: Vec<OtherDevice>,
    /// The run on Oclgrind, or `None` if that is not installed.
    pub oclgrind: Option<OclgrindRun>,
}

/// One run: how its outputs compare, or why it has none.
pub type Trial = Result<Compared, Failure>;

/// How the outputs of a run that reached its end compare with others.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compared {
    /// With the recorded outputs, if the bundle has them.
    pub with_recording: Option<Agreement>,
    /// With the replay's outputs, if it has any and is not this very run.
    pub with_replay: Option<Agreement>,
}

/// The outcome of running the launch again and again from the same inputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RepeatedRuns {
    /// How many runs there were, the replay included.
    pub runs: u32,
    /// How many ended otherwise than the replay.
    pub unlike_replay: u32,
    /// The largest departure from the replay's outputs, if any was beyond the tolerance.
    pub worst: Option<Agreement>,
}

/// The run on one of the other devices.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OtherDevice {
    /// The device.
    pub device: Device,
    /// How the run ended.
    pub trial: Trial,
}

/// The run on Oclgrind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OclgrindRun {
    /// What it checked.
    pub coverage: Coverage,
    /// What it found. There may be complaints even if the run did not reach its end.
    pub complaints: Complaints,
    /// Why the run did not reach its end, if it did not.
    pub error: Option<SimulationError>,
    /// How its outputs compare, if it ran every work-group to its end.
    pub compared: Option<Compared>,
}

impl Evidence {
    /// Returns whether the same inputs gave different results.
    pub fn results_vary(&self) -> bool {
        let repeats = self.repeats.as_ref();
        repeats.is_some_and(|repeats| repeats.unlike_replay > 0)
    }
}
