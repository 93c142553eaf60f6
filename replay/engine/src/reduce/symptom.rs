//! What it means to fail in the same way.

use super::Case;
use crate::compare::{self, Check, Difference, Side};
use crate::diagnose::rounding;
use crate::input::Input;
use crate::old::{self as replay, Replayed, Replayer};
use crate::verdict::{NothingToJudge, Status, Verdict};
use crate::worker::Failure;
use anyhow::{Result, anyhow, bail};
use clreplay_format::memory::Contents;
use clreplay_recorder::ui;

/// A failure that comes and goes gets this many chances to show at the start.
const CHANCES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Rounding,
    NotFinite,
    Wrong,
}

#[derive(Clone, PartialEq)]
pub enum Symptom {
    /// With the compiler's first error, or else how and at which stage it ended.
    Stops(Verdict, String),
    Differs(Option<usize>, Severity),
}

#[derive(Default)]
pub struct Seen {
    /// The good configuration's outputs.
    pub reference: Option<Vec<Contents>>,
    pub differing: u64,
    /// The number of a wrong element, and how many elements its argument has.
    pub place: Option<(u64, u64)>,
}

fn stop(failure: &Failure) -> Symptom {
    // The words before it say where, and that changes as the source shrinks.
    let error = failure
        .log
        .lines()
        .find_map(|line| line.split_once("error:").map(|(_, rest)| rest));
    let error = error.map(|rest| {
        rest.trim()
            .rsplit_once(".cl:")
            .map_or(rest, |(_, rest)| rest)
    });
    let error =
        error.map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || ": ".contains(c)));
    Symptom::Stops(
        failure.verdict,
        error.unwrap_or(&failure.reason).trim().into(),
    )
}

/// Each way in which the outputs differ.
fn differences(
    replayer: &Replayer,
    input: &Input,
    case: &Case,
    checks: &[(String, Check)],
    [good, bad]: [&[Contents]; 2],
) -> Result<Vec<(Severity, Difference)>> {
    let (launch, [good, bad]) = (
        &case.bad.launch,
        [good, bad].map(|contents| Side {
            chunks: replayer.chunks(input),
            contents,
        }),
    );
    let rate = |difference: Difference| {
        let severity = match difference.tally.not_finite {
            0 if rounding::explains(launch, &case.bad.program, good, &difference)? => {
                Severity::Rounding
            }
            0 => Severity::Wrong,
            _ => Severity::NotFinite,
        };
        Ok((severity, difference))
    };
    compare::compare(launch, good, bad, checks)?
        .into_iter()
        .filter(|it| it.tally.beyond_tolerance > 0)
        .map(rate)
        .collect()
}

fn seen(
    reference: Vec<Contents>,
    severity: Severity,
    Difference {
        tally, elements, ..
    }: &Difference,
) -> Seen {
    let sample = if severity == Severity::Rounding {
        tally.first.first()
    } else {
        tally.worst.as_ref()
    };
    let place = sample.map(|sample| (sample.index, *elements));
    Seen {
        reference: Some(reference),
        differing: tally.beyond_tolerance,
        place,
    }
}

/// How the case fails to begin with.
pub fn first(
    replayer: &mut Replayer,
    input: &Input,
    case: &Case,
    checks: &[(String, Check)],
    recorded_end: bool,
) -> Result<(Symptom, Seen)> {
    let unusable = |which: &str, failure: Failure| {
        let log: Vec<_> = failure.log.lines().take(10).collect();
        let message = format!(
            "the {which} configuration cannot run it: {}\n{}",
            ui::escape(failure.reason),
            log.join("\n")
        );
        if failure.verdict.status() == Status::NotJudged {
            anyhow!(NothingToJudge(message))
        } else {
            anyhow!(message)
        }
    };
    let reference = case
        .good()
        .map(|good| replayer.run(input, &good))
        .transpose();
    let reference = reference
        .map_err(|failure| unusable("good", failure))?
        .map(|ran| ran.after);
    for _ in 0..CHANCES {
        match (replayer.run(input, &case.bad), &reference) {
            (Err(failure), _) if failure.verdict.status() == Status::Failed => {
                // It ended when it was recorded, and no configuration shows that its inputs are whole.
                let doubts = &case.bad.launch.doubts;
                if recorded_end
                    && reference.is_none()
                    && failure.verdict != Verdict::BuildFailed
                    && !doubts.is_empty()
                {
                    let (how, doubts) = (
                        failure.reason,
                        clreplay_format::text::join(doubts.iter(), "; "),
                    );
                    bail!(NothingToJudge(format!(
                        "{how}, but the capture may have a gap: {doubts}"
                    )));
                }
                return Ok((
                    stop(&failure),
                    Seen {
                        reference,
                        ..Seen::default()
                    },
                ));
            }
            (Err(failure), _) => return Err(unusable("failing", failure)),
            (Ok(ran), Some(good)) => {
                let found = differences(replayer, input, case, checks, [good, &ran.after])?;
                if let Some((severity, difference)) = found.iter().rev().max_by_key(|it| it.0) {
                    return Ok((
                        Symptom::Differs(difference.argument, *severity),
                        seen(good.clone(), *severity, difference),
                    ));
                }
            }
            (Ok(_), None) => {}
        }
    }
    bail!(NothingToJudge(match reference {
        Some(_) => "there is nothing to reduce: both configurations give the same outputs".into(),
        None if !recorded_end => "there is nothing to reduce: it builds and runs here".into(),
        None =>
            "it builds and runs here. To reduce wrong results, name another configuration, one that is right, with \
                 --good-device or --good-options: the recorded outputs do not hold for other inputs"
                .into(),
    }))
}

impl Symptom {
    pub fn is_timeout(&self) -> bool {
        matches!(self, Symptom::Stops(Verdict::TimedOut, _))
    }

    /// Whether it fails before the kernel sees any memory.
    pub fn is_compilers(&self) -> bool {
        matches!(self, Symptom::Stops(verdict, how) if *verdict == Verdict::BuildFailed || how.contains("the compiler"))
    }

    pub fn describe(&self, checks: &[(String, Check)]) -> String {
        match self {
            Symptom::Stops(verdict, how) => format!("{}: {}", verdict.name(), ui::escape(how)),
            Symptom::Differs(argument, severity) => {
                let how = match severity {
                    Severity::Rounding => " by about as much as rounding gives",
                    Severity::NotFinite => ", with a NaN or an infinity",
                    Severity::Wrong => "",
                };
                format!(
                    "{} differs{how}",
                    argument.map_or("memory".into(), |index| ui::escape(&checks[index].0))
                )
            }
        }
    }

    /// Whether a replay of a reduced launch, against its own reference, fails in this way.
    pub fn is_in(
        &self,
        replayed: &Replayed,
        replayer: &Replayer,
        input: &Input,
        checks: &[(String, Check)],
    ) -> Result<bool> {
        let (outcome, Some(bad)) = (&replayed.outcome, replayed.subject.clone()) else {
            return Ok(false);
        };
        Ok(match (replay::reference(&bad.launch), &replayed.after) {
            (Some(reference), Some(after)) if outcome.verdict == Verdict::Differs => {
                let found = differences(
                    replayer,
                    input,
                    &Case { bad, good: None },
                    checks,
                    [&reference, after],
                )?;
                found
                    .iter()
                    .any(|(severity, it)| Symptom::Differs(it.argument, *severity) == *self)
            }
            _ => {
                let failure = Failure::new(
                    outcome.verdict,
                    outcome.reason.as_deref().unwrap_or_default(),
                );
                // The outcome's log is the compiler's, or else whatever the worker printed.
                stop(&failure) == *self
                    || stop(&Failure {
                        log: outcome.log.clone(),
                        ..failure
                    }) == *self
            }
        })
    }

    pub fn shown_by(
        &self,
        replayer: &mut Replayer,
        input: &Input,
        case: &Case,
        checks: &[(String, Check)],
    ) -> Result<Option<Seen>> {
        let bad = match (replayer.run(input, &case.bad), self) {
            (Ok(ran), Symptom::Differs(..)) => Some(ran.after),
            (Err(failure), _) if stop(&failure) == *self => None,
            _ => return Ok(None),
        };
        let Ok(good) = case
            .good()
            .map(|good| replayer.run(input, &good))
            .transpose()
        else {
            return Ok(None);
        };
        match (good.map(|ran| ran.after), bad) {
            (Some(good), Some(bad)) => {
                let found = differences(replayer, input, case, checks, [&good, &bad])?;
                let same = found
                    .iter()
                    .find(|(severity, it)| Symptom::Differs(it.argument, *severity) == *self);
                Ok(same.map(|(severity, difference)| seen(good, *severity, difference)))
            }
            (reference, _) => Ok(Some(Seen {
                reference,
                ..Seen::default()
            })),
        }
    }
}
