//! The sentences that tell what came of replaying a launch.
//!
//! A launch's details have four parts, in this order: its causes, its differences, remarks, and the
//! log of its compiler or kernel.

use super::advice::ways_to_accept;
use super::difference::difference;
use crate::report::names::{kernel_name, label};
use crate::ui;
use clreplay_engine::{Expectation, Note, Outcome, Verdict};
use clreplay_format::names::RULES;
use std::collections::BTreeMap;
use std::time::Duration;

const SHOWN_DIFFERENCES: usize = 20;
const SHOWN_LOG_LINES: usize = 30;
/// How many of the files that an edited source was read from are named.
const SHOWN_SOURCES: usize = 6;
/// How many of a bundle's launches that show nothing are named.
const SHOWN_IDLE_LAUNCHES: usize = 5;

/// Words a launch's verdict, and how it stands to a failure that the rules expect.
pub fn verdict(outcome: &Outcome) -> String {
    let name = outcome.verdict.name();
    match against_expectation(outcome) {
        Some(remark) => format!("{name}, {remark}"),
        None => name.into(),
    }
}

fn against_expectation(outcome: &Outcome) -> Option<&'static str> {
    if outcome.failed_as_expected() {
        Some("as expected")
    } else if outcome.passed_unexpectedly() {
        Some("unexpectedly")
    } else {
        None
    }
}

/// Words the kernel's time on the device. It is empty if the kernel did not run.
pub fn kernel_time(outcome: &Outcome) -> String {
    let time = outcome.seconds.map(Duration::from_secs_f64);
    time.map(ui::time).unwrap_or_default()
}

/// Counts the launches by verdict: `3 identical, 1 differs`.
pub fn summary(outcomes: &[Outcome]) -> String {
    if outcomes.is_empty() {
        return "no launch was replayed".into();
    }
    let mut counts = BTreeMap::new();
    for outcome in outcomes {
        let kind = (outcome.verdict, against_expectation(outcome));
        *counts.entry(kind).or_insert(0_u64) += 1;
    }
    let parts = counts
        .iter()
        .map(|((verdict, remark), count)| match remark {
            Some(remark) => format!("{count} {} {remark}", verdict.name()),
            None => format!("{count} {}", verdict.name()),
        });
    ui::join(parts, ", ")
}

/// Returns the one warning for all those launches of a bundle whose pass shows nothing, if any.
pub fn idle_warning(of_one_bundle: &[Outcome]) -> Option<String> {
    let is_idle = |outcome: &&Outcome| outcome.notes.iter().any(Note::is_about_idle_launch);
    let idle: Vec<&Outcome> = of_one_bundle.iter().filter(is_idle).collect();
    let bundle = &idle.first()?.bundle;
    let names = idle.iter().map(|outcome| {
        let label = label(outcome.process, outcome.number);
        format!("{label} {}", kernel_name(&outcome.kernel))
    });
    Some(format!(
        "{bundle}: a kernel that does nothing would pass {} too, which changed no memory that is \
         compared: {}",
        ui::count(idle.len(), "launch"),
        ui::join_truncated(names, SHOWN_IDLE_LAUNCHES)
    ))
}

/// Returns all that is known of a launch beyond its verdict. The log in it is not escaped yet.
pub fn details(outcome: &Outcome) -> String {
    let mut lines = causes(outcome);

    let differences = &outcome.differences;
    lines.extend(differences.iter().take(SHOWN_DIFFERENCES).map(difference));
    if differences.len() > SHOWN_DIFFERENCES {
        let more = differences.len() - SHOWN_DIFFERENCES;
        lines.push(format!("... and {more} more, which --json has"));
    }

    lines.extend(remarks(outcome));

    let log: Vec<&str> = outcome.log.trim_end().lines().collect();
    for line in log.iter().take(SHOWN_LOG_LINES) {
        lines.push(format!("| {line}"));
    }
    if log.len() > SHOWN_LOG_LINES {
        let more = log.len() - SHOWN_LOG_LINES;
        lines.push(format!("| ... and {more} more lines, which --json has"));
    }
    lines.join("\n")
}

/// Returns the escaped lines that say why a launch has its verdict.
pub fn causes(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(reason) = &outcome.reason {
        lines.push(reason.to_string());
    }
    if let Some(expected) = &outcome.expected_failure {
        lines.push(expectation(expected, outcome));
    }
    if outcome.disagreeing_runs > 0 {
        lines.push(disagreement(outcome));
    }
    lines.iter().map(ui::escape).collect()
}

fn expectation(expected: &Expectation, outcome: &Outcome) -> String {
    let verdicts = expected.verdicts.iter().map(|verdict| verdict.name());
    let mut line = format!("{RULES} expects `{}` here", ui::join(verdicts, "` or `"));
    if let Some(reason) = &expected.reason {
        line += &format!(" ({reason})");
    }
    if outcome.passed_unexpectedly() {
        line += ", but it passes; remove or narrow that rule";
    }
    line
}

fn disagreement(outcome: &Outcome) -> String {
    let degree = if outcome.is_erratic {
        ""
    } else {
        ", within the tolerance"
    };
    let disagreeing = outcome.disagreeing_runs;
    let later = outcome.runs - 1;
    format!(
        "the kernel disagrees with itself{degree}: {disagreeing} of {later} later runs on the same \
         inputs gave other outputs than the first"
    )
}

/// Returns the escaped lines that follow a launch's differences: advice, sources and notes.
pub fn remarks(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    if outcome.verdict == Verdict::Differs && !outcome.failed_as_expected() {
        lines.extend(ways_to_accept(outcome));
    }
    if !outcome.sources.is_empty() && !outcome.is_unremarkable() {
        let files = ui::join_truncated(&outcome.sources, SHOWN_SOURCES);
        lines.push(format!("built from {files}"));
    }
    for note in &outcome.notes {
        lines.push(format!("note: {note}"));
    }
    lines.iter().map(ui::escape).collect()
}
