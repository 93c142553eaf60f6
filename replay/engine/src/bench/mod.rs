//! Times a launch and its variants on the device, checks the outputs of every run, and ranks those that are right.

mod local;

pub use local::Local;

use crate::input::Input;
use crate::replay::{Edits, Outcome, Replayer};
use crate::verdict::{Status, Verdict};
use crate::worker::OTHER_DEVICE;
use clreplay_format::bundle::Entry;
use clreplay_format::launch::Work;
use clreplay_recorder::ui;
use serde::Serialize;
use std::path::PathBuf;

/// What to try beside the launch as it is. Every combination is run.
pub struct Sweep {
    pub locals: Vec<Local>,
    pub options: Vec<String>,
    pub sources: Vec<PathBuf>,
}

/// In seconds, over the runs after the first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Timing {
    pub min: f64,
    pub median: f64,
    pub max: f64,
    /// The interquartile range.
    pub spread: f64,
}

impl Timing {
    fn of(samples: &[f64]) -> Option<Timing> {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len().checked_sub(1)?;
        let quantile = |share: f64| {
            let place = share * last as f64;
            let (low, high) = (
                sorted[place.floor() as usize],
                sorted[place.ceil() as usize],
            );
            low + (high - low) * place.fract()
        };
        Some(Timing {
            min: sorted[0],
            median: quantile(0.5),
            max: sorted[last],
            spread: quantile(0.75) - quantile(0.25),
        })
    }
}

#[derive(Serialize)]
pub struct Variant {
    /// From 1, by median time, among the variants that are not wrong.
    pub rank: Option<usize>,
    /// Whether nothing was swept in it.
    pub baseline: bool,
    /// `None` where the driver chooses.
    pub local: Option<Vec<u64>>,
    pub options: Option<String>,
    pub source: Option<String>,
    pub timing: Option<Timing>,
    pub samples: Vec<f64>,
    /// The baseline's median over this one's.
    pub speedup: Option<f64>,
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Variant {
    /// An expected failure is still no result to tune by.
    pub fn status(&self) -> Status {
        match self.outcome.verdict.status() {
            Status::Passed if self.timing.is_none() => Status::NotJudged,
            status => status,
        }
    }

    pub fn is_excusable(&self) -> bool {
        self.status() == Status::NotJudged && !self.outcome.nothing_runs
    }
}

/// One launch's variants, best first.
#[derive(Serialize)]
pub struct Ranking {
    pub process: u32,
    pub number: u64,
    pub kernel: String,
    pub global: Vec<u64>,
    pub variants: Vec<Variant>,
}

/// The recorded local size, then each other one that is asked for.
fn local_sizes(
    replayer: &mut Replayer,
    input: &Input,
    entry: Entry,
    sweep: &Sweep,
) -> (Work, Vec<Option<Vec<u64>>>) {
    // The replay reports a launch that will not load.
    let Ok(subject) = replayer.load(input, entry.id) else {
        return (Work::default(), vec![None]);
    };
    let (work, device) = (
        subject.launch.work,
        &replayer.runner.devices()[subject.device],
    );
    let mut sizes = vec![work.local.clone()];
    for size in sweep
        .locals
        .iter()
        .flat_map(|local| local.sizes(&work.global, device))
    {
        if !sizes.contains(&size) {
            sizes.push(size);
        }
    }
    (work, sizes)
}

/// The replayer's `repeat` counts the first run, which warms up and is not timed.
pub fn rank(replayer: &mut Replayer, input: &Input, entry: Entry, sweep: &Sweep) -> Ranking {
    let (work, locals) = local_sizes(replayer, input, entry, sweep);
    let (given, mut variants) = (replayer.config.edits.clone(), Vec::new());
    let bar = ui::progress(
        "timing",
        ((sweep.sources.len() + 1) * (sweep.options.len() + 1) * locals.len()) as u64,
        false,
    );
    for source in [None].into_iter().chain(sweep.sources.iter().map(Some)) {
        for options in [None].into_iter().chain(sweep.options.iter().map(Some)) {
            let add_options = given
                .add_options
                .iter()
                .chain(options)
                .cloned()
                .reduce(|a, b| format!("{a} {b}"));
            replayer.config.edits = Edits {
                source: source.cloned().or(given.source.clone()),
                add_options,
                ..given.clone()
            };
            for local in &locals {
                let mut outcome = replayer
                    .replay_changed(input, entry, |launch| launch.work.local.clone_from(local))
                    .outcome;
                outcome.expected_failure = None;
                if *local != work.local
                    && variants
                        .first()
                        .is_some_and(|it: &Variant| it.outcome.runs > 0)
                {
                    // The device runs the launch as it was recorded, so it is the size that should change.
                    outcome.reason = outcome
                        .reason
                        .map(|it| it.replace(OTHER_DEVICE, "sweep another local size"));
                }
                let has_ended = Some(outcome.runs) == replayer.config.repeat;
                let samples: Vec<_> = outcome
                    .times
                    .iter()
                    .skip(1)
                    .filter(|_| has_ended)
                    .copied()
                    .collect();
                if has_ended && samples.is_empty() {
                    outcome.notes.push("the driver gave no times".into());
                }
                let (options, source) = (
                    options.cloned(),
                    source.map(|path| path.display().to_string()),
                );
                let (baseline, local, timing) =
                    (variants.is_empty(), local.clone(), Timing::of(&samples));
                variants.push(Variant {
                    rank: None,
                    baseline,
                    local,
                    options,
                    source,
                    timing,
                    samples,
                    speedup: None,
                    outcome,
                });
                bar.inc(1);
            }
        }
    }
    replayer.config.edits = given;

    let median = |it: &Variant| it.timing.map(|timing| timing.median);
    let is_ranked = |it: &Variant| {
        it.timing.is_some()
            && (it.status() == Status::Passed || it.outcome.verdict == Verdict::Unchecked)
    };
    let baseline = median(&variants[0]);
    let order = |it: &Variant| median(it).unwrap_or(f64::INFINITY);
    variants.sort_by(|a, b| {
        is_ranked(b)
            .cmp(&is_ranked(a))
            .then(order(a).total_cmp(&order(b)))
    });
    for (rank, variant) in (1..).zip(&mut variants).filter(|it| is_ranked(it.1)) {
        variant.rank = Some(rank);
        variant.speedup = baseline
            .zip(median(variant))
            .map(|(baseline, own)| baseline / own)
            .filter(|it| it.is_finite());
    }
    let (process, number) = (entry.id.process, entry.id.number);
    Ranking {
        process,
        number,
        kernel: entry.kernel.into(),
        global: work.global,
        variants,
    }
}

#[cfg(test)]
mod tests {
    use super::Timing;

    #[test]
    fn quartiles_interpolate_between_sorted_samples() {
        assert_eq!(
            Timing::of(&[8.0, 1.0, 4.0, 2.0]),
            Some(Timing {
                min: 1.0,
                median: 3.0,
                max: 8.0,
                spread: 5.0 - 1.75
            })
        );
        assert_eq!(Timing::of(&[]), None);
    }
}
