//! Launches that are captured inside the application's call, and the timeouts that end its waits.

use super::application::Application;
use super::device::Action;
use super::device::Logged::{Inputs, KernelRan, Outputs, OutputsFailed, Refused};
use crate::cl::EventState;
use std::time::Duration;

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

/// Returns an application whose launches let their outputs be read right behind the kernel.
fn reading_behind_kernels() -> Application {
    let mut app = Application::new();
    app.reads_behind_kernel = true;
    app
}

#[test]
fn reads_right_behind_a_slow_kernel_are_left_behind_after_its_timeout() {
    let app = reading_behind_kernels();
    let mut delay = None;
    let waited = app.time(|| delay = Some(app.launch_slow_kernel()));
    assert_eq!(waited, Duration::from_millis(500));
    app.end(delay.unwrap());
    app.protocol.run_background();
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(2)]);
}

#[test]
fn reads_right_behind_a_kernel_that_fails_give_no_outputs() {
    let app = reading_behind_kernels();
    app.launch_with(app.queue, &[], |wait_list| {
        let queue = app.queue.to_ref();
        Some(app.fake.enqueue(queue, Action::FailingKernel, wait_list))
    });
    assert_eq!(app.log(), [Inputs(1), OutputsFailed]);
}

#[test]
fn reads_come_after_the_kernel_in_either_kind_of_queue() {
    let app = reading_behind_kernels();
    app.launch();
    app.launch_in(app.out_of_order_queue(), &[]);
    let first = [Inputs(1), KernelRan, Outputs(2)];
    let second = [Inputs(2), KernelRan, Outputs(4)];
    assert_eq!(app.log(), [first, second].concat());
}

#[test]
fn the_timeout_backs_off_each_time_it_expires_down_to_a_floor() {
    let app = Application::new();
    app.write(app.queue, 5, &[app.delay()]);
    let waits = [(); 6].map(|()| app.time(|| app.launch()).as_millis());
    assert_eq!(waits, [500, 125, 31, 20, 20, 20]);
}

#[test]
fn a_large_launch_is_waited_for_a_minute() {
    let mut app = Application::new();
    app.launch_bytes = 65 << 20;
    let waited = app.time(|| app.launch_slow_kernel());
    assert_eq!(waited, Duration::from_secs(60));
}

#[test]
fn a_large_launch_that_may_be_waiting_for_the_host_gets_the_short_timeout() {
    let mut app = Application::new();
    app.launch_bytes = 65 << 20;
    app.talks_to_host = true;
    let waited = app.time(|| app.launch_slow_kernel());
    assert_eq!(waited, Duration::from_millis(500));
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
    assert_eq!(later, Duration::from_millis(500));
}

#[test]
fn a_launch_behind_one_that_waits_for_a_user_event_does_not_wait_at_all() {
    let app = Application::new();
    app.launch_in(app.queue, &[app.user_event()]);
    assert_eq!(app.time(|| app.launch()), Duration::ZERO);
}
