//! Holds the best case so far, and decides whether a smaller one may replace it.

use super::case::{Case, Size};
use super::error::ReduceError;
use super::faults::{Caveat, Change, FaultCheck};
use super::observation::{Observation, Observer};
use super::progress::Progress;
use super::symptom::Symptom;
use crate::cancel::Cancel;
use crate::diagnose::oclgrind::Oclgrind;
use crate::memory::ScratchError;
use crate::replay::Replayer;
use crate::verdict::Verdict;
use clreplay_format::{bundle, validate};
use std::time::{Duration, Instant};

/// A change can make a kernel loop for ever, so a trial's kernel gets less time than the user's
/// timeout: this much, plus a multiple of what the first runs took.
const TRIAL_TIMEOUT_BASE: Duration = Duration::from_secs(5);
/// That multiple.
const TRIAL_TIMEOUT_FACTOR: u32 = 4;

/// The reduction of one launch.
pub struct Reducer {
    pub(super) replayer: Replayer,
    pub(super) observer: Observer,
    symptom: Symptom,
    faults: FaultCheck,
    /// The smallest case that has shown the symptom. Its launch has no reference.
    pub(super) best: Case,
    /// What the best case showed. The best case's chunks include those of its reference.
    pub(super) observation: Observation,
    /// When the first run started. The budget counts from then.
    pub(super) started: Instant,
    trials: u64,
}

impl Reducer {
    /// Runs a case to find its symptom. It fails unless the failing configuration fails, and the
    /// good one does not.
    pub fn start(
        replayer: Replayer,
        case: Case,
        cancel: &Cancel,
        on_progress: impl FnMut(Progress),
    ) -> Result<Reducer, ReduceError> {
        let oclgrind = Oclgrind::find(replayer.command());
        let started = Reducer::start_with(replayer, oclgrind, case, on_progress);
        // Ctrl-C reaches the worker too, and its death must not be taken for the symptom.
        cancel.check()?;
        started
    }

    pub(super) fn start_with(
        mut replayer: Replayer,
        oclgrind: Option<Oclgrind>,
        mut case: Case,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Reducer, ReduceError> {
        let started = Instant::now();
        // The recorded outputs will not hold for other inputs.
        case.launch_mut().forget_reference();

        on_progress(Progress::FindingSymptom);
        let mut observer = Observer::new(replayer.checks(&case.good_or_failing()));
        let (symptom, mut observation) = observer.find_symptom(&mut replayer, &case)?;
        gather_chunks(&mut case, &mut observation)?;
        if !matches!(&symptom, Symptom::Stops(failure) if failure.verdict() == Verdict::TimedOut) {
            let enough = TRIAL_TIMEOUT_BASE + TRIAL_TIMEOUT_FACTOR * started.elapsed();
            case.failing.timeout = case.failing.timeout.min(enough);
        }

        on_progress(Progress::FindingFaults);
        let faults = FaultCheck::new(&mut replayer, oclgrind, &case, &symptom)?;
        Ok(Reducer {
            replayer,
            observer,
            symptom,
            faults,
            best: case,
            observation,
            started,
            trials: 0,
        })
    }

    /// Returns how the case fails.
    pub fn symptom(&self) -> &Symptom {
        &self.symptom
    }

    /// Returns the size of the best case.
    pub fn size(&self) -> Size {
        self.best.size()
    }

    /// Returns how many smaller cases have been tried.
    pub fn trials(&self) -> u64 {
        self.trials
    }

    /// Returns the limits to the checks that the best case has had.
    pub fn caveats(&self) -> Vec<Caveat> {
        self.faults.caveats(self.best.launch())
    }

    /// Tries a case that `change` has made of the best one. Returns what it showed, if it has the
    /// symptom and no new fault.
    pub(super) fn trial(
        &mut self,
        case: &Case,
        change: Change,
    ) -> Result<Option<Observation>, bundle::Error> {
        self.trials += 1;
        if validate::check(case.launch()).is_err() {
            return Ok(None);
        }
        // A range that the memory no longer has would be an error when the result is replayed.
        let is_cut = case.launch().memory_bytes() != self.best.launch().memory_bytes();
        if is_cut && self.observer.checks.go_by_size() {
            return Ok(None);
        }
        // A real device must not get to write outside memory that was cut short. Otherwise the
        // symptom is looked for first, since most trials lack it, and that is the quicker check.
        let checks_faults_first = change == Change::Bounds;
        if checks_faults_first && !self.has_no_new_fault(case, change) {
            return Ok(None);
        }
        let observed = self
            .observer
            .observe(&mut self.replayer, case, &self.symptom)?;
        let Some(observation) = observed else {
            return Ok(None);
        };
        // While the code is the same, more wrong elements than before would be a new fault.
        if change != Change::Code && observation.wrong_elements > self.observation.wrong_elements {
            return Ok(None);
        }
        if !checks_faults_first && !self.has_no_new_fault(case, change) {
            return Ok(None);
        }
        Ok(Some(observation))
    }

    /// Makes a case that has passed its trial the best one.
    pub(super) fn accept(
        &mut self,
        mut case: Case,
        mut observation: Observation,
    ) -> Result<(), ScratchError> {
        gather_chunks(&mut case, &mut observation)?;
        self.best = case;
        self.observation = observation;
        Ok(())
    }

    fn has_no_new_fault(&mut self, case: &Case, change: Change) -> bool {
        let former = self.best.launch();
        self.faults.passes(&mut self.replayer, case, change, former)
    }
}

/// Moves the chunks of a case and of its reference into one store, which holds nothing else. The
/// scratch folders of earlier cases can then go.
fn gather_chunks(case: &mut Case, observation: &mut Observation) -> Result<(), ScratchError> {
    let mut needed: Vec<_> = case.launch().chunks().map(|(id, _)| id).collect();
    let mut chunks = case.failing.chunks.clone();
    if let Some(reference) = &observation.reference {
        needed.extend(reference.contents.iter().flatten().flatten());
        chunks = chunks.merged(&reference.chunks);
    }
    case.failing.chunks = chunks.compacted(needed)?;
    if let Some(reference) = &mut observation.reference {
        reference.chunks = case.failing.chunks.clone();
    }
    Ok(())
}
