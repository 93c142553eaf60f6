//! The program that a launch's device is really given: the one without other vendors' options.

use super::prepared::Prepared;
use super::replayer::Replayer;
use crate::build::{self, ForeignOption, Portable, Target};
use crate::worker::DeviceKind;
use clreplay_format::launch::Device;
use clreplay_format::program::Program;
use std::sync::Arc;

impl Replayer {
    /// Returns the program to build on the launch's device, and the recorded options that it lacks.
    pub(crate) fn portable(&self, prepared: &Prepared) -> (Arc<Program>, Vec<ForeignOption>) {
        let typed = prepared.edits().typed_options();
        let captured = &prepared.launch.device;
        self.portable_to(prepared.device, &prepared.program, &typed, captured)
    }

    /// Does the same for a program that was `captured` on some device, with the user's own `typed`
    /// options in it.
    pub(super) fn portable_to(
        &self,
        device: usize,
        program: &Arc<Program>,
        typed: &str,
        captured: &Device,
    ) -> (Arc<Program>, Vec<ForeignOption>) {
        let info = &self.devices()[device];
        let target = Target {
            device: &info.device,
            is_gpu: info.kind == DeviceKind::Gpu,
            extensions: &info.extensions,
        };
        match build::for_target(program, typed, captured, &target) {
            Some(Portable { program, dropped }) => (Arc::new(program), dropped),
            None => (program.clone(), Vec::new()),
        }
    }
}
