//! `clreplay accept`: makes a replay's outputs the reference.

use super::cautions;
use super::flags::{self, Select, Typing};
use super::reports::print_beside;
use crate::report::text;
use crate::{exit, open, ui};
use anyhow::{Context, Result, ensure};
use clreplay_engine::internal::accept::{Accepted, Conclusion, Dropped, Lock, Revision, Scope};
use clreplay_engine::{Input, Options, Replayer, Status};
use clreplay_format::bundle::{self, IndexEntry};
use std::path::{Path, PathBuf};

/// How often each launch is run, unless `--repeat` says.
const DEFAULT_RUNS: u32 = 3;
/// The fewest runs that can show a kernel to disagree with itself.
const MIN_RUNS: u32 = 2;

#[derive(clap::Args)]
#[command(mut_arg("repeat", |arg| arg.help(repeat_help())))]
pub struct Args {
    /// Bundles, or folders to search for them
    #[arg(value_name = "BUNDLE", required = true)]
    bundles: Vec<PathBuf>,
    /// Store the outputs for this device alone, and keep those of the others
    #[arg(long)]
    per_device: bool,
    #[command(flatten)]
    replay: flags::Replay,
    #[command(flatten)]
    select: Select,
}

fn repeat_help() -> String {
    format!(
        "Run each launch N times, at least {MIN_RUNS}, to see that its outputs are steady \
         [default: {DEFAULT_RUNS}]"
    )
}

/// Runs the command. A bundle that cannot be changed does not stop the others.
pub fn run(args: Args) -> Result<Status> {
    let options = args.replay.into_options(DEFAULT_RUNS)?;
    ensure!(
        options.runs >= MIN_RUNS,
        "--repeat must be at least {MIN_RUNS}: one run cannot show that a kernel disagrees with \
         itself"
    );
    let scope = if args.per_device {
        Scope::Device
    } else {
        Scope::Launch
    };
    let mut unmatched = args.select.terms();
    let selection = args.select.widest_selection();
    let paths = open::find(&args.bundles, ui::warn)?;
    let mut replayer = open::replayer(&options)?;
    if !options.types.is_empty() {
        // A bundle that does not open is reported in its turn.
        let inputs: Vec<Input> = paths.iter().flat_map(Input::open).collect();
        cautions::misfits::of_flags(&mut replayer, inputs.iter(), &selection, &options)?;
    }

    let mut statuses = Vec::new();
    let mut unselected = Vec::new();
    for path in paths {
        let (input, _lock) = match open_locked(&path) {
            Ok(opened) => opened,
            Err(error) => {
                statuses.push(report_error(&error));
                continue;
            }
        };
        unmatched.remove_matched(&input);
        match args.select.among(&input, Typing::Compiled(&options)) {
            Ok(chosen) if !chosen.entries.is_empty() => {
                chosen.announce_hits();
                // What is there can be accepted. The losses stay, for a replay to report.
                cautions::of_losses(&input, &chosen.selection);
                let accepted = accept(&mut replayer, &input, &chosen.entries, &options, scope);
                statuses.push(accepted.unwrap_or_else(|error| report_error(&error)));
            }
            Ok(chosen) if input.bundle.manifest.count() == 0 => {
                ui::error(chosen.why_empty());
                statuses.push(Status::NotJudged);
            }
            Ok(chosen) => unselected.push(chosen.why_empty()),
            Err(error) => statuses.push(report_error(&error)),
        }
    }

    if statuses.is_empty() {
        return Err(exit::not_judged(ui::join(unselected, "\n")));
    }
    for warning in unmatched.warnings() {
        ui::warn(warning);
    }
    Ok(Status::worst(statuses))
}

/// Prints why a bundle cannot be changed, and returns the status for that.
fn report_error(error: &anyhow::Error) -> Status {
    ui::error(format_args!("{error:#}"));
    Status::BadInput
}

/// Opens a bundle that can be changed. The lock keeps other processes from changing it too.
fn open_locked(path: &Path) -> Result<(Input, Lock)> {
    let lock = Lock::take(&open::open(path)?)?;
    Ok((lock.reopen()?, lock))
}

/// Replays the launches of one bundle, and stores what is new if all of them give steady outputs.
fn accept(
    replayer: &mut Replayer,
    input: &Input,
    entries: &[IndexEntry],
    options: &Options,
    scope: Scope,
) -> Result<Status> {
    let name = ui::escape(input.name.display());
    let mut revision = Revision::start(replayer, input, entries, options, scope)
        .with_context(|| format!("{name}: not changed"))?;

    cautions::of_rules_in_suite(replayer, input, options)?;

    let mut printer = text::Printer::new(entries, false);
    let bar = ui::item_progress("replaying", entries.len());
    for &entry in entries {
        let replay = replayer.replay(input, entry, options);
        bar.suspend(|| print_beside([], &printer.launch(&replay.outcome)));
        bar.inc(1);
        revision.add(replayer, &replay)?;
    }
    drop(bar);

    match revision.finish()? {
        Conclusion::Refused { launches, status } => {
            ui::out(format_args!(
                "{name}: not changed, since {} gave no steady outputs; select the others with -n \
                 or -k",
                ui::count(launches, "launch")
            ));
            Ok(status)
        }
        Conclusion::Accepted(accepted) => {
            ui::out(format_args!("{name}: {}", summary(&accepted, scope)));
            for dropped in &accepted.dropped {
                ui::warn(format_args!("{name}: {}", loss(dropped)));
            }
            match accepted.sweep_error {
                Some(error) => Err(error).context(format!("{name}: unused files are left in it")),
                None => Ok(Status::Passed),
            }
        }
    }
}

/// Words what was stored.
fn summary(accepted: &Accepted, scope: Scope) -> String {
    let launches = |count: usize| ui::count(count, "launch");
    let mut summary = match (accepted.new_outputs, accepted.new_programs) {
        (0, 0) => "nothing to accept".into(),
        (outputs, 0) if scope == Scope::Device => {
            format!("accepted this device's outputs for {}", launches(outputs))
        }
        (outputs, 0) => format!("accepted new outputs for {}", launches(outputs)),
        (0, programs) => format!(
            "stored a new program for {}, with the same outputs",
            launches(programs)
        ),
        (outputs, programs) => format!(
            "accepted new outputs for {}, and a new program for {programs}",
            launches(outputs)
        ),
    };
    if accepted.expected_failures > 0 {
        let failures = launches(accepted.expected_failures);
        summary += &format!("; left alone {failures} that failed as expected");
    }
    if accepted.upgraded {
        let format = bundle::FORMAT;
        summary += &format!("; that took format {format}, so the bundle was upgraded");
    }
    summary
}

/// Words that a device has lost references.
fn loss(Dropped { device, launches }: &Dropped) -> String {
    format!(
        "dropped the reference of {} from {}; `accept --per-device` on that device stores a new one",
        ui::escape(device),
        ui::count(*launches, "launch")
    )
}
