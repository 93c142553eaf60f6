//! `clreplay run`

use super::flags::{self, Select, write_json, write_report};
use super::list::MANY;
use crate::compare::Side;
use crate::input::{self, Input};
use crate::replay::{Config, Outcome, Replayed, Replayer, dump, reference};
use crate::report::{self, html, junit, text};
use crate::rules::Rules;
use crate::status::{self, BAD_INPUT, NOT_JUDGED, NothingToJudge};
use crate::ui;
use anyhow::{Result, bail, ensure};
use clreplay_format::bundle::Entry;
use clreplay_format::select::Selection;
use std::ops::Range;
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
    /// Take part I of N equal parts of the selected launches, counted from 1
    #[arg(long, value_name = "I/N", value_parser = Shard::parse, help_heading = "Selecting launches")]
    shard: Option<Shard>,
}

#[derive(clap::Args)]
struct Output {
    /// Write each memory argument after the replay under DIR, as raw bytes
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    #[command(flatten)]
    formats: flags::DumpFormats,
    /// Write the report as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the report as one web page, with pictures of what differs
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Exit with 0 where launches are unchecked or unsupported, and none fails
    #[arg(long)]
    allow_unjudged: bool,
    /// Give every launch a line, however many pass
    #[arg(short, long)]
    verbose: bool,
}

impl Output {
    fn reports(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.json, &self.junit, &self.html].into_iter().flatten()
    }

    fn print(&self, text: &str) {
        flags::print_beside(self.reports(), text);
    }
}

#[derive(Clone, Copy)]
struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    fn parse(text: &str) -> Result<Shard, &'static str> {
        let shard =
            text.split_once('/').and_then(|(i, n)| Some(Shard { index: i.parse().ok()?, count: n.parse().ok()? }));
        shard.filter(|it| (1..=it.count).contains(&it.index)).ok_or("write I/N with I from 1 to N, such as 2/4")
    }

    /// Neighbours share programs, so a run of them needs the fewest builds.
    fn of(self, total: usize) -> Range<usize> {
        let border = |index: u32| (total as u128 * u128::from(index)).div_ceil(self.count.into()) as usize;
        border(self.index - 1)..border(self.index)
    }
}

/// What is known of the suite so far.
#[derive(Default)]
struct Results {
    outcomes: Vec<Outcome>,
    errors: Vec<String>,
    warnings: Vec<String>,
    statuses: Vec<u8>,
    gallery: html::Gallery,
}

impl Results {
    fn fail(&mut self, error: anyhow::Error) {
        self.statuses.push(if error.is::<NothingToJudge>() { NOT_JUDGED } else { BAD_INPUT });
        self.errors.push(format!("{error:#}"));
        ui::error(format_args!("{error:#}"));
    }

    fn warn(&mut self, warning: String) {
        ui::say(format_args!("warning: {}", ui::plain(&warning)));
        self.warnings.push(warning);
    }
}

pub fn run(args: Args) -> Result<u8> {
    let Args { bundles, output, replay, select, shard } = args;
    let paths: Vec<_> = output.reports().collect();
    ensure!((1..paths.len()).all(|at| !paths[..at].contains(&paths[at])), "two reports cannot go to one place");
    let mut results = Results::default();
    // The reports are written whatever happens, so that none from an earlier run is taken for this one's.
    let ran = replay.into_config().and_then(|config| {
        // One bundle that will not open does not stop the others.
        let open = |path: &PathBuf| input::open(path).and_then(|input| Rules::of(&input).map(|_| input));
        let inputs = input::find(&bundles)?;
        let inputs: Vec<_> =
            inputs.iter().filter_map(|it| open(it).map_err(|error| results.fail(error)).ok()).collect();
        for input in inputs.iter().filter(|input| input.bundle.manifest.incomplete && !output.allow_unjudged) {
            let cause = format!("{}: its capture lost launches; --allow-unjudged accepts that", input.name.display());
            results.fail(status::NothingToJudge(cause).into());
        }
        replay_suite(config, &inputs, &select.into_selection(), shard, &output, &mut results)
    });
    ran.unwrap_or_else(|error| results.fail(error));

    let Results { outcomes, errors, warnings, statuses, gallery } = results;
    let judged = outcomes.iter().map(Outcome::status).filter(|&status| status != NOT_JUDGED || !output.allow_unjudged);
    let status = status::worst(judged.chain(statuses));
    if let Some(path) = &output.json {
        let summary = report::counts(&outcomes);
        let json = serde_json::json!({
            "status": status, "summary": summary, "errors": errors, "warnings": warnings, "launches": outcomes
        });
        write_json(path, &json)?;
    }
    if let Some(path) = &output.junit {
        write_report(path, junit::document(&outcomes, &errors, output.allow_unjudged)?.trim_end())?;
    }
    if let Some(path) = &output.html {
        write_report(path, &html::page(&outcomes, &errors, &warnings, status, &gallery)?)?;
    }
    Ok(status)
}

/// The launches to replay from each bundle.
fn plan<'a>(inputs: &'a [Input], selection: &Selection, shard: Option<Shard>) -> Result<Vec<Vec<Entry<'a>>>> {
    let mut work: Vec<_> = inputs.iter().map(|input| input.bundle.select(selection)).collect();
    let total = work.iter().map(Vec::len).sum();
    if total == 0 {
        bail!(NothingToJudge(inputs.iter().take(5).map(Input::why_nothing).collect::<Vec<_>>().join("\n")));
    }
    let (ours, mut positions) = (shard.map_or(0..total, |shard| shard.of(total)), 0..);
    if ours.is_empty() {
        bail!(NothingToJudge(format!("this shard is empty: the suite has only {}", ui::count(total, "launch"))));
    }
    work.iter_mut().for_each(|entries| entries.retain(|_| positions.next().is_some_and(|at| ours.contains(&at))));
    Ok(work)
}

fn replay_suite(
    config: Config,
    inputs: &[Input],
    selection: &Selection,
    shard: Option<Shard>,
    output: &Output,
    results: &mut Results,
) -> Result<()> {
    if inputs.is_empty() {
        return Ok(());
    }
    let work = plan(inputs, selection, shard)?;
    let mut replayer = Replayer::new(config)?;
    let mut idle_types = replayer.config.types.clone();
    for (index, (input, entries)) in inputs.iter().zip(&work).enumerate() {
        if input.bundle.manifest.count() == 0 {
            results.fail(NothingToJudge(input.why_nothing()).into());
        }
        if entries.is_empty() {
            continue;
        }
        let mut dump = output.dump.clone();
        if inputs.len() > 1 {
            output.print(&format!("{}\n", console::style(ui::plain(input.name.display())).bold()));
            let name = dump::file_name(&input.name.file_stem().unwrap_or_default().to_string_lossy());
            dump = dump.map(|folder| folder.join(format!("{index}-{name}")));
        }
        replay_bundle(&mut replayer, input, entries, output, dump.as_deref(), results)?;
        idle_types.retain(|rule| !replayer.can_apply(input, rule));
        for rule in Rules::of(input)?.0.iter().filter(|rule| !replayer.can_apply(input, rule)) {
            results.warn(format!("{} matches nothing in the bundle", rule.origin));
        }
    }
    idle_types.iter().for_each(|rule| results.warn(format!("{} matches no buffer or image argument", rule.origin)));
    output.print(&format!("{}\n", text::summary(&results.outcomes)));
    Ok(())
}

fn replay_bundle(
    replayer: &mut Replayer,
    input: &Input,
    entries: &[Entry],
    output: &Output,
    dump: Option<&Path>,
    results: &mut Results,
) -> Result<()> {
    input.bundle.manifest.notes.iter().for_each(|note| output.print(&format!("note: {}\n", ui::plain(note))));
    let mut printer = text::Printer::new(entries, output.verbose || entries.len() <= MANY);
    let bar = ui::progress("replaying", entries.len() as u64, false);
    let (formats, mut last_line) = (output.formats.into_formats(), String::new());
    for &entry in entries {
        bar.set_message(ui::plain(entry.kernel));
        let Replayed { outcome, subject, after } = replayer.replay(input, entry);
        let text = printer.launch(&outcome);
        if !text.is_empty() {
            bar.suspend(|| output.print(&text));
            last_line = text;
        }
        bar.inc(1);
        let draws = output.html.is_some() && !outcome.differences.is_empty();
        let position = results.outcomes.len();
        results.outcomes.push(outcome);
        let Some((subject, after)) = subject.zip(after) else { continue };
        let checks = if draws || formats.npy { replayer.checks(&subject) } else { Vec::new() };
        let (launch, actual) = (&subject.launch, Side { chunks: replayer.chunks(input), contents: &after });
        if let Some(folder) = dump {
            dump::write(&folder.join(dump::folder_name(launch)), launch, actual, formats, &checks)?;
        }
        if draws && let Some(contents) = &reference(launch) {
            let sides = [Side { contents, ..actual }, actual];
            results.gallery.add(position, &results.outcomes[position], launch, &checks, sides)?;
        }
    }
    drop(bar);
    output.print(if last_line.ends_with("\n\n") { "" } else { "\n" });
    Ok(())
}
