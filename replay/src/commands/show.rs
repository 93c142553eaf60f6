//! `clreplay show`: describes a bundle's launches, and dumps their recorded memory, without a
//! device.

use super::dump_locks::DumpLocks;
use super::flags::{DumpFormats, Select, Types};
use super::reports::write_json;
use crate::report::show;
use crate::{open, ui};
use anyhow::{Result, ensure};
use clreplay_engine::internal::input::ProgramCache;
use clreplay_engine::internal::rules::{Check, Rules};
use clreplay_engine::internal::{compare, dump};
use clreplay_engine::{Input, Rule, Snapshot, Status, Tolerance};
use clreplay_format::bundle::{self, IndexEntry};
use clreplay_format::launch::{Coded, Doubt, Gap, Launch, LaunchId, Reference};
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    /// Describe every launch, however many there are
    #[arg(long)]
    all: bool,
    /// Write the selected launches as JSON instead; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the recorded inputs and outputs of the selected launches under DIR, as raw bytes
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    #[command(flatten)]
    formats: DumpFormats,
    #[command(flatten)]
    types: Types,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<Status> {
    let input = open::open(&args.bundle)?;
    let entries = args.select.of(&input)?;
    if let Some(folder) = &args.dump {
        let formats = args.formats.into_formats();
        dump_all(&input, &entries, folder, formats, &args.types.stated)?;
    }
    if let Some(path) = &args.json {
        write_launches(&input, &entries, path)?;
        return Ok(Status::Passed);
    }

    // If the first launch is damaged, that is reported in its turn below.
    let first = input.bundle.launch(entries[0].id).ok();
    ui::out(show::heading(&input, first.as_ref()));
    if entries.len() > ui::MOST_LISTED && !args.all {
        ui::out(format_args!("\n{}\n", show::by_kernel(&entries)));
        ui::out("For arguments and work sizes, select launches (-n, -k) or pass --all.");
        return Ok(Status::Passed);
    }

    let mut status = Status::Passed;
    let mut programs = ProgramCache::default();
    for entry in &entries {
        match describe(&input, entry.id, &mut programs) {
            Ok(text) => ui::out(format_args!("\n{text}")),
            Err(error) => {
                ui::error(error);
                status = Status::BadInput;
            }
        }
    }
    Ok(status)
}

fn describe(
    input: &Input,
    id: LaunchId,
    programs: &mut ProgramCache,
) -> Result<String, bundle::Error> {
    let launch = input.bundle.launch(id)?;
    let program = programs.read(&input.bundle, &launch.program)?;
    let signature = programs.signature(&launch, &program);
    let changes = compare::recorded_changes(&launch, &input.chunks());
    Ok(show::launch(&launch, &program, &signature, &changes))
}

/// A launch in JSON. Its `gaps` and `doubts` are sentences, so their codes have keys of their own.
#[derive(Serialize)]
struct ShownLaunch {
    #[serde(flatten)]
    launch: Launch,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    coded_gaps: Vec<Coded>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    coded_doubts: Vec<Coded>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    references: Vec<Reference>,
}

impl From<Launch> for ShownLaunch {
    fn from(launch: Launch) -> ShownLaunch {
        ShownLaunch {
            coded_gaps: launch.gaps.iter().map(Gap::coded).collect(),
            coded_doubts: launch.doubts.iter().map(Doubt::coded).collect(),
            references: launch.references.clone(),
            launch,
        }
    }
}

fn write_launches(input: &Input, entries: &[IndexEntry], path: &Path) -> Result<()> {
    let manifest = &input.bundle.manifest;
    let launches = entries.iter().map(|entry| input.bundle.launch(entry.id));
    let launches = launches.map(|launch| launch.map(ShownLaunch::from));
    let launches: Vec<ShownLaunch> = launches.collect::<Result<_, _>>()?;
    let report = serde_json::json!({
        "format": manifest.format,
        "command": manifest.command,
        "processes": manifest.processes,
        "notes": manifest.notes,
        "losses": manifest.losses,
        "launches": launches,
    });
    write_json(path, &report)
}

/// Writes the recorded memory of each launch to a folder of its own under `folder`.
fn dump_all(
    input: &Input,
    entries: &[IndexEntry],
    folder: &Path,
    formats: dump::Formats,
    stated_types: &[Rule],
) -> Result<()> {
    ensure!(
        !input.bundle.manifest.hashes_only,
        "{} holds hashes only, and no memory to dump",
        input.name.display()
    );
    let rules = Rules::read(&input.bundle, &input.name)?;
    let rules = rules.with_flags(stated_types, Tolerance::default());
    let _lock = DumpLocks::alone(Some(folder));
    let mut programs = ProgramCache::default();
    for entry in entries.iter().filter(|entry| !entry.id.build) {
        let launch = input.bundle.launch(entry.id)?;
        let program = programs.read(&input.bundle, &launch.program)?;
        let signature = programs.signature(&launch, &program);
        let checks = rules.checks_for(&launch, &launch.device, &signature);
        let folder = folder.join(dump::folder_name(&launch));
        dump_launch(input, &launch, &folder, formats, &checks)?;
    }
    Ok(())
}

/// Writes a launch's inputs and outputs. The checks give the types for `.npy` files.
fn dump_launch(
    input: &Input,
    launch: &Launch,
    folder: &Path,
    formats: dump::Formats,
    checks: &[Check],
) -> Result<()> {
    let write = |name: &str, contents| -> Result<()> {
        let memory = Snapshot::new(contents, input.chunks());
        let folder = folder.join(name);
        for note in dump::write_memory(&folder, launch, (&memory).into(), formats, checks)? {
            ui::say(note);
        }
        Ok(())
    };

    write("inputs", launch.inputs())?;
    match launch.reference() {
        Some(outputs) => write("outputs", outputs)?,
        None => ui::say(format_args!("{} has no recorded outputs", launch.id())),
    }
    Ok(())
}
