//! The results of a sweep, as its JSON report holds them.

use super::timing::Timing;
use crate::judge::Outcome;
use crate::verdict::{Status, Verdict};
use serde::Serialize;

/// One launch's variants, best first.
#[derive(Serialize)]
pub struct Ranking {
    /// The application's process that made the launch.
    pub process: u32,
    /// The launch's number in that process.
    pub number: u64,
    /// The kernel's name.
    pub kernel: String,
    /// The global work size, which all variants share.
    pub global: Vec<u64>,
    /// Those that have a rank come first.
    pub variants: Vec<Variant>,
}

/// One combination of a source, build options and a local size, and how it did.
#[derive(Serialize)]
pub struct Variant {
    /// Its place by median time, counted from 1, among the variants that are not wrong.
    pub rank: Option<usize>,
    /// Whether it is the launch as it would be replayed without a sweep.
    pub baseline: bool,
    /// The local size. It is `None` where the driver chooses.
    pub local: Option<Vec<u64>>,
    /// The build options that the sweep added.
    pub options: Option<String>,
    /// The source that the sweep put in.
    pub source: Option<String>,
    /// The summary of `samples`, if there are any.
    pub timing: Option<Timing>,
    /// The time of each run after the first, in seconds. It is empty unless every run ended.
    pub samples: Vec<f64>,
    /// The baseline's median time over this one's.
    pub speedup: Option<f64>,
    /// Its verdict.
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Variant {
    /// Returns its verdict's status, except that a pass without times is not judged.
    pub fn status(&self) -> Status {
        match self.outcome.verdict.status() {
            Status::Passed if self.timing.is_none() => Status::NotJudged,
            status => status,
        }
    }

    /// Returns whether it was not judged, for a reason that `--allow-unjudged` accepts.
    pub fn is_excusable(&self) -> bool {
        self.status() == Status::NotJudged && !self.outcome.nothing_runs
    }

    fn median(&self) -> Option<f64> {
        self.timing.map(|timing| timing.median)
    }

    /// Returns whether it was timed, and is not known to be wrong.
    fn deserves_rank(&self) -> bool {
        let is_not_wrong =
            self.status() == Status::Passed || self.outcome.verdict == Verdict::Unchecked;
        self.timing.is_some() && is_not_wrong
    }
}

/// Sorts the variants, best first, and gives a rank and a speedup to those that deserve one.
pub(super) fn rank(variants: &mut [Variant]) {
    let baseline = variants.iter().find(|variant| variant.baseline);
    let baseline_median = baseline.and_then(Variant::median);

    let time = |variant: &Variant| variant.median().unwrap_or(f64::INFINITY);
    variants.sort_by(|left, right| {
        let deserving_first = right.deserves_rank().cmp(&left.deserves_rank());
        deserving_first.then(time(left).total_cmp(&time(right)))
    });

    for (index, variant) in variants.iter_mut().enumerate() {
        if !variant.deserves_rank() {
            break;
        }
        variant.rank = Some(index + 1);
        let speedup = baseline_median.map(|baseline| baseline / time(variant));
        variant.speedup = speedup.filter(|speedup| speedup.is_finite());
    }
}
