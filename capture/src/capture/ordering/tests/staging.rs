//! Launches that are finished after the application's call has returned.

use super::application::Application;
use super::device::Logged::{self, Inputs, InputsFailed, KernelRan, Outputs};
use super::driver::STAGING_LIMIT;
use crate::cl::EventState::{Complete, Failed};
use clreplay_format::launch::Gap;
use std::time::Duration;

/// What the spool holds of a staged launch until its inputs are saved.
const NOT_STARTED: Logged = Logged::Gap(Gap::NeverStarted);

#[test]
fn a_launch_behind_a_user_event_returns_and_is_finished_in_the_background() {
    let app = Application::new();
    let user_event = app.user_event();
    app.write(app.queue, 5, &[user_event]);
    app.launch();
    assert_eq!(app.log(), [NOT_STARTED]);

    app.set_user_event(user_event, Complete);
    app.protocol.run_background();
    assert_eq!(app.log(), [NOT_STARTED, Inputs(5), KernelRan, Outputs(10)]);
    assert!(!app.protocol.has_staged());
}

#[test]
fn a_staged_kernel_does_not_start_until_its_inputs_are_saved() {
    let app = Application::new();
    let user_event = app.user_event();
    app.launch_in(app.queue, &[user_event]);
    app.set_user_event(user_event, Complete);
    assert_eq!(app.log(), [NOT_STARTED]);
}

#[test]
fn a_slow_kernel_has_only_its_outputs_staged() {
    let app = Application::new();
    let delay = app.launch_slow_kernel();
    assert_eq!(app.log(), [Inputs(1)]);

    app.end(delay);
    app.protocol.run_background();
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(2)]);
}

#[test]
fn a_later_write_in_the_queue_does_not_reach_the_outputs() {
    let app = Application::new();
    let delay = app.launch_slow_kernel();
    app.write(app.queue, 9, &[]);
    app.end(delay);
    app.protocol.run_background();
    assert_eq!(app.log().last(), Some(&Outputs(2)));
    assert_eq!(app.fake.device().memory, 9);
}

#[test]
fn a_write_in_another_queue_that_waits_for_the_kernel_does_not_reach_the_outputs() {
    let app = Application::new();
    let user_event = app.user_event();
    let kernel = app.launch_in(app.queue, &[user_event]);
    app.write(app.in_order_queue(), 9, &[kernel]);
    app.set_user_event(user_event, Complete);
    app.protocol.run_background();
    assert_eq!(app.log().last(), Some(&Outputs(2)));
    assert_eq!(app.fake.device().memory, 9);
}

#[test]
fn a_wait_list_without_a_staged_kernel_is_left_alone() {
    let app = Application::new();
    let delay = app.launch_slow_kernel();
    assert!(app.protocol.extend_wait_list(&[delay.to_ref()]).is_none());
}

#[test]
fn the_outputs_are_saved_before_finish_returns() {
    let app = Application::new();
    let delay = app.launch_slow_kernel();
    app.protocol.finish_queue(app.queue.to_ref().handle(), || {
        app.end(delay);
        true
    });
    assert_eq!(app.log().last(), Some(&Outputs(2)));
}

#[test]
fn catching_up_does_not_wait_for_a_kernel_that_is_still_running() {
    let app = Application::new();
    app.launch_slow_kernel();
    assert_eq!(app.time(|| app.protocol.catch_up()), Duration::ZERO);
}

#[test]
fn an_earlier_staged_launch_is_finished_before_the_next_is_streamed() {
    let app = Application::new();
    let delay = app.launch_slow_kernel();
    app.end(delay);
    app.launch();
    let first = [Inputs(1), KernelRan, Outputs(2)];
    let second = [Inputs(2), KernelRan, Outputs(4)];
    assert_eq!(app.log(), [first, second].concat());
}

#[test]
fn a_launch_inside_a_callback_is_staged_even_in_an_idle_queue() {
    let app = Application::new();
    app.in_callback(|| {
        app.launch();
    });
    assert_eq!(app.log(), [NOT_STARTED]);
}

#[test]
fn a_user_event_that_fails_leaves_a_gap() {
    let app = Application::new();
    let user_event = app.user_event();
    app.launch_in(app.queue, &[user_event]);
    app.set_user_event(user_event, Failed(-1));
    app.protocol.run_background();
    assert_eq!(app.log(), [NOT_STARTED, Logged::Gap(Gap::UserEventFailed)]);
}

#[test]
fn a_staged_launch_that_the_driver_refuses_leaves_nothing() {
    let app = Application::new();
    app.launch_with(app.queue, &[app.user_event()], |_| None);
    assert_eq!(app.log(), []);
    assert!(!app.protocol.has_staged());
}

#[test]
fn a_launch_that_is_too_large_to_stage_runs_without_its_inputs() {
    let mut app = Application::new();
    app.launch_bytes = STAGING_LIMIT / 2 + 1;
    let user_event = app.user_event();
    app.launch_in(app.queue, &[user_event]);
    app.set_user_event(user_event, Complete);
    assert_eq!(app.log(), [InputsFailed, KernelRan]);
}

#[test]
fn a_finished_launch_gives_its_staging_memory_back() {
    let mut app = Application::new();
    app.launch_bytes = STAGING_LIMIT / 2;
    for _ in 0..2 {
        let user_event = app.user_event();
        app.launch_in(app.queue, &[user_event]);
        app.set_user_event(user_event, Complete);
        app.protocol.run_background();
    }
    assert_eq!(app.log().last(), Some(&Outputs(4)));
}

#[test]
fn launches_that_are_staged_together_share_one_background_thread() {
    let app = Application::new();
    app.launch_in(app.queue, &[app.user_event()]);
    app.launch();
    assert_eq!(app.fake.device().background_threads_started, 1);
}

#[test]
fn a_background_thread_that_has_ended_is_started_again() {
    let app = Application::new();
    app.end(app.launch_slow_kernel());
    app.protocol.run_background();
    app.launch_slow_kernel();
    assert_eq!(app.fake.device().background_threads_started, 2);
}

#[test]
fn a_kernel_is_let_go_if_no_background_thread_can_be_started() {
    let app = Application::new();
    app.fake.device().fails_to_start_threads = true;
    let user_event = app.user_event();
    app.launch_in(app.queue, &[user_event]);
    app.set_user_event(user_event, Complete);
    assert_eq!(app.log(), [NOT_STARTED, KernelRan]);
}

#[test]
fn a_kernel_that_waits_for_its_gate_is_let_go_at_exit() {
    let app = Application::new();
    let user_event = app.user_event();
    app.launch_in(app.queue, &[user_event]);
    app.protocol.before_exit();
    app.set_user_event(user_event, Complete);
    assert_eq!(app.log(), [NOT_STARTED, KernelRan]);
}

#[test]
fn a_launch_that_would_be_staged_during_exit_gets_a_gap_and_no_gate() {
    let app = Application::new();
    app.protocol.before_exit();
    let user_event = app.user_event();
    app.launch_in(app.queue, &[user_event]);
    app.set_user_event(user_event, Complete);
    assert_eq!(app.log(), [Logged::Gap(Gap::LaunchedDuringExit), KernelRan]);
}

#[test]
fn the_child_of_a_fork_leaves_its_parents_launches_alone() {
    let app = Application::new();
    let user_event = app.user_event();
    app.launch_in(app.queue, &[user_event]);
    app.protocol.after_fork();
    app.set_user_event(user_event, Complete);
    app.protocol.catch_up();
    app.protocol.before_exit();
    assert_eq!(app.log(), [NOT_STARTED]);
}
