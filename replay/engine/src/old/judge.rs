//! Runs a launch as often as is asked, and reaches its verdict.

use super::{Outcome, Replayed, Replayer, Subject, UNKNOWN_VARIABLES, edit, policy, reference};
use crate::compare;
use crate::input::Input;
use crate::verdict::{Status, Verdict};
use crate::worker::{Failure, OTHER_DEVICE, Obstacle, Ran};
use anyhow::{Result, anyhow};
use clreplay_format::bundle::Entry;
use clreplay_format::launch::Launch;
use clreplay_format::memory::Contents;
use clreplay_format::program::{Code, Program};
use clreplay_format::signature;

const RELOCATED: &str = "pointers were found by scanning for addresses, so a number that looks like one was changed too";
const JOINED: &str = "the file replaced the whole recorded source; if the application puts several texts together, pass one file that includes them all";

impl Replayer {
    pub fn replay(&mut self, input: &Input, entry: Entry) -> Replayed {
        self.replay_changed(input, entry, |_| {})
    }

    /// Replays a launch after `change` has been made to it.
    pub fn replay_changed(
        &mut self,
        input: &Input,
        entry: Entry,
        change: impl FnOnce(&mut Launch),
    ) -> Replayed {
        self.clear_scratch();
        let mut outcome = Outcome::new(input, entry);
        let (mut subject, origin) = match self.load_with_origin(input, entry.id) {
            Ok(loaded) => loaded,
            Err(error) => {
                outcome.fail(error.into());
                return Replayed {
                    outcome,
                    subject: None,
                    after: None,
                };
            }
        };
        let recorded = Subject {
            program: subject.recorded.clone(),
            ..subject.clone()
        };
        change(&mut subject.launch);
        let (is_edited, is_changed) = (
            subject.program != recorded.program,
            subject.launch != recorded.launch,
        );
        let device = self.runner.devices()[subject.device].device.clone();
        outcome.expected_failure = self.rules.expectation(&subject.launch, &device);
        (outcome.captured_on, outcome.device) = (Some(subject.launch.device.clone()), Some(device));
        (outcome.sources, outcome.notes) = (origin.files, origin.notes);
        let after = match self.judge(input, &subject, &mut outcome) {
            Ok(after) => Some(after),
            // A device may well refuse other work sizes than the recorded ones.
            Err(failure) if is_edited && !is_changed => {
                (
                    outcome.fail(self.blame_edit(input, &recorded, failure)),
                    None,
                )
                    .1
            }
            Err(failure) => (outcome.fail(failure), None).1,
        };
        if outcome.verdict.status() == Status::Failed && origin.seems_partial {
            outcome.notes.push(JOINED.into());
        }
        // A match of the launch as it was recorded disproves the doubts.
        if let Some(doubted) = explain_by_doubts(&subject.launch, &mut outcome)
            && !((is_edited || is_changed)
                && self
                    .control(input, &recorded)
                    .is_some_and(|it| it.status() == Status::Passed))
        {
            outcome.fail(doubted);
        }
        Replayed {
            outcome,
            subject: Some(subject),
            after,
        }
    }

    /// The verdict of one run of the launch as it was recorded, unless its options need consent.
    fn control(&mut self, input: &Input, recorded: &Subject) -> Option<Verdict> {
        self.may_build(&recorded.program).then_some(())?;
        let ran = self.run(input, recorded);
        self.runner.take_output();
        Some(match (ran, reference(&recorded.launch)) {
            (Err(failure), _) => failure.verdict,
            (Ok(_), None) => Verdict::Unchecked,
            (Ok(ran), Some(expected)) => {
                compare::verdict(&self.compare(input, recorded, &expected, &ran.after).ok()?)
            }
        })
    }

    /// Where the device runs the recorded program and not the edited one, it is the edit that has failed.
    fn blame_edit(&mut self, input: &Input, recorded: &Subject, failure: Failure) -> Failure {
        let (verdict, advice) = match (failure.verdict, failure.obstacle) {
            (Verdict::Unsupported, Obstacle::Build) => (Verdict::BuildFailed, ""),
            (Verdict::Unsupported, Obstacle::Argument) => (
                Verdict::Error,
                "; if its signature has changed, capture it again",
            ),
            (Verdict::Unsupported, Obstacle::Launch) => (Verdict::Crashed, ""),
            _ => return failure,
        };
        if let None | Some(Verdict::Unsupported | Verdict::BuildFailed | Verdict::Error) =
            self.control(input, recorded)
        {
            return failure;
        }
        let cause = failure.reason.replace(&format!("; {OTHER_DEVICE}"), "");
        let reason = format!(
            "the device takes the recorded program, but not the edited one: {cause}{advice}"
        );
        Failure {
            verdict,
            reason,
            ..failure
        }
    }

    /// Beside an edited program, the recorded one is built only if its options are harmless.
    fn may_build(&self, recorded: &Program) -> bool {
        self.config.edits.trust_options || policy::check(recorded).is_ok()
    }

    /// Fails if other source or other macros have changed what the kernel's arguments mean.
    pub fn check_signature(&mut self, subject: &Subject) -> Result<()> {
        let Subject {
            launch,
            program,
            recorded,
            device,
        } = subject;
        if !self.config.edits.may_change_types()
            || program == recorded
            || !launch.gaps.is_empty()
            || launch.id().build
        {
            return Ok(());
        }
        let Some(new) = self.runner.signature(*device, program, &launch.kernel) else {
            return Ok(());
        };
        let old = self
            .may_build(recorded)
            .then(|| self.runner.signature(*device, recorded, &launch.kernel))
            .flatten();
        let old = old.map_or_else(
            || signature::without_device(launch, recorded),
            |old| (*old).clone(),
        );
        let has_signs = !recorded
            .parts()
            .iter()
            .any(|part| matches!(part.code, Code::Il { .. }));
        edit::same_signature(&old, &new, has_signs).map_err(|change| {
            anyhow!(
                "the signature of {} has changed: {change}; capture it again",
                launch.kernel
            )
        })
    }

    fn run_counted(
        &mut self,
        input: &Input,
        subject: &Subject,
        outcome: &mut Outcome,
    ) -> Result<Ran, Failure> {
        let ran = self.run(input, subject);
        let log = self.runner.take_output();
        if outcome.runs == 0 || ran.is_err() {
            outcome.log = log;
        }
        let ran = ran.map_err(|failure| match outcome.runs {
            0 => failure,
            runs => Failure {
                reason: format!("in run {}, {}", runs + 1, failure.reason),
                ..failure
            },
        })?;
        outcome.runs += 1;
        outcome
            .times
            .extend(ran.time.map(|time| time.as_secs_f64()));
        outcome.seconds = outcome.times.iter().copied().reduce(f64::min);
        Ok(ran)
    }

    /// Returns the outputs of the first run with the worst verdict, which are those that `outcome` describes.
    fn judge(
        &mut self,
        input: &Input,
        subject: &Subject,
        outcome: &mut Outcome,
    ) -> Result<Vec<Contents>, Failure> {
        self.check_signature(subject)?;
        let Ran {
            after: first,
            notes,
            relocated,
            ..
        } = self.run_counted(input, subject, outcome)?;
        outcome.notes.extend(notes);
        let expected = reference(&subject.launch);
        let baseline = expected.as_ref().unwrap_or(&first);
        let (mut worst, mut differences) = (
            first.clone(),
            self.compare(input, subject, baseline, &first)?,
        );
        while outcome.runs < self.config.repeat.unwrap_or(1) {
            let after = self.run_counted(input, subject, outcome)?.after;
            let between = self.compare(input, subject, &first, &after)?;
            if between.iter().any(|it| it.tally.differing > 0) {
                outcome.disagreeing_runs += 1;
                outcome.is_erratic |= compare::verdict(&between) == Verdict::Differs;
                let found = self.compare(input, subject, baseline, &after)?;
                if compare::verdict(&found) > compare::verdict(&differences) {
                    (worst, differences) = (after, found);
                }
            }
            self.keep_in_scratch(&[&first, &worst]);
        }
        (outcome.verdict, outcome.differences) = (compare::verdict(&differences), differences);
        if expected.is_none() {
            let (verdict, reason) = match (outcome.is_erratic, subject.launch.id().build) {
                (true, _) => (
                    Verdict::Differs,
                    "it has no reference, so later runs were compared with the first",
                ),
                (_, true) => (
                    Verdict::Unchecked,
                    "it builds here, and has no launch to run",
                ),
                _ => (
                    Verdict::Unchecked,
                    "it ran, but the capture ended before its outputs were recorded, or has lost them",
                ),
            };
            outcome.fail(Failure::new(verdict, reason));
        }
        if outcome.verdict == Verdict::Differs && relocated {
            outcome.notes.push(RELOCATED.into());
        }
        Ok(worst)
    }
}

/// A failure that the capture itself may have caused is not held against the kernel.
fn explain_by_doubts(launch: &Launch, outcome: &mut Outcome) -> Option<Failure> {
    let mut doubts = launch
        .doubts
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>();
    doubts.extend(
        outcome
            .notes
            .extract_if(.., |note| note == UNKNOWN_VARIABLES),
    );
    let how = match outcome.verdict {
        Verdict::Differs => "its outputs differ",
        Verdict::Crashed if launch.finished => "it crashed",
        Verdict::TimedOut if launch.finished => "it timed out",
        _ => return None,
    };
    let reason = format!(
        "{how}, but the capture may have a gap: {}",
        clreplay_format::text::join(doubts.iter(), "; ")
    );
    (!doubts.is_empty()).then(|| Failure::new(Verdict::Unsupported, reason))
}
