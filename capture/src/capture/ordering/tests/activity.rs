//! What is known of each queue's unfinished commands.

use super::driver::{KERNEL_MEMORY, OTHER_MEMORY};
use crate::api::Handle;
use crate::capture::ordering::activity::Activities;
use crate::capture::ordering::memory_set::MemorySet;

/// More queues than the first table has slots.
const MANY_QUEUES: u64 = 3000;

fn queue(number: u64) -> Handle {
    Handle::from_word((number + 1) * 0x1040)
}

fn always_alive(_queue: Handle) -> bool {
    true
}

#[test]
fn a_command_that_came_after_the_mark_keeps_the_queue_busy() {
    let activities = Box::new(Activities::new());
    let activity = activities.of(queue(0), always_alive);
    drop(activity.begin_call(KERNEL_MEMORY));
    let mark = activity.mark(0).unwrap();
    drop(activity.begin_call(KERNEL_MEMORY));
    activity.note_ended(mark);
    assert_eq!(activity.writes(), KERNEL_MEMORY);
}

#[test]
fn there_is_no_mark_while_a_call_is_under_way() {
    let activities = Box::new(Activities::new());
    let activity = activities.of(queue(0), always_alive);
    let call = activity.begin_call(KERNEL_MEMORY);
    assert!(activity.mark(0).is_none());
    drop(call);
    assert!(activity.mark(0).is_some());
}

#[test]
fn finishing_many_other_queues_never_makes_a_busy_one_seem_idle() {
    let activities = Box::new(Activities::new());
    let is_busy = |number: &u64| number.is_multiple_of(2);
    for number in 0..MANY_QUEUES {
        let activity = activities.of(queue(number), always_alive);
        drop(activity.begin_call(KERNEL_MEMORY));
        if !is_busy(&number) {
            activity.note_ended(activity.mark(0).unwrap());
        }
    }
    for number in (0..MANY_QUEUES).filter(is_busy) {
        let activity = activities.of(queue(number), always_alive);
        assert_eq!(activity.writes(), KERNEL_MEMORY);
    }
}

#[test]
fn each_of_many_queues_can_be_seen_idle() {
    let activities = Box::new(Activities::new());
    for number in 0..MANY_QUEUES {
        let activity = activities.of(queue(number), always_alive);
        drop(activity.begin_call(KERNEL_MEMORY));
        activity.note_ended(activity.mark(0).unwrap());
        assert_eq!(activity.writes(), MemorySet::NONE);
    }
}

#[test]
fn released_queues_make_room_for_new_ones() {
    let activities = Box::new(Activities::new());
    for number in 0..MANY_QUEUES {
        let activity = activities.of(queue(number), |_| false);
        assert_eq!(activity.writes(), MemorySet::NONE);
        drop(activity.begin_call(OTHER_MEMORY));
    }
}
