//! Calls that other threads make during a capture.

use super::application::Application;
use super::device::Logged::{self, Inputs, KernelRan, Outputs};
use clreplay_format::launch::{Doubt, Gap};
use std::thread;
use std::time::Duration;

#[test]
fn another_threads_write_is_held_back_until_the_outputs_are_read() {
    let app = Application::new();
    thread::scope(|scope| {
        app.launch_with(app.queue, &[], |wait_list| {
            let writer = scope.spawn(|| app.write(app.queue, 9, &[]));
            while app.protocol.barrier.line_length() < 2 && !writer.is_finished() {
                thread::yield_now();
            }
            Some(app.enqueue_kernel(wait_list))
        });
    });
    // The second launch also shows that the write ended the reuse of the first one's outputs.
    app.launch();
    let first = [Inputs(1), KernelRan, Outputs(2)];
    let second = [Inputs(9), KernelRan, Outputs(18)];
    assert_eq!(app.log(), [first, second].concat());
}

#[test]
fn a_call_that_is_blocked_in_the_driver_holds_up_only_the_first_capture() {
    let app = Application::new();
    let _blocked = app.protocol.admit(app.queue.to_ref().handle());
    let first = app.time(|| app.launch());
    assert_eq!(first.as_millis(), 100);
    assert_eq!(app.time(|| app.launch()), Duration::ZERO);
}

#[test]
fn a_callback_that_the_capture_waits_for_overtakes_it_and_leaves_a_doubt() {
    let app = Application::new();
    app.launch_with(app.queue, &[], |wait_list| {
        app.in_callback(|| {
            app.write(app.queue, 9, &[]);
        });
        Some(app.enqueue_kernel(wait_list))
    });
    assert!(app.protocol.has_staged());
    app.protocol.run_background();
    let doubt = Logged::Doubt(Doubt::OvertakenByCallback);
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(18), doubt]);
}

#[test]
fn a_launch_that_was_overtaken_before_its_inputs_were_read_is_staged_without_a_doubt() {
    let app = Application::new();
    let capture = app.protocol.begin_capture();
    app.in_callback(|| {
        app.write(app.queue, 9, &[]);
    });
    let queue = app.fake.queue(app.queue);
    capture.run(app.snapshot(), queue, &[], &mut |wait_list| {
        Some(app.enqueue_kernel(wait_list))
    });
    app.protocol.run_background();
    let not_started = Logged::Gap(Gap::NeverStarted);
    assert_eq!(app.log(), [not_started, Inputs(9), KernelRan, Outputs(18)]);
}

#[test]
fn the_doubt_of_an_overtaken_capture_does_not_pass_to_the_next() {
    let app = Application::new();
    let overtaken = app.protocol.begin_capture();
    app.in_callback(|| {
        app.write(app.queue, 9, &[]);
    });
    drop(overtaken);
    app.launch();
    assert_eq!(app.log(), [Inputs(9), KernelRan, Outputs(18)]);
}

#[test]
fn a_callback_on_the_capturing_thread_does_not_wait_for_the_capture() {
    let app = Application::new();
    let _capture = app.protocol.begin_capture();
    app.write(app.queue, 9, &[]);
    assert_eq!(app.protocol.barrier.line_length(), 1);
}
