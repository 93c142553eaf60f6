//! Telling people and programs how replays went.

pub mod bench;
pub mod diagnosis;
pub mod diff;
mod figures;
pub mod html;
pub mod junit;
pub mod text;
pub mod trace;

use clreplay_engine::replay::Outcome;
use clreplay_engine::verdict::Verdict;
use std::collections::BTreeMap;

/// How many launches had each verdict.
pub fn counts(outcomes: &[Outcome]) -> BTreeMap<Verdict, u64> {
    let mut counts = BTreeMap::new();
    outcomes
        .iter()
        .for_each(|outcome| *counts.entry(outcome.verdict).or_default() += 1);
    counts
}

/// `#42`, with the process where it is not the first: `#1:42`.
pub fn label(process: u32, number: u64) -> String {
    if process == 0 {
        format!("#{number}")
    } else {
        format!("#{process}:{number}")
    }
}
