//! Commands that nothing orders with a launch: in other queues, or in an out-of-order one.

use super::application::Application;
use super::device::Logged::{self, Inputs, KernelRan, Outputs};
use super::device::{EventId, QueueId};
use crate::cl::EventState::Complete;
use clreplay_format::launch::Doubt;
use std::time::Duration;

const DOUBT: Logged = Logged::Doubt(Doubt::ConcurrentCommands);

#[test]
fn an_unfinished_write_beside_the_launch_is_a_doubt() {
    let app = Application::new();
    app.write(app.in_order_queue(), 5, &[app.delay()]);
    app.launch();
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(2), DOUBT]);
}

#[test]
fn an_unfinished_write_to_other_memory_is_neither_waited_for_nor_a_doubt() {
    let app = Application::new();
    app.write_elsewhere(app.in_order_queue(), &[app.delay()]);
    assert_eq!(app.time(|| app.launch()), Duration::ZERO);
    assert!(!app.has_doubt());
}

#[test]
fn a_busy_queue_is_waited_for_only_once() {
    let app = Application::new();
    app.write(app.in_order_queue(), 5, &[app.delay()]);
    assert_eq!(app.time(|| app.launch()), Duration::from_millis(500));
    assert_eq!(app.time(|| app.launch()), Duration::ZERO);
}

#[test]
fn several_busy_queues_share_one_timeout() {
    let app = Application::new();
    for _ in 0..3 {
        app.write(app.in_order_queue(), 5, &[app.delay()]);
    }
    assert_eq!(app.time(|| app.launch()), Duration::from_millis(500));
}

#[test]
fn a_queue_that_has_become_idle_is_no_longer_a_doubt() {
    let app = Application::new();
    let delay = app.delay();
    app.write(app.in_order_queue(), 5, &[delay]);
    app.launch();
    app.end(delay);
    app.launch();
    assert_eq!(app.log()[4..], [Inputs(5), KernelRan, Outputs(10)]);
}

#[test]
fn an_unrelated_write_in_an_out_of_order_queue_is_a_doubt() {
    let app = Application::new();
    let queue = app.out_of_order_queue();
    app.write(queue, 5, &[app.delay()]);
    let awaited = app.write(queue, 3, &[]);
    app.launch_in(queue, &[awaited]);
    assert_eq!(app.log(), [Inputs(3), KernelRan, Outputs(6), DOUBT]);
}

#[test]
fn while_a_user_event_is_pending_another_queue_with_a_write_is_a_doubt() {
    let app = Application::new();
    app.user_event();
    app.write(app.in_order_queue(), 1, &[]);
    app.launch();
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(2), DOUBT]);
}

#[test]
fn while_a_user_event_is_pending_another_queue_that_was_finished_is_no_doubt() {
    let app = Application::new();
    let other = app.in_order_queue();
    app.user_event();
    app.write(other, 1, &[]);
    app.finish(other);
    app.launch();
    assert!(!app.has_doubt());
}

#[test]
fn a_streamed_launch_leaves_its_queue_idle() {
    let app = Application::new();
    app.user_event();
    app.launch_in(app.in_order_queue(), &[]);
    app.launch();
    assert!(!app.has_doubt());
}

/// Stages a launch in `queue`, runs `meanwhile` with its kernel's event, and returns whether any
/// launch is doubted.
fn is_staged_launch_doubted<T>(
    app: &Application,
    queue: QueueId,
    meanwhile: impl FnOnce(EventId) -> T,
) -> bool {
    let user_event = app.user_event();
    meanwhile(app.launch_in(queue, &[user_event]));
    app.set_user_event(user_event, Complete);
    app.protocol.run_background();
    app.has_doubt()
}

#[test]
fn an_earlier_write_in_another_queue_is_a_doubt_for_a_staged_launch() {
    let app = Application::new();
    app.write(app.in_order_queue(), 5, &[app.delay()]);
    assert!(is_staged_launch_doubted(&app, app.queue, |_| ()));
}

#[test]
fn an_earlier_write_in_its_out_of_order_queue_is_a_doubt_for_a_staged_launch() {
    let app = Application::new();
    let queue = app.out_of_order_queue();
    app.write(queue, 5, &[app.delay()]);
    assert!(is_staged_launch_doubted(&app, queue, |_| ()));
}

#[test]
fn a_later_write_in_another_queue_is_a_doubt_for_a_staged_launch() {
    let app = Application::new();
    let write = |_| app.write(app.in_order_queue(), 5, &[]);
    assert!(is_staged_launch_doubted(&app, app.queue, write));
}

#[test]
fn a_later_launch_in_another_queue_is_a_doubt_for_a_staged_launch() {
    let app = Application::new();
    let launch = |_| app.launch_in(app.in_order_queue(), &[]);
    is_staged_launch_doubted(&app, app.queue, launch);
    assert_eq!(app.log().last(), Some(&DOUBT));
}

#[test]
fn a_later_write_that_waits_for_the_kernel_is_no_doubt() {
    let app = Application::new();
    let write = |kernel| app.write(app.in_order_queue(), 5, &[kernel]);
    assert!(!is_staged_launch_doubted(&app, app.queue, write));
}

#[test]
fn a_later_write_to_other_memory_is_no_doubt() {
    let app = Application::new();
    let write = |_| app.write_elsewhere(app.in_order_queue(), &[]);
    assert!(!is_staged_launch_doubted(&app, app.queue, write));
}

#[test]
fn a_later_launch_in_the_same_in_order_queue_is_no_doubt() {
    let app = Application::new();
    assert!(!is_staged_launch_doubted(&app, app.queue, |_| app.launch()));
}

#[test]
fn a_staged_launch_that_has_been_finished_is_no_doubt_for_the_next() {
    let app = Application::new();
    is_staged_launch_doubted(&app, app.in_order_queue(), |_| ());
    assert!(!is_staged_launch_doubted(&app, app.queue, |_| ()));
}
