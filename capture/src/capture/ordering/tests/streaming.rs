//! Launches that are captured inside the application's call, and the timeouts that end its waits.

use super::application::Application;
use super::device::Action;
use super::device::Logged::{self, Inputs, KernelRan, Outputs, OutputsFailed, Refused};
use crate::cl::EventState;
use clreplay_format::launch::Doubt;
use std::time::Duration;

const UNSETTLED: Logged = Logged::Doubt(Doubt::ConcurrentCommands);

#[test]
fn the_inputs_are_saved_before_the_kernel_runs_and_the_outputs_after() {
    let app = Application::new();
    app.launch();
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(2)]);
    assert!(!app.protocol.has_staged());
}

#[test]
fn the_inputs_are_read_after_an_earlier_command_in_the_queue() {
    let app = Application::new();
    app.write(app.queue, 5, &[]);
    app.launch();
    assert_eq!(app.log(), [Inputs(5), KernelRan, Outputs(10)]);
}

#[test]
fn a_launch_that_the_driver_refuses_is_cancelled() {
    let app = Application::new();
    app.launch_with(app.queue, &[], |_| None);
    assert_eq!(app.log(), [Inputs(1), Refused]);
}

#[test]
fn a_kernel_that_fails_keeps_its_inputs_and_gets_no_outputs() {
    let app = Application::new();
    app.launch_with(app.queue, &[], |wait_list| {
        let queue = app.queue.to_ref();
        Some(app.fake.enqueue(queue, Action::FailingKernel, wait_list))
    });
    assert_eq!(app.log(), [Inputs(1), OutputsFailed]);
}

#[test]
fn a_busy_queue_beside_the_launch_is_a_doubt() {
    let app = Application::new();
    app.write(app.in_order_queue(), 5, &[app.delay()]);
    app.launch();
    assert_eq!(app.log(), [UNSETTLED, Inputs(1), KernelRan, Outputs(2)]);
}

#[test]
fn a_busy_queue_is_waited_for_only_once() {
    let app = Application::new();
    app.write(app.in_order_queue(), 5, &[app.delay()]);
    assert_eq!(app.time(|| app.launch()), Duration::from_secs(1));
    assert_eq!(app.time(|| app.launch()), Duration::ZERO);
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
fn an_unrelated_command_in_an_out_of_order_queue_is_a_doubt() {
    let app = Application::new();
    let queue = app.out_of_order_queue();
    app.write(queue, 5, &[app.delay()]);
    let awaited = app.write(queue, 3, &[]);
    app.launch_in(queue, &[awaited]);
    assert_eq!(app.log(), [UNSETTLED, Inputs(3), KernelRan, Outputs(6)]);
}

#[test]
fn while_a_user_event_is_pending_another_queue_with_commands_is_a_doubt() {
    let app = Application::new();
    app.user_event();
    app.write(app.in_order_queue(), 1, &[]);
    app.launch();
    assert_eq!(app.log(), [UNSETTLED, Inputs(1), KernelRan, Outputs(2)]);
}

#[test]
fn while_a_user_event_is_pending_another_queue_that_was_finished_is_no_doubt() {
    let app = Application::new();
    let other = app.in_order_queue();
    app.user_event();
    app.write(other, 1, &[]);
    app.protocol.finish_queue(other.to_ref().handle(), || true);
    app.launch();
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(2)]);
}

#[test]
fn the_timeout_backs_off_each_time_it_expires_down_to_a_floor() {
    let app = Application::new();
    app.write(app.queue, 5, &[app.delay()]);
    let waits = [(); 6].map(|()| app.time(|| app.launch()).as_millis());
    assert_eq!(waits, [2000, 500, 125, 31, 20, 20]);
}

#[test]
fn a_large_launch_is_waited_for_a_minute() {
    let mut app = Application::new();
    app.launch_bytes = 65 << 20;
    let waited = app.time(|| app.launch_slow_kernel());
    assert_eq!(waited, Duration::from_secs(60));
}

#[test]
fn a_pending_user_event_shortens_one_wait_and_not_the_later_ones() {
    let app = Application::new();
    let user_event = app.user_event();
    let held_up = app.time(|| app.launch_in(app.queue, &[user_event]));
    assert_eq!(held_up, Duration::from_millis(5));

    app.set_user_event(user_event, EventState::Complete);
    app.protocol.run_background();
    let later = app.time(|| app.launch_slow_kernel());
    assert_eq!(later, Duration::from_secs(2));
}

#[test]
fn a_launch_behind_one_that_waits_for_a_user_event_does_not_wait_at_all() {
    let app = Application::new();
    app.launch_in(app.queue, &[app.user_event()]);
    assert_eq!(app.time(|| app.launch()), Duration::ZERO);
}
