//! Tests of `clreplay capture`, `list` and `trigger`, and the helpers that they share.

mod across_drivers;
mod applications;
mod bad_input;
mod choosing;
mod crashes;
mod faults;
mod gaps;
mod launcher;
mod rare;
mod ways_in;

use crate::harness::{Sandbox, app};
use std::ops::Range;

/// The exit status of a fixture whose device lacks a feature.
const LACKS_FEATURE: i32 = 77;
/// The exit status of a process that SIGSEGV has ended.
const SEGFAULT: i32 = 139;

/// Returns the command line of one scene of `fixtures/apps/scenes.c`.
///
/// Most tests use `sequence N`, whose N launches run `add`, `add_twice` and `scale` by turns. With
/// four launches it prints `sum 42`. `noise N` makes N launches on 1 MiB that does not compress.
fn scene(arguments: &str) -> String {
    format!("{} {arguments}", app("scenes"))
}

/// Asserts that a bundle's launches all replay as identical, and returns their numbers. A
/// selection may follow the bundle's name.
#[track_caller]
fn saved(sandbox: &Sandbox, bundle: &str) -> Vec<u64> {
    let verdicts = sandbox.verdicts(bundle, 0);
    let are_identical = verdicts.iter().all(|(_, verdict)| verdict == "identical");
    assert!(are_identical, "{verdicts:?}");
    verdicts.into_iter().map(|(number, _)| number).collect()
}

/// Returns the seeds that a test tries: `few` of them, unless `CLREPLAY_TEST_SEEDS` gives a count.
pub fn seeds(few: u64) -> Range<u64> {
    let count = std::env::var("CLREPLAY_TEST_SEEDS");
    0..count.map_or(few, |count| count.parse().unwrap())
}
