//! Decides about the launches that can be kept or dropped only at the end of a capture.
//!
//! Under `--last`, that is every launch. Otherwise it is the failed builds: many applications try
//! builds that they expect to fail, so one is worth keeping only if it may explain a bad run.

use super::volume::EndedLaunch;
use clreplay_format::select::Selection;
use clreplay_wire::settings::Settings;
use std::cmp::Reverse;
use std::collections::HashMap;

/// How the application ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It exited with status 0, or we ended it.
    Succeeded,
    /// It failed or crashed, or nobody saw how it ended.
    Failed,
}

/// Returns whether a launch must wait for the end of the capture.
pub fn must_wait(ended: &EndedLaunch, settings: &Settings) -> bool {
    settings.last.is_some() || (is_failed_build(ended) && !settings.failed_builds)
}

/// Returns those of the waiting launches that the bundle gets, the newest first. `already_saved`
/// is how many it holds so far.
pub fn choose(
    mut waiting: Vec<EndedLaunch>,
    already_saved: usize,
    ending: Ending,
    settings: &Settings,
) -> Vec<EndedLaunch> {
    let has_no_launch = already_saved == 0 && waiting.iter().all(|ended| ended.launch.is_build());
    // With a narrower selection, an application that succeeded may simply not have matched it.
    let wanted_everything = settings.selection == Selection::default() && !settings.on_demand;
    let keeps_failed_builds = settings.failed_builds
        || (has_no_launch && (ending == Ending::Failed || wanted_everything));

    waiting.sort_by_key(|ended| Reverse(ended.launch.id()));
    let mut newer_by_process = HashMap::<u32, u64>::new();
    waiting.retain(|ended| {
        if ended.launch.is_build() {
            return keeps_failed_builds || !is_failed_build(ended);
        }
        let newer = newer_by_process.entry(ended.launch.process).or_default();
        let is_among_last = settings.last.is_none_or(|last| *newer < last);
        // Launches that never started have a gap, and must not push out the one that crashed.
        if ended.launch.gaps.is_empty() {
            *newer += 1;
        }
        is_among_last
    });
    waiting
}

fn is_failed_build(ended: &EndedLaunch) -> bool {
    ended.launch.is_build() && ended.failure.is_some()
}
