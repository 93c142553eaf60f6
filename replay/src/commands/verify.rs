//! `clreplay verify`

use super::flags::Select;
use crate::ui;
use anyhow::Result;
use clreplay_engine::input::Input;
use clreplay_engine::verdict::Status;
use clreplay_format::bundle::MANIFEST;
use clreplay_format::memory::ChunkId;
use clreplay_format::select::Selection;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::PathBuf;

const SHOWN_ERRORS: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Bundles, or folders to search for them
    #[arg(value_name = "BUNDLE", required = true)]
    bundles: Vec<PathBuf>,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<Status> {
    let (mut unmatched, selection) = (args.select.parts(), args.select.into_selection());
    let verify = |path: &PathBuf| match crate::open::open(path) {
        Ok(input) => (unmatched.strike(&input), verify(&input, &selection)).1,
        Err(error) => {
            ui::error(format_args!("{error:#}"));
            Status::BadInput
        }
    };
    let status = Status::worst(
        crate::open::find(&args.bundles, ui::warn)?
            .iter()
            .map(verify),
    );
    unmatched.warnings().for_each(ui::warn);
    Ok(status)
}

/// What is missing from a bundle, even if all that it lists is whole.
fn remarks(input: &Input) -> Vec<String> {
    let (manifest, unlisted) = (&input.bundle.manifest, input.bundle.unlisted());
    let mut remarks = manifest.notes.clone();
    remarks.extend(
        manifest
            .incomplete
            .then(|| "its capture lost launches, so a replay exits with 125 at best".into()),
    );
    remarks.extend((!unlisted.is_empty() && !input.is_live).then(|| {
        format!(
            "{MANIFEST} does not list {}, which no replay runs, and `accept` may delete",
            ui::join_truncated(unlisted, 4)
        )
    }));
    remarks
}

fn verify(input: &Input, selection: &Selection) -> Status {
    let (bundle, entries) = (&input.bundle, input.bundle.select(selection));
    let name = ui::escape(input.name.display());
    remarks(input)
        .iter()
        .for_each(|remark| ui::out(format_args!("{name}: note: {}", ui::escape(remark))));
    if entries.is_empty() {
        ui::error(input.why_nothing());
        return Status::NotJudged;
    }
    if let Err(error) = clreplay_engine::rules::Rules::of(input) {
        ui::error(format_args!("{error:#}"));
        return Status::BadInput;
    }
    let (mut errors, mut programs, mut chunks) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for batch in entries.chunks(1024) {
        for launch in batch
            .par_iter()
            .map(|entry| bundle.launch(entry.id))
            .collect::<Vec<_>>()
        {
            let Ok(launch) = launch.map_err(|error| errors.push(error)) else {
                continue;
            };
            chunks.extend(launch.chunks().filter(|(id, _)| {
                !bundle.manifest.hashes_only || matches!(id, ChunkId::Sha256(_))
            }));
            programs.insert(launch.program);
        }
        if errors.len() > 1000 {
            break;
        }
    }
    errors.extend(programs.iter().filter_map(|key| bundle.program(key).err()));
    let bytes = chunks.iter().map(|chunk| chunk.1 as u64).sum();
    let bar = ui::progress("verifying", bytes, true);
    errors.par_extend(
        chunks
            .par_iter()
            .map_init(Vec::new, |buffer, &(id, length)| {
                buffer.resize(length, 0);
                bar.inc(length as u64);
                bundle.chunk(Some(id), buffer).err()
            })
            .flatten(),
    );
    drop(bar);
    errors.iter().take(SHOWN_ERRORS).for_each(ui::error);
    if !errors.is_empty() {
        ui::out(format_args!(
            "{name}: damaged, in {}",
            ui::count(errors.len(), "file")
        ));
        return Status::BadInput;
    }
    let counts = [
        (entries.len(), "launch"),
        (programs.len(), "program"),
        (chunks.len(), "chunk"),
    ]
    .map(|(count, noun)| ui::count(count, noun));
    ui::out(format_args!(
        "{name}: intact ({}, {} of memory)",
        counts.join(", "),
        ui::size(bytes)
    ));
    Status::Passed
}
