//! Decides about the launches that can be kept or dropped only at the end of a capture.
//!
//! Under `--last`, that is every launch. Otherwise it is the failed builds: many applications try
//! builds that they expect to fail, so one is worth keeping only if it may explain a bad run.
//! The launches of a command buffer that the driver refused are kept only if no other is.

use super::ended::EndedLaunch;
use crate::os::exit_status;
use clreplay_format::launch::LaunchId;
use clreplay_format::select::Selection;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{Ending, Member};
use std::cmp::Reverse;
use std::collections::HashMap;

/// The waiting launches, once it is decided which of them the bundle gets.
pub struct Chosen {
    /// Those that it gets, the newest first.
    pub kept: Vec<EndedLaunch>,
    /// The failed builds that it does not get, the newest first.
    pub left_out_builds: Vec<EndedLaunch>,
}

/// Returns whether a launch must wait for the end of the capture.
pub fn must_wait(ended: &EndedLaunch, settings: &Settings) -> bool {
    settings.last_in_spool().is_some()
        || ended.was_refused()
        || (is_failed_build(ended) && !settings.failed_builds)
}

/// Decides about the waiting launches. `already_saved` is how many the bundle holds so far.
pub fn choose(
    mut waiting: Vec<EndedLaunch>,
    already_saved: usize,
    ending: Ending,
    members: &[Member],
    settings: &Settings,
) -> Chosen {
    // A refused launch gives its number to the next one.
    let is_accepted = |ended: &EndedLaunch| !ended.launch.is_build() && !ended.was_refused();
    if already_saved > 0 || waiting.iter().any(is_accepted) {
        waiting.retain(|ended| !ended.was_refused());
    }

    let has_no_launch = already_saved == 0 && waiting.iter().all(|ended| ended.launch.is_build());
    let has_succeeded = matches!(ending, Ending::Stopped | Ending::Exited { status: 0, .. });
    // With a narrower selection, an application that succeeded may simply not have matched it.
    let wanted_everything = settings.selection == Selection::default()
        && settings.when.is_none()
        && !settings.on_demand;
    let keeps_failed_builds =
        settings.failed_builds || (has_no_launch && (!has_succeeded || wanted_everything));
    let is_left_out = |ended: &mut EndedLaunch| {
        let is_kept = keeps_failed_builds || may_be_fatal(ended.launch.id(), ending, members);
        is_failed_build(ended) && !is_kept
    };

    keep_newest(&mut waiting, settings);
    let left_out_builds = waiting.extract_if(.., is_left_out).collect();
    Chosen {
        kept: waiting,
        left_out_builds,
    }
}

/// Drops launches that `--last` can no longer keep, once they are many. Each holds the names of all
/// its chunks, so those of a long run would not fit in memory.
pub fn thin_out(waiting: &mut Vec<EndedLaunch>, settings: &Settings) {
    if settings
        .last_in_spool()
        .is_some_and(|last| waiting.len() as u64 / 2 > last)
    {
        keep_newest(waiting, settings);
    }
}

/// Sorts the launches, the newest first, and drops those that are not among the `--last`.
fn keep_newest(waiting: &mut Vec<EndedLaunch>, settings: &Settings) {
    waiting.sort_by_key(|ended| Reverse(ended.launch.id()));
    let mut newer_by_process = HashMap::<u32, u64>::new();
    waiting.retain(|ended| {
        if ended.launch.is_build() {
            return true;
        }
        let newer = newer_by_process.entry(ended.launch.process).or_default();
        let is_among_last = settings.last_in_spool().is_none_or(|last| *newer < last);
        // Launches that never started have a gap, and must not push out the one that crashed.
        if ended.launch.gaps.is_empty() {
            *newer += 1;
        }
        is_among_last
    });
}

/// Returns whether a failed build may be why the application failed: its process launched nothing
/// afterwards.
fn may_be_fatal(build: LaunchId, ending: Ending, members: &[Member]) -> bool {
    let Ending::Exited { status, .. } = ending else {
        return false;
    };
    let has_failed = status != 0 && exit_status::kill_name(status).is_none();
    let member = members.iter().find(|it| it.process.index == build.process);
    let first_trailing = member.and_then(|member| member.account.first_trailing_build);
    has_failed && first_trailing.is_some_and(|first| build.number >= first)
}

fn is_failed_build(ended: &EndedLaunch) -> bool {
    ended.launch.is_build() && ended.failure.is_some()
}
