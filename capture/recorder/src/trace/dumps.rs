//! The folders that a trace dumps to and injects from, before and after the run.

use super::isa;
use crate::ui;
use anyhow::{Context, Result, ensure};
use clreplay_wire::trace::Config;
use clreplay_wire::trace::dump::{INPUT_BINARY, MODULE, MODULE_TEXT, OPTIONS, SOURCE, is_unedited};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What the library has done with files.
#[derive(Default)]
pub struct Files {
    /// The folders of builds and launches.
    pub dumped: BTreeSet<String>,
    /// Edited files that a dump left in place.
    pub kept: BTreeSet<String>,
    /// Named from the folder to inject from, with whether they changed anything.
    pub injected: BTreeMap<String, bool>,
}

impl Files {
    pub fn forget_launch(&mut self, folder: &str) {
        self.dumped
            .retain(|path| !Path::new(path).ends_with(folder));
        self.injected
            .retain(|file, _| !Path::new(file).starts_with(folder));
    }
}

pub fn is_as_dumped(file: &Path) -> bool {
    std::fs::read(file).is_ok_and(|contents| is_unedited(file, &contents))
}

/// What to do about a module whose disassembly was edited, and has not been assembled since.
fn unassembled(module: &Path, is_changed: bool) -> Option<String> {
    let text = module.with_file_name(MODULE_TEXT);
    let time = |file: &Path| file.metadata().and_then(|found| found.modified()).ok();
    if !module.ends_with(MODULE)
        || !text.exists()
        || is_as_dumped(&text)
        || is_changed && time(&text) <= time(module)
    {
        return None;
    }
    // Left to itself, spirv-as writes the latest version, which the driver may not take.
    let version = format!("spv1.{}", std::fs::read(module).ok()?.get(5)?);
    let (text, module) = (text.to_string_lossy(), module.to_string_lossy());
    let words = [
        "spirv-as",
        "--preserve-numeric-ids",
        "--target-env",
        &version,
        &text,
        "-o",
        &module,
    ];
    Some(format!(
        "{text} was edited, but only {MODULE} is injected; run {}",
        ui::command_line(&words.map(String::from))
    ))
}

/// The files that could be injected from a folder, named from it.
fn injectable(folder: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .min_depth(2)
        .max_depth(3)
        .sort_by_file_name();
    let files = entries.into_iter().flatten().filter(|entry| {
        let name = entry.file_name().to_string_lossy();
        [SOURCE, MODULE, INPUT_BINARY, OPTIONS].contains(&&*name)
            || name.starts_with("arg") && name.ends_with(".bin")
    });
    files
        .filter_map(|file| {
            Some(
                file.path()
                    .strip_prefix(folder)
                    .ok()?
                    .to_string_lossy()
                    .into(),
            )
        })
        .collect()
}

pub fn prepare(config: &Config) -> Result<()> {
    for folder in config
        .dump_programs
        .iter()
        .chain(config.dump_buffers.as_ref().map(|dump| &dump.folder))
    {
        let usable = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        usable.with_context(|| format!("cannot write to {folder}"))?;
    }
    if let Some(folder) = config
        .inject
        .as_ref()
        .filter(|&folder| Some(folder) != config.dump_programs.as_ref())
    {
        ensure!(
            Path::new(folder).is_dir(),
            "cannot inject from {folder}: there is no such folder"
        );
        ensure!(
            !injectable(folder).is_empty(),
            "{folder} holds nothing to inject; name the folder that was given to --dump-programs or --dump-buffers"
        );
    }
    Ok(())
}

/// Disassembles what was dumped, and says what was dumped and injected. Returns what went wrong and is not `known`.
pub fn finish(
    config: &Config,
    Files {
        dumped,
        kept,
        injected,
    }: &Files,
    known: &BTreeSet<String>,
) -> Vec<String> {
    let mut problems = Vec::new();
    let is_build = |folder: &&String| Path::new(folder).join(OPTIONS).exists();
    let (builds, launches): (Vec<_>, Vec<_>) = dumped.iter().partition(is_build);
    if let Some(folder) = &config.dump_programs {
        let mut notes = BTreeSet::new();
        builds
            .iter()
            .for_each(|build| notes.extend(isa::explain(Path::new(build))));
        notes.iter().for_each(ui::say);
        ui::say(format_args!(
            "dumped {} in {folder}",
            ui::count(builds.len(), "build")
        ));
    }
    match &config.dump_buffers {
        Some(_) if launches.is_empty() => {
            problems.push("no memory was dumped: the selection matched no launch".into())
        }
        Some(dump) => ui::say(format_args!(
            "dumped the memory of {} in {}",
            ui::count(launches.len(), "launch"),
            dump.folder
        )),
        None => {}
    }
    // Where one folder serves for both, the edits are named as injected.
    let is_injected = |file: &str| {
        let name = config
            .inject
            .as_ref()
            .and_then(|folder| Path::new(file).strip_prefix(folder).ok()?.to_str());
        name.is_some_and(|name| injected.get(name) == Some(&true))
    };
    for file in kept.iter().filter(|file| !is_injected(file)) {
        ui::say(format_args!(
            "kept {file}, which has been edited; remove it to have it dumped again"
        ));
    }
    if let Some(folder) = &config.inject {
        let changed: Vec<_> = injected
            .iter()
            .filter(|file| *file.1)
            .map(|file| file.0)
            .collect();
        match changed.is_empty() {
            true => ui::say(format_args!(
                "injected nothing: no file that was read from {folder} has been edited"
            )),
            false => ui::say(format_args!("injected {}", ui::join_truncated(changed, 10))),
        }
        let (mut unused, path) = (injectable(folder), |file: &String| {
            Path::new(folder).join(file)
        });
        problems.extend(
            unused
                .iter()
                .filter_map(|file| unassembled(&path(file), injected.get(file) == Some(&true))),
        );
        unused.retain(|file| {
            !injected.contains_key(file)
                && !dumped.iter().any(|it| path(file).starts_with(it))
                && !is_as_dumped(&path(file))
        });
        unused.retain(|file| !known.iter().any(|problem| problem.starts_with(file)));
        if !unused.is_empty() {
            problems.push(format!(
                "not injected: {}. An application that caches binaries needs --reject-binaries",
                ui::join_truncated(unused, 10)
            ));
        }
    }
    problems
}
