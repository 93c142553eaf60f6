//! What a pass sees of the reducer: the best case, and a way to propose a smaller one.
//!
//! Each trial first asks whether the search should stop. If so, a [`Halt`] travels up like an
//! error, and so leaves every pass at once.

use super::case::Case;
use super::error::ReduceError;
use super::faults::Change;
use super::observation::{Observation, Place};
use super::progress::Progress;
use super::reducer::Reducer;
use crate::cancel::Cancel;
use crate::rules::Checks;
use clreplay_format::launch::Launch;
use std::fmt;
use std::time::Duration;

/// Why a search has ended while there was still something to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The caller asked for it.
    Cancelled,
    /// Its budget is spent.
    OutOfTime,
}

/// What makes a pass return early.
#[derive(Debug)]
pub(super) enum Halt {
    Stop(Stop),
    Error(ReduceError),
}

impl<E: Into<ReduceError>> From<E> for Halt {
    fn from(error: E) -> Halt {
        Halt::Error(error.into())
    }
}

/// A search for smaller cases, while it is in progress.
pub(super) struct Search<'a> {
    reducer: &'a mut Reducer,
    budget: Duration,
    cancel: &'a Cancel,
    on_progress: &'a mut dyn FnMut(Progress),
    /// How often the best case has been replaced.
    improvements: u64,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        reducer: &'a mut Reducer,
        budget: Duration,
        cancel: &'a Cancel,
        on_progress: &'a mut dyn FnMut(Progress),
    ) -> Search<'a> {
        Search {
            reducer,
            budget,
            cancel,
            on_progress,
            improvements: 0,
        }
    }

    pub(super) fn best(&self) -> &Case {
        &self.reducer.best
    }

    /// Returns the best case's launch.
    pub(super) fn launch(&self) -> &Launch {
        self.best().launch()
    }

    /// Returns where one of the best case's wrong elements lies, if its outputs are what is wrong.
    pub(super) fn wrong_element(&self) -> Option<Place> {
        self.reducer.observation.example
    }

    /// Returns how each argument is compared.
    pub(super) fn checks(&self) -> &Checks {
        &self.reducer.observer.checks
    }

    pub(super) fn improvements(&self) -> u64 {
        self.improvements
    }

    /// Returns a copy of the best case whose memory can be changed. The chunks that are made for it
    /// go with it, unless it is accepted.
    pub(super) fn draft(&self) -> Result<Case, Halt> {
        let mut case = self.best().clone();
        case.failing.chunks = case.failing.chunks.with_scratch()?;
        Ok(case)
    }

    /// Makes `case` the best one if it passes its trial. Returns whether it is now the best.
    pub(super) fn attempt(&mut self, case: Case, change: Change) -> Result<bool, Halt> {
        if case.is_same_as(self.best()) {
            return Ok(true);
        }
        let Some(observation) = self.trial(&case, change)? else {
            return Ok(false);
        };
        self.accept(case, observation)?;
        Ok(true)
    }

    /// The first half of [`Search::attempt`], for a pass that does not keep all that passes.
    pub(super) fn trial(
        &mut self,
        case: &Case,
        change: Change,
    ) -> Result<Option<Observation>, Halt> {
        self.check_stop()?;
        let observation = self.reducer.trial(case, change)?;
        // Ctrl-C reaches the worker too, and its death must not be taken for the symptom.
        self.check_cancel()?;
        Ok(observation)
    }

    /// The second half of [`Search::attempt`].
    pub(super) fn accept(&mut self, case: Case, observation: Observation) -> Result<(), Halt> {
        self.reducer.accept(case, observation)?;
        self.improvements += 1;
        self.report(Progress::Shrunk(self.best().size()));
        Ok(())
    }

    /// Fails if the search has been cancelled, or has spent its budget.
    pub(super) fn check_stop(&mut self) -> Result<(), Halt> {
        let spent = self.reducer.started.elapsed();
        self.report(Progress::Spent(spent));
        self.check_cancel()?;
        if spent >= self.budget {
            return Err(Halt::Stop(Stop::OutOfTime));
        }
        Ok(())
    }

    pub(super) fn report(&mut self, progress: Progress) {
        (self.on_progress)(progress);
    }

    fn check_cancel(&self) -> Result<(), Halt> {
        if self.cancel.is_requested() {
            return Err(Halt::Stop(Stop::Cancelled));
        }
        Ok(())
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Stop::Cancelled => "interrupted",
            Stop::OutOfTime => "the time is up",
        })
    }
}
