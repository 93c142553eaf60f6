//! What `diff` prints.

use crate::report::{label, text};
use crate::ui;
use clreplay_engine::diff::{Named, Parting, Report};
use clreplay_engine::input::Input;
use std::collections::BTreeMap;

const SIDES: [&str; 2] = ["A", "B"];

/// For each capture, the command that leads on: to capture the launch with its memory, or to replay it.
pub fn commands(inputs: [&Input; 2], parting: &Parting) -> [String; 2] {
    [0, 1].map(|side| {
        let manifest = &inputs[side].bundle.manifest;
        let process = if parting.process > 0 || manifest.processes.len() > 1 {
            format!(" -p {}", parting.process)
        } else {
            String::new()
        };
        let selection = format!("-n {}{process}", parting.numbers[side]);
        let application = if manifest.command.is_empty() {
            "APPLICATION".into()
        } else {
            ui::command_line(&manifest.command)
        };
        match manifest.hashes_only {
            true => format!(
                "clreplay capture -o culprit-{} {selection} -- {application}",
                SIDES[side].to_lowercase()
            ),
            false => format!(
                "clreplay run {} {selection}",
                ui::quoted_path(&inputs[side].name)
            ),
        }
    })
}

fn describe(parting: &Parting, lines: &mut Vec<String>) {
    let [a, b] = parting.numbers.map(|number| label(parting.process, number));
    let numbers = if a == b {
        a
    } else {
        format!("{a} in A, {b} in B")
    };
    lines.push(format!(
        "  {numbers}  {}  (occurrence {})",
        ui::escape(&parting.kernel),
        parting.occurrence
    ));
    let mut details = Vec::new();
    if !parting.inputs.is_empty() {
        details.push(ui::escape(format!(
            "inputs that differ: {}",
            parting.inputs.join(", ")
        )));
    }
    details.extend(
        (0..2)
            .filter(|&side| !parting.finished[side])
            .map(|side| format!("it was not seen to end in {}", SIDES[side])),
    );
    if parting.differences.is_empty() && !parting.outputs.is_empty() {
        details.push(ui::escape(format!(
            "outputs that differ: {}",
            parting.outputs.join(", ")
        )));
    }
    details.extend(parting.differences.iter().map(text::difference));
    details.extend(
        parting
            .notes
            .iter()
            .map(|note| ui::escape(format!("note: {note}"))),
    );
    lines.extend(details.iter().map(|text| ui::indent(text, 4)));
    lines.push(String::new());
}

fn listed(launches: &[&Named]) -> String {
    let each = launches.iter().map(|it| {
        format!(
            "{} {}",
            label(it.process, it.number),
            ui::escape(&it.kernel)
        )
    });
    format!(
        "{} ({})",
        ui::count(launches.len(), "launch"),
        ui::join_truncated(each, 4)
    )
}

pub fn report(inputs: [&Input; 2], report: &Report) -> String {
    let mut lines = Vec::new();
    for ((side, input), device) in SIDES.iter().zip(inputs).zip(&report.devices) {
        let device = device
            .as_ref()
            .map(|device| format!(", captured on {device}"))
            .unwrap_or_default();
        lines.push(ui::escape(format!(
            "{side}  {}{device}",
            input.name.display()
        )));
    }
    for (side, notes) in SIDES.iter().zip(&report.notes) {
        lines.extend(
            notes
                .iter()
                .map(|note| ui::escape(format!("note on {side}: {note}"))),
        );
    }
    lines.push(String::new());
    if let Some(culprit) = &report.culprit {
        lines.push("The first launch whose inputs agree and whose outputs do not:".into());
        describe(culprit, &mut lines);
    }
    if let Some(earlier) = &report.earlier {
        lines.push(match report.culprit {
            Some(_) => "The captures part earlier, at a launch whose inputs differ already:".into(),
            None => {
                "No launch turns equal inputs into different outputs. The captures first part here:"
                    .into()
            }
        });
        describe(earlier, &mut lines);
        lines.push(
            "Inputs differ where the host wrote other data, a launch was not captured, or memory was never".into(),
        );
        lines.push(
            "initialised. If the kernel does not read those inputs, this launch is at fault.\n"
                .into(),
        );
    }
    if let Some(parting) = report.culprit.as_ref().or(report.earlier.as_ref()) {
        for (side, command) in commands(inputs, parting).iter().enumerate() {
            let advice = match inputs[side].bundle.manifest.hashes_only {
                true => format!(
                    "To capture it with its memory, where {} was captured:",
                    SIDES[side]
                ),
                false => format!("To replay it from {}:", SIDES[side]),
            };
            lines.push(format!("{advice}\n  {}", ui::escape(command)));
        }
        lines.push(String::new());
    }
    for (side, launches) in SIDES
        .iter()
        .zip(&report.unmatched)
        .filter(|it| !it.1.is_empty())
    {
        lines.push(format!(
            "only in {side}: {}",
            listed(&launches.iter().collect::<Vec<_>>())
        ));
    }
    let mut unjudged = BTreeMap::<_, Vec<_>>::new();
    report
        .unjudged
        .iter()
        .for_each(|it| unjudged.entry(&it.reason).or_default().push(&it.launch));
    lines.extend(
        unjudged
            .iter()
            .map(|(why, all)| format!("not judged, since {}: {}", ui::escape(why), listed(all))),
    );
    for side in (0..2).filter(|&side| report.incomplete[side]) {
        let cause = if inputs[side].bundle.manifest.incomplete {
            "lost launches"
        } else {
            "is still running"
        };
        lines.push(format!(
            "not judged as a whole, since the capture of {} {cause}",
            SIDES[side]
        ));
    }
    let stop = if report.culprit.is_some() {
        ", up to the culprit"
    } else {
        ""
    };
    lines.push(format!(
        "{} compared{stop}; {} with outputs that agree\n",
        ui::count(report.compared, "launch"),
        report.agreeing
    ));
    lines.join("\n")
}
