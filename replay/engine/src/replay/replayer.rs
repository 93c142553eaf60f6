//! The [`Replayer`]: starting one, and preparing a launch for it.

use super::options::Options;
use super::prepared::{Prepared, Recording};
use super::programs::BundleCache;
use super::variables::LastRuns;
use crate::error::Error;
use crate::input::Input;
use crate::memory::ScratchSpace;
use crate::worker::{DeviceInfo, Worker, WorkerCommand};
use clreplay_format::launch::LaunchId;
use std::sync::Arc;

/// Runs launches, one at a time, in a worker process that it replaces after a crash.
///
/// It holds no options and no results. It only caches what is costly to make again: programs that
/// were read, edited and built. So a source file that changes after it was read is seen only by a
/// new replayer.
///
/// To run launches side by side, start a replayer in each thread.
pub struct Replayer {
    command: WorkerCommand,
    pub(super) worker: Worker,
    cache: BundleCache,
    pub(super) last_runs: LastRuns,
    /// Where each run gets a folder for its outputs.
    pub(super) scratch: ScratchSpace,
    /// Whether a driver has crashed or hung over the kernel that scans memory. All memory is then
    /// read.
    pub(super) has_lost_worker_to_scans: bool,
}

impl Replayer {
    /// Starts a worker. It is an error if that finds no OpenCL device.
    pub fn start(command: WorkerCommand) -> Result<Replayer, Error> {
        Ok(Replayer {
            worker: Worker::start(&command)?,
            command,
            cache: BundleCache::default(),
            last_runs: LastRuns::default(),
            scratch: ScratchSpace::new()?,
            has_lost_worker_to_scans: false,
        })
    }

    /// Returns the command that starts its worker.
    pub fn command(&self) -> &WorkerCommand {
        &self.command
    }

    /// Returns the devices that its worker can use.
    pub fn devices(&self) -> &[DeviceInfo] {
        self.worker.devices()
    }

    /// Returns the index of the device that `wanted` names, as [`Options::device`] does.
    pub fn find_device(&self, wanted: &str) -> Result<usize, Error> {
        Ok(self.worker.devices().find(wanted)?)
    }

    /// Reads a launch and its program, applies the edits and chooses the device. Nothing is built
    /// or run.
    pub fn prepare(
        &mut self,
        input: &Input,
        id: LaunchId,
        options: &Options,
    ) -> Result<Prepared, Error> {
        let rules = self.cache.rules(input)?;
        let launch = input.bundle.launch(id)?;
        let program = self.cache.program(input, &launch, &options.edits)?;
        let device = match &options.device {
            Some(wanted) => self.find_device(wanted)?,
            None => self.worker.devices().choose(&launch.device),
        };
        Ok(Prepared {
            input: input.clone(),
            recorded: Recording {
                launch: Arc::new(launch.clone()),
                program: program.recorded,
            },
            launch,
            program: program.edited,
            device,
            timeout: options.timeout,
            chunks: input.chunks(),
            options: Arc::new(options.clone()),
            rules,
            provenance: program.provenance,
        })
    }
}
