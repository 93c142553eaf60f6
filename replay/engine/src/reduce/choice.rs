//! Chooses which of several launches to reduce.

use super::case::{Case, GoodConfiguration};
use super::error::ReduceError;
use crate::cancel::Cancel;
use crate::input::Input;
use crate::judge::{Outcome, verdict_of};
use crate::memory::Snapshot;
use crate::replay::{Options, Prepared, Replayer};
use crate::verdict::Status;
use clreplay_format::bundle::IndexEntry;

/// Returns the first launch that fails, or on whose outputs the two configurations disagree.
///
/// A launch that is damaged, or that the options cannot apply to, is passed over. `on_bad_input` is
/// told of each.
pub fn first_failing<'a>(
    replayer: &mut Replayer,
    input: &Input,
    entries: &[IndexEntry<'a>],
    options: &Options,
    good: &GoodConfiguration,
    cancel: &Cancel,
    mut on_bad_input: impl FnMut(IndexEntry, &Outcome),
) -> Result<Option<IndexEntry<'a>>, ReduceError> {
    for &entry in entries {
        let replay = replayer.replay(input, entry, options);
        cancel.check()?;
        let status = replay.outcome.verdict.status();
        let Some(failing) = replay.prepared.filter(|_| status != Status::BadInput) else {
            on_bad_input(entry, &replay.outcome);
            continue;
        };
        let case = Case::new(replayer, failing, good)?;
        let fails = match (case.good(), replay.outputs) {
            // The recording does not count then, since it may itself be wrong.
            (Some(good), Some(outputs)) => disagrees(replayer, &case, &good, &outputs)?,
            _ => status == Status::Failed,
        };
        if fails {
            return Ok(Some(entry));
        }
    }
    Ok(None)
}

/// Returns whether the good configuration runs, and gives other outputs than the failing one did.
fn disagrees(
    replayer: &mut Replayer,
    case: &Case,
    good: &Prepared,
    outputs: &Snapshot,
) -> Result<bool, ReduceError> {
    let Ok(expected) = replayer.run(good) else {
        return Ok(false);
    };
    let differences = replayer.compare(&case.failing, &expected.outputs, outputs)?;
    Ok(verdict_of(&differences).status() == Status::Failed)
}
