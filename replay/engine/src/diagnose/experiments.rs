//! Runs the experiments on one launch, and gathers their [`Evidence`].

use super::agreement::Agreement;
use super::build_options::with_added_options;
use super::evidence::{Compared, Evidence, OclgrindRun, OtherDevice, RepeatedRuns, Trial};
use super::guard;
use super::oclgrind::{Coverage, Oclgrind};
use crate::cancel::{Cancel, Cancelled};
use crate::error::Error;
use crate::judge::Repeats;
use crate::memory::Snapshot;
use crate::replay::{Failure, Prepared, Replayer};
use crate::rules::Check;
use crate::verdict::{Status, Verdict};
use crate::worker::{DeviceInfo, DeviceKind};
use clreplay_format::launch::{Device, Launch};
use std::fmt;

/// The most runs of a launch that crashes. Each costs a new worker and a new build.
const MAX_RUNS_OF_CRASH: u32 = 3;

/// One way of running a launch. The variants are in the order in which they are tried.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Experiment<'a> {
    /// Between guard bands. It goes first, while no stray write can have damaged the worker.
    GuardBands,
    /// As it is.
    Replay,
    /// As it is, several more times.
    Repeats,
    /// Built with `-cl-opt-disable`.
    Unoptimized,
    /// On this other device.
    OtherDevice(&'a Device),
    /// On Oclgrind.
    Oclgrind,
}

impl Experiment<'_> {
    /// Returns the most experiments that a replayer's devices allow.
    pub fn most_with(replayer: &Replayer) -> usize {
        const ON_ANY_MACHINE: usize = 5;
        let other_devices = replayer.devices().len() - 1;
        ON_ANY_MACHINE + other_devices
    }
}

impl fmt::Display for Experiment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Experiment::GuardBands => "guard bands",
            Experiment::Replay => "replay",
            Experiment::Repeats => "repeats",
            Experiment::Unoptimized => "without optimization",
            Experiment::OtherDevice(device) => &device.name,
            Experiment::Oclgrind => "Oclgrind",
        })
    }
}

/// Why a launch could not be examined.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DiagnoseError {
    /// The replay found that the launch is damaged, or that the options cannot apply to it.
    #[error(transparent)]
    BadInput(Failure),
    /// Something went wrong outside a run.
    #[error(transparent)]
    Engine(#[from] Error),
    /// The caller asked for the work to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Runs every experiment on a launch. `runs` is how often it is run in search of results that vary,
/// and `on_start` is told of each experiment as it starts.
pub fn examine(
    replayer: &mut Replayer,
    prepared: &Prepared,
    runs: u32,
    cancel: &Cancel,
    on_start: impl FnMut(Experiment),
) -> Result<Evidence, DiagnoseError> {
    let oclgrind = Oclgrind::find(replayer.command());
    Examination::new(replayer, prepared, oclgrind, cancel, on_start).run_all(runs)
}

/// The experiments on one launch, while they are in progress.
pub(super) struct Examination<'a, F> {
    replayer: &'a mut Replayer,
    prepared: &'a Prepared,
    oclgrind: Option<Oclgrind>,
    cancel: &'a Cancel,
    on_start: F,
    /// The outputs of the replay, once it has reached its end.
    replay_outputs: Option<Snapshot>,
}

impl<'a, F: FnMut(Experiment)> Examination<'a, F> {
    pub(super) fn new(
        replayer: &'a mut Replayer,
        prepared: &'a Prepared,
        oclgrind: Option<Oclgrind>,
        cancel: &'a Cancel,
        on_start: F,
    ) -> Self {
        Examination {
            replayer,
            prepared,
            oclgrind,
            cancel,
            on_start,
            replay_outputs: None,
        }
    }

    pub(super) fn run_all(mut self, runs: u32) -> Result<Evidence, DiagnoseError> {
        let prepared = self.prepared;
        self.replayer.check_signature(prepared)?;
        let checks = self.replayer.checks(prepared);

        self.start(Experiment::GuardBands)?;
        let guarded = guard::run(self.replayer, prepared, &[]);

        self.start(Experiment::Replay)?;
        let result = self.replayer.run(prepared);
        let device = self.replayer.devices()[prepared.device].device.clone();
        let doubts = match &result {
            Ok(execution) => execution.doubts.clone(),
            Err(_) => prepared.launch.doubts_on(&device).to_vec(),
        };
        let replay = self.take_as_replay(result.map(|execution| execution.outputs))?;

        self.start(Experiment::Repeats)?;
        let repeats = self.repeat(&replay, runs)?;

        self.start(Experiment::Unoptimized)?;
        let unoptimized = self.run_unoptimized()?;

        let other_devices = self.run_on_other_devices()?;

        self.start(Experiment::Oclgrind)?;
        let oclgrind = self.run_on_oclgrind()?;

        // Ctrl-C reaches a worker too, and its death must not be taken for the kernel's doing.
        self.cancel.check()?;
        let parts = prepared.program.parts();
        Ok(Evidence {
            launch: prepared.launch.clone(),
            build_options: parts.first().and_then(|part| part.options.clone()),
            device,
            allocation_names: allocation_names(&prepared.launch, &checks),
            doubts,
            replay,
            repeats,
            guarded,
            unoptimized,
            other_devices,
            oclgrind,
        })
    }

    fn start(&mut self, experiment: Experiment) -> Result<(), Cancelled> {
        self.cancel.check()?;
        (self.on_start)(experiment);
        Ok(())
    }

    /// Compares the result of the replay with the recording, and keeps it for the later runs.
    fn take_as_replay(
        &mut self,
        result: Result<Snapshot, Failure>,
    ) -> Result<Trial, DiagnoseError> {
        match result {
            Ok(outputs) => {
                let compared = self.compare(&outputs, self.prepared.reference())?;
                self.replay_outputs = Some(outputs);
                Ok(Ok(compared))
            }
            Err(failure) if failure.verdict().status() == Status::BadInput => {
                Err(DiagnoseError::BadInput(failure))
            }
            Err(failure) => Ok(Err(failure)),
        }
    }

    fn repeat(&mut self, replay: &Trial, runs: u32) -> Result<Option<RepeatedRuns>, DiagnoseError> {
        let replay_failure = replay.as_ref().err().map(Failure::verdict);
        let runs = match replay_failure {
            None => runs,
            Some(Verdict::Crashed) => runs.min(MAX_RUNS_OF_CRASH),
            // A build fails each time, and to time out again would take too long.
            Some(_) => return Ok(None),
        };
        let mut repeated = RepeatedRuns {
            runs,
            unlike_replay: 0,
            worst: None,
        };
        let replay_outputs = self.replay_outputs.as_ref();
        let mut repeats = Repeats::new(self.prepared, replay_outputs, runs);
        while let Some(repetition) = repeats.next(self.replayer)? {
            self.cancel.check()?;
            let failure = repetition.result.as_ref().err().map(Failure::verdict);
            if failure != replay_failure {
                repeated.unlike_replay += 1;
            } else if let Some(outputs) = replay_outputs {
                let agreement = Agreement::of(self.prepared, outputs, repetition.from_first)?;
                count_departure(&mut repeated, agreement);
            }
        }
        Ok(Some(repeated))
    }

    fn run_unoptimized(&mut self) -> Result<Option<Trial>, Error> {
        let Some(program) = with_added_options(&self.prepared.program, "-cl-opt-disable") else {
            return Ok(None);
        };
        self.trial(&self.prepared.with_program(program)).map(Some)
    }

    fn run_on_other_devices(&mut self) -> Result<Vec<OtherDevice>, DiagnoseError> {
        let devices: Vec<DeviceInfo> = self.replayer.devices().to_vec();
        let mut others = Vec::new();
        for (index, DeviceInfo { device, kind, .. }) in devices.into_iter().enumerate() {
            let has_own_experiment = kind == DeviceKind::Simulator && self.oclgrind.is_some();
            if index == self.prepared.device || has_own_experiment {
                continue;
            }
            self.start(Experiment::OtherDevice(&device))?;
            let trial = self.trial(&self.prepared.on_device(index))?;
            others.push(OtherDevice { device, trial });
        }
        Ok(others)
    }

    fn run_on_oclgrind(&mut self) -> Result<Option<OclgrindRun>, Error> {
        let Some(oclgrind) = &mut self.oclgrind else {
            return Ok(None);
        };
        let coverage = Coverage::affordable_for(&self.prepared.launch);
        let simulation = oclgrind.run(self.prepared, coverage);
        let compared = match &simulation.outputs {
            Ok(outputs) if coverage.all_groups => {
                Some(self.compare(outputs, simulation.reference)?)
            }
            _ => None,
        };
        Ok(Some(OclgrindRun {
            coverage,
            complaints: simulation.complaints,
            error: simulation.outputs.err(),
            compared,
        }))
    }

    /// Runs a variant of the launch, and compares its outputs.
    fn trial(&mut self, variant: &Prepared) -> Result<Trial, Error> {
        match self.replayer.run(variant) {
            Ok(execution) => Ok(Ok(self.compare(&execution.outputs, variant.reference())?)),
            Err(failure) => Ok(Err(failure)),
        }
    }

    /// Compares outputs by the types and rules of the replay, whichever device they come from.
    /// `recording` is the reference that their device is held to.
    fn compare(
        &mut self,
        outputs: &Snapshot,
        recording: Option<Snapshot>,
    ) -> Result<Compared, Error> {
        let prepared = self.prepared;
        let mut agreement_with = |expected: &Snapshot| {
            let differences = self.replayer.compare(prepared, expected, outputs)?;
            Agreement::of(prepared, expected, differences)
        };
        let with_recording = recording.as_ref().map(&mut agreement_with).transpose()?;
        let replay = self.replay_outputs.as_ref();
        let with_replay = replay.map(&mut agreement_with).transpose()?;
        Ok(Compared {
            with_recording,
            with_replay,
        })
    }
}

/// Counts a repeated run that reached its end, if its outputs are unlike the replay's.
fn count_departure(repeated: &mut RepeatedRuns, agreement: Agreement) {
    if agreement.is_within_tolerance() {
        return;
    }
    repeated.unlike_replay += 1;
    let worst = repeated.worst.as_ref();
    if !worst.is_some_and(Agreement::is_beyond_rounding) {
        repeated.worst = Some(agreement);
    }
}

/// Names each allocation after the arguments that lead to it, as in `in/out`, or else by its index.
fn allocation_names(launch: &Launch, checks: &[Check]) -> Vec<String> {
    let mut argument_names = vec![Vec::new(); launch.allocations.len()];
    for (argument, check) in launch.arguments.iter().zip(checks) {
        if let Some((allocation, _)) = argument.value.memory_range(&launch.allocations) {
            argument_names[allocation].push(check.name.as_str());
        }
    }
    let name = |(index, names): (usize, &Vec<&str>)| match names[..] {
        [] => format!("memory{index}"),
        _ => names.join("/"),
    };
    argument_names.iter().enumerate().map(name).collect()
}
