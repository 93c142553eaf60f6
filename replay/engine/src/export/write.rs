//! Turns items into a script, and writes the whole export.

use super::data::DataWriter;
use super::error::ExportError;
use super::files::write_file;
use super::format::Format;
use super::item::Item;
use super::launch::ScriptLaunch;
use super::program::{self, Step};
use super::script::Script;
use super::{refusal, render};
use crate::pack::Output;
use crate::pack::anonymous::{self, Unrenamable};
use clreplay_format::bundle::ChunkSource;
use clreplay_format::launch::{Doubt, LaunchId};
use std::collections::HashMap;
use std::fmt;

/// Something about an export that the user should be told.
#[derive(Debug)]
#[non_exhaustive]
pub enum Note {
    /// The program of this launch still names the capturing machine's folders.
    KeepsPaths(LaunchId, Unrenamable),
    /// Some program's folders were given neutral names.
    RenamedFolders,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Note::KeepsPaths(launch, cause) => {
                write!(
                    f,
                    "warning: the program of {launch} keeps its paths: {cause}"
                )
            }
            Note::RenamedFolders => f.write_str(
                "the folders in the source and options have neutral names, as after \
                 `pack --anonymize`",
            ),
        }
    }
}

/// Fills the output's folder with a program that runs `items`, whose memory is in `chunks`.
///
/// The items must be in order, and must include the launches that set the others' program-scope
/// variables, as [`crate::pack::with_predecessors`] returns them.
pub fn write(
    items: &[Item],
    chunks: &dyn ChunkSource,
    format: Format,
    output: &Output,
) -> Result<Vec<Note>, ExportError> {
    for item in items {
        refusal::check(&item.launch, &item.program, format)
            .map_err(|refusal| ExportError::Refused(item.launch.id(), refusal))?;
    }

    let mut programs = Programs::default();
    let mut data = DataWriter::new(chunks, output);
    let mut launches = Vec::new();
    for item in items {
        output.check_cancel()?;
        let programs_before = programs.steps.len();
        let build = programs.build_for(item, output)?;
        let mut launch = ScriptLaunch::new(item, build.index, &mut data)?;
        launch.builds_program = build.index == programs_before;
        if build.has_unknown_variables {
            launch.doubts.push(Doubt::UnknownVariables);
        }
        launches.push(launch);
    }

    let first = items.first();
    let script = Script {
        device: first.map(|it| it.device.clone()).unwrap_or_default(),
        captured_on: first.map(|it| it.launch.device.clone()).unwrap_or_default(),
        has_addresses: launches.iter().any(|launch| launch.has_addresses),
        has_doubts: launches.iter().any(|launch| !launch.doubts.is_empty()),
        arrays: data.into_arrays(),
        programs: programs.steps,
        launches,
    };
    let files = render::files(&script, format);
    for (name, text) in files.map_err(|error| ExportError::Template(error.to_string()))? {
        write_file(output.folder().join(name), text.as_bytes())?;
    }

    let mut notes = programs.notes;
    if programs.has_renamed_folders {
        notes.push(Note::RenamedFolders);
    }
    Ok(notes)
}

/// One program object that the export builds, and that several launches may share.
#[derive(Clone, Copy)]
struct Build {
    /// Its index among the script's programs.
    index: usize,
    /// Whether its program-scope variables were set by a launch that the export lacks. That puts
    /// every later launch of it in doubt.
    has_unknown_variables: bool,
}

/// The programs that have been written so far.
#[derive(Default)]
struct Programs {
    steps: Vec<Vec<Step>>,
    by_fingerprint: HashMap<String, Build>,
    by_launch: HashMap<LaunchId, Build>,
    notes: Vec<Note>,
    has_renamed_folders: bool,
}

impl Programs {
    /// Returns the build that an item runs, and writes its files unless an earlier item has.
    fn build_for(&mut self, item: &Item, output: &Output) -> Result<Build, ExportError> {
        let fingerprint = item.program.fingerprint();
        let predecessor = item.launch.predecessor();
        // Program-scope variables belong to one build, so only launches that followed each other
        // in the application may share it.
        let earlier = if item.program.variables {
            predecessor.and_then(|id| self.by_launch.get(&id))
        } else {
            self.by_fingerprint.get(&fingerprint)
        };
        let build = match earlier {
            Some(&build) => build,
            None => Build {
                index: self.add_program(item, output)?,
                has_unknown_variables: item.program.variables && predecessor.is_some(),
            },
        };
        self.by_fingerprint.insert(fingerprint, build);
        self.by_launch.insert(item.launch.id(), build);
        Ok(build)
    }

    /// Writes the files of an item's program, and returns the program's index.
    fn add_program(&mut self, item: &Item, output: &Output) -> Result<usize, ExportError> {
        let launch = item.launch.id();
        // The headers' folders mean nothing to a maintainer, and tell who captured them.
        let renamed = match anonymous::program(&item.program) {
            Ok(renamed) => renamed,
            Err(cause) => {
                self.notes.push(Note::KeepsPaths(launch, cause));
                None
            }
        };
        self.has_renamed_folders |= renamed.is_some();

        let index = self.steps.len();
        let program = renamed.as_ref().unwrap_or(&item.program);
        let steps = program::write(program, index, launch, output)?;
        self.steps.push(steps);
        Ok(index)
    }
}
