//! `clreplay run`

use super::flags::{self, Select, write_json};
use super::list::MANY;
use crate::compare::Side;
use crate::input::{self, Input};
use crate::replay::{Outcome, Replayed, Replayer, dump};
use crate::report::{self, text};
use crate::status::{self, BAD_INPUT, NOT_JUDGED, PASSED};
use crate::ui;
use anyhow::Result;
use clreplay_format::bundle::Entry;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Bundles, or folders to search for them
    #[arg(value_name = "BUNDLE", required = true)]
    bundles: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    replay: flags::Replay,
    #[command(flatten)]
    select: Select,
}

#[derive(clap::Args)]
struct Output {
    /// Write each memory argument after the replay under DIR, as raw bytes
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Write the report as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Exit with 0 where launches are unchecked or unsupported, and none fails
    #[arg(long)]
    allow_unjudged: bool,
    /// Give every launch a line, however many pass
    #[arg(short, long)]
    verbose: bool,
}

impl Output {
    /// The report for people makes way for JSON on standard output.
    fn print(&self, text: &str) {
        let _ = match self.json.as_deref() == Some(Path::new("-")) {
            true => std::io::stderr().write_all(text.as_bytes()),
            false => std::io::stdout().write_all(text.as_bytes()),
        };
    }
}

pub fn run(args: Args) -> Result<u8> {
    let Args { bundles, output, replay, select } = args;
    let (config, selection) = (replay.into_config()?, select.into_selection());
    // One bundle that will not open does not stop the others.
    let (mut inputs, mut errors) = (Vec::new(), Vec::new());
    for path in input::find(&bundles)? {
        match input::open(&path) {
            Ok(input) => inputs.push(input),
            Err(error) => errors.push(format!("{error:#}")),
        }
    }
    errors.iter().for_each(ui::error);
    let work: Vec<_> =
        inputs.iter().map(|input| (input, input.bundle.select(&selection))).filter(|work| !work.1.is_empty()).collect();
    let mut outcomes = Vec::new();
    if work.is_empty() {
        inputs.iter().take(5).for_each(|input| ui::error(input.why_nothing()));
    } else {
        let mut replayer = Replayer::new(config)?;
        for (index, (input, entries)) in work.iter().enumerate() {
            let mut dump = output.dump.clone();
            if inputs.len() > 1 {
                output.print(&format!("{}\n", console::style(ui::plain(input.name.display())).bold()));
                let name = dump::file_name(&input.name.file_stem().unwrap_or_default().to_string_lossy());
                dump = dump.map(|folder| folder.join(format!("{index}-{name}")));
            }
            outcomes.extend(replay_bundle(&mut replayer, input, entries, &output, dump.as_deref())?);
        }
        output.print(&format!("{}\n", text::summary(&outcomes)));
    }
    let judged =
        outcomes.iter().map(|it| it.verdict.status()).filter(|&status| status != NOT_JUDGED || !output.allow_unjudged);
    let status = status::worst(judged.chain([
        if errors.is_empty() { PASSED } else { BAD_INPUT },
        if work.is_empty() { NOT_JUDGED } else { PASSED },
    ]));
    if let Some(path) = &output.json {
        write_json(
            path,
            &serde_json::json!({"status": status, "summary": report::counts(&outcomes), "errors": errors, "launches": outcomes}),
        )?;
    }
    Ok(status)
}

fn replay_bundle(
    replayer: &mut Replayer,
    input: &Input,
    entries: &[Entry],
    output: &Output,
    dump: Option<&Path>,
) -> Result<Vec<Outcome>> {
    input.bundle.manifest.notes.iter().for_each(|note| output.print(&format!("note: {}\n", ui::plain(note))));
    let mut printer = text::Printer::new(entries, output.verbose || entries.len() <= MANY);
    let bar = ui::progress("replaying", entries.len() as u64, false);
    let (mut outcomes, mut last_line) = (Vec::new(), String::new());
    for &entry in entries {
        bar.set_message(ui::plain(entry.kernel));
        let Replayed { outcome, subject, after } = replayer.replay(input, entry);
        if let (Some(folder), Some(subject), Some(after)) = (dump, &subject, &after) {
            let side = Side { chunks: replayer.chunks(input), contents: after };
            dump::write(&folder.join(dump::folder_name(&subject.launch)), &subject.launch, side)?;
        }
        let text = printer.launch(&outcome);
        if !text.is_empty() {
            bar.suspend(|| output.print(&text));
            last_line = text;
        }
        bar.inc(1);
        outcomes.push(outcome);
    }
    drop(bar);
    output.print(if last_line.ends_with("\n\n") { "" } else { "\n" });
    Ok(outcomes)
}
