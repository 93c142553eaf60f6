//! `clreplay verify`: checks that bundles are whole, without a device.

use super::cautions::misfits;
use super::flags::{Chosen, Select, Typing, WatchedTypes};
use crate::{open, ui};
use anyhow::Result;
use clreplay_engine::internal::verify::Verification;
use clreplay_engine::{Input, Status};
use clreplay_format::bundle::{IndexEntry, MANIFEST};
use clreplay_format::select::Selection;
use std::path::PathBuf;

/// How many damaged files of one bundle are named.
const SHOWN_ERRORS: usize = 20;
/// How many files that the index omits are named.
const SHOWN_UNLISTED: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// Bundles, or folders to search for them
    #[arg(value_name = "BUNDLE", required = true)]
    bundles: Vec<PathBuf>,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    types: WatchedTypes,
}

pub fn run(args: Args) -> Result<Status> {
    let mut unmatched_flags = args.select.terms();
    let typing = Typing::Stated(&args.types.stated);

    let mut statuses = Vec::new();
    for path in open::find(&args.bundles, ui::warn)? {
        let verified = open::open(&path).and_then(|input| {
            unmatched_flags.remove_matched(&input);
            Ok(verify(&input, &args.select.among(&input, typing)?))
        });
        match verified {
            Ok(status) => statuses.push(status),
            Err(error) => {
                ui::error(format_args!("{error:#}"));
                statuses.push(Status::BadInput);
            }
        }
    }
    for warning in unmatched_flags.warnings() {
        ui::warn(warning);
    }
    Ok(Status::worst(statuses))
}

/// Verifies one bundle, and prints what it finds.
fn verify(input: &Input, chosen: &Chosen) -> Status {
    let name = ui::escape(input.name.display());
    for note in notes(input, &chosen.selection) {
        ui::out(format_args!("{name}: note: {}", ui::escape(note)));
    }
    chosen.announce_hits();
    if chosen.entries.is_empty() {
        ui::error(chosen.why_empty());
        return Status::NotJudged;
    }
    if let Err(error) = misfits::without_device(input, &[]) {
        ui::error(error);
        return Status::BadInput;
    }
    verify_files(input, &chosen.entries, &name)
}

fn verify_files(input: &Input, entries: &[IndexEntry], name: &str) -> Status {
    let verification = Verification::start(&input.bundle, entries);
    let bar = ui::byte_progress("verifying", verification.memory_bytes());
    let errors = verification.finish(|bytes| bar.inc(bytes));
    bar.finish_and_clear();

    if !errors.is_empty() {
        for error in errors.iter().take(SHOWN_ERRORS) {
            ui::error(error);
        }
        let files = ui::count(errors.len(), "file");
        ui::out(format_args!("{name}: damaged, in {files}"));
        return Status::BadInput;
    }
    let launches = ui::count(entries.len(), "launch");
    let programs = ui::count(verification.program_count(), "program");
    let chunks = ui::count(verification.chunk_count(), "chunk");
    let memory = ui::size(verification.memory_bytes());
    ui::out(format_args!(
        "{name}: intact ({launches}, {programs}, {chunks}, {memory} of memory)"
    ));
    Status::Passed
}

/// Returns what is missing from a bundle, even if all that it lists is whole.
fn notes(input: &Input, selection: &Selection) -> Vec<String> {
    let manifest = &input.bundle.manifest;
    let mut notes = manifest.notes.clone();
    if !input.losses(selection).is_empty() {
        notes.push("its capture lost launches, so a replay exits with 125 at best".into());
    }
    // A capture that is still running writes each launch's file before it lists it.
    let unlisted = input.bundle.unlisted();
    if !unlisted.is_empty() && !input.is_live {
        let files = ui::join_truncated(unlisted, SHOWN_UNLISTED);
        notes.push(format!(
            "{MANIFEST} does not list {files}, which no replay runs, and `accept` may delete"
        ));
    }
    notes
}
