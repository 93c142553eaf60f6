//! Telling people and programs how replays went.

pub mod bench;
pub mod diagnosis;
pub mod diff;
pub mod disclosure;
mod figures;
pub mod html;
pub mod junit;
mod names;
pub mod text;
pub mod trace;

pub use names::{kernel_name, label};

use clreplay_engine::Outcome;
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
