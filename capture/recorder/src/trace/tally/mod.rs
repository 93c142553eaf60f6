//! Takes each record of a trace to where it counts, and passes on those that are shown at once.

mod schedule;
mod tables;
#[cfg(test)]
mod tests;

pub use schedule::Interval;

use super::dumps::Files;
use super::event::{Event, Observer, Thread};
use super::findings::Problem;
use super::hazards::{Checker, Findings, Suppression};
use super::leaks::References;
use super::refusals::Refusals;
use super::summary::{Summary, UnfinishedCommand};
use clreplay_format::launch::LaunchId;
use clreplay_wire::trace::{self as wire, Command, Config, DeviceTimes, Record, Source, Span};
use schedule::Schedule;
use std::collections::{BTreeMap, BTreeSet};
use tables::{CallTable, CommandTable, RowId};

/// How many of the library's problems are kept. It may report one for every launch.
const MAX_PROBLEMS: usize = 100;
/// Older rusticl has no clock, and answers the four profiling queries with 0, 1, 2 and this.
const LARGEST_DUMMY_TIME: u64 = 3;

/// All that the records so far add up to.
pub(super) struct Tally {
    processes: BTreeMap<Source, Process>,
    calls: CallTable,
    commands: CommandTable,
    /// How many commands failed, or got no times from the driver.
    untimed: u64,
    refusals: Refusals,
    files: Files,
    hazards: Findings,
    problems: BTreeSet<wire::Problem>,
    schedule: Schedule,
}

/// What is known of one traced process.
#[derive(Default)]
struct Process {
    pid: u32,
    /// Its process number, once it has one.
    number: Option<u32>,
    references: References,
    checker: Checker,
    /// The row for each name that it has declared for commands.
    rows: Vec<RowId>,
    /// The commands that have not been seen to end, by enqueue number.
    running: BTreeMap<u64, Command>,
}

impl Process {
    fn row_of(&self, command: &Command) -> Option<RowId> {
        self.rows.get(command.name as usize).copied()
    }

    fn launch_id(&self, command: &Command) -> Option<LaunchId> {
        Some(LaunchId {
            process: self.number?,
            build: false,
            number: command.launch?,
        })
    }
}

impl Tally {
    pub fn new(interval: Option<Interval>) -> Tally {
        Tally {
            processes: BTreeMap::new(),
            calls: CallTable::default(),
            commands: CommandTable::default(),
            untimed: 0,
            refusals: Refusals::default(),
            files: Files::default(),
            hazards: Findings::default(),
            problems: BTreeSet::new(),
            schedule: Schedule::new(interval),
        }
    }

    /// Leaves out the hazards that any of these suppressions covers. It comes before any record.
    pub fn suppress(&mut self, suppressions: Vec<Suppression>) {
        self.hazards = Findings::new(suppressions);
    }

    /// Returns whether no record has come.
    pub fn is_empty(&self) -> bool {
        self.processes.is_empty()
    }

    pub fn add(&mut self, source: Source, record: Record, observer: &mut impl Observer) {
        let process = self.processes.entry(source).or_default();
        let pid = process.pid;
        let thread_of = |id| Thread { pid, id };
        match record {
            Record::Process {
                pid,
                program,
                entry_points,
            } => {
                process.pid = pid;
                self.calls.declare(entry_points);
                observer.observe(Event::ProcessStarted {
                    pid,
                    program: &program,
                });
            }
            Record::Numbered { process: number } => process.number = Some(number),
            Record::Queue { handle, device } => {
                observer.observe(Event::QueueCreated {
                    pid,
                    handle,
                    device: &device,
                });
            }

            Record::Enter {
                thread,
                time,
                enqueue,
                call,
            } => {
                observer.observe(Event::CallEntered {
                    thread: thread_of(thread),
                    time,
                    enqueue,
                    call,
                });
            }
            Record::Leave {
                thread,
                result,
                refusal,
            } => {
                observer.observe(Event::CallReturned {
                    thread: thread_of(thread),
                    result: &result,
                    refusal: refusal.as_ref(),
                });
                if let Some(refusal) = refusal {
                    self.refusals.add(refusal, result);
                }
            }
            Record::Call {
                thread,
                entry_point,
                span,
                failed,
            } => {
                self.count_call(thread_of(thread), entry_point, span, failed, observer);
            }
            Record::BuildLog { device, log } => {
                observer.observe(Event::BuildLog {
                    device: &device,
                    log: &log,
                });
            }

            Record::Name(name) => process.rows.push(self.commands.row_for(name)),
            Record::Enqueued(command) => {
                process.running.insert(command.enqueue, command);
            }
            Record::Ended { enqueue, times } => {
                self.count_command(source, enqueue, times, observer)
            }

            Record::Made { handle, object } => process.references.made(handle, object),
            Record::Retained { handle } => process.references.retained(handle),
            Record::Released { handle } => process.references.released(handle),

            Record::Step(step) => {
                let findings = process.checker.take(step);
                self.hazards.add(findings, pid, process.number);
            }
            Record::Hazard(mut hazard) => {
                process.checker.name_arguments(&mut hazard);
                self.hazards.add_hazard(hazard, pid, process.number);
            }
            Record::Unwatched(unwatched) => self.hazards.add_unwatched(unwatched),

            Record::File(event) => self.files.add(event),
            Record::Problem(problem) => {
                if self.problems.len() < MAX_PROBLEMS {
                    self.problems.insert(problem);
                }
            }
        }
    }

    fn count_call(
        &mut self,
        thread: Thread,
        entry_point: u16,
        span: Span,
        failed: bool,
        observer: &mut impl Observer,
    ) {
        let Some(entry_point) = self.calls.add(entry_point, span.duration, failed) else {
            return;
        };
        observer.observe(Event::CallTimed {
            thread,
            function: &entry_point.name,
            span,
        });
        if entry_point.enqueues && self.schedule.count_enqueue() {
            self.report_interim(observer);
        }
    }

    fn count_command(
        &mut self,
        source: Source,
        enqueue: u64,
        times: DeviceTimes,
        observer: &mut impl Observer,
    ) {
        let process = self.processes.entry(source).or_default();
        let Some(command) = process.running.remove(&enqueue) else {
            return;
        };
        let has_real_times = times.start > LARGEST_DUMMY_TIME && times.start <= times.end;
        let Some(row) = process.row_of(&command).filter(|_| has_real_times) else {
            self.untimed += 1;
            return;
        };
        let duration = times.end - times.start;
        let launch = process.launch_id(&command);
        self.commands.add(row, duration, command.bytes, launch);
        observer.observe(Event::CommandTimed {
            pid: process.pid,
            name: self.commands.title(row),
            command: &command,
            times,
        });
    }

    /// Hands the totals so far to the observer, if the time between reports has passed.
    pub fn report_if_time_is_up(&mut self, observer: &mut impl Observer) {
        if self.schedule.is_time_up() && !self.is_empty() {
            self.report_interim(observer);
        }
    }

    fn report_interim(&mut self, observer: &mut impl Observer) {
        observer.observe(Event::Interim(&self.totals()));
        self.schedule.restart();
    }

    /// Returns the part of a summary that makes sense while the application runs.
    fn totals(&self) -> Summary {
        let processes = self.processes.values();
        let problems = self.problems.iter().cloned();
        Summary {
            processes: self.processes.len(),
            numbered_processes: processes.filter(|process| process.number.is_some()).count(),
            calls: self.calls.totals(),
            kernels: self.commands.kernels(),
            transfers: self.commands.transfers(),
            untimed: self.untimed,
            refusals: self.refusals.totals(),
            hazards: self.hazards.hazards(),
            problems: problems.map(Problem::InApplication).collect(),
            ..Summary::default()
        }
    }

    /// Returns the whole summary, once every record has come and `lost_processes` have not.
    pub fn finish(mut self, config: &Config, lost_processes: usize) -> Summary {
        for process in self.processes.values_mut() {
            let findings = process.checker.finish();
            self.hazards.add(findings, process.pid, process.number);
        }
        let mut summary = self.totals();
        summary.hazards.locate();
        if lost_processes > 0 {
            summary
                .problems
                .push(Problem::ProcessesLost(lost_processes));
        } else if self.is_empty() {
            summary.problems.push(Problem::NoCallSeen);
        }
        if !self.is_empty() {
            self.files.finish(config, &mut summary);
        }
        for process in self.processes.into_values() {
            let unfinished = unfinished_commands(&process, &self.commands);
            summary.unfinished_commands.extend(unfinished);
            summary
                .leaks
                .extend(process.references.into_leaks(process.pid));
        }
        summary
    }
}

fn unfinished_commands(process: &Process, table: &CommandTable) -> Vec<UnfinishedCommand> {
    let describe = |command: &Command| {
        Some(UnfinishedCommand {
            name: table.title(process.row_of(command)?).into(),
            launch: command.launch,
        })
    };
    process.running.values().filter_map(describe).collect()
}
