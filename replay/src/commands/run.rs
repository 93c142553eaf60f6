//! `clreplay run`

use super::flags::{self, Select};
use super::list::MANY;
use super::reports::{print_beside, report_path, write_json, write_report};
use crate::report::{self, html, junit, text};
use crate::ui;
use anyhow::{Result, bail, ensure};
use clreplay_engine::compare::Side;
use clreplay_engine::input::Input;
use clreplay_engine::replay::{Config, Outcome, Replayed, Replayer, dump, reference};
use clreplay_engine::rules::Rules;
use clreplay_engine::verdict::{NothingToJudge, Status};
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
    #[arg(long, value_name = "FILE", value_parser = report_path())]
    json: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE", value_parser = report_path())]
    junit: Option<PathBuf>,
    /// Write the report as one web page, with pictures of what differs
    #[arg(long, value_name = "FILE", value_parser = report_path())]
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
        print_beside(self.reports(), text);
    }
}

#[derive(Clone, Copy)]
struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    fn parse(text: &str) -> Result<Shard, &'static str> {
        let shard = text.split_once('/').and_then(|(i, n)| {
            Some(Shard {
                index: i.parse().ok()?,
                count: n.parse().ok()?,
            })
        });
        shard
            .filter(|it| (1..=it.count).contains(&it.index))
            .ok_or("write I/N with I from 1 to N, such as 2/4")
    }

    /// Neighbours share programs, so a run of them needs the fewest builds.
    fn of(self, total: usize) -> Range<usize> {
        let border =
            |index: u32| (total as u128 * u128::from(index)).div_ceil(self.count.into()) as usize;
        border(self.index - 1)..border(self.index)
    }
}

/// What is known of the suite so far.
#[derive(Default)]
struct Results {
    outcomes: Vec<Outcome>,
    errors: Vec<String>,
    warnings: Vec<String>,
    statuses: Vec<Status>,
    gallery: html::Gallery,
}

impl Results {
    fn fail(&mut self, error: anyhow::Error) {
        self.statuses.push(crate::exit::status_of(&error));
        self.errors.push(format!("{error:#}"));
        ui::error(format_args!("{error:#}"));
    }

    fn warn(&mut self, warning: String) {
        ui::warn(&warning);
        self.warnings.push(warning);
    }

    fn status(&self, allow_unjudged: bool) -> Status {
        let judged = self
            .outcomes
            .iter()
            .filter(|it| !(allow_unjudged && it.is_excusable()))
            .map(Outcome::status);
        Status::worst(judged.chain(self.statuses.iter().copied()))
    }

    /// A report that cannot be written does not stop the others. Scripts read the JSON's status, so that comes last.
    fn write(&mut self, output: &Output) {
        let allow = output.allow_unjudged;
        if let Some(path) = &output.junit {
            let text = junit::document(&self.outcomes, &self.errors, allow);
            text.and_then(|text| write_report(path, text.trim_end()))
                .unwrap_or_else(|error| self.fail(error));
        }
        if let Some(path) = &output.html {
            let text = html::page(
                &self.outcomes,
                &self.errors,
                &self.warnings,
                self.status(allow),
                &self.gallery,
            );
            text.and_then(|text| write_report(path, &text))
                .unwrap_or_else(|error| self.fail(error));
        }
        if let Some(path) = &output.json {
            let json = serde_json::json!({
                "status": crate::exit::code(self.status(allow)), "summary": report::counts(&self.outcomes),
                "errors": self.errors, "warnings": self.warnings, "launches": self.outcomes
            });
            write_json(path, &json).unwrap_or_else(|error| self.fail(error));
        }
    }
}

pub fn run(args: Args) -> Result<Status> {
    let Args {
        bundles,
        output,
        replay,
        select,
        shard,
    } = args;
    let paths: Vec<_> = output.reports().collect();
    ensure!(
        (1..paths.len()).all(|at| !paths[..at].contains(&paths[at])),
        "two reports cannot go to one place"
    );
    let mut results = Results::default();
    // The reports are written whatever happens, so that none from an earlier run is taken for this one's.
    let ran = replay.into_config().and_then(|config| {
        // One bundle that will not open does not stop the others.
        let open = |path: &PathBuf| crate::open::open(path).and_then(|input| Rules::of(&input).map(|_| input));
        let inputs = crate::open::find(&bundles, |warning| results.warn(warning))?;
        let inputs: Vec<_> =
            inputs.iter().filter_map(|it| open(it).map_err(|error| results.fail(error)).ok()).collect();
        let (mut unmatched, selection) = (select.parts(), select.into_selection());
        for input in &inputs {
            let mut lacks = |cause| results.fail(NothingToJudge(format!("{}: {cause}", input.name.display())).into());
            if input.bundle.manifest.incomplete && !output.allow_unjudged {
                lacks("its capture lost launches; --allow-unjudged accepts that");
            }
            if input.is_awaited(&selection) {
                lacks("its capture is still running; wait for it, or name launches that are there with -n");
            }
            unmatched.strike(input);
        }
        if inputs.is_empty() {
            return Ok(());
        }
        let work = plan(&inputs, &selection, shard)?;
        unmatched.warnings().for_each(|warning| results.warn(warning));
        replay_suite(config, &inputs, &work, &output, &mut results)
    });
    ran.unwrap_or_else(|error| results.fail(error));
    results.write(&output);
    Ok(results.status(output.allow_unjudged))
}

/// The launches to replay from each bundle.
fn plan<'a>(
    inputs: &'a [Input],
    selection: &Selection,
    shard: Option<Shard>,
) -> Result<Vec<Vec<Entry<'a>>>> {
    let mut work: Vec<_> = inputs
        .iter()
        .map(|input| input.bundle.select(selection))
        .collect();
    let total = work.iter().map(Vec::len).sum();
    if total == 0 {
        bail!(NothingToJudge(
            inputs
                .iter()
                .take(5)
                .map(|input| input.why_nothing().to_string())
                .collect::<Vec<_>>()
                .join("\n")
        ));
    }
    let (ours, mut positions) = (shard.map_or(0..total, |shard| shard.of(total)), 0..);
    if ours.is_empty() {
        bail!(NothingToJudge(format!(
            "this shard is empty: the suite has only {}",
            ui::count(total, "launch")
        )));
    }
    work.iter_mut().for_each(|entries| {
        entries.retain(|_| positions.next().is_some_and(|at| ours.contains(&at)))
    });
    Ok(work)
}

fn replay_suite(
    config: Config,
    inputs: &[Input],
    work: &[Vec<Entry>],
    output: &Output,
    results: &mut Results,
) -> Result<()> {
    let mut replayer = Replayer::new(config)?;
    let mut idle_types = replayer.config.types.clone();
    for (index, (input, entries)) in inputs.iter().zip(work).enumerate() {
        if input.bundle.manifest.count() == 0 {
            results.fail(input.why_nothing().into());
        }
        if entries.is_empty() {
            continue;
        }
        let mut dump = output.dump.clone();
        if inputs.len() > 1 {
            output.print(&format!(
                "{}\n",
                console::style(ui::escape(input.name.display())).bold()
            ));
            let name =
                dump::file_name(&input.name.file_stem().unwrap_or_default().to_string_lossy());
            dump = dump.map(|folder| folder.join(format!("{index}-{name}")));
        }
        replay_bundle(
            &mut replayer,
            input,
            entries,
            output,
            dump.as_deref(),
            results,
        )?;
        idle_types.retain(|rule| !replayer.can_apply(input, rule));
        for rule in Rules::of(input)?
            .0
            .iter()
            .filter(|rule| !replayer.can_apply(input, rule))
        {
            results.warn(format!("{} matches nothing in the bundle", rule.origin));
        }
    }
    idle_types.iter().for_each(|rule| {
        results.warn(format!(
            "{} matches no buffer or image argument",
            rule.origin
        ))
    });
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
    input
        .bundle
        .manifest
        .notes
        .iter()
        .for_each(|note| output.print(&format!("note: {}\n", ui::escape(note))));
    let mut printer = text::Printer::new(entries, output.verbose || entries.len() <= MANY);
    let bar = ui::progress("replaying", entries.len() as u64, false);
    let (formats, mut last_line) = (output.formats.into_formats(), String::new());
    for &entry in entries {
        bar.set_message(ui::escape(entry.kernel));
        let Replayed {
            outcome,
            subject,
            after,
        } = replayer.replay(input, entry);
        let text = printer.launch(&outcome);
        if !text.is_empty() {
            bar.suspend(|| output.print(&text));
            last_line = text;
        }
        bar.inc(1);
        let draws = output.html.is_some() && !outcome.differences.is_empty();
        let position = results.outcomes.len();
        results.outcomes.push(outcome);
        let Some((subject, after)) = subject.zip(after) else {
            continue;
        };
        let checks = if draws || formats.npy {
            replayer.checks(&subject)
        } else {
            Vec::new()
        };
        let (launch, actual) = (
            &subject.launch,
            Side {
                chunks: replayer.chunks(input),
                contents: &after,
            },
        );
        if let Some(folder) = dump {
            dump::write(
                &folder.join(dump::folder_name(launch)),
                launch,
                actual,
                formats,
                &checks,
            )?;
        }
        if draws && let Some(contents) = &reference(launch) {
            let sides = [Side { contents, ..actual }, actual];
            results.gallery.add(
                position,
                &results.outcomes[position],
                launch,
                &checks,
                sides,
            )?;
        }
    }
    drop(bar);
    output.print(if last_line.ends_with("\n\n") {
        ""
    } else {
        "\n"
    });
    Ok(())
}
