//! The worker's side: answers each request, on any [`Driver`].

use super::builds::BuildCache;
use super::device::{Device, Driver, Kernel};
use super::failure::{Cause, RunFailure, Stage};
use super::needs;
use super::placement::{self, Placement};
use super::protocol::{Job, KeyedProgram, Reply, Request, RunOutput};
use super::signature::{self, Signatures};
use crate::memory::{ChunkStore, Locations};
use crate::plan::Plan;
use clreplay_format::bundle::Bundle;
use clreplay_format::launch::Launch;
use opencl3::error_codes::CL_INVALID_KERNEL_NAME;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// All that a worker keeps from one request to the next.
pub(super) struct Server<D: Driver> {
    /// The program of the last [`Request::Use`].
    program: Option<Box<KeyedProgram>>,
    builds: BuildCache<D::Device>,
    devices: OpenDevices<D>,
    bundle: LastBundle,
    /// Where headers are laid out.
    folder: PathBuf,
}

impl<D: Driver> Server<D> {
    pub(super) fn new(driver: D, folder: &Path) -> Server<D> {
        Server {
            program: None,
            builds: BuildCache::new(folder),
            devices: OpenDevices {
                driver,
                open: HashMap::new(),
            },
            bundle: LastBundle(None),
            folder: folder.into(),
        }
    }

    /// Returns the worker's first message.
    pub(super) fn greeting(&self) -> Reply {
        Reply::Devices(Ok(self.devices.driver.devices()))
    }

    /// Carries out a request, and returns its answer if it has one. It calls `announce` before each
    /// stage that has a timeout of its own.
    pub(super) fn answer(
        &mut self,
        request: Request,
        announce: &mut dyn FnMut(Stage),
    ) -> Option<Reply> {
        match request {
            Request::Use(program) => {
                self.program = Some(program);
                None
            }
            Request::Run(job) => Some(Reply::Ran(self.run(&job, announce))),
            Request::Signatures { device } => {
                announce(Stage::Building);
                Some(Reply::Signatures(self.signatures(device)))
            }
        }
    }

    fn signatures(&mut self, device: usize) -> Result<Signatures, RunFailure> {
        let keyed = self.program.as_ref().expect("a program is sent first");
        let device = self.devices.get(device);
        let device = device.map_err(RunFailure::during(Stage::Checking))?;
        signature::ask_compiler(device, &keyed.program, &self.folder)
    }

    fn run(&mut self, job: &Job, announce: &mut dyn FnMut(Stage)) -> Result<RunOutput, RunFailure> {
        let launch = &job.launch;
        let program = self
            .program
            .as_ref()
            .expect("a program is sent before its jobs");

        let while_checking = RunFailure::during(Stage::Checking);
        let device = self.devices.get(job.device).map_err(&while_checking)?;
        needs::check_launch(launch, device).map_err(&while_checking)?;

        let built = self.builds.build(device, program, job, announce)?;
        // A build that failed in the application was recorded without a kernel to run.
        if launch.is_build() {
            return Ok(RunOutput::default());
        }
        let kernel = create_kernel(device, built, &launch.kernel)
            .map_err(RunFailure::during(Stage::Building))?;

        let chunks = self
            .bundle
            .attach(&job.chunks)
            .map_err(RunFailure::during(Stage::Copying))?;
        execute(device, kernel, launch, &chunks, announce)
    }
}

fn create_kernel<D: Device>(
    device: &D,
    program: &D::Program,
    name: &str,
) -> Result<D::Kernel, Cause> {
    device
        .create_kernel(program, name)
        .map_err(|error| match error.code {
            CL_INVALID_KERNEL_NAME => Cause::NoSuchKernel(name.into()),
            _ => Cause::NotCreated(error),
        })
}

/// Puts the launch's inputs on the device, runs the kernel on them, and reads the memory back.
fn execute<D: Device>(
    device: &D,
    mut kernel: D::Kernel,
    launch: &Launch,
    chunks: &ChunkStore,
    announce: &mut dyn FnMut(Stage),
) -> Result<RunOutput, RunFailure> {
    let while_copying = RunFailure::during(Stage::Copying);
    let while_binding = RunFailure::during(Stage::Binding);
    let plan = Plan::of(launch)
        .map_err(|unrecorded| while_binding(Cause::UnrecordedArgument(unrecorded.0)))?;

    announce(Stage::Copying);
    let placement = Placement::allocate(device, launch, &plan).map_err(&while_copying)?;
    let inputs = placement::upload(&placement, chunks).map_err(&while_copying)?;
    let bound = placement::bind(device, &mut kernel, &placement, &plan).map_err(&while_binding)?;

    announce(Stage::Running);
    let time = kernel
        .launch(&launch.work)
        .map_err(|error| needs::explain_launch(error, &launch.work, &kernel, device.info()))
        .map_err(RunFailure::during(Stage::Running))?;

    announce(Stage::Copying);
    bound.merge_copies().map_err(&while_copying)?;
    let after = placement::download(&placement, chunks, &inputs).map_err(&while_copying)?;
    Ok(RunOutput {
        time,
        after,
        departures: bound.departures(),
        relocated: inputs.were_relocated() || bound.has_relocated(),
    })
}

/// A driver's devices, each opened when it is first used.
struct OpenDevices<D: Driver> {
    open: HashMap<usize, D::Device>,
    driver: D,
}

impl<D: Driver> OpenDevices<D> {
    fn get(&mut self, index: usize) -> Result<&D::Device, Cause> {
        match self.open.entry(index) {
            Entry::Occupied(entry) => Ok(entry.into_mut()),
            Entry::Vacant(entry) => {
                let device = self.driver.open(index).map_err(Cause::DeviceUnopened)?;
                Ok(entry.insert(device))
            }
        }
    }
}

/// The bundle of the last job, which the next job is likely to share.
struct LastBundle(Option<Arc<Bundle>>);

impl LastBundle {
    /// Returns the store of a job's chunks.
    fn attach(&mut self, locations: &Locations) -> Result<ChunkStore, Cause> {
        let bundle = match self.0.take() {
            Some(bundle) if bundle.path() == locations.bundle => bundle,
            _ => Arc::new(Bundle::open(&locations.bundle).map_err(Cause::unreadable)?),
        };
        self.0 = Some(bundle.clone());
        Ok(ChunkStore::attach(bundle, locations.clone()))
    }
}
