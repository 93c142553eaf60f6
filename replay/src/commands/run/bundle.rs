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
use clreplay_engine::{Outcome, Replay, Replayer, Verdict};
use clreplay_format::bundle::IndexEntry;
use clreplay_format::kernel_name::readable;
use indicatif::ProgressBar;
use std::path::Path;

/// Takes the replays of `part`, which is one bundle's share of the suite and the next in the pool.
pub(super) fn replay_each(pool: &mut Pool, part: &Part, intake: &mut Intake) -> Result<()> {
    for &entry in &part.entries {
        intake.announce(entry);
        let Replayed {
            replay, setback, ..
        } = pool.next_replay();
        if let Some(setback) = setback {
            ui::say_beside_progress(format_args!(
                "{} was run again alone, since it failed beside other launches: {setback}",
                entry.id
            ));
        }
        intake.take(replay, pool.replayer())?;
    }
    Ok(())
}

/// What becomes of the replays of one bundle.
pub(super) struct Intake<'a> {
    pub(super) results: &'a mut Results,
    pub(super) bar: ProgressBar,
    output: &'a Output,
    dump_folder: Option<&'a Path>,
    printer: text::Printer,
    /// Which of the launches that differ get their lines.
    differing: Listed,
    ends_with_blank_line: bool,
    /// Where the bundle's outcomes start among the results.
    first_position: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Listed {
    All,
    Next,
    None,
}

impl<'a> Intake<'a> {
    /// Starts on a bundle, and prints its notes.
    pub(super) fn start(
        part: &Part,
        output: &'a Output,
        dump_folder: Option<&'a Path>,
        results: &'a mut Results,
    ) -> Result<Intake<'a>> {
        let Part { input, entries } = part;
        for note in cautions::capture_notes(input) {
            output.print(&format!("{note}\n"));
        }
        if let Some(suggester) = &mut results.suggester {
            suggester.start_bundle(input)?;
        }
        let prints_every_launch = output.verbose || entries.len() <= ui::MOST_LISTED;
        Ok(Intake {
            first_position: results.outcomes.len(),
            results,
            bar: ui::item_progress("replaying", entries.len()),
            output,
            dump_folder,
            printer: text::Printer::new(entries, prints_every_launch),
            differing: Listed::All,
            ends_with_blank_line: false,
        })
    }

    /// Leaves most of the next launches to a chain's table. Once one differs, nearly all do.
    pub(super) fn start_chain(&mut self) {
        if !self.output.verbose {
            self.printer.pass_over_unremarkable();
            self.differing = Listed::Next;
        }
    }

    /// Shows which launch is being waited for.
    pub(super) fn announce(&self, entry: IndexEntry) {
        self.bar.set_message(ui::escape(readable(entry.kernel)));
    }

    /// Prints a launch's lines, writes its dump, and adds it to the results.
    pub(super) fn take(&mut self, mut replay: Replay, replayer: &mut Replayer) -> Result<()> {
        self.print_launch(&replay.outcome);
        self.bar.inc(1);
        if let Some(suggester) = &mut self.results.suggester {
            suggester.add(&mut replay.outcome);
        }

        // The kernel's outputs are used at once, so that a long suite does not keep them all. The
        // outcome is reported even if they cannot be written.
        let position = self.results.outcomes.len();
        self.results.outcomes.push(replay.outcome.clone());
        if let Some(folder) = self.dump_folder {
            let formats = self.output.formats.into_formats();
            write_dump(replayer, &replay, folder, formats)?;
        }
        if self.output.html.is_some() && !replay.outcome.differences.is_empty() {
            self.results.gallery.add(position, &replay)?;
        }
        Ok(())
    }

    fn print_launch(&mut self, outcome: &Outcome) {
        if outcome.verdict == Verdict::Differs && !outcome.failed_as_expected() {
            match self.differing {
                Listed::All => {}
                Listed::Next => self.differing = Listed::None,
                Listed::None => return,
            }
        }
        let lines = self.printer.launch(outcome);
        if !lines.is_empty() {
            self.print(&lines);
        }
    }

    /// Prints some lines between blank ones.
    pub(super) fn print_paragraph(&mut self, text: &str) {
        let separator = if self.ends_with_blank_line { "" } else { "\n" };
        self.print(&format!("{separator}{text}\n\n"));
    }

    fn print(&mut self, lines: &str) {
        self.bar.suspend(|| self.output.print(lines));
        self.ends_with_blank_line = lines.ends_with("\n\n");
    }

    /// Ends the bundle's lines, and warns of its launches that show nothing.
    pub(super) fn finish(self) {
        drop(self.bar);
        if !self.ends_with_blank_line {
            self.output.print("\n");
        }
        if let Some(warning) = text::idle_warning(&self.results.outcomes[self.first_position..]) {
            self.results.warn(warning);
        }
    }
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
