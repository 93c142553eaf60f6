//! A trace's report as text for the terminal.

use super::hazards;
use super::report::Report;
use crate::ui;
use clreplay_format::text::{count, escape, join, join_truncated, size, time};
use clreplay_recorder::os::exit_status::crash_name;
use clreplay_recorder::trace::{Leak, Statistics, Summary, UnfinishedCommand};
use std::collections::HashMap;
use std::time::Duration;

/// How many kernels get the command that captures their slowest launch.
const KERNELS_WITH_COMMAND: usize = 3;
/// How many unfinished commands are named.
const UNFINISHED_NAMED: usize = 5;
/// How many handles are given for the leaks from one place.
const HANDLES_NAMED: usize = 3;
const COUNT_WIDTH: usize = 8;
const TIME_WIDTH: usize = 9;

/// Which tables of times the text has.
#[derive(Clone, Copy)]
pub struct Tables {
    pub host_times: bool,
    pub device_times: bool,
}

/// Returns the text of a report, or `None` if there is nothing to say.
pub fn render(report: &Report, tables: Tables) -> Option<String> {
    let summary = report.summary;
    if summary.processes == 0 {
        return None;
    }
    let mut sections = Vec::new();
    if tables.host_times {
        sections.push(call_table(summary));
    }
    if tables.device_times {
        sections.push(kernel_table(summary));
        sections.push(transfer_table(summary));
        sections.push(capture_commands(report));
    }
    sections.push(untimed_commands(summary));
    sections.push(unfinished_commands(summary));
    sections.push(crash(report));
    if report.covers_leaks() {
        sections.push(Some(leaks(&summary.leaks)));
    }
    if report.config.hazards {
        sections.push(Some(hazards::text(summary)));
    }

    let mut sections: Vec<String> = sections.into_iter().flatten().collect();
    if sections.is_empty() {
        return None;
    }
    if report.ending.is_none() {
        sections.insert(0, "so far:".into());
    }
    Some(format!("\n{}", sections.join("\n\n")))
}

fn call_table(summary: &Summary) -> Option<String> {
    let rows = summary.calls.iter().map(|call| {
        let failed = (call.failed > 0).then(|| call.failed.to_string());
        row(&call.name, call.times, failed)
    });
    table("host time by call", "failed", rows.collect())
}

fn kernel_table(summary: &Summary) -> Option<String> {
    let kernels = summary.kernels.iter();
    let rows = kernels.map(|kernel| row(&kernel.readable_name, kernel.times, None));
    table("device time by kernel", "", rows.collect())
}

fn transfer_table(summary: &Summary) -> Option<String> {
    let rows = summary.transfers.iter().map(|transfer| {
        let bytes = (transfer.bytes > 0).then(|| size(transfer.bytes));
        row(&transfer.name, transfer.times, bytes)
    });
    table("device time by transfer", "bytes", rows.collect())
}

/// Puts headings above the rows, if there are any.
fn table(title: &str, last_heading: &str, mut rows: Vec<Vec<String>>) -> Option<String> {
    if rows.is_empty() {
        return None;
    }
    let mut headings = vec![title.into(), format!("{:>COUNT_WIDTH$}", "count")];
    for heading in ["total", "min", "median", "max"] {
        headings.push(format!("{heading:>TIME_WIDTH$}"));
    }
    headings.push(last_heading.into());
    rows.insert(0, headings);
    Some(ui::table(&rows))
}

fn row(name: &str, times: Statistics, last_cell: Option<String>) -> Vec<String> {
    let mut cells = vec![escape(name), format!("{:>COUNT_WIDTH$}", times.count)];
    for nanoseconds in [times.total, times.minimum, times.median, times.maximum] {
        let duration = time(Duration::from_nanos(nanoseconds));
        cells.push(format!("{duration:>TIME_WIDTH$}"));
    }
    cells.push(last_cell.unwrap_or_default());
    cells
}

fn capture_commands(report: &Report) -> Option<String> {
    let slowest_kernels = report.summary.kernels.iter().take(KERNELS_WITH_COMMAND);
    let commands: Vec<String> = slowest_kernels
        .filter_map(|kernel| report.capture_command(kernel))
        .map(escape)
        .collect();
    if commands.is_empty() {
        return None;
    }
    Some(format!(
        "to capture the longest launch of each of the slowest kernels:\n  {}",
        commands.join("\n  ")
    ))
}

fn untimed_commands(summary: &Summary) -> Option<String> {
    if summary.untimed == 0 {
        return None;
    }
    let commands = count(summary.untimed, "command");
    Some(format!("the driver gave no times for {commands}"))
}

fn unfinished_commands(summary: &Summary) -> Option<String> {
    if summary.unfinished_commands.is_empty() {
        return None;
    }
    let label = |command: &UnfinishedCommand| match command.launch {
        Some(launch) => format!("{} (launch {launch})", command.name),
        None => command.name.clone(),
    };
    let labels = summary.unfinished_commands.iter().map(label);
    let labels = escape(join_truncated(labels, UNFINISHED_NAMED));
    Some(format!("not seen to end, and so not timed: {labels}"))
}

fn crash(report: &Report) -> Option<String> {
    let signal = crash_name(report.ending?.status)?;
    let mut text = format!("the application was killed by {signal}");
    let log_shows_the_call = report.config.calls && report.config.finish_each;
    if !log_shows_the_call {
        text += "; --calls --finish-each shows in which call";
    }
    Some(text)
}

fn leaks(leaks: &[Leak]) -> String {
    if leaks.is_empty() {
        return "no leaks: every object was released".into();
    }
    let groups = group_by_place(leaks);
    format!(
        "{} never released:\n{}",
        count(leaks.len(), "object"),
        join(groups.iter().map(|group| leak_group(group)), "\n")
    )
}

/// Groups the objects that one function made at one place, in the order of each group's first.
fn group_by_place(leaks: &[Leak]) -> Vec<Vec<&Leak>> {
    let mut groups: Vec<Vec<&Leak>> = Vec::new();
    let mut index_by_place = HashMap::new();
    for leak in leaks {
        let place = (&leak.object.caller, &leak.object.call.function);
        let index = *index_by_place.entry(place).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(leak);
    }
    groups
}

/// Words the leaks from one place, with the call that made the first of them.
fn leak_group(group: &[&Leak]) -> String {
    let first = &group[0].object;
    let handles = group.iter().map(|leak| format!("{:#x}", leak.handle));
    let mut text = format!(
        "  {} ({})",
        count(group.len(), first.kind.noun()),
        join_truncated(handles, HANDLES_NAMED)
    );
    let sizes = group.iter().map(|leak| leak.object.bytes);
    let bytes = sizes.fold(0, u64::saturating_add);
    if bytes > 0 {
        text += &format!(", {}", size(bytes));
    }
    if !first.caller.is_empty() {
        text += &format!(", made at {}", escape(&first.caller));
    }
    text += &format!("\n    {}", escape(&first.call));
    text
}
