//! Capturing applications.

mod applications;
mod bad_input;
mod cases;
mod choosing;
mod crashes;
mod faults;
mod gaps;
mod launcher;
mod rare;
mod ways_in;

use crate::harness::Sandbox;

/// The numbers of a bundle's launches, all of which must replay.
#[track_caller]
fn saved(sandbox: &Sandbox, bundle: &str) -> Vec<u64> {
    let verdicts = sandbox.verdicts(bundle, 0);
    assert!(
        verdicts.iter().all(|(_, verdict)| verdict == "identical"),
        "{verdicts:?}"
    );
    verdicts.into_iter().map(|(number, _)| number).collect()
}

/// How many seeds a test tries: `few`, unless `CLREPLAY_TEST_SEEDS` asks for another number.
pub fn seeds(few: u64) -> std::ops::Range<u64> {
    0..std::env::var("CLREPLAY_TEST_SEEDS").map_or(few, |count| count.parse().unwrap())
}
