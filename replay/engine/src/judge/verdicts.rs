//! The verdict of a single run, from its differences or from its failure.

use crate::compare::Difference;
use crate::replay::{Cause, Failure};
use crate::verdict::Verdict;
use crate::worker::{FailureKind, RunFailure, Stage};

/// Returns the verdict of outputs that differ from their reference in these ways.
pub fn verdict_of(differences: &[Difference]) -> Verdict {
    if differences.is_empty() {
        Verdict::Identical
    } else if differences.iter().any(Difference::is_beyond_tolerance) {
        Verdict::Differs
    } else {
        Verdict::Close
    }
}

impl Failure {
    /// Returns the verdict of a run that fails in this way.
    pub fn verdict(&self) -> Verdict {
        match &self.cause {
            Cause::Gaps(_) | Cause::HashesOnly | Cause::VariablesLost => Verdict::Unsupported,
            Cause::Error(_) => Verdict::Error,
            Cause::Worker(failure) | Cause::Predecessor(_, failure) => match failure.kind() {
                FailureKind::NothingRuns | FailureKind::Unsupported => Verdict::Unsupported,
                FailureKind::BuildFailed => Verdict::BuildFailed,
                FailureKind::Crashed => Verdict::Crashed,
                FailureKind::TimedOut => Verdict::TimedOut,
                FailureKind::BadInput => Verdict::Error,
            },
        }
    }

    /// Returns whether no kernel at all could have run: there is no device, or the bundle holds
    /// hashes only.
    pub(super) fn stops_every_kernel(&self) -> bool {
        let kind = self.run_failure().map(RunFailure::kind);
        matches!(self.cause, Cause::HashesOnly) || kind == Some(FailureKind::NothingRuns)
    }

    /// Returns the verdict that a refusal by the device deserves if the user's own source or
    /// options have caused it. That is the verdict of any other failure at the same stage.
    ///
    /// Returns `None` if this failure is not a refusal.
    pub(super) fn verdict_against_edit(&self) -> Option<Verdict> {
        let failure = self.run_failure()?;
        if failure.kind() != FailureKind::Unsupported {
            return None;
        }
        Some(match failure.stage {
            Stage::Building => Verdict::BuildFailed,
            Stage::Binding => Verdict::Error,
            Stage::Checking | Stage::Equipping | Stage::Copying | Stage::Running => {
                Verdict::Crashed
            }
        })
    }
}
