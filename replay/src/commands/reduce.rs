//! `clreplay reduce`

use super::flags::{self, Select, seconds};
use crate::input::{self, Input};
use crate::pack::{Parcel, Staged};
use crate::reduce::{self, Case, Reducer, Setup, Stop};
use crate::replay::{Config, Edits, Replayer, Subject};
use crate::report::text;
use crate::status::{FAILED, NOT_JUDGED, NothingToJudge, PASSED};
use crate::ui;
use anyhow::{Context, Result};
use clreplay_format::bundle::Entry;
use clreplay_format::launch::LaunchId;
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
    replay: flags::Replay,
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
    fn setup(&self, replayer: &Replayer, bad: &Subject) -> Result<Option<Setup>> {
        let (options, add_options) = (self.good_options.clone(), self.good_add_options.clone());
        let edits = Edits { options, add_options, ..replayer.config.edits.clone() };
        let program = edits.apply(&bad.recorded, &bad.launch.kernel)?;
        let device = self.good_device.as_deref().map_or(Ok(bad.device), |wanted| replayer.runner.find(wanted))?;
        Ok((device != bad.device || program != bad.program).then_some(Setup { program, device }))
    }
}

/// The one selected launch, or else the first that fails, or that the two configurations disagree on.
fn choose(replayer: &mut Replayer, input: &Input, entries: &[Entry], good: &Good) -> Result<LaunchId> {
    if let [only] = entries {
        return Ok(only.id);
    }
    for &entry in entries {
        let replayed = replayer.replay(input, entry);
        let Some(bad) = replayed.subject else { continue };
        let fails = match (replayed.after, good.setup(replayer, &bad)?) {
            (Some(after), Some(Setup { program, device })) => {
                let Ok(right) = replayer.run(input, &Subject { program, device, ..bad.clone() }) else { continue };
                crate::compare::verdict(&replayer.compare(input, &bad, &right.after, &after)?).status() == FAILED
            }
            _ => replayed.outcome.verdict.status() == FAILED,
        };
        if fails {
            ui::say(format_args!(
                "taking {} ({}), the first that fails; -n chooses",
                entry.id,
                ui::plain(entry.kernel)
            ));
            return Ok(entry.id);
        }
    }
    Err(NothingToJudge(format!("there is nothing to reduce: none of the {} launches fails", entries.len())).into())
}

/// The best case as a bundle that fails when it is run with no option.
fn parcel(reducer: &Reducer, input: &Input) -> Result<Parcel> {
    let (Case { bad, good }, devices) = (reducer.best(), reducer.replayer.runner.devices());
    let mut parcel = Parcel::gather(&input.bundle, [bad.launch.id()])?;
    let mut launch = bad.launch;
    launch.device = devices[bad.device].device.clone();
    parcel.manifest.notes = vec![match good {
        Some(good) => {
            // The reference now comes from these very inputs, whatever the capture missed.
            launch.doubts.clear();
            let options = good.program.parts().first().and_then(|part| part.options.clone()).unwrap_or_default();
            format!("reduced; the reference comes from {}, with the options \"{options}\"", devices[good.device].device)
        }
        None => "reduced; it has no reference".into(),
    }];
    // They speak of elements and verdicts that are no longer there.
    parcel.rules = None;
    parcel.programs.insert(launch.program.clone(), (*bad.program).clone());
    parcel.launches.retain(|earlier| earlier.id() != launch.id());
    parcel.launches.push(launch);
    Ok(parcel)
}

/// Replays what was written, as its receiver will.
fn confirm(path: &Path, id: LaunchId, config: Config) -> Result<u8> {
    let input = input::open(path)?;
    let mut replayer = Replayer::new(Config { edits: Edits { trust_options: true, ..Edits::default() }, ..config })?;
    let entries = input.bundle.manifest.entries();
    let entry = entries.into_iter().find(|entry| entry.id == id).context("the result lacks its launch")?;
    let mut outcomes = (0..5).map(|_| replayer.replay(&input, entry).outcome);
    let Some(outcome) = outcomes.find(|outcome| outcome.verdict.status() == FAILED) else {
        ui::error("the result did not fail when it was replayed; the failure may come and go");
        return Ok(NOT_JUDGED);
    };
    ui::out(format_args!("it still fails: {}\n{}", outcome.verdict.name(), ui::lines(&text::details(&outcome), 2)));
    Ok(PASSED)
}

pub fn run(args: Args) -> Result<u8> {
    let (input, config) = (input::open(&args.bundle)?, args.replay.into_config()?);
    let entries = args.select.of(&input)?;
    let is_zip = args.output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"));
    // A name that is taken is refused now, and nothing is left behind should the search be killed.
    drop(Staged::new(&args.output, args.force && is_zip)?);
    args.cvise.then(reduce::check_body_tools).transpose()?;
    let mut replayer = Replayer::new(config.clone())?;
    let id = choose(&mut replayer, &input, &entries, &args.good)?;
    let bad = replayer.load(&input, id)?;
    let case = Case { good: args.good.setup(&replayer, &bad)?, bad };
    let before = case.size();
    let mut reducer = Reducer::start(replayer, &input, case, args.budget)?;
    ui::say(format_args!("{}; starting from {before}", reducer.symptom()));
    // Whatever ends the search, the best case is kept.
    let ended = reducer.run(args.cvise);

    let staged = Staged::new(&args.output, args.force && is_zip)?;
    parcel(&reducer, &input)?.write(reducer.replayer.chunks(&input), &staged.folder())?;
    let size = match is_zip {
        true => format!(" ({})", ui::size(staged.finish_as_zip()?)),
        false => staged.finish_as_folder().map(|()| String::new())?,
    };
    reducer.caveats().iter().for_each(|caveat| ui::say(format_args!("note: {caveat}")));
    let (name, trials) = (ui::plain(args.output.display()), ui::count(reducer.trials, "trial"));
    ui::out(format_args!("wrote {name}{size} after {trials}: {}", reducer.best().size()));
    drop(reducer);
    let stop = ended?;
    stop.inspect(|stop| ui::say(format_args!("{stop}; reduce {name} again to go on")));
    match stop {
        Some(Stop::Signal(signal)) => Ok(128 + signal as u8),
        Some(Stop::Budget) | None => confirm(&args.output, id, config),
    }
}
