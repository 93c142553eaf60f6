//! `clreplay verify`

use super::flags::Select;
use crate::input::{self, Input};
use crate::status::{self, BAD_INPUT, NOT_JUDGED, PASSED};
use crate::ui;
use anyhow::Result;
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

pub fn run(args: Args) -> Result<u8> {
    let selection = args.select.into_selection();
    let verify = |path: &PathBuf| match input::open(path) {
        Ok(input) => verify(&input, &selection),
        Err(error) => {
            ui::error(format_args!("{error:#}"));
            BAD_INPUT
        }
    };
    Ok(status::worst(input::find(&args.bundles)?.iter().map(verify)))
}

fn verify(input: &Input, selection: &Selection) -> u8 {
    let (bundle, entries) = (&input.bundle, input.bundle.select(selection));
    if entries.is_empty() {
        ui::error(input.why_nothing());
        return NOT_JUDGED;
    }
    if let Err(error) = crate::rules::Rules::of(input) {
        ui::error(format_args!("{error:#}"));
        return BAD_INPUT;
    }
    let (mut errors, mut programs, mut chunks) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for batch in entries.chunks(1024) {
        for launch in batch.par_iter().map(|entry| bundle.launch(entry.id)).collect::<Vec<_>>() {
            let Ok(launch) = launch.map_err(|error| errors.push(error)) else { continue };
            chunks.extend(
                launch.chunks().filter(|(id, _)| !bundle.manifest.hashes_only || matches!(id, ChunkId::Sha256(_))),
            );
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
    let name = ui::plain(input.name.display());
    if !errors.is_empty() {
        ui::out(format_args!("{name}: damaged, in {}", ui::count(errors.len(), "file")));
        return BAD_INPUT;
    }
    let counts = [(entries.len(), "launch"), (programs.len(), "program"), (chunks.len(), "chunk")]
        .map(|(count, noun)| ui::count(count, noun));
    ui::out(format_args!("{name}: intact ({}, {} of memory)", counts.join(", "), ui::size(bytes)));
    PASSED
}
