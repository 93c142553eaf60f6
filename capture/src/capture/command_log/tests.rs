//! Which commands a launch is given, and which of them count as unordered.

use super::intervals::{MOST_COMMANDS, MOST_INTERVALS, MOST_WITH_DATA};
use super::*;
use crate::api::EventRef;
use clreplay_format::commands::{Change, Extent};
use std::ops::Range;

const EVENT: u64 = 0xE0;

fn command(bytes: Range<u64>, change: Change) -> Noted {
    Noted::new("call", Extent::run(1, bytes), change)
}

fn write(bytes: Range<u64>) -> Noted {
    command(bytes, Change::Write { data: None })
}

fn in_queue(queue: u64) -> Step<'static> {
    Step {
        queue: Handle::from_word(queue),
        in_order: true,
        role: Role::Work,
        wait_list: &[],
        event: None,
        blocks: false,
    }
}

fn out_of_order(role: Role) -> Step<'static> {
    Step {
        in_order: false,
        role,
        ..in_queue(1)
    }
}

fn with_event(step: Step) -> Step {
    Step {
        event: Some(Handle::from_word(EVENT)),
        ..step
    }
}

#[allow(unsafe_code)]
fn behind_event(step: Step) -> Step {
    // SAFETY: the event is never given to a driver.
    let event = unsafe { EventRef::assume_alive(Handle::from_word(EVENT)) };
    Step {
        wait_list: vec![event].leak(),
        ..step
    }
}

fn flags(log: &CommandLog, launch: u64) -> Vec<bool> {
    let commands = log.before(launch).unwrap();
    commands.iter().map(|it| it.command.is_unordered).collect()
}

/// Returns whether two writes of the same bytes are ordered, with something between them.
fn are_ordered(first: Step, between: impl FnOnce(&CommandLog), second: Step) -> bool {
    let log = CommandLog::default();
    log.add(|| 0, Some(&first), vec![write(0..8)]);
    between(&log);
    log.add(|| 0, Some(&second), vec![write(4..12)]);
    let flags = flags(&log, 0);
    assert_eq!(flags[0], flags[1]);
    !flags[0]
}

fn nothing(_: &CommandLog) {}

fn enqueue(step: Step) -> impl FnOnce(&CommandLog) {
    move |log| log.add(|| 0, Some(&step), Vec::new())
}

#[test]
fn one_queue_orders_its_commands_and_two_do_not() {
    assert!(are_ordered(in_queue(1), nothing, in_queue(1)));
    assert!(!are_ordered(in_queue(1), nothing, in_queue(2)));
}

#[test]
fn an_event_orders_all_that_comes_before_it() {
    let second = behind_event(in_queue(2));
    assert!(are_ordered(with_event(in_queue(1)), nothing, second));
    assert!(are_ordered(
        in_queue(1),
        enqueue(with_event(in_queue(1))),
        second
    ));
    assert!(!are_ordered(
        in_queue(1),
        enqueue(with_event(in_queue(3))),
        second
    ));
}

#[test]
fn the_host_orders_what_it_has_seen_end() {
    let first = with_event(in_queue(1));
    let blocking = Step {
        blocks: true,
        ..in_queue(1)
    };
    let wait = |log: &CommandLog| log.note_ended(Handle::from_word(EVENT));
    let finish = |queue| move |log: &CommandLog| log.note_finished(Handle::from_word(queue));
    assert!(are_ordered(blocking, nothing, in_queue(2)));
    assert!(are_ordered(first, enqueue(blocking), in_queue(2)));
    assert!(are_ordered(first, wait, in_queue(2)));
    assert!(are_ordered(first, finish(1), in_queue(2)));
    assert!(!are_ordered(first, finish(2), in_queue(2)));
}

#[test]
fn out_of_order_a_barrier_orders_and_a_marker_only_through_its_event() {
    let [work, marker, barrier] = [Role::Work, Role::Marker, Role::Barrier].map(out_of_order);
    assert!(!are_ordered(work, nothing, work));
    assert!(are_ordered(work, enqueue(barrier), work));
    assert!(!are_ordered(work, enqueue(marker), work));
    assert!(are_ordered(
        work,
        enqueue(with_event(marker)),
        behind_event(work)
    ));
}

#[test]
fn other_bytes_and_two_reads_need_no_order() {
    let log = CommandLog::default();
    log.add(|| 0, Some(&in_queue(1)), vec![write(0..8)]);
    log.add(|| 0, Some(&in_queue(2)), vec![command(8..16, Change::Read)]);
    log.add(|| 0, Some(&in_queue(3)), vec![command(8..16, Change::Read)]);
    assert_eq!(flags(&log, 0), [false; 3]);
}

/// Returns whether a write in another queue is marked, behind a launch on its bytes.
fn is_unordered_behind_launch(has_ended: bool) -> bool {
    let log = CommandLog::default();
    let step = Step {
        blocks: has_ended,
        ..in_queue(1)
    };
    log.add_launch(0, &step, write(0..8).accesses().collect());
    log.add(|| 1, Some(&in_queue(2)), vec![write(0..8)]);
    flags(&log, 1)[0]
}

#[test]
fn only_a_staged_launch_leaves_the_place_of_a_later_command_open() {
    assert!(is_unordered_behind_launch(false));
    assert!(!is_unordered_behind_launch(true));
}

#[test]
fn a_launch_that_was_not_selected_may_have_ordered_anything() {
    let log = CommandLog::default();
    log.add(|| 0, Some(&in_queue(1)), vec![write(0..8)]);
    log.add(|| 1, Some(&in_queue(2)), vec![write(0..8)]);
    assert_eq!(flags(&log, 1), [false]);
}

#[test]
fn a_launch_gets_only_the_commands_since_the_one_before() {
    let log = CommandLog::default();
    log.add(|| 3, None, vec![write(0..3)]);
    log.add(|| 4, None, vec![write(0..4)]);
    assert_eq!(log.before(4), Some(vec![write(0..4)]));
    assert_eq!(log.before(5), Some(Vec::new()));
}

#[test]
fn a_command_that_is_missing_makes_all_before_that_launch_unknown() {
    let log = CommandLog::default();
    log.pass_over(3);
    log.lose_track(5..=5);
    log.add(|| 5, None, vec![write(0..4)]);
    let known = [3, 4, 5, 6].map(|launch| log.before(launch).is_some());
    assert_eq!(known, [false, true, false, true]);
}

#[test]
fn what_is_dropped_for_room_is_unknown() {
    let log = CommandLog::default();
    log.add(|| 0, None, vec![write(0..4); MOST_COMMANDS + 1]);
    log.add(|| 0, None, vec![write(0..4)]);
    assert_eq!(log.before(0), None);
    for launch in 1..=MOST_INTERVALS as u64 + 1 {
        log.add(|| launch, None, vec![write(0..4)]);
    }
    assert_eq!(log.before(1), None);
    assert_eq!(log.before(2), Some(vec![write(0..4)]));
}

#[test]
fn only_the_first_writes_keep_their_data() {
    let log = CommandLog::default();
    let with_data = Noted {
        data: Some(vec![7]),
        ..write(0..1)
    };
    log.add(|| 0, None, vec![with_data; MOST_WITH_DATA + 5]);
    let commands = log.before(0).unwrap();
    let kept = commands.iter().filter(|it| it.data.is_some());
    assert_eq!(kept.count(), MOST_WITH_DATA);
}
