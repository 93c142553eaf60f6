//! A run that did not reach its end.

use crate::error::Error;
use crate::memory::ScratchError;
use crate::worker::{RunFailure, Stage};
use clreplay_format::launch::{Gap, LaunchId};
use clreplay_format::{bundle, text};
use std::fmt;
use std::sync::Arc;

/// Why a run of a launch gave no outputs: it could not start, did not build, crashed or timed out.
///
/// [`Failure::verdict`] tells which, and `Display` says why.
#[derive(Clone, Debug)]
pub struct Failure {
    pub(crate) cause: Cause,
    /// The run's number, counted from 1, if earlier runs of the launch reached their end.
    repeated_run: Option<u32>,
    /// What the kernel and the driver printed.
    pub printed: String,
}

/// What stopped a run.
#[derive(Clone, Debug)]
pub(crate) enum Cause {
    /// The capture lacks something that the launch needs.
    Gaps(Vec<Gap>),
    /// The bundle holds no memory.
    HashesOnly,
    /// The worker does not hold what a chain's launches have left in the program-scope variables.
    VariablesLost,
    /// The worker could not run the launch.
    Worker(Box<RunFailure>),
    /// The worker could not run an earlier launch, which sets the program-scope variables.
    Predecessor(LaunchId, Box<RunFailure>),
    /// The launch is damaged, or the options cannot apply to it.
    Error(Arc<Error>),
}

impl Failure {
    /// Returns the compiler's log, which is empty unless a build failed.
    pub fn log(&self) -> &str {
        self.run_failure().map_or("", |failure| &failure.log)
    }

    /// Returns what the worker was doing, if the run got as far as the worker.
    pub fn stage(&self) -> Option<Stage> {
        self.run_failure().map(|failure| failure.stage)
    }

    /// Returns what the worker reported, if the run got as far as the worker.
    pub(crate) fn run_failure(&self) -> Option<&RunFailure> {
        match &self.cause {
            Cause::Worker(failure) | Cause::Predecessor(_, failure) => Some(failure),
            Cause::Gaps(_) | Cause::HashesOnly | Cause::VariablesLost | Cause::Error(_) => None,
        }
    }

    /// Marks it as the failure of a later run than the first.
    pub(crate) fn in_run(self, number: u32) -> Failure {
        Failure {
            repeated_run: Some(number),
            ..self
        }
    }

    /// Returns whether its message ends with the advice to pick another device.
    pub(crate) fn needs_other_device(&self) -> bool {
        self.run_failure()
            .is_some_and(RunFailure::needs_other_device)
    }

    /// Returns its message without that advice, for a caller that has better.
    pub(crate) fn without_advice(&self) -> String {
        self.describe(RunFailure::without_advice)
    }

    /// Returns its message, in which `describe_run` words the worker's part.
    fn describe(&self, describe_run: fn(&RunFailure) -> String) -> String {
        let cause = match &self.cause {
            Cause::Gaps(gaps) => format!("the capture has a gap: {}", text::join(gaps, "; ")),
            Cause::HashesOnly => "the bundle holds hashes only, for `clreplay diff`; \
                                  capture without --hashes-only"
                .into(),
            Cause::VariablesLost => {
                "what the chain has left in its program-scope variables cannot \
                                     be had again, as for a further run under --repeat"
                    .into()
            }
            Cause::Worker(failure) => describe_run(failure),
            Cause::Predecessor(id, failure) => format!(
                "{id}, which sets its program-scope variables, failed: {}",
                describe_run(failure)
            ),
            Cause::Error(error) => error.to_string(),
        };
        match self.repeated_run {
            Some(number) => format!("in run {number}, {cause}"),
            None => cause,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(RunFailure::to_string))
    }
}

impl std::error::Error for Failure {}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Failure {
        Failure {
            cause,
            repeated_run: None,
            printed: String::new(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Cause::Error(Arc::new(error)).into()
    }
}

impl From<bundle::Error> for Failure {
    fn from(error: bundle::Error) -> Failure {
        Error::from(error).into()
    }
}

impl From<ScratchError> for Failure {
    fn from(error: ScratchError) -> Failure {
        Error::from(error).into()
    }
}
