//! `clreplay reduce`: shrinks a failing launch, writes it as a new bundle, and replays that.

use super::cautions;
use super::diagnose::report_bad_input;
use super::flags::{self, Select, Typing, seconds};
use crate::exit::NotJudged;
use crate::report::text;
use crate::{interrupt, open, ui};
use anyhow::Result;
use clreplay_engine::internal::cancel::Cancel;
use clreplay_engine::internal::pack::{Output, Overwrite};
use clreplay_engine::internal::reduce::{
    self, Case, Confirmation, Depth, GoodConfiguration, Progress, ReduceError, Reducer, Stop,
};
use clreplay_engine::{Input, Options, Outcome, Replayer, Status};
use clreplay_format::bundle::IndexEntry;
use clreplay_format::kernel_name::readable;
use clreplay_format::launch::LaunchId;
use indicatif::ProgressBar;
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
    fn into_configuration(self) -> GoodConfiguration {
        GoodConfiguration {
            device: self.good_device,
            options: self.good_options,
            add_options: self.good_add_options,
        }
    }
}

pub fn run(args: Args) -> Result<Status> {
    reduce_bundle(args).map_err(|error| match error.downcast_ref::<ReduceError>() {
        Some(cause) if cause.status() == Status::NotJudged => NotJudged(error).into(),
        _ => error,
    })
}

fn reduce_bundle(args: Args) -> Result<Status> {
    let input = open::open(&args.bundle)?;
    let options = args.replay.into_options()?;
    let chosen = args.select.choose(&input, Typing::Compiled(&options))?;
    let entries = chosen.entries;
    let target = Target::check(&args.output, args.force)?;
    // Its status is of no account: lost launches take nothing from a failure that is found.
    cautions::of_capture(&input, &chosen.selection)?;
    let depth = if args.cvise {
        reduce::check_cvise()?;
        Depth::Bodies
    } else {
        Depth::Declarations
    };
    let mut replayer = open::replayer(&options)?;
    cautions::of_rules(&mut replayer, &input, &options)?;
    let source_status = cautions::of_source(&input, &entries, &options);

    let good = args.good.into_configuration();
    let choice = choose(&mut replayer, &input, &entries, &options, &good)?;
    let Some(id) = choice.launch else {
        return Ok(choice.status);
    };
    let case = Case::prepare(&mut replayer, &input, id, &options, &good)?;
    let status = reduce_case(replayer, case, depth, args.budget, &target)?;
    Ok(Status::worst([status, choice.status, source_status]))
}

/// The launch to reduce, if there is one, and the status that the search for it calls for.
struct Choice {
    launch: Option<LaunchId>,
    status: Status,
}

/// Takes the one selected launch, or else the first that fails.
fn choose(
    replayer: &mut Replayer,
    input: &Input,
    entries: &[IndexEntry],
    options: &Options,
    good: &GoodConfiguration,
) -> Result<Choice> {
    if let [only] = entries {
        return Ok(Choice {
            launch: Some(only.id),
            status: Status::Passed,
        });
    }
    let mut damaged = 0;
    let on_bad_input = |entry: IndexEntry, outcome: &Outcome| {
        report_bad_input(entry, outcome);
        damaged += 1;
    };
    let cancel = Cancel::default();
    let failing = reduce::first_failing(
        replayer,
        input,
        entries,
        options,
        good,
        &cancel,
        on_bad_input,
    )?;

    match failing {
        Some(entry) => ui::say(format_args!(
            "taking {} ({}), the first that fails; -n chooses",
            entry.id,
            ui::escape(readable(entry.kernel))
        )),
        None => {
            let noun = if damaged > 0 {
                "other launch"
            } else {
                "launch"
            };
            let intact = ui::count(entries.len() - damaged, noun);
            ui::error(format_args!(
                "there is nothing to reduce: of {intact}, none fails"
            ));
        }
    }
    let status = match failing {
        _ if damaged > 0 => Status::BadInput,
        None => Status::NotJudged,
        Some(_) => Status::Passed,
    };
    Ok(Choice {
        launch: failing.map(|entry| entry.id),
        status,
    })
}

fn reduce_case(
    replayer: Replayer,
    case: Case,
    depth: Depth,
    budget: Duration,
    target: &Target,
) -> Result<Status> {
    let bar = ui::item_progress("reducing", budget.as_secs() as usize);
    let on_progress = |progress| show_progress(&bar, progress);
    // Until the symptom is known there is nothing to keep, so Ctrl-C may simply end the process.
    let mut reducer = Reducer::start(replayer, case, &Cancel::default(), on_progress)?;
    let cancel = interrupt::catch();
    let start = format!("{}; starting from {}", reducer.symptom(), reducer.size());
    bar.suspend(|| ui::say(start));
    let ending = reducer.run(depth, budget, &cancel, on_progress);
    bar.finish_and_clear();

    // Whatever has ended the search, even an error, the best case is written first.
    target.write(&reducer)?;
    if let Some(stop) = ending? {
        let name = target.name();
        ui::say(format_args!("{stop}; reduce {name} again to go on"));
        if stop == Stop::Cancelled {
            interrupt::check()?;
        }
    }
    let result = open::open(target.path)?;
    Ok(report_confirmation(reducer.confirm(&result, &cancel)?))
}

fn show_progress(bar: &ProgressBar, progress: Progress) {
    match progress {
        Progress::FindingSymptom => bar.set_message("running it as it is"),
        Progress::FindingFaults => bar.set_message("looking for faults that it has already"),
        Progress::Spent(time) => bar.set_position(time.as_secs()),
        Progress::Shrunk(size) => bar.set_message(size.to_string()),
        Progress::PassEnded(pass, size) => bar.suspend(|| ui::say(format_args!("{pass}: {size}"))),
        Progress::Warning(warning) => bar.suspend(|| ui::warn(warning)),
    }
}

fn report_confirmation(confirmation: Confirmation) -> Status {
    let describe = |outcome: &Outcome| {
        let details = ui::indent(&text::details(outcome), 2);
        format!("{}\n{details}", outcome.verdict.name())
    };
    match confirmation {
        Confirmation::StillFails(outcome) => {
            ui::out(format_args!("it still fails: {}", describe(&outcome)));
            Status::Passed
        }
        Confirmation::Unconfirmed(outcome) => {
            ui::error(format_args!(
                "the result does not fail in the same way, so the failure may come and go. It \
                 gave: {}",
                describe(&outcome)
            ));
            Status::NotJudged
        }
    }
}

/// Where the reduced bundle goes.
struct Target<'a> {
    path: &'a Path,
    is_zip: bool,
    overwrite: Overwrite,
}

impl<'a> Target<'a> {
    /// Refuses a name that is taken, before the search and not after it. Nothing is made yet, so
    /// nothing is left behind if the search is killed.
    fn check(path: &'a Path, is_forced: bool) -> Result<Target<'a>> {
        let extension = path.extension().unwrap_or_default();
        let is_zip = extension.eq_ignore_ascii_case("zip");
        let overwrite = Overwrite::forced(is_forced && is_zip);
        Output::check(path, overwrite)?;
        Ok(Target {
            path,
            is_zip,
            overwrite,
        })
    }

    fn name(&self) -> String {
        ui::escape(self.path.display())
    }

    /// Writes the reducer's best case, and says so. Ctrl-C does not stop it.
    fn write(&self, reducer: &Reducer) -> Result<()> {
        let output = Output::new(self.path, self.overwrite, Cancel::default())?;
        let result = reducer.result()?;
        let bar = ui::byte_progress("packing", result.memory_bytes());
        result.write(reducer.chunks(), &output, |bytes| bar.inc(bytes))?;
        drop(bar);

        let mut written = self.name();
        if self.is_zip {
            written += &format!(" ({})", ui::size(output.finish_as_zip()?));
        } else {
            output.finish_as_folder()?;
        }
        for caveat in reducer.caveats() {
            ui::say(format_args!("note: {caveat}"));
        }
        let trials = ui::count(reducer.trials(), "trial");
        let size = reducer.size();
        ui::out(format_args!("wrote {written} after {trials}: {size}"));
        Ok(())
    }
}
