//! The text that `clreplay diff` prints.

mod inputs;

use crate::report::{label, text};
use crate::ui;
use clreplay_engine::Input;
use clreplay_engine::internal::diff::{Cause, Divergence, LaunchName, Report};
use clreplay_format::kernel_name::readable;
use clreplay_format::text::join;
use std::collections::BTreeMap;

/// What the report calls the first capture and the second.
const LETTERS: [&str; 2] = ["A", "B"];
/// How far the details of a launch are indented.
const DETAIL_INDENT: usize = 4;
/// How many launches a list names before it only counts the rest.
const LISTED_LAUNCHES: usize = 4;

const CULPRIT_HEADING: &str = "The first launch whose inputs agree and whose outputs do not:";
const EARLIER_HEADING: &str = "The captures part earlier, at a launch whose inputs differ already:";
const NO_CULPRIT_HEADING: &str =
    "No launch turns equal inputs into different outputs. The captures first part here:";
const FIRST_UNSET_HEADING: &str =
    "The first launch whose outputs differ. Its inputs agree, but for memory that was never set:";
const UNSET_HEADING: &str =
    "A later launch whose outputs differ. Its inputs agree, but for memory that was never set:";
const SPREADING_HEADING: &str = "The first launch after which values differ that agreed before it:";

/// Returns the whole report. An empty line separates its paragraphs.
pub fn report(inputs: [&Input; 2], report: &Report) -> String {
    let mut paragraphs = vec![captures(inputs, report)];
    if let Some(culprit) = &report.culprit {
        paragraphs.push(describe(CULPRIT_HEADING, culprit));
    }
    if let Some(earlier) = &report.earlier {
        let heading = match report.culprit {
            _ if earlier.cause == Cause::Unset => FIRST_UNSET_HEADING,
            Some(_) => EARLIER_HEADING,
            None => NO_CULPRIT_HEADING,
        };
        paragraphs.push(describe(heading, earlier));
    }
    for suspect in &report.suspects {
        let heading = match suspect.cause {
            Cause::Unset => UNSET_HEADING,
            _ => SPREADING_HEADING,
        };
        paragraphs.push(describe(heading, suspect));
    }
    if let Some(divergence) = report.divergence() {
        paragraphs.push(next_steps(inputs, divergence));
    }
    let mut closing = Vec::new();
    if !report.later.is_empty() {
        let launches = list(report.later.iter());
        closing.push(format!("further kernels differ later, first in {launches}"));
    }
    closing.extend(omissions(report));
    closing.push(totals(report));
    paragraphs.push(closing.join("\n"));
    paragraphs.join("\n\n") + "\n"
}

/// Returns what to run next, for each capture: a command that replays the launch, or for a capture
/// of hashes, one that captures the launch with its memory.
pub fn commands(inputs: [&Input; 2], divergence: &Divergence) -> [String; 2] {
    [0, 1].map(|side| {
        let input = inputs[side];
        let manifest = &input.bundle.manifest;
        let mut selection = format!("-n {}", divergence.numbers[side]);
        if divergence.process > 0 || manifest.processes.len() > 1 {
            selection += &format!(" -p {}", divergence.process);
        }
        if !manifest.hashes_only {
            return format!("clreplay run {} {selection}", ui::quoted_path(&input.name));
        }
        let application = if manifest.command.is_empty() {
            "APPLICATION".into()
        } else {
            ui::command_line(&manifest.command)
        };
        let letter = LETTERS[side].to_lowercase();
        format!("clreplay capture -o culprit-{letter} {selection} -- {application}")
    })
}

/// Says which captures were compared, and repeats their notes.
fn captures(inputs: [&Input; 2], report: &Report) -> String {
    let mut lines = Vec::new();
    for (side, letter) in LETTERS.iter().enumerate() {
        let name = inputs[side].name.display();
        lines.push(match &report.devices[side] {
            Some(device) => format!("{letter}  {name}, captured on {device}"),
            None => format!("{letter}  {name}"),
        });
    }
    for (letter, notes) in LETTERS.iter().zip(&report.notes) {
        lines.extend(notes.iter().map(|note| format!("note on {letter}: {note}")));
    }
    join(lines.iter().map(ui::escape), "\n")
}

/// Describes a launch whose outputs differ, under a heading.
fn describe(heading: &str, divergence: &Divergence) -> String {
    let [first, second] = divergence
        .numbers
        .map(|number| label(divergence.process, number));
    let labels = if first == second {
        first
    } else {
        format!("{first} in A, {second} in B")
    };
    let kernel = ui::escape(readable(&divergence.kernel));
    // This counts the launches of the same kernel, from 0.
    let occurrence = divergence.occurrence;

    let mut lines = vec![
        heading.into(),
        format!("  {labels}  {kernel}  (occurrence {occurrence})"),
    ];
    for detail in details(divergence) {
        lines.push(ui::indent(&detail, DETAIL_INDENT));
    }
    lines.extend(inputs::conclusions(divergence));
    lines.join("\n")
}

fn details(divergence: &Divergence) -> Vec<String> {
    let mut details = Vec::new();
    if !divergence.inputs.is_empty() {
        let inputs = ui::escape(join(&divergence.inputs, ", "));
        details.push(format!("inputs that differ: {inputs}"));
    }
    details.extend(inputs::differences(divergence));
    for (letter, finished) in LETTERS.iter().zip(divergence.finished) {
        if !finished {
            details.push(format!("it was not seen to end in {letter}"));
        }
    }
    // A capture of hashes gives only the outputs' names.
    if divergence.differences.is_empty() && !divergence.outputs.is_empty() {
        let outputs = ui::escape(join(&divergence.outputs, ", "));
        details.push(format!("outputs that differ: {outputs}"));
    }
    details.extend(divergence.differences.iter().map(text::difference));
    for note in &divergence.notes {
        details.push(format!("note: {}", ui::escape(note)));
    }
    details
}

/// Says what to run next.
fn next_steps(inputs: [&Input; 2], divergence: &Divergence) -> String {
    let mut lines = Vec::new();
    for (side, command) in commands(inputs, divergence).iter().enumerate() {
        let letter = LETTERS[side];
        lines.push(if inputs[side].bundle.manifest.hashes_only {
            format!("To capture it with its memory, where {letter} was captured:")
        } else {
            format!("To replay it from {letter}:")
        });
        lines.push(format!("  {}", ui::escape(command)));
    }
    lines.join("\n")
}

/// Returns a line for each kind of launch that was not compared.
fn omissions(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for (letter, launches) in LETTERS.iter().zip(&report.unmatched) {
        if !launches.is_empty() {
            lines.push(format!("only in {letter}: {}", list(launches.iter())));
        }
    }

    let mut by_reason: BTreeMap<String, Vec<&LaunchName>> = BTreeMap::new();
    for unjudged in &report.unjudged {
        let reason = ui::escape(&unjudged.reason);
        by_reason.entry(reason).or_default().push(&unjudged.launch);
    }
    for (reason, launches) in by_reason {
        let launches = list(launches.into_iter());
        lines.push(format!("not judged, since {reason}: {launches}"));
    }

    for (side, letter) in LETTERS.iter().enumerate() {
        if report.unmatched_builds[side] > 0 {
            let builds = ui::count(report.unmatched_builds[side], "failed build");
            lines.push(format!("only in {letter}: {builds}"));
        }
        let mut not_judged_since = |cause: &str| {
            lines.push(format!(
                "not judged as a whole, since the capture of {letter} {cause}"
            ));
        };
        if !report.losses[side].is_empty() {
            not_judged_since("lost launches");
        }
        if report.awaited[side] {
            not_judged_since("is still running");
        }
    }
    lines
}

/// Counts some launches and names the first of them: `2 launches (#0 blur, #3 sum)`.
fn list<'a>(launches: impl ExactSizeIterator<Item = &'a LaunchName>) -> String {
    let count = ui::count(launches.len(), "launch");
    let names = launches.map(|launch| {
        let kernel = ui::escape(readable(&launch.kernel));
        format!("{} {kernel}", label(launch.process, launch.number))
    });
    format!("{count} ({})", ui::join_truncated(names, LISTED_LAUNCHES))
}

fn totals(report: &Report) -> String {
    let compared = ui::count(report.compared, "launch");
    let extent = match report.culprit {
        Some(_) => ", up to the culprit",
        None => "",
    };
    let agreeing = report.agreeing;
    format!("{compared} compared{extent}; {agreeing} with outputs that agree")
}
