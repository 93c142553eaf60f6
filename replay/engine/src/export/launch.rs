//! One launch of a script: the memory to make, the arguments to set, and the spans to compare.

use super::arguments::{self, ScriptArgument};
use super::data::DataWriter;
use super::error::ExportError;
use super::item::Item;
use super::memory::{self, ScriptMemory};
use super::needs::{self, Need};
use super::spans::{self, ScriptSpan};
use crate::plan::Plan;
use clreplay_format::launch::{Doubt, Work};
use serde::Serialize;

/// A launch, as the templates see it.
#[derive(Serialize)]
pub(super) struct ScriptLaunch {
    /// The name of its function, such as `launch_42`.
    name: String,
    /// What the program prints for it, such as `launch 42`.
    title: String,
    /// The kernel's name. It is empty for a build that has nothing to run.
    kernel: String,
    /// An index into the script's programs.
    program: usize,
    /// Whether it is the first launch of that program, which is built just before it.
    pub builds_program: bool,
    /// What the device must have for it.
    needs: Vec<Need>,
    work: Work,
    /// Whether its outputs were recorded. If not, nothing is compared, and it cannot pass.
    has_reference: bool,
    /// Whether some of its memory has an address, so that pointers must be relocated.
    pub has_addresses: bool,
    /// What would excuse a mismatch.
    pub doubts: Vec<Doubt>,
    /// Its allocations, in the order in which they are made.
    memory: Vec<ScriptMemory>,
    arguments: Vec<ScriptArgument>,
    spans: Vec<ScriptSpan>,
}

impl ScriptLaunch {
    /// Describes an item that runs the script's program with this index, and writes its data.
    pub fn new(item: &Item, program: usize, data: &mut DataWriter) -> Result<Self, ExportError> {
        let Item { launch, checks, .. } = item;
        let plan = Plan::of(launch)?;
        let title = launch.id().to_string();
        let name = title.replace(' ', "_");
        let variables = memory::variable_names(launch, checks);
        let has_reference = launch.reference().is_some() && !launch.is_build();
        let spans = if has_reference {
            spans::of(launch, checks, data.chunks, &variables)
        } else {
            Vec::new()
        };
        Ok(ScriptLaunch {
            kernel: launch.kernel.clone(),
            program,
            builds_program: false,
            needs: needs::of(launch, &item.program),
            work: launch.work.clone(),
            has_reference,
            has_addresses: launch
                .allocations
                .iter()
                .any(|it| it.storage.address().is_some()),
            doubts: launch.doubts.clone(),
            memory: memory::of(item, &plan.blocks, &name, &variables, data)?,
            arguments: arguments::of(&plan.bindings, checks, &variables),
            spans,
            name,
            title,
        })
    }
}
