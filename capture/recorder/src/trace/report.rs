//! What a trace has found, as JSON and as text. Scripts depend on the names of the fields.

use super::leaks::Leak;
use super::tally::{Row, Tally};
use crate::ui;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

/// How many kernels get the command that captures them, in the text.
const SLOWEST: usize = 3;

#[derive(Serialize)]
struct Line<'a> {
    name: &'a str,
    count: u64,
    total_ns: u64,
    min_ns: u64,
    median_ns: u64,
    max_ns: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    failed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    slowest: Option<Slowest>,
}

#[derive(Serialize)]
struct Slowest {
    process: u32,
    launch: u64,
    capture: String,
}

/// A command that was enqueued, and not seen to end.
#[derive(Serialize)]
struct Unfinished<'a> {
    name: &'a str,
    launch: Option<u64>,
}

#[derive(Serialize)]
pub struct Report<'a> {
    command: &'a [String],
    /// `None` while the application runs.
    status: Option<u8>,
    calls: Vec<Line<'a>>,
    kernels: Vec<Line<'a>>,
    transfers: Vec<Line<'a>>,
    untimed: u64,
    unfinished_calls: &'a [String],
    unfinished_commands: Vec<Unfinished<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    leaks: Option<Vec<Leak<'a>>>,
    problems: Vec<&'a String>,
    #[serde(skip)]
    tally: &'a Tally,
}

/// The rows that were used, longest first.
fn lines<'a>(
    rows: impl Iterator<Item = &'a Row>,
    finish: impl Fn(&Row, Line<'a>) -> Line<'a>,
) -> Vec<Line<'a>> {
    let line = |row: &'a Row| Line {
        name: &row.name,
        count: row.times.count,
        total_ns: row.times.total,
        min_ns: row.times.minimum,
        median_ns: row.times.median(),
        max_ns: row.times.maximum,
        failed: None,
        bytes: None,
        slowest: None,
    };
    let mut lines: Vec<_> = rows
        .filter(|row| row.times.count > 0)
        .map(|row| finish(row, line(row)))
        .collect();
    lines.sort_by_key(|line| (Reverse(line.total_ns), line.name));
    lines
}

fn table(title: &str, last: &str, lines: &[Line]) -> String {
    let time = |nanoseconds| format!("{:>9}", ui::time(Duration::from_nanos(nanoseconds)));
    let times = ["total", "min", "median", "max"].map(|title| format!("{title:>9}"));
    let head = [title.into(), format!("{:>8}", "count")]
        .into_iter()
        .chain(times)
        .chain([last.into()]);
    let row = |line: &Line| {
        let last = line.bytes.filter(|&bytes| bytes > 0).map(ui::size);
        let last = last.or(line
            .failed
            .filter(|&failed| failed > 0)
            .map(|failed| failed.to_string()));
        let times = [line.total_ns, line.min_ns, line.median_ns, line.max_ns].map(time);
        [ui::escape(line.name), format!("{:>8}", line.count)]
            .into_iter()
            .chain(times)
            .chain(last)
            .collect()
    };
    ui::table(
        &[head.collect()]
            .into_iter()
            .chain(lines.iter().map(row))
            .collect::<Vec<_>>(),
    )
}

/// Objects that were made in one place are listed together.
fn leaks(leaks: &[Leak]) -> String {
    let (mut places, mut groups) = (BTreeMap::new(), Vec::<Vec<&Leak>>::new());
    for leak in leaks {
        let key = (leak.caller, leak.call.split('(').next());
        let place = *places
            .entry(key)
            .or_insert_with(|| (groups.push(Vec::new()), groups.len() - 1).1);
        groups[place].push(leak);
    }
    let group = |group: &Vec<&Leak>| {
        let (first, bytes) = (
            group[0],
            group
                .iter()
                .fold(0u64, |sum, leak| sum.saturating_add(leak.bytes)),
        );
        let size = if bytes > 0 {
            format!(", {}", ui::size(bytes))
        } else {
            String::new()
        };
        let place = if first.caller.is_empty() {
            String::new()
        } else {
            format!(", made at {}", ui::escape(first.caller))
        };
        let handles = ui::join_truncated(group.iter().map(|leak| &leak.handle), 3);
        format!(
            "\n  {} ({handles}){size}{place}\n    {}",
            ui::count(group.len(), first.kind),
            ui::escape(first.call)
        )
    };
    match leaks.len() {
        0 => "no leaks: every object was released".into(),
        count => {
            format!(
                "{} never released:{}",
                ui::count(count, "object"),
                groups.iter().map(group).collect::<String>()
            )
        }
    }
}

impl<'a> Report<'a> {
    pub fn new(tally: &'a Tally, status: Option<u8>) -> Report<'a> {
        let several = tally
            .processes
            .values()
            .filter(|process| process.number.is_some())
            .count()
            > 1;
        let verb = match &super::patches::flags(&tally.plan.library)[..] {
            [] => "capture -o".into(),
            flags => format!("trace {} --capture", ui::command_line(flags)),
        };
        let slowest = |row: &Row| {
            let (process, launch) = row.slowest?;
            let only = if several {
                format!(" -p {process}")
            } else {
                String::new()
            };
            let name = clreplay_wire::trace::dump::file_name(
                row.raw_name.split(' ').next().unwrap_or_default(),
            );
            let application = ui::command_line(&tally.command);
            let capture =
                format!("clreplay {verb} {name}-{launch}{only} -n {launch} -- {application}");
            Some(Slowest {
                process,
                launch,
                capture,
            })
        };
        let commands = |kernels: bool| {
            tally
                .commands
                .iter()
                .filter(move |row| row.is_kernel == kernels)
        };
        let unfinished = tally.processes.values().flat_map(|process| {
            process.running.values().filter_map(|command| {
                let row = &tally.commands[*process.names.get(command.name as usize)?];
                Some(Unfinished {
                    name: &row.name,
                    launch: command.launch,
                })
            })
        });
        let leaks = tally
            .processes
            .values()
            .flat_map(|process| process.objects.leaks(process.pid));
        Report {
            command: &tally.command,
            status,
            calls: lines(tally.calls.iter(), |row, line| Line {
                failed: Some(row.failed),
                ..line
            }),
            kernels: lines(commands(true), |row, line| Line {
                slowest: slowest(row),
                ..line
            }),
            transfers: lines(commands(false), |row, line| Line {
                bytes: Some(row.bytes),
                ..line
            }),
            untimed: tally.untimed,
            unfinished_calls: &tally.unfinished_calls,
            unfinished_commands: unfinished.filter(|_| status.is_some()).collect(),
            leaks: (tally.plan.library.leaks && status.is_some()).then(|| leaks.collect()),
            problems: tally.problems.iter().collect(),
            tally,
        }
    }

    /// Empty where there is nothing to say.
    pub fn text(&self) -> String {
        let (plan, mut parts) = (&self.tally.plan, Vec::new());
        if self.tally.processes.is_empty() {
            return String::new();
        }
        let tables = [
            (plan.host_times, "host time by call", "failed", &self.calls),
            (
                plan.device_times,
                "device time by kernel",
                "",
                &self.kernels,
            ),
            (
                plan.device_times,
                "device time by transfer",
                "bytes",
                &self.transfers,
            ),
        ];
        let tables = tables
            .into_iter()
            .filter(|(wanted, .., lines)| *wanted && !lines.is_empty());
        parts.extend(tables.map(|(_, title, last, lines)| table(title, last, lines)));
        let slowest = self
            .kernels
            .iter()
            .take(SLOWEST)
            .filter_map(|line| line.slowest.as_ref());
        let slowest: String = slowest
            .map(|it| format!("\n  {}", ui::escape(&it.capture)))
            .collect();
        if plan.device_times && !slowest.is_empty() {
            parts.push(format!(
                "to capture the longest launch of each of the slowest kernels:{slowest}"
            ));
        }
        if self.untimed > 0 {
            parts.push(format!(
                "the driver gave no times for {}",
                ui::count(self.untimed, "command")
            ));
        }
        if !self.unfinished_commands.is_empty() {
            let name = |it: &Unfinished| {
                it.launch.map_or(it.name.into(), |launch| {
                    format!("{} (launch {launch})", it.name)
                })
            };
            let names = ui::escape(ui::join_truncated(
                self.unfinished_commands.iter().map(name),
                5,
            ));
            parts.push(format!("not seen to end, and so not timed: {names}"));
        }
        if let Some(signal) = self
            .status
            .and_then(|status| status.checked_sub(128))
            .map(i32::from)
        {
            let name = signal_hook::low_level::signal_name(signal);
            let is_crash =
                |name: &&str| ["SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGFPE"].contains(name);
            let advice = "; --calls --finish-each shows in which call";
            let advice = if plan.library.calls && plan.library.finish_each {
                ""
            } else {
                advice
            };
            parts.extend(
                name.filter(is_crash)
                    .map(|name| format!("the application was killed by {name}{advice}")),
            );
        }
        parts.extend(self.leaks.as_deref().map(leaks));
        if self.status.is_none() && !parts.is_empty() {
            parts.insert(0, "so far:".into());
        }
        parts
            .iter()
            .map(|part| format!("\n{part}"))
            .collect::<Vec<_>>()
            .join("\n")
    }
}
