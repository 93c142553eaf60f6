//! One launch of a script: the memory to make, the arguments to set, and the fields to compare.

use super::arguments::{self, ScriptArgument};
use super::comparisons::{self, ScriptComparison};
use super::data::DataWriter;
use super::error::ExportError;
use super::item::Item;
use super::memory::{self, ScriptMemory};
use super::needs::{self, Need};
use crate::compare::MemoryState;
use crate::plan::Plan;
use clreplay_format::kernel_name;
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
    /// That name as people read it.
    readable_kernel: String,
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
    comparisons: Vec<ScriptComparison>,
}

impl ScriptLaunch {
    /// Describes an item that runs the script's program with this index, and writes its data.
    pub fn new(item: &Item, program: usize, data: &mut DataWriter) -> Result<Self, ExportError> {
        let Item { launch, checks, .. } = item;
        let plan = Plan::of(launch)?;
        let title = launch.id().to_string();
        let name = title.replace(' ', "_");
        let variables = memory::variable_names(launch, checks);
        let reference = launch.reference().filter(|_| !launch.is_build());
        let mut comparisons = Vec::new();
        if let Some(contents) = &reference {
            let chunks = data.chunks;
            let reference = MemoryState { chunks, contents };
            for comparison in comparisons::of(launch, checks, reference, &variables)? {
                let list_name = format!("{name}_fields_{}", comparisons.len());
                comparisons.push(comparison.into_script(&list_name, &variables, data)?);
            }
        }
        Ok(ScriptLaunch {
            kernel: launch.kernel.clone(),
            readable_kernel: kernel_name::readable(&launch.kernel).into(),
            program,
            builds_program: false,
            needs: needs::of(launch, &item.program),
            work: launch.work.clone(),
            has_reference: reference.is_some(),
            has_addresses: launch
                .allocations
                .iter()
                .any(|it| it.storage.address().is_some()),
            doubts: launch.doubts.clone(),
            memory: memory::of(item, &plan.blocks, &name, &variables, data)?,
            arguments: arguments::of(&plan.bindings, checks, &variables),
            comparisons,
            name,
            title,
        })
    }
}
