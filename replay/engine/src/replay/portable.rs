//! The program that a launch's device is really given: the one without other vendors' options.

use super::prepared::Prepared;
use super::replayer::Replayer;
use crate::build::{self, ForeignOption, Portable, Target};
use crate::worker::DeviceKind;
use clreplay_format::program::Program;
use std::sync::Arc;

impl Replayer {
    /// Returns the program to build on the launch's device, and the recorded options that it lacks.
    pub(crate) fn portable(&self, prepared: &Prepared) -> (Arc<Program>, Vec<ForeignOption>) {
        let info = &self.devices()[prepared.device];
        let target = Target {
            device: &info.device,
            is_gpu: info.kind == DeviceKind::Gpu,
            extensions: &info.extensions,
        };
        let typed = prepared.edits().typed_options();
        let captured = &prepared.launch.device;
        match build::for_target(&prepared.program, &typed, captured, &target) {
            Some(Portable { program, dropped }) => (Arc::new(program), dropped),
            None => (prepared.program.clone(), Vec::new()),
        }
    }
}
