//! Takes each record to where it counts.

use super::calls::Log;
use super::leaks::{Object, Objects};
use super::output::Whole;
use super::report::Report;
use super::timeline::{Timeline, quoted};
use super::times::Times;
use super::{Interval, Plan, dumps};
use crate::ui;
use anyhow::Result;
use clreplay_wire::trace::{Command, Record};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// How long a call may run before the log shows it without its result.
const SLOW_CALL: Duration = Duration::from_millis(200);
const MOST_PROBLEMS: usize = 100;

/// An entry point, a kernel or a kind of transfer, over all processes.
#[derive(Default)]
pub struct Row {
    pub name: String,
    /// As the application spells it.
    pub raw_name: String,
    quoted: String,
    pub is_kernel: bool,
    pub times: Times,
    pub failed: u64,
    pub bytes: u64,
    /// The process and number of the longest launch.
    pub slowest: Option<(u32, u64)>,
}

#[derive(Default)]
pub struct Process {
    pub pid: u32,
    pub number: Option<u32>,
    pub objects: Objects,
    /// The row in `commands` of each of its names.
    pub names: Vec<usize>,
    /// Commands not yet seen to end, by enqueue number.
    pub running: BTreeMap<u64, Command>,
}

pub struct Tally {
    pub plan: Plan,
    pub command: Vec<String>,
    pub processes: BTreeMap<usize, Process>,
    pub calls: Vec<Row>,
    pub commands: Vec<Row>,
    /// Commands that failed, or for which the driver gave no times.
    pub untimed: u64,
    pub problems: BTreeSet<String>,
    pub unfinished_calls: Vec<String>,
    rows_by_name: BTreeMap<(String, bool), usize>,
    files: dumps::Files,
    log: Log,
    timeline: Option<Timeline>,
    /// When the last report was made, and how many commands have been enqueued since.
    last_report: (Instant, u64),
}

/// A kernel's name as C++ spells it. With `by_size`, its sizes follow the name.
fn demangled(text: &str) -> Option<String> {
    let (name, sizes) = text.split_at(text.find(' ').unwrap_or(text.len()));
    name.starts_with("_Z")
        .then(|| Some(cpp_demangle::Symbol::new(name).ok()?.demangle().ok()? + sizes))?
}

impl Row {
    fn new(raw_name: String, is_kernel: bool) -> Row {
        let name = demangled(&raw_name).unwrap_or_else(|| raw_name.clone());
        Row {
            quoted: quoted(&name),
            name,
            raw_name,
            is_kernel,
            ..Row::default()
        }
    }
}

impl Tally {
    pub fn new(mut plan: Plan, command: Vec<String>) -> Result<Tally> {
        dumps::prepare(&plan.library)?;
        plan.json
            .as_deref()
            .filter(|path| path.is_dir() || !path.exists())
            .map(Whole::create)
            .transpose()?;
        Ok(Tally {
            timeline: plan
                .timeline
                .as_deref()
                .map(|path| Timeline::create(path, plan.tracks))
                .transpose()?,
            log: Log::new(std::mem::take(&mut plan.log), plan.enqueue_numbers),
            plan,
            command,
            processes: BTreeMap::new(),
            calls: Vec::new(),
            commands: Vec::new(),
            untimed: 0,
            problems: BTreeSet::new(),
            unfinished_calls: Vec::new(),
            rows_by_name: BTreeMap::new(),
            files: dumps::Files::default(),
            last_report: (Instant::now(), 0),
        })
    }

    pub fn add(&mut self, ring: usize, record: Record) {
        let process = self.processes.entry(ring).or_default();
        let (pid, timeline) = (process.pid, self.timeline.as_mut());
        match record {
            Record::Process {
                pid,
                command,
                entries,
            } => {
                process.pid = pid;
                timeline
                    .into_iter()
                    .for_each(|timeline| timeline.process(pid, &command.join(" ")));
                if self.calls.is_empty() {
                    self.calls = entries
                        .into_iter()
                        .map(|name| Row::new(name, false))
                        .collect();
                }
            }
            Record::Joined { number } => process.number = Some(number),
            Record::Name { text, kernel } => {
                let new = |(name, _): &(String, bool)| {
                    self.commands.push(Row::new(name.clone(), kernel));
                    self.commands.len() - 1
                };
                process.names.push(
                    *self
                        .rows_by_name
                        .entry((text, kernel))
                        .or_insert_with_key(new),
                );
            }
            Record::Queue { handle, device } => timeline
                .into_iter()
                .for_each(|it| it.queue(pid, handle, &device)),
            Record::Enter {
                thread,
                time,
                enqueue,
                call,
            } => self.log.enter((pid, thread), time, enqueue, &call),
            Record::Leave { thread, result } => self.log.leave((pid, thread), &result),
            Record::Call {
                thread,
                entry,
                start,
                duration,
                failed,
            } => {
                let Some(row) = self.calls.get_mut(usize::from(entry)) else {
                    return;
                };
                row.times.add(duration);
                row.failed += u64::from(failed);
                if let Some(timeline) = timeline {
                    timeline.call(pid, thread, &row.quoted, start, duration);
                }
                if let Some(Interval::Enqueues(_)) = self.plan.interval {
                    self.last_report.1 += u64::from(row.name.starts_with("clEnqueue"));
                    self.report_if_due();
                }
            }
            Record::BuildLog { device, log } => self.log.build_log(&device, &log),
            Record::Enqueued(command) => _ = process.running.insert(command.enqueue, command),
            Record::Ended {
                enqueue,
                queued,
                start,
                end,
            } => {
                let Some(command) = process.running.remove(&enqueue) else {
                    return;
                };
                // Older rusticl answers the four queries with 0, 1, 2 and 3.
                let Some(&row) = process
                    .names
                    .get(command.name as usize)
                    .filter(|_| start > 3 && start <= end)
                else {
                    return self.untimed += 1;
                };
                let row = &mut self.commands[row];
                if end - start >= row.times.maximum {
                    row.slowest = process.number.zip(command.launch);
                }
                row.times.add(end - start);
                row.bytes = row.bytes.saturating_add(command.bytes);
                if let Some(timeline) = timeline {
                    timeline.command(pid, &command, &row.quoted, [queued, start, end]);
                }
            }
            Record::Made {
                handle,
                kind,
                bytes,
                call,
                caller,
            } => {
                process.objects.made(
                    handle,
                    Object {
                        kind,
                        bytes,
                        call,
                        caller,
                    },
                );
            }
            Record::Retained { handle } => process.objects.retained(handle),
            Record::Released { handle } => process.objects.released(handle),
            Record::Dumped { folder } => _ = self.files.dumped.insert(folder),
            Record::Kept { file } => _ = self.files.kept.insert(file),
            Record::Refused { folder } => self.files.forget_launch(&folder),
            Record::Injected { file, changed } => {
                *self.files.injected.entry(file).or_default() |= changed
            }
            Record::Problem { text } if self.problems.len() < MOST_PROBLEMS => {
                _ = self.problems.insert(text)
            }
            Record::Problem { .. } => {}
        }
    }

    /// Between reads. `idle`: how long nothing has come.
    pub fn tick(&mut self, idle: Duration) {
        if idle > SLOW_CALL {
            self.log.show_running();
        }
        self.report_if_due();
        self.log.out.flush();
    }

    fn report_if_due(&mut self) {
        let is_due = |interval| match interval {
            Interval::Time(time) => self.last_report.0.elapsed() >= time,
            Interval::Enqueues(count) => self.last_report.1 >= count,
        };
        if self.plan.interval.is_some_and(is_due) && !self.processes.is_empty() {
            self.report(None);
            self.last_report = (Instant::now(), 0);
        }
    }

    /// `status`: the application's, once it has ended.
    fn report(&mut self, status: Option<u8>) {
        let text = Report::new(self, status).text();
        let log = self.plan.reports.is_empty().then_some(&mut self.log.out);
        self.plan
            .reports
            .iter_mut()
            .chain(log)
            .filter(|_| !text.is_empty())
            .for_each(|out| out.line(&text));
        // The JSON comes last, so that it can say what went wrong with the text.
        self.problems.extend(
            self.plan
                .reports
                .iter_mut()
                .chain([&mut self.log.out])
                .filter_map(|out| out.trouble()),
        );
        let json = self.plan.json.as_deref().map(|path| {
            let text = serde_json::to_string_pretty(&Report::new(self, status))? + "\n";
            let mut file = Whole::create(path)?;
            let written = std::io::Write::write_all(&mut file.out, text.as_bytes());
            file.finish(written)
        });
        self.problems
            .extend(json.and_then(Result::err).map(|error| format!("{error:#}")));
    }

    /// Makes the last report, and returns whether all that was asked for was done.
    pub fn finish(mut self, status: u8, lost: usize) -> bool {
        self.unfinished_calls = self.log.end();
        self.log.out.flush();
        if lost > 0 {
            self.problems.insert(format!(
                "{} could not be traced",
                ui::count(lost, "process")
            ));
        } else if self.processes.is_empty() {
            self.problems.insert(
                "the application made no OpenCL call that we could see. Is a driver installed (`clreplay devices`)? If \
                 the application has a loader of its own, try --via shim"
                    .into(),
            );
        }
        let timeline = self
            .timeline
            .take()
            .filter(|_| !self.processes.is_empty())
            .map(Timeline::finish);
        self.problems.extend(
            timeline
                .and_then(Result::err)
                .map(|error| format!("{error:#}")),
        );
        if !self.processes.is_empty() {
            self.problems.extend(dumps::finish(
                &self.plan.library,
                &self.files,
                &self.problems,
            ));
        }
        self.report(Some(status));
        self.problems.iter().for_each(ui::error);
        self.problems.is_empty()
    }
}
