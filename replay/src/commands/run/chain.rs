//! Replaying the launches of one bundle under `--chain`. Each process's are a chain of their own.

use super::bundle::Intake;
use crate::exit::NotJudged;
use crate::report::text;
use crate::ui;
use anyhow::{Result, anyhow};
use clreplay_engine::internal::chain::{Broken, Chain, Links};
use clreplay_engine::internal::suite::Part;
use clreplay_engine::{Input, Options, Replayer, Status};
use clreplay_format::bundle::IndexEntry;

/// Replays the launches of `part`, and hands them to `intake`.
pub(super) fn replay_chains(
    replayer: &mut Replayer,
    part: &Part,
    options: &Options,
    intake: &mut Intake,
) -> Result<()> {
    let kind = |entry: &IndexEntry| (entry.id.process, entry.id.build);
    for entries in part.entries.chunk_by(|one, other| kind(one) == kind(other)) {
        if !entries[0].id.build {
            replay_chain(replayer, part.input, entries, options, intake)?;
            continue;
        }
        // A build that was saved without a launch has no memory to pass on.
        for &entry in entries {
            intake.announce(entry);
            let replay = replayer.replay(part.input, entry, options);
            intake.take(replay, replayer)?;
        }
    }
    Ok(())
}

fn replay_chain(
    replayer: &mut Replayer,
    input: &Input,
    entries: &[IndexEntry],
    options: &Options,
    intake: &mut Intake,
) -> Result<()> {
    intake.bar.set_message("checking the chain");
    let mut chain = match Links::check(input, entries) {
        Ok(links) => Chain::new(links, options),
        Err(broken) => {
            intake
                .bar
                .suspend(|| intake.results.error(error_of(input, &broken)));
            return Ok(());
        }
    };

    intake.start_chain();
    let first_position = intake.results.outcomes.len();
    for &entry in entries {
        intake.announce(entry);
        let Some(replay) = chain.next_replay(replayer) else {
            break;
        };
        intake.take(replay, replayer)?;
    }

    let (report, broken) = chain.finish(&intake.results.outcomes[first_position..]);
    intake.print_paragraph(&text::chain(&report));
    let mut subject = input.name.display().to_string();
    if report.process > 0 {
        subject += &format!(", process {}", report.process);
    }
    let results = &mut *intake.results;
    intake.bar.suspend(|| {
        for caveat in &report.caveats {
            results.warn(format!("{subject}: {caveat}"));
        }
        if let Some(broken) = broken {
            results.error(error_of(input, &broken));
        }
    });
    results.chains.push(report);
    Ok(())
}

/// Returns the error of a broken chain, which has its status.
fn error_of(input: &Input, broken: &Broken) -> anyhow::Error {
    let error = anyhow!("{}: {broken}", ui::escape(input.name.display()));
    match broken.status() {
        Status::NotJudged => NotJudged(error).into(),
        _ => error,
    }
}
