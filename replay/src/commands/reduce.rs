//! `clreplay reduce`

use super::cautions;
use super::flags::{self, Select, seconds};
use crate::ui;
use anyhow::{Context, Result, bail};
use clreplay_engine::input::Input;
use clreplay_engine::old::{Config, Edits, Replayer, Subject};
use clreplay_engine::pack::{Parcel, Staged};
use clreplay_engine::reduce::{self, Case, Reducer, Setup, Stop};
use clreplay_engine::verdict::{Interrupted, Status};
use clreplay_engine::worker::without_foreign_options;
use clreplay_format::bundle::Entry;
use clreplay_format::launch::LaunchId;
use clreplay_recorder::os;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle: a folder or a zip
    bundle: PathBuf,
    /// The bundle to write: a zip if its name ends in .zip, or else a folder
    #[arg(short, long, value_name = "SMALL")]
    output: PathBuf,
    /// Replace the zip if it exists
    #[arg(short, long)]
    force: bool,
    /// Stop after this long, and keep the best result so far
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    budget: Duration,
    /// Go on into the kernel's body with C-Vise, which needs Oclgrind too
    #[arg(long)]
    cvise: bool,
    #[command(flatten)]
    good: Good,
    #[command(flatten)]
    replay: flags::Run,
    #[command(flatten)]
    select: Select,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The configuration that gives the right results")]
struct Good {
    /// Its device [default: the failing one]
    #[arg(long, value_name = "DEVICE")]
    good_device: Option<String>,
    /// Its build options [default: the recorded ones]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    good_options: Option<String>,
    /// Options to add to those, such as -cl-opt-disable
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    good_add_options: Option<String>,
}

impl Good {
    /// `None` if it would be the failing configuration again.
    fn setup(&self, replayer: &mut Replayer, bad: &Subject) -> Result<Option<Setup>> {
        let (options, add_options) = (self.good_options.clone(), self.good_add_options.clone());
        let edits = Edits {
            options,
            add_options,
            ..replayer.config.edits.clone()
        };
        let program = edits.apply(&bad.recorded, &bad.launch.kernel)?;
        let device = self
            .good_device
            .as_deref()
            .map_or(Ok(bad.device), |wanted| replayer.runner.find(wanted))?;
        let failing = std::mem::replace(&mut replayer.config.edits, edits);
        let checked = replayer.check_signature(&Subject {
            program: program.clone(),
            device,
            ..bad.clone()
        });
        replayer.config.edits = failing;
        checked.context("in the good configuration")?;
        Ok((device != bad.device || program != bad.program).then_some(Setup { program, device }))
    }
}

/// The one selected launch, or else the first that fails, or that the two configurations disagree on. Damage on the
/// way is reported, and added to `statuses`.
fn choose(
    replayer: &mut Replayer,
    input: &Input,
    entries: &[Entry],
    good: &Good,
    statuses: &mut Vec<Status>,
) -> Result<Option<LaunchId>> {
    if let [only] = entries {
        return Ok(Some(only.id));
    }
    for &entry in entries {
        let replayed = replayer.replay(input, entry);
        let status = replayed.outcome.verdict.status();
        let Some(bad) = replayed.subject.filter(|_| status != Status::BadInput) else {
            ui::error(format_args!(
                "{}: {}",
                entry.id,
                replayed.outcome.reason.unwrap_or_default()
            ));
            statuses.push(Status::BadInput);
            continue;
        };
        let fails = match (replayed.after, good.setup(replayer, &bad)?) {
            (Some(after), Some(Setup { program, device })) => {
                let Ok(right) = replayer.run(
                    input,
                    &Subject {
                        program,
                        device,
                        ..bad.clone()
                    },
                ) else {
                    continue;
                };
                clreplay_engine::compare::verdict(&replayer.compare(
                    input,
                    &bad,
                    &right.after,
                    &after,
                )?)
                .status()
                    == Status::Failed
            }
            _ => status == Status::Failed,
        };
        if fails {
            ui::say(format_args!(
                "taking {} ({}), the first that fails; -n chooses",
                entry.id,
                ui::escape(entry.kernel)
            ));
            return Ok(Some(entry.id));
        }
    }
    Ok(None)
}

/// The best case as a bundle that fails when it is run with no option.
fn parcel(reducer: &Reducer, input: &Input) -> Result<Parcel> {
    let (Case { bad, good }, devices) = (reducer.best(), reducer.replayer.runner.devices());
    let mut parcel = Parcel::gather(&input.bundle, [bad.launch.id()])?;
    let mut launch = bad.launch;
    // Another vendor's options were left out for the launch's own device, which is about to be forgotten.
    let (program, _) = without_foreign_options(&bad.program, &launch.device, &devices[bad.device]);
    launch.device = devices[bad.device].device.clone();
    let has_reference = good.is_some();
    parcel.manifest.incomplete = false;
    parcel.manifest.notes = vec![match good {
        Some(good) => {
            let options = good
                .program
                .parts()
                .first()
                .and_then(|part| part.options.clone())
                .unwrap_or_default();
            format!(
                "reduced; the reference comes from {}, with the options \"{options}\"",
                devices[good.device].device
            )
        }
        None => "reduced; it has no reference".into(),
    }];
    // They speak of elements and verdicts that are no longer there.
    parcel.rules = None;
    parcel.programs.insert(launch.program.clone(), program);
    parcel
        .launches
        .retain(|earlier| earlier.id() != launch.id());
    parcel.launches.push(launch);
    if has_reference {
        // It comes from these very inputs and earlier launches, whatever the capture missed.
        let first = parcel
            .launches
            .iter()
            .rposition(|it| !it.gaps.is_empty())
            .map_or(0, |at| at + 1);
        parcel.launches.drain(..first);
        parcel
            .launches
            .first_mut()
            .into_iter()
            .for_each(|first| first.follows = None);
        parcel
            .launches
            .last_mut()
            .into_iter()
            .for_each(|last| last.doubts.clear());
    }
    Ok(parcel)
}

/// Replays what was written, as its receiver will.
fn confirm(reducer: &Reducer, path: &Path, id: LaunchId, config: Config) -> Result<Status> {
    let input = crate::open::open(path)?;
    let mut replayer = Replayer::new(Config {
        edits: Edits {
            trust_options: true,
            ..Edits::default()
        },
        ..config
    })?;
    let entries = input.bundle.manifest.entries();
    let entry = entries
        .into_iter()
        .find(|entry| entry.id == id)
        .context("the result lacks its launch")?;
    let mut last = String::new();
    for _ in 0..5 {
        let replayed = replayer.replay(&input, entry);
        // Ctrl-C reaches the worker too, and its death is not the kernel's doing.
        if let Some(signal) = os::take_signal() {
            bail!(Interrupted(signal));
        }
        last = format!(
            "{}\n{}",
            replayed.outcome.verdict.name(),
            ui::indent(replayed.outcome.reason.as_deref().unwrap_or_default(), 2) // OLD
        );
        if reducer.recognizes(&replayed, &replayer, &input)? {
            ui::out(format_args!("it still fails: {last}"));
            return Ok(Status::Passed);
        }
    }
    ui::error(format_args!(
        "the result does not fail in the same way, so the failure may come and go. It gave: {last}"
    ));
    Ok(Status::NotJudged)
}

pub fn run(args: Args) -> Result<Status> {
    let (input, config) = (crate::open::open(&args.bundle)?, args.replay.into_config()?);
    let entries = args.select.of(&input)?;
    let is_zip = args
        .output
        .extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("zip"));
    // A name that is taken is refused now, and nothing is left behind should the search be killed.
    Staged::check(&args.output, args.force && is_zip)?;
    // Launches that the capture lost take nothing from a failure that is found.
    cautions::of_capture(&input, &args.select.into_selection())?;
    args.cvise.then(reduce::check_body_tools).transpose()?;
    let mut replayer = Replayer::new(config.clone())?;
    cautions::of_rules_old(&mut replayer, &input)?;
    let mut statuses = Vec::new();
    let Some(id) = choose(&mut replayer, &input, &entries, &args.good, &mut statuses)? else {
        let intact = ui::count(
            entries.len() - statuses.len(),
            if statuses.is_empty() {
                "launch"
            } else {
                "other launch"
            },
        );
        ui::error(format_args!(
            "there is nothing to reduce: of {intact}, none fails"
        ));
        return Ok(Status::worst(
            statuses.into_iter().chain([Status::NotJudged]),
        ));
    };
    let bad = replayer.load(&input, id)?;
    replayer.check_signature(&bad)?;
    let case = Case {
        good: args.good.setup(&mut replayer, &bad)?,
        bad,
    };
    let before = case.size();
    let mut reducer = Reducer::start(replayer, &input, case, args.budget)?;
    ui::say(format_args!(
        "{}; starting from {before}",
        reducer.symptom()
    ));
    // Whatever ends the search, the best case is kept.
    let ended = reducer.run(args.cvise);

    let staged = Staged::new(&args.output, args.force && is_zip)?.uninterruptible();
    parcel(&reducer, &input)?.write(reducer.replayer.chunks(&input), &staged)?;
    let size = match is_zip {
        true => format!(" ({})", ui::size(staged.finish_as_zip()?)),
        false => staged.finish_as_folder().map(|()| String::new())?,
    };
    reducer
        .caveats()
        .iter()
        .for_each(|caveat| ui::say(format_args!("note: {caveat}")));
    let (name, trials) = (
        ui::escape(args.output.display()),
        ui::count(reducer.trials, "trial"),
    );
    ui::out(format_args!(
        "wrote {name}{size} after {trials}: {}",
        reducer.best().size()
    ));
    let stop = ended?;
    stop.inspect(|stop| ui::say(format_args!("{stop}; reduce {name} again to go on")));
    match stop {
        Some(Stop::Signal(signal)) => bail!(Interrupted(signal)),
        Some(Stop::Budget) | None => {
            statuses.push(confirm(&reducer, &args.output, id, config)?);
            Ok(Status::worst(statuses))
        }
    }
}
