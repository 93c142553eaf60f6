//! `clreplay accept`

use super::flags::{self, Select};
use super::reports::print_beside;
use crate::report::text;
use crate::ui;
use anyhow::{Context, Result, bail, ensure};
use clreplay_engine::accept::Revision;
use clreplay_engine::input::Input;
use clreplay_engine::replay::{Outcome, Replayed, Replayer};
use clreplay_engine::verdict::{NothingToJudge, Status, Verdict};
use clreplay_format::bundle::Entry;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

const RUNS: u32 = 3;

#[derive(clap::Args)]
#[command(mut_arg("repeat", |arg| arg.help(format!("Run each launch N times, at least 2, to see that its outputs are steady [default: {RUNS}]"))))]
pub struct Args {
    /// Bundles, or folders to search for them
    #[arg(value_name = "BUNDLE", required = true)]
    bundles: Vec<PathBuf>,
    #[command(flatten)]
    replay: flags::Replay,
    #[command(flatten)]
    select: Select,
}

pub fn run(args: Args) -> Result<Status> {
    let mut unmatched = args.select.parts();
    let (mut config, selection) = (args.replay.into_config()?, args.select.into_selection());
    let runs = *config.repeat.get_or_insert(RUNS);
    ensure!(
        runs >= 2,
        "--repeat must be at least 2: one run cannot show that a kernel disagrees with itself"
    );
    let (paths, mut replayer) = (
        crate::open::find(&args.bundles, ui::warn)?,
        Replayer::new(config)?,
    );
    let (mut statuses, mut reasons) = (Vec::new(), Vec::new());
    for path in paths {
        let accepted = open(&path).and_then(|(input, _lock)| {
            unmatched.strike(&input);
            match &input.bundle.select(&selection)[..] {
                [] => Ok((reasons.push(input.why_nothing().to_string()), None).1),
                entries => accept(&mut replayer, &input, entries).map(Some),
            }
        });
        statuses.extend(accepted.unwrap_or_else(|error| {
            (ui::error(format_args!("{error:#}")), Some(Status::BadInput)).1
        }));
    }
    if statuses.is_empty() {
        bail!(NothingToJudge(reasons.join("\n")));
    }
    unmatched.warnings().for_each(ui::warn);
    Ok(Status::worst(statuses))
}

/// Opens a bundle that can be changed, and keeps other `accept`s away for as long as the file is open.
fn open(path: &Path) -> Result<(Input, File)> {
    let (input, name) = (crate::open::open(path)?, path.display());
    ensure!(
        path.is_dir(),
        "{name}: a zip cannot be changed; unpack it, and accept in the folder"
    );
    ensure!(
        input.name == input.bundle.path(),
        "{name} is read through a temporary copy; make a bundle of it with `clreplay pack`"
    );
    let lock = File::open(path).with_context(|| format!("cannot open {name}"))?;
    // Some network file systems have no locks, which is no reason to refuse.
    ensure!(
        !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)),
        "{name}: another process is changing it"
    );
    // It may have changed before the lock was ours.
    let input = crate::open::open(path)?;
    ensure!(
        !input.is_live,
        "{name}: not changed, since its capture is still running"
    );
    Ok((input, lock))
}

/// The exit status, if the launch's outputs must not become a reference.
fn refusal(outcome: &Outcome) -> Option<Status> {
    match outcome.verdict {
        _ if outcome.is_erratic => Some(Status::Failed),
        Verdict::Identical | Verdict::Close | Verdict::Differs | Verdict::Unchecked => None,
        Verdict::Crashed | Verdict::TimedOut | Verdict::BuildFailed => Some(Status::Failed),
        Verdict::Unsupported => Some(Status::NotJudged),
        Verdict::Error => Some(Status::BadInput),
    }
}

fn accept(replayer: &mut Replayer, input: &Input, entries: &[Entry]) -> Result<Status> {
    let name = ui::escape(input.name.display());
    let mut revision =
        Revision::new(replayer, input, entries).with_context(|| format!("{name}: not changed"))?;
    let mut printer = text::Printer::new(entries, false);
    let (mut refusals, mut known) = (Vec::new(), 0);
    let bar = ui::progress("replaying", entries.len() as u64, false);
    for &entry in entries {
        let Replayed {
            outcome,
            subject,
            after,
        } = replayer.replay(input, entry);
        bar.suspend(|| print_beside([], &printer.launch(&outcome)));
        bar.inc(1);
        match (refusal(&outcome), subject.zip(after)) {
            // Its outputs here are known to be wrong.
            _ if outcome.failed_as_expected() => known += 1,
            (Some(status), _) => refusals.push(status),
            (None, Some((subject, after))) if refusals.is_empty() && !entry.id.build => {
                let has_new_outputs = outcome.verdict != Verdict::Identical;
                revision.add(replayer, input, subject, has_new_outputs.then_some(after))?;
            }
            (None, _) => {}
        }
    }
    drop(bar);
    if !refusals.is_empty() {
        let count = ui::count(refusals.len(), "launch");
        ui::out(format_args!(
            "{name}: not changed, since {count} gave no steady outputs; select the others with -n or -k"
        ));
        return Ok(Status::worst(refusals));
    }
    let (counts, swept) = revision.commit(input)?;
    let mut said = match counts {
        (0, 0) => "nothing to accept".into(),
        (outputs, 0) => format!("accepted new outputs for {}", ui::count(outputs, "launch")),
        (0, programs) => format!(
            "stored a new program for {}, with the same outputs",
            ui::count(programs, "launch")
        ),
        (outputs, programs) => {
            format!(
                "accepted new outputs for {}, and a new program for {programs}",
                ui::count(outputs, "launch")
            )
        }
    };
    if known > 0 {
        said += &format!(
            "; left alone {} that failed as expected",
            ui::count(known, "launch")
        );
    }
    ui::out(format_args!("{name}: {said}"));
    swept.with_context(|| format!("{name}: unused files are left in it"))?;
    Ok(Status::Passed)
}
