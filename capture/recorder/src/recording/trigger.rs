//! Asks an on-demand capture, which another process is running, to save some launches.
//!
//! The request travels as a file in the spool. It is checked here first, because the application
//! cannot answer.

use clreplay_format::select::{Condition, Numbers, Selection};
use clreplay_wire::spool::{self, Member, Spool};
use std::io;
use std::path::{Path, PathBuf};

/// Why a trigger was not sent. The paths are those of the bundle.
#[derive(Debug, thiserror::Error)]
pub enum TriggerError {
    /// The folder holds no spool.
    #[error("no capture is running for {}; start one with `clreplay capture --on-demand`", .0.display())]
    NoCapture(PathBuf),
    /// The spool cannot be opened.
    #[error(transparent)]
    Open(#[from] spool::OpenError),
    /// The capture takes no triggers.
    #[error("the capture for {} was not started with --on-demand", .0.display())]
    NotOnDemand(PathBuf),
    /// The trigger has a condition, and nothing looks at the values of the capture's launches.
    #[error("the capture for {} was not started with --when, so it looks at no values", .0.display())]
    NotWatching(PathBuf),
    /// Nobody is left to read the trigger.
    #[error("the application of {} has ended", .0.display())]
    Ended(PathBuf),
    /// Every running process is past the last launch that was asked for.
    #[error("launch {last} has passed: the application is at launch {next}")]
    Passed { last: u64, next: u64 },
    /// The trigger's file cannot be written.
    #[error("cannot write to {}: {cause}", bundle.display())]
    Unwritable { bundle: PathBuf, cause: io::Error },
}

/// Asks each process of the capture into `bundle` to save its next launches that the selection
/// takes.
///
/// A selection without a count, launch numbers or `unique` takes one launch in each process. A
/// condition takes the place of the capture's own.
pub fn trigger(
    bundle: &Path,
    mut selection: Selection,
    when: Option<Condition>,
) -> Result<(), TriggerError> {
    if !spool::exists(bundle) {
        return Err(TriggerError::NoCapture(bundle.into()));
    }
    let spool = Spool::open(bundle)?;
    if !spool.settings().on_demand {
        return Err(TriggerError::NotOnDemand(bundle.into()));
    }
    if when.is_some() && spool.settings().when.is_none() {
        return Err(TriggerError::NotWatching(bundle.into()));
    }
    let members = spool.members();
    // A process may be yet to join if the launcher is still there, or if none has joined so far.
    let may_be_read =
        spool.has_sealer() || members.is_empty() || members.iter().any(Member::is_running);
    if !may_be_read {
        return Err(TriggerError::Ended(bundle.into()));
    }

    if let Some(last) = selection.numbers.as_ref().and_then(Numbers::last) {
        let next = next_launch(&members);
        if last < next {
            return Err(TriggerError::Passed { last, next });
        }
    } else if !selection.unique {
        selection.count.get_or_insert(1);
    }
    spool
        .trigger(selection, when)
        .map_err(|cause| TriggerError::Unwritable {
            bundle: bundle.into(),
            cause,
        })
}

/// Returns the number of the next launch of the running process that is furthest behind.
fn next_launch(members: &[Member]) -> u64 {
    let running = members.iter().filter(|member| member.is_running());
    running
        .map(|member| member.account.launches)
        .min()
        .unwrap_or(0)
}
