//! What came of replaying one launch. Its fields are those of the JSON report.

use crate::compare::Difference;
use crate::input::Input;
use crate::rules::Expectation;
use crate::verdict::{Status, Verdict};
use crate::worker::{Failure, Obstacle};
use clreplay_format::bundle::Entry;
use clreplay_format::launch::Device;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Outcome {
    pub bundle: String,
    pub process: u32,
    pub number: u64,
    pub kernel: String,
    pub verdict: Verdict,
    /// Why, where `differences` does not say.
    pub reason: Option<String>,
    /// The failure that the bundle's rules expect on this device.
    pub expected_failure: Option<Expectation>,
    pub captured_on: Option<Device>,
    pub device: Option<Device>,
    /// The kernel's time on the device; the least, of several runs.
    pub seconds: Option<f64>,
    /// How many runs reached their end.
    pub runs: u32,
    /// How many runs left other outputs than the first.
    pub disagreeing_runs: u32,
    pub differences: Vec<Difference>,
    /// The files that `--source` led to.
    pub sources: Vec<String>,
    pub notes: Vec<String>,
    /// The build log of a failed build, and whatever the kernel or the driver printed.
    pub log: String,
    /// Each run's time, in seconds.
    #[serde(skip)]
    pub times: Vec<f64>,
    /// Whether two runs differ by more than the tolerance.
    #[serde(skip)]
    pub is_erratic: bool,
    /// Whether no kernel at all could have run, which neither a flag nor a rule accepts.
    #[serde(skip)]
    pub nothing_runs: bool,
}

impl Outcome {
    pub(super) fn new(input: &Input, entry: Entry) -> Outcome {
        Outcome {
            bundle: input.name.to_string_lossy().into(),
            process: entry.id.process,
            number: entry.id.number,
            kernel: entry.kernel.into(),
            verdict: Verdict::Error,
            reason: None,
            expected_failure: None,
            captured_on: None,
            device: None,
            seconds: None,
            runs: 0,
            disagreeing_runs: 0,
            differences: Vec::new(),
            sources: Vec::new(),
            notes: Vec::new(),
            log: String::new(),
            times: Vec::new(),
            is_erratic: false,
            nothing_runs: false,
        }
    }

    pub(super) fn fail(&mut self, failure: Failure) {
        self.nothing_runs = failure.obstacle == Obstacle::Everything;
        (self.verdict, self.reason) = (failure.verdict, Some(failure.reason));
        if !failure.log.trim().is_empty() {
            // Compilers print a summary of the log as well.
            self.log = failure.log;
        }
    }

    pub fn failed_as_expected(&self) -> bool {
        !self.nothing_runs
            && self
                .expected_failure
                .as_ref()
                .is_some_and(|expected| expected.verdicts.contains(&self.verdict))
    }

    pub fn passed_unexpectedly(&self) -> bool {
        self.expected_failure.is_some() && self.verdict.status() == Status::Passed
    }

    /// The verdict's exit status, given what was expected.
    pub fn status(&self) -> Status {
        match (self.failed_as_expected(), self.passed_unexpectedly()) {
            (true, _) => Status::Passed,
            (_, true) => Status::Failed,
            _ => self.verdict.status(),
        }
    }

    /// Whether `--allow-unjudged` accepts it.
    pub fn is_excusable(&self) -> bool {
        self.status() == Status::NotJudged && !self.nothing_runs
    }

    /// Whether it passed with nothing that a reader needs to be told.
    pub fn is_unremarkable(&self) -> bool {
        self.verdict.status() == Status::Passed
            && self.expected_failure.is_none()
            && self.disagreeing_runs == 0
    }
}
