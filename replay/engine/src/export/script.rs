//! An exported program in no particular language. Its fields are the templates' variables.

use super::data::InlineArray;
use super::launch::ScriptLaunch;
use super::program::Step;
use clreplay_format::launch::Device;
use serde::Serialize;

/// All that a template needs to write `main.c` or `main.py`.
#[derive(Serialize)]
pub(super) struct Script {
    /// The device that the program prefers.
    pub device: Device,
    /// The device that the first launch was captured on. On any other, a build may fail merely for
    /// want of a feature.
    pub captured_on: Device,
    /// Whether some launch has memory with an address.
    pub has_addresses: bool,
    /// Whether some launch has a doubt.
    pub has_doubts: bool,
    /// The data that is small enough to stand in the program's text.
    pub arrays: Vec<InlineArray>,
    /// The steps that build each OpenCL program.
    pub programs: Vec<Vec<Step>>,
    /// The launches, in the order in which they run.
    pub launches: Vec<ScriptLaunch>,
}
