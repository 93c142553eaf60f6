//! What the tally makes of records that are written by hand.

use super::{Interval, Tally};
use crate::trace::event::{Event, Observer};
use crate::trace::findings::Problem;
use crate::trace::summary::{Summary, UnfinishedCommand};
use clreplay_format::launch::LaunchId;
use clreplay_format::select::Selection;
use clreplay_wire::trace::{
    self as wire, BufferDump, CallText, Command, CommandName, Config, DeviceTimes, EntryPoint,
    FileEvent, Object, ObjectKind, Obstacle, Record, Source, Span,
};

const QUERY: u16 = 0;
const ENQUEUE: u16 = 1;
const PROCESS_NUMBER: u32 = 2;

/// Keeps how many calls each interim report had counted.
#[derive(Default)]
struct InterimCalls(Vec<u64>);

impl Observer for InterimCalls {
    fn observe(&mut self, event: Event<'_>) {
        if let Event::Interim(summary) = event {
            let counts = summary.calls.iter().map(|row| row.times.count);
            self.0.push(counts.sum());
        }
    }

    fn is_interrupted(&mut self) -> bool {
        false
    }
}

/// Feeds the tally with the records of a process that has one kernel, named `scale`.
fn feed(tally: &mut Tally, records: Vec<Record>) -> InterimCalls {
    let entry_point = |name: &str, enqueues| EntryPoint {
        name: name.into(),
        enqueues,
    };
    let opening = [
        Record::Process {
            pid: 100,
            program: "app".into(),
            entry_points: vec![entry_point("query", false), entry_point("enqueue", true)],
        },
        Record::Numbered {
            process: PROCESS_NUMBER,
        },
        Record::Name(CommandName::Kernel {
            function: "scale".into(),
            work_size: None,
        }),
    ];
    let mut observer = InterimCalls::default();
    for record in opening.into_iter().chain(records) {
        tally.add(Source(0), record, &mut observer);
    }
    observer
}

fn summary_with(config: &Config, records: Vec<Record>) -> Summary {
    let mut tally = Tally::new(None);
    feed(&mut tally, records);
    tally.finish(config, 0)
}

fn summary(records: Vec<Record>) -> Summary {
    summary_with(&Config::default(), records)
}

fn problems_of_a_dump(records: Vec<Record>) -> Vec<Problem> {
    let config = Config {
        dump_buffers: Some(BufferDump::new("/d".into(), &Selection::default(), None)),
        ..Config::default()
    };
    summary_with(&config, records).problems
}

fn call(entry_point: u16) -> Record {
    Record::Call {
        thread: 100,
        entry_point,
        span: Span::default(),
        failed: false,
    }
}

fn launch(number: u64) -> Record {
    Record::Enqueued(Command {
        enqueue: number,
        launch: Some(number),
        name: 0,
        thread: 100,
        queue: 1,
        bytes: 0,
        call: Span::default(),
    })
}

fn ended(enqueue: u64, start: u64, end: u64) -> Record {
    Record::Ended {
        enqueue,
        times: DeviceTimes {
            queued: 0,
            start,
            end,
        },
    }
}

fn made(handle: u64, kind: ObjectKind) -> Record {
    let call = CallText {
        function: "create".into(),
        arguments: String::new(),
    };
    Record::Made {
        handle,
        object: Object {
            kind,
            bytes: 0,
            call,
            caller: String::new(),
        },
    }
}

fn leaked_handles(records: Vec<Record>) -> Vec<u64> {
    let leaks = summary(records).leaks;
    leaks.iter().map(|leak| leak.handle).collect()
}

#[test]
fn the_slowest_launch_is_the_one_that_ran_longest() {
    let mut records = vec![launch(0), launch(1), launch(2)];
    records.extend([ended(0, 10, 20), ended(1, 20, 70), ended(2, 70, 90)]);
    let kernel = &summary(records).kernels[0];
    let expected = LaunchId {
        process: PROCESS_NUMBER,
        build: false,
        number: 1,
    };
    assert_eq!(kernel.slowest, Some(expected));
    assert_eq!(kernel.times.total, 80);
}

#[test]
fn the_dummy_times_of_a_driver_without_a_clock_are_not_counted() {
    let summary = summary(vec![launch(0), ended(0, 2, 3)]);
    assert_eq!(summary.untimed, 1);
    assert!(summary.kernels.is_empty());
}

#[test]
fn a_command_that_ends_before_it_starts_is_not_counted() {
    assert_eq!(summary(vec![launch(0), ended(0, 50, 40)]).untimed, 1);
}

#[test]
fn a_command_that_never_ends_is_listed() {
    let expected = UnfinishedCommand {
        name: "scale".into(),
        launch: Some(7),
    };
    assert_eq!(summary(vec![launch(7)]).unfinished_commands, [expected]);
}

#[test]
fn an_interval_of_enqueues_counts_no_other_call() {
    let mut tally = Tally::new(Some(Interval::Enqueues(2)));
    let calls = [ENQUEUE, QUERY, ENQUEUE, ENQUEUE, QUERY, QUERY, ENQUEUE];
    assert_eq!(feed(&mut tally, calls.map(call).into()).0, [3, 7]);
}

#[test]
fn leaks_are_listed_in_the_order_of_their_making() {
    let records = [9, 3, 5].map(|handle| made(handle, ObjectKind::Memory));
    assert_eq!(leaked_handles(records.into()), [9, 3, 5]);
}

#[test]
fn a_program_that_is_retained_after_its_last_release_leaks() {
    let records = vec![
        made(1, ObjectKind::Program),
        Record::Released { handle: 1 },
        Record::Retained { handle: 1 },
    ];
    assert_eq!(leaked_handles(records), [1]);
}

#[test]
fn a_trace_without_records_is_a_problem() {
    let summary = Tally::new(None).finish(&Config::default(), 0);
    assert_eq!(summary.problems, [Problem::NoCallSeen]);
}

#[test]
fn a_lost_process_is_blamed_and_not_the_application() {
    let summary = Tally::new(None).finish(&Config::default(), 1);
    assert_eq!(summary.problems, [Problem::ProcessesLost(1)]);
}

#[test]
fn the_dump_of_a_refused_launch_does_not_count() {
    let records = vec![
        Record::File(FileEvent::DumpedLaunch(wire::DumpedLaunch {
            process: 0,
            number: 0,
            kernel: "scale".into(),
            folder: "/d/0-scale".into(),
        })),
        Record::File(FileEvent::LaunchRefused("0-scale".into())),
    ];
    assert_eq!(problems_of_a_dump(records), [Problem::NoLaunchSelected]);
}

#[test]
fn the_selection_is_not_blamed_for_a_selected_launch_that_was_left_alone() {
    let left_alone = wire::Problem::MemoryLeftAlone {
        launch: 0,
        was_to_be_dumped: true,
        obstacle: Obstacle::UserEventPending,
    };
    let problems = problems_of_a_dump(vec![Record::Problem(left_alone.clone())]);
    assert_eq!(problems, [Problem::InApplication(left_alone)]);
}
