//! The evidence, as text for an issue.

use crate::report::text::difference;
use crate::ui;
use clreplay_engine::diagnose::guard::Guarded;
use clreplay_engine::diagnose::oclgrind::{Complaint, Simulated};
use clreplay_engine::diagnose::{Agreement, Compared, Evidence, Repeats, Trial};
use clreplay_engine::verdict::Status;
use clreplay_engine::worker::Failure;
use std::fmt::Display;

const LOG_LINES: usize = 30;

fn backticks(text: &str, least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .max()
            .unwrap_or(0)
            .max(least),
    )
}

/// Text of the bundle's or a driver's. In a code span it can hold no markup, link or mention.
fn code(text: impl Display) -> String {
    let text = ui::escape(text);
    let (marks, pad) = (
        backticks(&text, 1),
        if text.is_empty() || text.contains('`') {
            " "
        } else {
            ""
        },
    );
    format!("{marks}{pad}{text}{pad}{marks}")
}

fn block(text: &str) -> String {
    let text = ui::indent(
        &text.lines().take(LOG_LINES).collect::<Vec<_>>().join("\n"),
        0,
    );
    let fence = backticks(&text, 3);
    format!("{fence}text\n{text}\n{fence}")
}

fn table(head: [&str; 2], rows: &[(String, String)]) -> String {
    // A bar ends a cell even in a code span, and a backslash before it would undo its escape.
    let cell = |text: &str| text.replace("\\|", "\\ |").replace('|', "\\|");
    let rows: String = rows
        .iter()
        .map(|(label, value)| format!("\n| {} | {} |", cell(label), cell(value)))
        .collect();
    format!("| {} | {} |\n|---|---|{rows}", head[0], head[1])
}

fn failure(failure: &Failure) -> String {
    match failure.verdict.status() {
        Status::Failed => format!(
            "**{}**: {}",
            failure.verdict.name().replace('_', " "),
            code(&failure.reason)
        ),
        _ => format!("not run: {}", code(&failure.reason)),
    }
}

fn agreement(agreement: &Agreement, other: &str) -> String {
    match agreement {
        Agreement::Same => format!("identical to {other}"),
        Agreement::Close => format!("within the tolerance of {other}"),
        Agreement::Rounding(_) => format!("within rounding of {other}"),
        Agreement::Different(differences) => {
            let counts = differences
                .iter()
                .map(|it| format!("{} of {}", it.tally.differing, code(&it.name)));
            format!(
                "**differs** from {other} (elements: {})",
                ui::join_truncated(counts, 3)
            )
        }
    }
}

fn compared(compared: &Compared) -> String {
    let sides = [
        (&compared.recording, "the recording"),
        (&compared.replay, "the replay"),
    ];
    let sides: Vec<_> = sides
        .iter()
        .filter_map(|(it, other)| Some(agreement(it.as_ref()?, other)))
        .collect();
    if sides.is_empty() {
        "ran to its end".into()
    } else {
        sides.join("; ")
    }
}

fn trial(trial: &Trial) -> String {
    trial.as_ref().map_or_else(failure, compared)
}

fn repeats(repeats: &Repeats) -> String {
    match repeats.unlike {
        0 => format!("all {} runs ended alike", repeats.runs),
        unlike => format!(
            "**{unlike} of {} runs** ended otherwise than the first",
            repeats.runs
        ),
    }
}

fn guarded(evidence: &Evidence, guarded: &Guarded) -> String {
    let write = |stray: &clreplay_engine::diagnose::guard::Stray| {
        format!(
            "**{} written** outside {} ({}), from byte {}",
            ui::count(stray.bytes, "byte"),
            code(&evidence.names[stray.allocation]),
            ui::count(evidence.launch.allocations[stray.allocation].size, "byte"),
            stray.offset
        )
    };
    let reads = match guarded {
        Guarded { banded: 0, .. } => return "not run: the launch has no buffer".into(),
        Guarded { reads: true, .. } => "**the outputs depend on what they hold**",
        Guarded { varies: true, .. } => "the outputs vary too much to show reads",
        _ => "the outputs do not depend on them",
    };
    let writes = if guarded.writes.is_empty() {
        "intact".into()
    } else {
        ui::join_truncated(guarded.writes.iter().map(write), 4)
    };
    format!("{writes}; {reads}")
}

fn simulated(simulated: &Simulated, outputs: &Option<Compared>) -> String {
    let complaint = |complaint: &Complaint| match complaint {
        Complaint::Write => "**invalid write**",
        Complaint::Read => "**invalid read**",
        Complaint::Race => "**data race**",
        Complaint::Uninitialized => "**unset value**",
        Complaint::Other => "**other error**",
    };
    let mut parts: Vec<String> = simulated
        .complaints
        .keys()
        .map(|it| complaint(it).into())
        .collect();
    match &simulated.after {
        Ok(_) if parts.is_empty() => parts.push("no complaint".into()),
        Ok(_) => {}
        Err(why) => parts.push(format!("did not finish: {}", code(&why.reason))),
    }
    parts.extend(
        (!simulated.coverage.all_groups)
            .then(|| "only the first and last work-group were run".into()),
    );
    parts.extend((!simulated.coverage.races).then(|| "too much memory to look for races".into()));
    parts.extend(outputs.iter().map(compared));
    parts.join("; ")
}

/// What differs from the recording, or else the first thing that differs from the replay.
fn samples(evidence: &Evidence) -> Option<String> {
    let here = evidence.replay.iter().map(|it| {
        (
            "The replay, against the recording".to_owned(),
            &it.recording,
        )
    });
    let unoptimized = evidence.unoptimized.iter().map(|it| {
        (
            "Without optimization, against the replay".into(),
            &it.replay,
        )
    });
    let others = evidence.others.iter().filter_map(|(device, trial)| {
        Some((
            format!("{}, against the replay", code(&device.name)),
            &trial.as_ref().ok()?.replay,
        ))
    });
    here.chain(unoptimized)
        .chain(others)
        .find_map(|(what, agreement)| match agreement.as_ref()? {
            Agreement::Rounding(differences) | Agreement::Different(differences) => Some(format!(
                "{what}:\n\n{}",
                block(
                    &differences
                        .iter()
                        .map(difference)
                        .collect::<Vec<_>>()
                        .join("\n")
                )
            )),
            Agreement::Same | Agreement::Close => None,
        })
}

/// `command` is what reproduces the replay.
pub fn report(evidence: &Evidence, command: &str) -> String {
    let launch = &evidence.launch;
    let mut parts = vec![match launch.id().build {
        true => format!("## Diagnosis of {}", launch.id()),
        false => format!("## Diagnosis of {}, {}", code(&launch.kernel), launch.id()),
    }];
    parts.extend(
        evidence
            .findings()
            .iter()
            .map(|finding| format!("**{}.** {}", finding.title, finding.text)),
    );
    parts.extend(
        evidence
            .doubts
            .iter()
            .map(|doubt| format!("The capture may have a gap: {}", code(doubt))),
    );

    let mut rows = vec![("Replay".to_owned(), trial(&evidence.replay))];
    rows.push((
        "Repeats".into(),
        evidence.repeats.as_ref().map_or("not run".into(), repeats),
    ));
    rows.push((
        "Guard bands".into(),
        evidence
            .guarded
            .as_ref()
            .map_or_else(failure, |it| guarded(evidence, it)),
    ));
    rows.push(("Without optimization".into(), trial(&evidence.unoptimized)));
    rows.extend(
        evidence
            .others
            .iter()
            .map(|(device, result)| (format!("On {}", code(device)), trial(result))),
    );
    if evidence.others.is_empty() {
        rows.push(("Other devices".into(), "not run: none is installed".into()));
    }
    let oclgrind = evidence
        .simulated
        .as_ref()
        .map(|(run, outputs)| simulated(run, outputs));
    rows.push((
        "Oclgrind".into(),
        oclgrind.unwrap_or("not run: it is not installed".into()),
    ));
    parts.push(table(["Experiment", "Result"], &rows));

    parts.extend(samples(evidence));
    let log = evidence
        .replay
        .as_ref()
        .err()
        .map(|failure| &failure.log)
        .filter(|log| !log.trim().is_empty());
    parts.extend(log.map(|log| format!("The build log:\n\n{}", block(log))));
    let complaints = evidence
        .simulated
        .iter()
        .flat_map(|(run, _)| run.complaints.values());
    parts.extend(complaints.map(|text| format!("Oclgrind says:\n\n{}", block(text))));

    let device = |device: &clreplay_format::launch::Device| {
        format!("{}, {}", code(device), code(&device.version))
    };
    let setup = [
        ("Replayed on", device(&evidence.device)),
        ("Recorded on", device(&launch.device)),
        ("Work size", code(&launch.work)),
        (
            "Build options",
            evidence
                .options
                .as_ref()
                .filter(|it| !it.is_empty())
                .map_or("none".into(), code),
        ),
        (
            "Tool",
            concat!("clreplay ", env!("CARGO_PKG_VERSION")).into(),
        ),
    ];
    parts.push(table(
        ["Setup", ""],
        &setup.map(|(label, value)| (label.into(), value)),
    ));
    parts.push(format!("To reproduce:\n\n{}", block(command)));
    parts.join("\n\n")
}
