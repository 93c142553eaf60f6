//! Captures during which the driver stops, because a callback waits for the capturing thread.

use super::application::Application;
use super::device::Logged::{self, Inputs, KernelRan, Outputs};
use clreplay_format::launch::{Doubt, Gap};
use std::time::Duration;

const NOT_STARTED: Logged = Logged::Gap(Gap::NeverStarted);

fn resume(app: &Application) {
    app.fake.device().resume();
    app.protocol.run_background();
}

#[test]
fn a_launch_is_soon_staged_while_a_callback_blocks_the_driver() {
    let app = Application::new();
    app.fake.device().stall();
    assert_eq!(app.time(|| app.launch()), Duration::from_millis(5));
    resume(&app);
    assert_eq!(app.log(), [NOT_STARTED, Inputs(1), KernelRan, Outputs(2)]);
}

#[test]
fn reads_of_the_outputs_that_do_not_end_are_left_behind() {
    let app = Application::new();
    app.fake.device().stalls_after_kernel = true;
    assert_eq!(app.time(|| app.launch()), Duration::from_millis(250));
    resume(&app);
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(2)]);
}

#[test]
fn a_wait_for_the_kernel_that_returns_before_the_outputs_are_read_leaves_a_doubt() {
    let app = Application::new();
    let delay = app.launch_slow_kernel();
    app.fake.device().stalls_after_kernel = true;
    app.end(delay);
    assert_eq!(
        app.time(|| app.protocol.catch_up()),
        Duration::from_millis(250)
    );
    assert_eq!(app.time(|| app.protocol.catch_up()), Duration::ZERO);
    resume(&app);
    let late = Logged::Doubt(Doubt::OutputsReadLate);
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(2), late]);
}

#[test]
fn callbacks_are_diverted_only_while_a_launch_is_streamed() {
    let app = Application::new();
    app.launch_with(app.queue, &[], |wait_list| {
        assert!(app.fake.device().diversions > 0);
        Some(app.enqueue_kernel(wait_list))
    });
    assert_eq!(app.fake.device().diversions, 0);
}

#[test]
fn callbacks_are_diverted_until_a_staged_launch_is_finished() {
    let app = Application::new();
    let delay = app.launch_slow_kernel();
    assert!(app.fake.device().diversions > 0);
    app.end(delay);
    app.protocol.run_background();
    assert_eq!(app.fake.device().diversions, 0);
}
