//! Replaying the launches of one bundle, with a line, a dump and pictures for each.

use super::args::Output;
use super::results::Results;
use crate::commands::cautions;
use crate::report::text;
use crate::ui;
use anyhow::Result;
use clreplay_engine::internal::dump::{self, Formats};
use clreplay_engine::internal::pool::{Pool, Replayed};
use clreplay_engine::internal::suite::Part;
use clreplay_engine::{Replay, Replayer};
use clreplay_format::kernel_name::readable;
use std::path::Path;

/// Takes the replays of `part`, which is one bundle's share of the suite and the next in the pool,
/// and adds their outcomes to `results`.
pub(super) fn replay_bundle(
    pool: &mut Pool,
    part: &Part,
    output: &Output,
    dump_folder: Option<&Path>,
    results: &mut Results,
) -> Result<()> {
    let Part { input, entries } = part;
    for note in cautions::capture_notes(input) {
        output.print(&format!("{note}\n"));
    }
    let prints_every_launch = output.verbose || entries.len() <= ui::MOST_LISTED;
    let mut printer = text::Printer::new(entries, prints_every_launch);
    let mut ends_with_blank_line = false;

    if let Some(suggester) = &mut results.suggester {
        suggester.start_bundle(input)?;
    }

    let first_position = results.outcomes.len();
    let bar = ui::item_progress("replaying", entries.len());
    for &entry in entries {
        bar.set_message(ui::escape(readable(entry.kernel)));
        let Replayed {
            mut replay,
            setback,
            ..
        } = pool.next_replay();
        if let Some(setback) = setback {
            ui::say_beside_progress(format_args!(
                "{} was run again alone, since it failed beside other launches: {setback}",
                entry.id
            ));
        }
        let lines = printer.launch(&replay.outcome);
        if !lines.is_empty() {
            bar.suspend(|| output.print(&lines));
            ends_with_blank_line = lines.ends_with("\n\n");
        }
        bar.inc(1);

        if let Some(suggester) = &mut results.suggester {
            suggester.add(&mut replay.outcome);
        }

        // The kernel's outputs are used at once, so that a long suite does not keep them all. The
        // outcome is reported even if they cannot be written.
        let position = results.outcomes.len();
        results.outcomes.push(replay.outcome.clone());
        if let Some(folder) = dump_folder {
            write_dump(
                pool.replayer(),
                &replay,
                folder,
                output.formats.into_formats(),
            )?;
        }
        if output.html.is_some() && !replay.outcome.differences.is_empty() {
            results.gallery.add(position, &replay)?;
        }
    }
    drop(bar);

    if !ends_with_blank_line {
        output.print("\n");
    }
    if let Some(warning) = text::idle_warning(&results.outcomes[first_position..]) {
        results.warn(warning);
    }
    Ok(())
}

/// Writes a launch's outputs, if it has any, to a folder of its own in `folder`.
fn write_dump(
    replayer: &mut Replayer,
    replay: &Replay,
    folder: &Path,
    formats: Formats,
) -> Result<()> {
    let (Some(prepared), Some(outputs)) = (&replay.prepared, &replay.outputs) else {
        return Ok(());
    };
    // The areas tell the types. Only NumPy arrays need that, and to find it out the
    // compiler may have to build the program again.
    let launch = &prepared.launch;
    let areas = if formats.npy {
        let checks = replayer.checks(prepared);
        checks.map(launch, &prepared.chunks).into_areas()
    } else {
        Vec::new()
    };
    let folder = folder.join(dump::folder_name(launch));
    for note in dump::write_memory(&folder, launch, outputs.into(), formats, &areas)? {
        ui::say(note);
    }
    Ok(())
}
