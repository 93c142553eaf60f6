//! The report on the terminal.

use crate::ui;
use clreplay_engine::Outcome;
use clreplay_engine::compare::{Difference, Sample};
use clreplay_engine::verdict::{Status, Verdict};
use clreplay_format::bundle::{Entry, RULES};
use clreplay_format::launch::Device;
use console::style;
use std::collections::HashSet;
use std::fmt::Write;
use std::time::Duration;

const SHOWN_DIFFERENCES: usize = 20;
const SHOWN_SAMPLES: usize = 3;
const SHOWN_LOG_LINES: usize = 30;
const IN_PADDING: &str = "in the fourth lane alone";

/// Prints one bundle's launches as they end.
pub struct Printer {
    /// Of the label and the kernel's name.
    widths: (usize, usize),
    /// Whether launches that pass get a line.
    verbose: bool,
    devices: Option<(Device, Device)>,
    /// The notes that have been printed.
    noted: HashSet<String>,
}

pub use super::kernel_name;

impl Printer {
    pub fn new(entries: &[Entry], verbose: bool) -> Printer {
        let labels = entries
            .iter()
            .map(|entry| super::label(entry.id.process, entry.id.number).len())
            .max();
        let names = entries
            .iter()
            .map(|entry| entry.kernel.len().max(7 * usize::from(entry.id.build)))
            .max();
        Printer {
            widths: (labels.unwrap_or(0), names.unwrap_or(0).min(40)),
            verbose,
            devices: None,
            noted: HashSet::new(),
        }
    }

    /// What to print for a launch; empty if nothing.
    pub fn launch(&mut self, outcome: &Outcome) -> String {
        let mut text = String::new();
        if let Some(devices) = outcome
            .captured_on
            .clone()
            .zip(outcome.device.clone())
            .filter(|it| self.devices.as_ref() != Some(it))
        {
            let _ = writeln!(
                text,
                "captured on  {}\nreplaying on {}\n",
                ui::escape(&devices.0),
                ui::escape(&devices.1)
            );
            self.devices = Some(devices);
        }
        let news = outcome
            .notes
            .iter()
            .filter(|&note| self.noted.insert(note.to_string()))
            .count();
        if !self.verbose && outcome.is_unremarkable() && news == 0 {
            return text;
        }
        let name = verdict(outcome);
        let verdict = match outcome.status() {
            Status::Passed => style(format!("{name:12}")).green(),
            Status::NotJudged => style(format!("{name:12}")).yellow(),
            _ => style(format!("{:12}", name.to_uppercase())).red().bold(),
        };
        let time = outcome
            .seconds
            .map(|seconds| ui::time(Duration::from_secs_f64(seconds)))
            .unwrap_or_default();
        let (label, (labels, names)) = (super::label(outcome.process, outcome.number), self.widths);
        let _ = writeln!(
            text,
            "{}",
            format!(
                "  {label:labels$}  {:names$}  {verdict}  {time}",
                kernel_name(&outcome.kernel)
            )
            .trim_end()
        );
        details(outcome)
            .lines()
            .for_each(|line| _ = writeln!(text, "{}", ui::indent(line, labels + 4)));
        text
    }
}

/// The verdict, and how it stands to an expected failure.
pub fn verdict(outcome: &Outcome) -> String {
    let remark = match (outcome.failed_as_expected(), outcome.passed_unexpectedly()) {
        (true, _) => ", as expected",
        (_, true) => ", unexpectedly",
        _ => "",
    };
    format!("{}{remark}", outcome.verdict.name())
}

/// The lines that come before the differences.
pub fn causes(outcome: &Outcome) -> Vec<String> {
    let mut lines: Vec<_> = outcome.reason.iter().map(ToString::to_string).collect();
    if let Some(expected) = &outcome.expected_failure {
        let verdicts: Vec<_> = expected
            .verdicts
            .iter()
            .map(|verdict| verdict.name())
            .collect();
        let reason = expected
            .reason
            .as_ref()
            .map(|reason| format!(" ({reason})"))
            .unwrap_or_default();
        let advice = if outcome.passed_unexpectedly() {
            ", but it passes; remove or narrow that rule"
        } else {
            ""
        };
        lines.push(format!(
            "{RULES} expects `{}` here{reason}{advice}",
            verdicts.join("` or `")
        ));
    }
    if outcome.disagreeing_runs > 0 {
        lines.push(format!(
            "the kernel disagrees with itself{}: {} of {} later runs on the same inputs gave other outputs than the first",
            if outcome.is_erratic { "" } else { ", within the tolerance" },
            outcome.disagreeing_runs,
            outcome.runs - 1
        ));
    }
    lines.iter().map(ui::escape).collect()
}

/// The lines that come after the differences.
pub fn remarks(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    if outcome.verdict == Verdict::Differs && !outcome.failed_as_expected() {
        lines.extend(
            accepting_option(&outcome.differences).filter(|_| outcome.disagreeing_runs == 0),
        );
        let untyped = outcome
            .differences
            .iter()
            .find(|it| it.element.is_none() && it.argument.is_some() && it.tally.differing > 0);
        lines.extend(untyped.map(|it| {
            format!(
                "if it holds one type, state it: --type {}=float, for example",
                it.name
            )
        }));
        let padded = outcome
            .differences
            .iter()
            .find(|it| it.tally.in_padding > it.tally.ignored);
        lines.extend(padded.and_then(|it| {
            let (name, element) = (&it.name, it.element?);
            Some(format!("if all that follows this pointer is {element}, --type {name}={element} ignores the padding"))
        }));
    }
    if !outcome.sources.is_empty() && !outcome.is_unremarkable() {
        lines.push(format!(
            "built from {}",
            ui::join_truncated(&outcome.sources, 6)
        ));
    }
    lines.extend(outcome.notes.iter().map(|note| format!("note: {note}")));
    lines.iter().map(ui::escape).collect()
}

/// All that is known of a launch beyond its verdict. It is not yet safe for a terminal.
pub fn details(outcome: &Outcome) -> String {
    let mut lines = causes(outcome);
    lines.extend(
        outcome
            .differences
            .iter()
            .take(SHOWN_DIFFERENCES)
            .map(difference),
    );
    if outcome.differences.len() > SHOWN_DIFFERENCES {
        lines.push(format!(
            "... and {} more, which --json has",
            outcome.differences.len() - SHOWN_DIFFERENCES
        ));
    }
    lines.extend(remarks(outcome));
    let log: Vec<_> = outcome.log.trim_end().lines().collect();
    lines.extend(
        log.iter()
            .take(SHOWN_LOG_LINES)
            .map(|line| format!("| {line}")),
    );
    if log.len() > SHOWN_LOG_LINES {
        lines.push(format!(
            "| ... and {} more lines, which --json has",
            log.len() - SHOWN_LOG_LINES
        ));
    }
    lines.join("\n")
}

fn number(value: f64) -> String {
    if value == 0.0 || (0.01..1e6).contains(&value) {
        format!("{}", (value * 1e4).round() / 1e4)
    } else {
        format!("{value:.2e}")
    }
}

pub fn difference(difference: &Difference) -> String {
    let Difference {
        name,
        element,
        elements,
        tally,
        ..
    } = difference;
    let what = match (element, &difference.view.shape) {
        (Some(element), Some(_)) => format!("{element}, {}", ui::count(*elements, "pixel")),
        (Some(element), None) => format!("{element}, {}", ui::count(*elements, "element")),
        (None, _) => format!("unknown type, {}", ui::count(*elements, "byte")),
    };
    let mut text = format!("{} ({what}): ", ui::escape(name));
    if tally.differing == 0 {
        let padding = if tally.in_padding > 0 {
            format!("; {} {IN_PADDING}", tally.in_padding)
        } else {
            String::new()
        };
        return text
            + &format!(
                "{} ignored{padding}",
                ui::count(tally.ignored, "difference")
            );
    }
    let _ = write!(
        text,
        "{} {}",
        tally.differing,
        if tally.differing == 1 {
            "differs"
        } else {
            "differ"
        }
    );
    if element.is_some() && tally.not_finite < tally.differing {
        let _ = write!(text, ", by at most {}", number(tally.max_abs));
        if difference.is_float() {
            let _ = write!(
                text,
                " (relative {}, {} ULP)",
                number(tally.max_rel),
                tally.max_ulp
            );
        }
    }
    let beyond = if tally.beyond_tolerance < tally.differing {
        tally.beyond_tolerance
    } else {
        0
    };
    for (count, what) in [
        (tally.not_finite, "with a NaN or an infinity"),
        (beyond, "beyond the tolerance"),
        (tally.ignored, "more ignored"),
        (tally.in_padding, IN_PADDING),
    ] {
        if count > 0 {
            let _ = write!(text, "; {count} {what}");
        }
    }
    let shown = &tally.first[..tally.first.len().min(if tally.beyond_tolerance > 0 {
        SHOWN_SAMPLES
    } else {
        0
    })];
    let worst = tally
        .worst
        .iter()
        .filter(|worst| element.is_some() && !shown.contains(worst));
    for (sample, remark) in shown
        .iter()
        .map(|sample| (sample, ""))
        .chain(worst.map(|sample| (sample, "  (the worst)")))
    {
        let _ = write!(
            text,
            "\n  {}  expected {}  got {}{remark}",
            place(sample),
            sample.expected,
            sample.actual
        );
    }
    text
}

fn place(sample: &Sample) -> String {
    match sample.pixel {
        Some([x, y, 0]) => format!("[x {x}, y {y}]"),
        Some([x, y, z]) => format!("[x {x}, y {y}, z {z}]"),
        None => format!("[{}]", sample.index),
    }
}

/// The least tolerance under which the launch would pass, if there is one.
fn accepting_option(differences: &[Difference]) -> Option<String> {
    let differing = || differences.iter().filter(|it| it.tally.differing > 0);
    differing()
        .all(|it| it.is_float() && it.tally.not_finite == 0)
        .then_some(())?;
    let ulp = differing().map(|it| it.tally.max_ulp).max()?;
    let option = |flag: &str, error: fn(&Difference) -> f64| {
        let largest = Some(differing().map(error).fold(0.0, f64::max))
            .filter(|it| *it > 0.0 && it.is_finite())?;
        // Two digits, rounded up.
        let mut texts =
            (0..40).map(|nudge| format!("{:.1e}", largest * (1.0 + 0.004 * f64::from(nudge))));
        let text = texts.find(|text| {
            text.parse()
                .is_ok_and(|it: f64| it >= largest && it.is_finite())
        })?;
        Some(format!(" or {flag} {text}"))
    };
    let others = [
        option("--abs", |it| it.tally.max_abs),
        option("--rel", |it| it.tally.max_rel),
    ];
    Some(format!(
        "--ulp {ulp}{} would accept this",
        others.into_iter().flatten().collect::<String>()
    ))
}

/// `3 identical, 1 differs`
pub fn summary(outcomes: &[Outcome]) -> String {
    let mut counts = std::collections::BTreeMap::<_, u64>::new();
    outcomes.iter().for_each(|it| {
        *counts
            .entry((it.verdict, verdict(it).replace(',', "")))
            .or_default() += 1
    });
    let counts: Vec<_> = counts
        .iter()
        .map(|((_, name), count)| format!("{count} {name}"))
        .collect();
    if counts.is_empty() {
        "no launch was replayed".into()
    } else {
        counts.join(", ")
    }
}
