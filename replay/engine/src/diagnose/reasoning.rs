//! The decision table that leads from [`Evidence`] to [`Finding`]s.
//!
//! A finding says no more than its evidence does. The questions are asked in this order, and one
//! that is answered with yes makes the later ones pointless:
//!
//! 1. May the capture itself have made the replay fail?
//! 2. Has the kernel a fault of its own? That would explain any disagreement.
//! 3. Do builds or devices disagree by more than rounding?
//! 4. Do they disagree by rounding?

use super::agreement::Agreement;
use super::evidence::{Compared, Evidence, Trial};
use super::finding::{Access, Culprit, Finding, KernelCheck, SeenBy, Variation};
use super::guard::StrayReads;
use super::oclgrind::Complaint;
use crate::judge::Excuse;
use crate::replay::Failure;
use crate::verdict::{Status, Verdict};

impl Evidence {
    /// Returns what the evidence points to. There is always at least one finding.
    pub fn findings(&self) -> Vec<Finding> {
        if self.is_excused_by_doubts() {
            return vec![Finding::Doubted];
        }
        let mut findings = self.faults_of_the_kernel();
        // A race that did not show explains no disagreement.
        if matches!(findings[..], [] | [Finding::RaceThatDoesNotShow]) {
            findings.extend(self.disagreements());
        }
        if findings.is_empty() {
            findings.extend(self.rounding());
        }
        findings.extend(self.why_not_judged());
        if findings.is_empty() {
            findings.push(Finding::Nothing);
        }
        findings
    }

    /// Returns the worst status that a finding calls for.
    pub fn status(&self) -> Status {
        Status::worst(self.findings().into_iter().map(Finding::status))
    }

    fn is_excused_by_doubts(&self) -> bool {
        let verdict = match &self.replay {
            Ok(_) => self
                .replay_with_recording()
                .map_or(Verdict::Unchecked, Agreement::verdict),
            Err(failure) => failure.verdict(),
        };
        // A match by any build or device shows that the capture has missed nothing, and what it
        // missed would be the same in every run.
        let is_disproved = || {
            let worst_repeat = self.repeats.as_ref().and_then(|it| it.worst.as_ref());
            let mut others = self.all_other_runs().flat_map(|run| &run.with_recording);
            others.any(Agreement::is_within_tolerance)
                || worst_repeat.is_some_and(|it| !it.is_within_tolerance())
        };
        Excuse::find(&self.launch, &self.doubts, verdict, is_disproved).is_some()
    }

    /// Returns the faults that the kernel, or the way in which it is launched, was seen to have.
    fn faults_of_the_kernel(&self) -> Vec<Finding> {
        let mut faults = Vec::new();
        faults.extend(self.out_of_bounds(Access::Write));
        faults.extend(self.out_of_bounds(Access::Read));
        if faults.is_empty() && self.replay.is_ok() && has_failed(&self.guarded) {
            faults.push(Finding::FailsBetweenGuardBands);
        }

        if self.oclgrind_reports(Complaint::Race) {
            faults.push(if self.results_vary() {
                Finding::RaceThatShows
            } else {
                Finding::RaceThatDoesNotShow
            });
        } else if self.results_vary() && faults.is_empty() {
            // An access out of bounds would have been explanation enough.
            faults.push(Finding::ResultsVary(self.variation()));
        }

        if self.oclgrind_reports(Complaint::Other) {
            faults.push(Finding::UndefinedBehaviour);
        }
        faults
    }

    fn out_of_bounds(&self, access: Access) -> Option<Finding> {
        let by_guard_bands = self.guarded.as_ref().is_ok_and(|guarded| match access {
            Access::Write => !guarded.writes.is_empty(),
            Access::Read => guarded.reads == StrayReads::Seen,
        });
        let by_oclgrind = self.oclgrind_reports(match access {
            Access::Write => Complaint::Write,
            Access::Read => Complaint::Read,
        });
        let seen_by = match (by_guard_bands, by_oclgrind) {
            (true, true) => SeenBy::Both,
            (true, false) => SeenBy::GuardBands,
            (false, true) => SeenBy::Oclgrind,
            (false, false) => return None,
        };
        let culprit = if self.oclgrind_checked_everything() && !by_oclgrind {
            Culprit::Driver
        } else {
            Culprit::Kernel
        };
        Some(Finding::OutOfBounds {
            access,
            seen_by,
            culprit,
        })
    }

    fn variation(&self) -> Variation {
        let worst = self.repeats.as_ref().and_then(|it| it.worst.as_ref());
        if worst.is_some_and(Agreement::is_rounding) {
            Variation::WithinRounding
        } else if self.oclgrind_checked_everything() {
            Variation::WithoutRace
        } else {
            Variation::Unexplained
        }
    }

    /// Returns what comparing builds and devices shows.
    fn disagreements(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let unoptimized = self.unoptimized.as_ref();
        if unoptimized.is_some_and(|trial| self.ends_unlike_replay(trial)) {
            findings.push(Finding::DependsOnOptimization(self.kernel_check()));
        }
        findings.extend(self.disagreement_of_devices());
        if findings.is_empty()
            && let Err(failure) = &self.replay
        {
            findings.extend(unexplained(failure));
        }
        findings
    }

    fn disagreement_of_devices(&self) -> Option<Finding> {
        let kernel = self.kernel_check();
        let runs = self.runs_on_other_devices();
        let mut others = self.other_devices.iter();
        let another_fails = others.any(|other| has_failed(&other.trial));

        // A launch that did not end in the application has no outputs that the others could match.
        let takes_recordings_side = |run: &&Compared| {
            let agreement = run.with_recording.as_ref();
            let matches_recording = agreement.is_some_and(|it| !it.is_beyond_rounding());
            self.contradicts_replay(run) && (matches_recording || !self.launch.finished)
        };
        let all_others_are_right =
            !another_fails && !runs.is_empty() && runs.iter().all(takes_recordings_side);
        if self.replay_is_wrong() && all_others_are_right {
            return Some(Finding::DeviceStandsAlone {
                other_devices: runs.len(),
                kernel,
            });
        }

        let another_contradicts = runs.iter().any(|run| self.contradicts_replay(run));
        if another_contradicts || (another_fails && self.replay.is_ok()) {
            return Some(Finding::DevicesDisagree(kernel));
        }
        if self.replay_is_wrong() && self.replay.is_ok() {
            return Some(Finding::RecordingStandsAlone(kernel));
        }
        None
    }

    fn kernel_check(&self) -> KernelCheck {
        if self.oclgrind_reports(Complaint::Race) {
            KernelCheck::FoundRace
        } else if self.oclgrind_checked_everything() {
            KernelCheck::Passed
        } else {
            KernelCheck::Incomplete
        }
    }

    fn rounding(&self) -> Option<Finding> {
        let with_recording = self.replay_with_recording();
        if with_recording.is_some_and(Agreement::is_rounding) {
            return Some(Finding::RoundingInReplay);
        }
        self.all_other_runs()
            .filter_map(|run| run.with_replay.as_ref())
            .any(Agreement::is_rounding)
            .then_some(Finding::RoundingElsewhere)
    }

    fn why_not_judged(&self) -> Option<Finding> {
        match &self.replay {
            Ok(compared) if compared.with_recording.is_none() => Some(Finding::NoReference),
            Err(_) if !has_failed(&self.replay) => Some(Finding::CannotRun),
            _ => None,
        }
    }

    /// Returns how the replay's outputs agree with the recorded ones, if there are both.
    fn replay_with_recording(&self) -> Option<&Agreement> {
        self.replay.as_ref().ok()?.with_recording.as_ref()
    }

    /// Returns whether the replay failed, or differs from the recording by more than rounding.
    fn replay_is_wrong(&self) -> bool {
        let with_recording = self.replay_with_recording();
        has_failed(&self.replay) || with_recording.is_some_and(Agreement::is_beyond_rounding)
    }

    /// Returns whether a run that reached its end did so where the replay failed, or has outputs
    /// that differ from the replay's by more than rounding.
    fn contradicts_replay(&self, run: &Compared) -> bool {
        let with_replay = run.with_replay.as_ref();
        has_failed(&self.replay) || with_replay.is_some_and(Agreement::is_beyond_rounding)
    }

    fn ends_unlike_replay(&self, trial: &Trial) -> bool {
        match trial {
            Ok(run) => self.contradicts_replay(run),
            Err(_) => has_failed(trial) && self.replay.is_ok(),
        }
    }

    /// Returns the runs that reached their end on other devices, Oclgrind included.
    fn runs_on_other_devices(&self) -> Vec<&Compared> {
        let others = self.other_devices.iter();
        let mut runs: Vec<_> = others.filter_map(|it| it.trial.as_ref().ok()).collect();
        // What Oclgrind computes in a race is a matter of chance.
        if let Some(oclgrind) = &self.oclgrind
            && !self.oclgrind_reports(Complaint::Race)
        {
            runs.extend(&oclgrind.compared);
        }
        runs
    }

    /// Returns those runs, and the one without optimization if it reached its end.
    fn all_other_runs(&self) -> impl Iterator<Item = &Compared> {
        let unoptimized = self.unoptimized.iter().flatten();
        self.runs_on_other_devices().into_iter().chain(unoptimized)
    }

    fn oclgrind_reports(&self, complaint: Complaint) -> bool {
        let oclgrind = self.oclgrind.as_ref();
        oclgrind.is_some_and(|run| run.complaints.contains_key(&complaint))
    }

    fn oclgrind_checked_everything(&self) -> bool {
        let oclgrind = self.oclgrind.as_ref();
        oclgrind.is_some_and(|it| it.error.is_none() && it.coverage.all_groups && it.coverage.races)
    }
}

/// Returns whether a run crashed, timed out or did not build. One that cannot start has not failed.
fn has_failed<T>(result: &Result<T, Failure>) -> bool {
    let failure = result.as_ref().err();
    failure.is_some_and(|failure| failure.verdict().status() == Status::Failed)
}

/// Returns the finding for a failure of the replay that no experiment has explained.
fn unexplained(failure: &Failure) -> Option<Finding> {
    match failure.verdict() {
        Verdict::BuildFailed => Some(Finding::BuildsNowhere),
        Verdict::Crashed | Verdict::TimedOut => Some(Finding::FinishesNowhere),
        _ => None,
    }
}
