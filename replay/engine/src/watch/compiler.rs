//! Asks a compiler for the types that a program's text does not spell out.

use crate::replay::{Options, Replayer};
use crate::worker::WorkerCommand;
use clreplay_format::launch::Device;
use clreplay_format::program::Program;
use clreplay_format::types::Types;
use std::sync::Arc;

/// The means to build a program in a worker process.
#[derive(Clone, Debug)]
pub struct Compiler {
    command: WorkerCommand,
    options: Options,
}

impl Compiler {
    /// Makes one that goes by the time limits of `options`, and by their trust in build options.
    pub fn new(command: WorkerCommand, options: Options) -> Compiler {
        Compiler { command, options }
    }

    /// Returns the types of a program that ran on `device`, if they can be found out.
    ///
    /// The worker lasts only for this call, since it takes memory on a device that an application
    /// may be using.
    pub(super) fn types(&self, program: &Arc<Program>, device: &Device) -> Option<Arc<Types>> {
        let mut replayer = Replayer::start(self.command.clone()).ok()?;
        replayer.recorded_types(program, device, &self.options)
    }
}
