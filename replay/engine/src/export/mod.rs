//! Launches as a program in C or Python that needs nothing of ours.
//!
//! The launches become a plan that knows no language, with its files beside it, and a template words the plan.

mod data;
mod launch;
mod program;
mod python;
mod render;

use crate::compare::Check;
use crate::memory::Chunks;
use crate::pack::{Staged, anonymous};
use crate::verdict::NothingToJudge;
use anyhow::{Context, Result, bail};
use clreplay_format::launch::Launch;
use clreplay_format::program::Program;
use clreplay_recorder::ui;
use serde::Serialize;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// C, with nothing but the OpenCL headers
    C,
    /// Python, with PyOpenCL and NumPy
    Python,
}

impl Format {
    pub fn command(self) -> &'static str {
        match self {
            Format::C => "cc main.c -lOpenCL && ./a.out",
            Format::Python => "python3 main.py",
        }
    }
}

/// A launch, its program, and the name of each argument with how to compare it.
pub struct Item {
    pub launch: Launch,
    pub program: Arc<Program>,
    pub checks: Vec<(String, Check)>,
}

#[derive(Serialize)]
struct Plan {
    /// The one that ran the first launch when it was recorded.
    device: clreplay_format::launch::Device,
    has_addresses: bool,
    data: Vec<data::Inline>,
    programs: Vec<Vec<program::Step>>,
    launches: Vec<launch::Planned>,
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    made.and_then(|()| std::fs::write(path, bytes))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn check_expressible(
    Item {
        launch, program, ..
    }: &Item,
    format: Format,
) -> Result<()> {
    let refusal = match format {
        _ if !launch.gaps.is_empty() => {
            format!(
                "the capture has a gap: {}",
                clreplay_format::text::join(launch.gaps.iter(), "; ")
            )
        }
        _ if launch.device.big_endian => "it was recorded on a big-endian device".into(),
        Format::Python if let Some(what) = python::lacks(launch, program) => {
            format!("PyOpenCL cannot express {what}; use --format c")
        }
        Format::C | Format::Python => return Ok(()),
    };
    bail!(NothingToJudge(format!(
        "{} cannot be exported: {refusal}",
        launch.id()
    )))
}

/// `items` are in order, and hold the launches that set the others' program-scope variables.
pub fn write(items: &[Item], chunks: Chunks, format: Format, staged: &Staged) -> Result<()> {
    items
        .iter()
        .try_for_each(|item| check_expressible(item, format))?;
    let (mut store, mut programs, mut launches) =
        (data::Store::new(chunks, staged), Vec::new(), Vec::new());
    let (mut by_recipe, mut by_launch) = (HashMap::new(), HashMap::new());
    let mut renamed = false;
    for item in items {
        staged.check_signal()?;
        let Item {
            launch, program, ..
        } = item;
        // Program-scope variables belong to one build, which only the launches that follow each other share.
        let known = match program.variables {
            true => launch
                .follows
                .and_then(|number| by_launch.get(&(launch.process, number))),
            false => by_recipe.get(&program.fingerprint()),
        };
        let lacks_earlier = program.variables && launch.follows.is_some() && known.is_none();
        let index = match known {
            Some(&index) => index,
            None => {
                // The headers' folders mean nothing to a maintainer, and say who captured them.
                let neutral = anonymous::program(program).unwrap_or_else(|error| {
                    ui::say(format_args!(
                        "warning: the program of {} keeps its paths: {error}",
                        launch.id()
                    ));
                    None
                });
                renamed |= neutral.is_some();
                let steps =
                    program::plan(neutral.as_ref().unwrap_or(program), programs.len(), staged);
                programs
                    .push(steps.with_context(|| format!("{} cannot be exported", launch.id()))?);
                programs.len() - 1
            }
        };
        by_recipe.insert(program.fingerprint(), index);
        by_launch.insert((launch.process, launch.number), index);
        let mut planned = launch::plan(item, index, &mut store)?;
        planned
            .doubts
            .extend(lacks_earlier.then(|| crate::old::UNKNOWN_VARIABLES.into()));
        launches.push(planned);
    }
    if renamed {
        ui::say(
            "the folders in the source and options have neutral names, as after `pack --anonymize`",
        );
    }
    let folder = staged.folder();
    let plan = Plan {
        device: items
            .first()
            .map(|item| item.launch.device.clone())
            .unwrap_or_default(),
        has_addresses: launches.iter().any(|launch| launch.has_addresses),
        data: store.inline,
        programs,
        launches,
    };
    render::files(&plan, format)?
        .iter()
        .try_for_each(|(name, text)| write_file(&folder.join(name), text.as_bytes()))
}
