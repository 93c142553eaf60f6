//! The [`Replayer`]: starting one, and preparing a launch for it.

use super::options::Options;
use super::prepared::{Prepared, Recording};
use super::programs::BundleCache;
use super::variables::LastRuns;
use crate::error::Error;
use crate::input::Input;
use crate::memory::ScratchSpace;
use crate::worker::{DeviceInfo, Worker, WorkerCommand};
use clreplay_format::launch::{Device, LaunchId};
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
    /// The worker's devices, as launches name them.
    pub(crate) identities: Arc<[Device]>,
    pub(super) cache: BundleCache,
    pub(super) last_runs: LastRuns,
    /// The replayers that repeat launches with program-scope variables.
    pub(super) understudies: Vec<Replayer>,
    /// Where each run gets a folder for its outputs.
    pub(super) scratch: ScratchSpace,
    /// Whether a driver has crashed or hung over the kernel that scans memory. All memory is then
    /// read.
    pub(super) has_lost_worker_to_scans: bool,
    /// Whether it is one of a pool's several.
    pub(crate) shares_device: bool,
}

impl Replayer {
    /// Starts a worker. It is an error if that finds no OpenCL device.
    pub fn start(command: WorkerCommand) -> Result<Replayer, Error> {
        Replayer::with_worker(Worker::start(&command)?, command)
    }

    /// Makes another replayer for the same devices. Its process starts when it is first needed.
    pub(crate) fn sibling(&self) -> Result<Replayer, Error> {
        Replayer::with_worker(self.worker.sibling()?, self.command.clone())
    }

    fn with_worker(worker: Worker, command: WorkerCommand) -> Result<Replayer, Error> {
        let devices = worker.devices().iter();
        Ok(Replayer {
            identities: devices.map(|info| info.device.clone()).collect(),
            worker,
            command,
            cache: BundleCache::default(),
            last_runs: LastRuns::default(),
            understudies: Vec::new(),
            scratch: ScratchSpace::new()?,
            has_lost_worker_to_scans: false,
            shares_device: false,
        })
    }

    /// Returns its worker, for a pool that has several share the machine.
    pub(crate) fn worker(&mut self) -> &mut Worker {
        &mut self.worker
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
            devices: self.identities.clone(),
            link: None,
        })
    }
}
