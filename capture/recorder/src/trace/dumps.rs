//! The folders that a trace dumps to and injects from.
//!
//! The library writes and reads their files. Here the folders are checked before the run, and
//! afterwards what the library did is compared with what was asked for.

use super::disassembly::disassemble_build;
use super::error::Error;
use super::findings::{Note, Problem};
use super::summary::Summary;
use clreplay_wire::trace::dump::{self, MODULE, MODULE_TEXT};
use clreplay_wire::trace::{self as wire, Config, FileEvent};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;

/// How deep the files of a program or a launch lie in a dump.
const PROGRAM_FILE_DEPTH: usize = 2;
/// How deep the files of a build lie.
const BUILD_FILE_DEPTH: usize = 3;
/// The byte of a SPIR-V module that holds the minor part of its version.
const SPIRV_MINOR_VERSION_BYTE: usize = 5;

/// Makes the folders to dump to and checks the one to inject from, so that no run is wasted.
pub(super) fn prepare(config: &Config) -> Result<(), Error> {
    if let Some(folder) = &config.dump_programs {
        make_writable(folder)?;
    }
    if let Some(dump) = &config.dump_buffers {
        make_writable(&dump.folder)?;
    }
    match &config.inject {
        // A folder that serves for both is empty in its first run.
        Some(folder) if config.inject != config.dump_programs => check_injectable(folder),
        _ => Ok(()),
    }
}

fn make_writable(folder: &Path) -> Result<(), Error> {
    let unwritable = |source| Error::DumpFolder {
        folder: folder.into(),
        source,
    };
    fs::create_dir_all(folder).map_err(unwritable)?;
    tempfile::tempfile_in(folder).map_err(unwritable)?;
    Ok(())
}

fn check_injectable(folder: &Path) -> Result<(), Error> {
    if !folder.is_dir() {
        return Err(Error::NoInjectFolder(folder.into()));
    }
    if injectable_files(folder).is_empty() {
        return Err(Error::NothingToInject(folder.into()));
    }
    Ok(())
}

/// Returns the files that could be injected from a folder, named from it.
fn injectable_files(folder: &Path) -> Vec<PathBuf> {
    WalkDir::new(folder)
        .follow_links(true)
        .min_depth(PROGRAM_FILE_DEPTH)
        .max_depth(BUILD_FILE_DEPTH)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| dump::is_injectable(&entry.file_name().to_string_lossy()))
        .filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.into()))
        .collect()
}

/// What the library has done with files.
#[derive(Default)]
pub(super) struct Files {
    /// The folders of the builds that were dumped.
    builds: BTreeSet<PathBuf>,
    /// The launches that were dumped.
    launches: BTreeSet<wire::DumpedLaunch>,
    /// The edited files that a dump left in place.
    kept: BTreeSet<PathBuf>,
    /// The files that replaced what the application gave, named from the folder to inject from.
    injected: BTreeSet<PathBuf>,
    /// The files that were the same as what it gave, named likewise.
    unchanged: BTreeSet<PathBuf>,
}

impl Files {
    pub fn add(&mut self, event: FileEvent) {
        match event {
            FileEvent::DumpedBuild(folder) => {
                self.builds.insert(folder);
            }
            FileEvent::DumpedLaunch(launch) => {
                self.launches.insert(launch);
            }
            FileEvent::Kept(file) => {
                self.kept.insert(file);
            }
            FileEvent::Injected(file) => {
                self.injected.insert(file);
            }
            FileEvent::Unchanged(file) => {
                self.unchanged.insert(file);
            }
            FileEvent::LaunchRefused(folder) => {
                self.launches
                    .retain(|launch| !launch.folder.ends_with(&folder));
                self.injected.retain(|file| !file.starts_with(&folder));
                self.unchanged.retain(|file| !file.starts_with(&folder));
            }
        }
    }

    /// Disassembles what was dumped. Adds notes on the files to the summary, and the problems that
    /// the library's own do not explain.
    pub fn finish(&self, config: &Config, summary: &mut Summary) {
        if let Some(folder) = &config.dump_programs {
            self.finish_builds(folder, summary);
        }
        if let Some(dump) = &config.dump_buffers {
            self.finish_launches(&dump.folder, summary);
        }
        for file in &self.kept {
            // Where one folder serves for both, an edit is named once, as injected.
            if !self.was_injected(config, file) {
                summary.notes.push(Note::Kept(file.clone()));
            }
        }
        if let Some(folder) = &config.inject {
            self.finish_injection(folder, summary);
        }
    }

    fn finish_builds(&self, folder: &Path, summary: &mut Summary) {
        let builds = self.builds.iter();
        let distinct: BTreeSet<Note> = builds.flat_map(|build| disassemble_build(build)).collect();
        summary.notes.extend(distinct);
        summary.notes.push(Note::DumpedBuilds {
            builds: self.builds.len(),
            folder: folder.into(),
        });
    }

    fn finish_launches(&self, folder: &Path, summary: &mut Summary) {
        if !self.launches.is_empty() {
            summary.dumped = self.launches.iter().cloned().collect();
            summary.notes.push(Note::DumpedLaunches {
                launches: self.launches.len(),
                folder: folder.into(),
            });
            return;
        }
        let was_any_selected = library_problems(summary).any(|problem| {
            matches!(
                problem,
                wire::Problem::MemoryLeftAlone {
                    was_to_be_dumped: true,
                    ..
                }
            )
        });
        if !was_any_selected {
            summary.problems.push(Problem::NoLaunchSelected);
        }
    }

    fn was_injected(&self, config: &Config, path: &Path) -> bool {
        let Some(folder) = &config.inject else {
            return false;
        };
        path.strip_prefix(folder)
            .is_ok_and(|file| self.injected.contains(file))
    }

    fn finish_injection(&self, folder: &Path, summary: &mut Summary) {
        summary.notes.push(if self.injected.is_empty() {
            Note::InjectedNothing(folder.into())
        } else {
            Note::Injected(self.injected.iter().cloned().collect())
        });

        let mut unused = Vec::new();
        for file in injectable_files(folder) {
            if let Some(problem) = self.unassembled_edit(folder, &file) {
                summary.problems.push(problem);
            }
            let is_explained =
                library_problems(summary).any(|problem| problem.uninjected_file() == Some(&file));
            if self.is_unused_edit(folder, &file) && !is_explained {
                unused.push(file);
            }
        }
        if !unused.is_empty() {
            summary.problems.push(Problem::NotInjected(unused));
        }
    }

    /// Returns whether a file to inject may have been edited, and was never looked at.
    fn is_unused_edit(&self, folder: &Path, file: &Path) -> bool {
        let path = folder.join(file);
        let of_launches = self.launches.iter().map(|launch| &launch.folder);
        let mut dumped_folders = self.builds.iter().chain(of_launches);
        !self.injected.contains(file)
            && !self.unchanged.contains(file)
            && !dumped_folders.any(|dumped| path.starts_with(dumped))
            && !dump::is_as_dumped(&path)
    }

    /// Returns the problem if `file` is a module whose disassembly was edited and not assembled.
    fn unassembled_edit(&self, folder: &Path, file: &Path) -> Option<Problem> {
        let module = folder.join(file);
        let text = module.with_file_name(MODULE_TEXT);
        if !module.ends_with(MODULE) || !text.exists() || dump::is_as_dumped(&text) {
            return None;
        }
        let is_assembled = self.injected.contains(file) && modified(&text) <= modified(&module);
        if is_assembled {
            return None;
        }
        let assemble = assemble_command(&text, &module)?;
        Some(Problem::NotAssembled { text, assemble })
    }
}

fn library_problems(summary: &Summary) -> impl Iterator<Item = &wire::Problem> {
    summary.problems.iter().filter_map(|problem| match problem {
        Problem::InApplication(problem) => Some(problem),
        _ => None,
    })
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

/// Returns the command that replaces a module with its edited text.
fn assemble_command(text: &Path, module: &Path) -> Option<Vec<String>> {
    // Left to itself, spirv-as writes the latest version, which the driver may not take.
    let minor_version = *fs::read(module).ok()?.get(SPIRV_MINOR_VERSION_BYTE)?;
    Some(vec![
        "spirv-as".into(),
        "--preserve-numeric-ids".into(),
        "--target-env".into(),
        format!("spv1.{minor_version}"),
        text.display().to_string(),
        "-o".into(),
        module.display().to_string(),
    ])
}
