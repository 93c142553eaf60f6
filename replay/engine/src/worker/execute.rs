//! One run of a launch on a device: its inputs, its kernel and its outputs.

use super::device::{Device, Kernel};
use super::failure::{Cause, RunFailure, Stage};
use super::needs;
use super::placement::{self, Bound, Placement, Residence};
use super::protocol::RunOutput;
use crate::memory::ChunkStore;
use crate::plan::Plan;
use clreplay_format::launch::Launch;
use opencl3::error_codes::CL_INVALID_KERNEL_NAME;
use std::path::Path;
use std::time::Duration;

/// A launch with all that it takes to run it.
pub(super) struct Run<'a, D: Device> {
    pub device: &'a D,
    pub program: &'a D::Program,
    pub launch: &'a Launch,
    pub chunks: &'a ChunkStore,
    pub residence: &'a mut Residence<D>,
    /// It is called before each stage that has a timeout of its own.
    pub announce: &'a mut dyn FnMut(Stage),
}

/// A run whose kernel has ended, and whose outputs are still on the device.
struct Ended<'a, D: Device> {
    placement: Placement<'a, D::Memory>,
    bound: Bound<D::Memory>,
    /// It keeps the views alive that its arguments were set to.
    _kernel: D::Kernel,
    time: Option<Duration>,
    has_relocated_inputs: bool,
}

impl<'a, D: Device> Run<'a, D> {
    /// Puts the launch's inputs on the device, runs the kernel on them, and names what it has left.
    /// `folder` is for the files of a build.
    pub(super) fn execute(mut self, folder: &Path) -> Result<RunOutput, RunFailure> {
        self.residence
            .equip(self.device, self.launch, folder, self.announce);
        let could_make_room = self.residence.holds_memory();
        let ended = match self.run_kernel() {
            Err(failure) if could_make_room && placement::may_be_lack_of_room(&failure.cause) => {
                self.residence.release();
                self.run_kernel()?
            }
            result => result?,
        };
        (self.announce)(Stage::Copying);
        self.collect(ended)
            .map_err(RunFailure::during(Stage::Copying))
    }

    /// Takes the run to the end of its kernel. If that fails, the launch's memory is freed.
    fn run_kernel(&mut self) -> Result<Ended<'a, D>, RunFailure> {
        let Run { device, launch, .. } = *self;
        let while_copying = RunFailure::during(Stage::Copying);
        let while_binding = RunFailure::during(Stage::Binding);
        let mut kernel = self
            .create_kernel()
            .map_err(RunFailure::during(Stage::Building))?;
        let plan = Plan::of(launch)
            .map_err(|unrecorded| while_binding(Cause::UnrecordedArgument(unrecorded.0)))?;

        (self.announce)(Stage::Copying);
        let mut placement = self
            .residence
            .place(device, launch, &plan)
            .map_err(&while_copying)?;
        let has_relocated_inputs =
            placement::upload(device, &mut placement, self.chunks, self.residence)
                .map_err(&while_copying)?;
        let bound =
            placement::bind(device, &mut kernel, &placement, &plan).map_err(&while_binding)?;

        (self.announce)(Stage::Running);
        let time = kernel
            .launch(&launch.work)
            .map_err(|error| needs::explain_launch(error, &launch.work, &kernel, device.info()))
            .map_err(RunFailure::during(Stage::Running))?;
        Ok(Ended {
            placement,
            bound,
            _kernel: kernel,
            time,
            has_relocated_inputs,
        })
    }

    fn create_kernel(&self) -> Result<D::Kernel, Cause> {
        let name = &self.launch.kernel;
        let created = self.device.create_kernel(self.program, name);
        created.map_err(|error| match error.code {
            CL_INVALID_KERNEL_NAME => Cause::NoSuchKernel(name.into()),
            _ => Cause::NotCreated(error),
        })
    }

    /// Names the outputs, and leaves the memory on the device for the next run.
    fn collect(&mut self, mut ended: Ended<D>) -> Result<RunOutput, Cause> {
        ended.bound.merge_copies()?;
        let placement = &mut ended.placement;
        let after = placement::download(self.device, placement, self.chunks, self.residence)?;
        self.residence.keep(ended.placement);
        Ok(RunOutput {
            time: ended.time,
            after,
            departures: ended.bound.departures(),
            relocated: ended.has_relocated_inputs || ended.bound.has_relocated(),
        })
    }
}
