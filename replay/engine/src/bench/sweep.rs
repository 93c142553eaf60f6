//! Running every variant of a launch.

use super::local::{Local, LocalSize, MAX_DIMENSIONS};
use super::ranking::{self, Ranking, Variant};
use super::timing::Timing;
use crate::input::Input;
use crate::judge::{Note, Outcome, Reason, Replay};
use crate::replay::{Options, Prepared, Replayer};
use clreplay_format::bundle::IndexEntry;
use std::iter::once;
use std::path::{Path, PathBuf};

/// The runs at the start of each variant that warm the device up, and are not timed.
const WARM_UP_RUNS: u32 = 1;

/// What to try beside the launch as it is. Every combination is run.
pub struct Sweep {
    /// Other local sizes.
    pub locals: Vec<Local>,
    /// Build options to add.
    pub options: Vec<String>,
    /// Other source files or folders.
    pub sources: Vec<PathBuf>,
    /// How many runs of each variant are timed.
    pub timed_runs: u32,
}

/// How far the sweep of one launch has come.
#[derive(Clone, Copy)]
pub struct Progress {
    /// How many variants have been run.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

/// What a variant changes about the program. `None` leaves a thing as the user's options have it.
#[derive(Clone, Copy)]
struct BuildChoice<'a> {
    source: Option<&'a Path>,
    added_options: Option<&'a str>,
}

impl Sweep {
    /// Returns a local size that has more dimensions than any of these launches, if there is one.
    pub fn useless_local_size(&self, input: &Input, entries: &[IndexEntry]) -> Option<&[u64]> {
        if self.locals.is_empty() {
            return None;
        }
        let most_dimensions = entries
            .iter()
            .filter_map(|entry| input.bundle.launch(entry.id).ok())
            .map(|launch| launch.work.global.len())
            .max()
            .unwrap_or(MAX_DIMENSIONS);
        self.locals.iter().find_map(|local| match local {
            Local::Size(size) if size.len() > most_dimensions => Some(size.as_slice()),
            _ => None,
        })
    }

    /// Replays and times every variant of a launch, and ranks them.
    pub fn run(
        &self,
        replayer: &mut Replayer,
        input: &Input,
        entry: IndexEntry,
        options: &Options,
        mut on_progress: impl FnMut(Progress),
    ) -> Ranking {
        // A launch that cannot be prepared is reported by its variants.
        let baseline = replayer.prepare(input, entry.id, options).ok();
        let locals = match &baseline {
            Some(prepared) => self.local_sizes(replayer, prepared),
            None => vec![None],
        };
        let builds = self.build_choices();
        let total = builds.len() * locals.len();

        let mut variants: Vec<Variant> = Vec::new();
        for build in builds {
            let options = self.options_for(build, options);
            for local in &locals {
                let done = variants.len();
                on_progress(Progress { done, total });
                let mut outcome = replay_at(replayer, input, entry, &options, local);
                let baseline_ran = variants.first().is_some_and(|it| it.outcome.runs > 0);
                if baseline_ran && *local != locals[0] {
                    blame_local_size(&mut outcome);
                }
                let mut variant = timed_variant(outcome, options.runs, build, local);
                variant.baseline = variants.is_empty();
                variants.push(variant);
            }
        }
        ranking::rank(&mut variants);

        Ranking {
            process: entry.id.process,
            number: entry.id.number,
            kernel: entry.kernel.into(),
            global: baseline.map_or(Vec::new(), |prepared| prepared.launch.work.global),
            variants,
        }
    }

    /// Returns the recorded local size, and then each other one that is asked for.
    fn local_sizes(&self, replayer: &Replayer, prepared: &Prepared) -> Vec<LocalSize> {
        let work = &prepared.launch.work;
        let device = &replayer.devices()[prepared.device];
        let mut sizes = vec![work.local.clone()];
        for local in &self.locals {
            for size in local.sizes(&work.global, device) {
                if !sizes.contains(&size) {
                    sizes.push(size);
                }
            }
        }
        sizes
    }

    /// Returns every pair of a source and options, starting with the one that changes nothing.
    fn build_choices(&self) -> Vec<BuildChoice<'_>> {
        let mut choices = Vec::new();
        for source in once(None).chain(self.sources.iter().map(Some)) {
            for added_options in once(None).chain(self.options.iter().map(Some)) {
                choices.push(BuildChoice {
                    source: source.map(PathBuf::as_path),
                    added_options: added_options.map(String::as_str),
                });
            }
        }
        choices
    }

    /// Returns the user's options, with a variant's changes to the program.
    fn options_for(&self, build: BuildChoice, given: &Options) -> Options {
        let mut options = given.clone();
        options.runs = WARM_UP_RUNS + self.timed_runs;
        if let Some(source) = build.source {
            options.edits.source = Some(source.into());
        }
        if let Some(added) = build.added_options {
            options.edits.add_options = Some(match &given.edits.add_options {
                Some(given) => format!("{given} {added}"),
                None => added.into(),
            });
        }
        options
    }
}

/// Replays a launch with this local size.
fn replay_at(
    replayer: &mut Replayer,
    input: &Input,
    entry: IndexEntry,
    options: &Options,
    local: &LocalSize,
) -> Outcome {
    let replay = match replayer.prepare(input, entry.id, options) {
        Ok(mut prepared) => {
            prepared.launch.work.local.clone_from(local);
            replayer.judge(prepared)
        }
        Err(error) => Replay::unprepared(input, entry, error),
    };
    let mut outcome = replay.outcome;
    // A failure that a rule expects is still no result to tune by.
    outcome.expected_failure = None;
    outcome
}

/// Advises another local size in place of another device, since the device runs the baseline.
fn blame_local_size(outcome: &mut Outcome) {
    if let Some(Reason::Failed(failure)) = &outcome.reason
        && failure.needs_other_device()
    {
        outcome.reason = Some(Reason::LocalSizeRefused(failure.clone()));
    }
}

/// Returns a variant with its times, and as yet no rank. `runs` is how many were asked for.
fn timed_variant(
    mut outcome: Outcome,
    runs: u32,
    build: BuildChoice,
    local: &LocalSize,
) -> Variant {
    let mut samples = Vec::new();
    if outcome.runs == runs {
        samples.extend(outcome.times.iter().skip(WARM_UP_RUNS as usize));
        if samples.is_empty() {
            outcome.notes.push(Note::NoTimes);
        }
    }
    Variant {
        rank: None,
        baseline: false,
        local: local.clone(),
        options: build.added_options.map(String::from),
        source: build.source.map(|path| path.display().to_string()),
        timing: Timing::of(&samples),
        samples,
        speedup: None,
        outcome,
    }
}
