//! `clreplay bench`: times launches, and sweeps local sizes, build options and sources.

use super::cautions;
use super::flags::{self, Select, Typing};
use super::reports::{conclude, print_beside, report_path};
use crate::{exit, open, report, ui};
use anyhow::{Result, bail, ensure};
use clreplay_engine::internal::bench::{Local, Progress, Ranking, Sweep, Variant};
use clreplay_engine::internal::rules::Rules;
use clreplay_engine::{Input, Options, Status};
use clreplay_format::bundle::IndexEntry;
use clreplay_format::launch::sizes;
use std::path::PathBuf;

/// How many runs of each variant are timed, unless `--repeat` says.
const DEFAULT_RUNS: u32 = 10;

#[derive(clap::Args)]
#[command(mut_arg("repeat", |arg| arg.help(repeat_help())))]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    /// Also try these local sizes: 64,16x8; `auto` is the driver's choice, and `all` the usual
    /// powers of two
    #[arg(long, value_name = "SIZES", value_delimiter = ',')]
    sweep_local: Vec<Local>,
    /// Also try with these build options added; give it once for each variant
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    sweep_options: Vec<String>,
    /// Also try this file or folder, as --source takes it; give it once for each variant
    #[arg(long, value_name = "PATH")]
    sweep_source: Vec<PathBuf>,
    /// Write the results as JSON; - is standard output
    #[arg(long, value_name = "FILE", value_parser = report_path())]
    json: Option<PathBuf>,
    /// Exit with 0 where variants are unchecked or unsupported, or launches lost, and none fails
    #[arg(long)]
    allow_unjudged: bool,
    #[command(flatten)]
    replay: flags::Replay,
    #[command(flatten)]
    select: Select,
}

fn repeat_help() -> String {
    format!("Time N runs of each variant, after one that warms up [default: {DEFAULT_RUNS}]")
}

/// Runs the command.
pub fn run(args: Args) -> Result<Status> {
    conclude(args.json.as_deref(), open_and_time(&args))
}

/// Times the selected launches, and returns the status and the fields of the JSON report.
fn open_and_time(args: &Args) -> Result<(Status, serde_json::Value)> {
    let options = args.replay.clone().into_options(DEFAULT_RUNS)?;
    let input = open::open(&args.bundle)?;
    // A mistake in the rules is reported once, and not for every variant.
    Rules::read(&input.bundle, &input.name)?;
    let sweep = sweep(args, options.runs)?;
    let chosen = args.select.choose(&input, Typing::Compiled(&options))?;
    let entries = launches_to_time(chosen.entries, &input, &sweep)?;
    let rankings = time_launches(args, &input, entries, &sweep, &options)?;

    let selection = chosen.selection;
    let mut of_capture = cautions::of_losses(&input, &selection);
    if args.allow_unjudged && !input.is_awaited(&selection) {
        of_capture = Status::Passed;
    }
    let report = serde_json::json!({ "losses": input.losses(&selection), "launches": rankings });
    Ok((Status::worst([of_capture, status(args, &rankings)]), report))
}

/// Sweeps each selected launch, and prints its ranking.
fn time_launches(
    args: &Args,
    input: &Input,
    entries: Vec<IndexEntry>,
    sweep: &Sweep,
    options: &Options,
) -> Result<Vec<Ranking>> {
    for note in cautions::capture_notes(input) {
        print_beside(&args.json, &format!("{note}\n"));
    }

    let mut replayer = open::replayer(options)?;
    cautions::of_rules(&mut replayer, input, options)?;
    let mut rankings = Vec::new();
    for entry in entries {
        let bar = ui::item_progress("timing", 0);
        let show_progress = |Progress { done, total }| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        };
        let ranking = sweep.run(&mut replayer, input, entry, options, show_progress);
        drop(bar);
        print_beside(&args.json, &report::bench::ranking(&ranking));
        rankings.push(ranking);
    }
    Ok(rankings)
}

/// Returns the sweep that the flags ask for.
fn sweep(args: &Args, timed_runs: u32) -> Result<Sweep> {
    for source in &args.sweep_source {
        ensure!(
            source.exists(),
            "--sweep-source {}: there is no such file or folder",
            source.display()
        );
    }
    Ok(Sweep {
        locals: args.sweep_local.clone(),
        options: args.sweep_options.clone(),
        sources: args.sweep_source.clone(),
        timed_runs,
    })
}

/// Returns the selected launches, without the builds that were saved in place of one.
fn launches_to_time<'a>(
    mut entries: Vec<IndexEntry<'a>>,
    input: &Input,
    sweep: &Sweep,
) -> Result<Vec<IndexEntry<'a>>> {
    entries.retain(|entry| !entry.id.build);
    if entries.is_empty() {
        return Err(exit::not_judged(format!(
            "{} holds a build, and no launch to time",
            input.name.display()
        )));
    }
    if let Some(size) = sweep.useless_local_size(input, &entries) {
        bail!(
            "--sweep-local {}: no selected launch has so many dimensions",
            sizes(size)
        );
    }
    Ok(entries)
}

/// Returns the worst status of the variants.
fn status(args: &Args, rankings: &[Ranking]) -> Status {
    let variants = rankings.iter().flat_map(|ranking| &ranking.variants);
    let counts = |variant: &&Variant| !(args.allow_unjudged && variant.is_excusable());
    Status::worst(variants.filter(counts).map(Variant::status))
}
