//! Calls that other threads make during a capture.

use super::application::Application;
use super::device::Action;
use super::device::Logged::{self, Inputs, KernelRan, Outputs};
use super::driver::{KERNEL_MEMORY, OTHER_MEMORY, TIME_FLIES};
use crate::cl::EventState;
use clreplay_format::launch::Doubt;
use std::thread;
use std::time::Duration;

const DOUBT: Logged = Logged::Doubt(Doubt::ConcurrentCommands);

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
fn a_slow_call_that_puts_its_command_behind_the_kernel_leaves_a_doubt() {
    let app = Application::new();
    let slow_call = app.begin_call(app.queue, KERNEL_MEMORY);
    app.launch_with(app.queue, &[], |wait_list| {
        let kernel = app.enqueue_kernel(wait_list);
        app.fake.enqueue(app.queue.to_ref(), Action::Write(9), &[]);
        Some(kernel)
    });
    drop(slow_call);
    app.protocol.run_background();
    assert_eq!(app.log()[1..], [Inputs(1), KernelRan, Outputs(9), DOUBT]);
}

#[test]
fn a_slow_call_whose_command_waits_for_the_capturing_thread_does_not_hang_it() {
    let app = Application::new();
    let user_event = app.user_event();
    let slow_call = app.begin_call(app.queue, KERNEL_MEMORY);
    app.launch_with(app.queue, &[], |wait_list| {
        let kernel = app.enqueue_kernel(wait_list);
        let gate = [user_event.to_ref()];
        app.fake.enqueue(app.queue.to_ref(), Action::Read, &gate);
        Some(kernel)
    });
    drop(slow_call);
    app.set_user_event(user_event, EventState::Complete);
    app.protocol.run_background();
    assert_eq!(app.log()[1..], [Inputs(1), KernelRan, Outputs(2), DOUBT]);
}

#[test]
fn a_call_that_is_blocked_in_another_queue_holds_up_only_the_first_capture() {
    let app = Application::new();
    let _blocked = app.begin_call(app.in_order_queue(), KERNEL_MEMORY);
    assert_eq!(app.time(|| app.launch()), Duration::from_millis(500));
    assert_eq!(app.time(|| app.launch()), Duration::ZERO);
    assert_eq!(app.log()[4..], [Inputs(2), KernelRan, Outputs(4), DOUBT]);
}

#[test]
fn a_call_that_is_blocked_over_other_memory_is_neither_waited_for_nor_a_doubt() {
    let app = Application::new();
    let _blocked = app.begin_call(app.in_order_queue(), OTHER_MEMORY);
    assert_eq!(app.time(|| app.launch()), Duration::ZERO);
    assert!(!app.has_doubt());
}

/// Makes a launch, and runs `meanwhile` between the reading of its inputs and its kernel.
fn launch_around(app: &Application, meanwhile: impl Fn()) {
    app.launch_with(app.queue, &[], |wait_list| {
        meanwhile();
        Some(app.enqueue_kernel(wait_list))
    });
}

#[test]
fn a_callback_overtakes_a_capture_at_once_and_leaves_a_doubt() {
    let app = Application::new();
    let write = || {
        app.write(app.queue, 9, &[]);
    };
    let waited = app.time(|| launch_around(&app, || app.in_callback(write)));
    assert_eq!(waited, Duration::ZERO);
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(18), DOUBT]);
}

#[test]
fn a_callback_that_writes_to_other_memory_leaves_no_doubt() {
    let app = Application::new();
    let write = || {
        app.write_elsewhere(app.queue, &[]);
    };
    launch_around(&app, || app.in_callback(write));
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(2)]);
}

#[test]
fn the_next_capture_inherits_neither_the_doubt_nor_the_outputs_of_one_that_was_overtaken() {
    let app = Application::new();
    let delay = app.delay();
    let other = app.in_order_queue();
    let write = || {
        app.write(other, 9, &[delay]);
    };
    launch_around(&app, || app.in_callback(write));
    app.end(delay);
    app.launch();
    assert_eq!(app.log()[4..], [Inputs(9), KernelRan, Outputs(18)]);
}

#[test]
fn a_launch_that_overtakes_another_on_the_same_memory_puts_both_in_doubt() {
    let app = Application::new();
    let other = app.in_order_queue();
    let launch = || {
        app.launch_in(other, &[]);
    };
    launch_around(&app, || app.in_callback(launch));
    app.protocol.run_background();
    let doubts = app.log().into_iter().filter(|logged| *logged == DOUBT);
    assert_eq!(doubts.count(), 2);
}

#[test]
fn launches_that_are_staged_in_another_order_than_their_queues_both_finish() {
    let app = Application::new();
    let user_event = app.user_event();
    let overtake = || {
        app.launch();
    };
    app.launch_with(app.queue, &[user_event], |wait_list| {
        let kernel = app.enqueue_kernel(wait_list);
        app.in_callback(overtake);
        Some(kernel)
    });
    app.set_user_event(user_event, EventState::Complete);
    app.protocol.run_background();
    assert_eq!(app.fake.device().memory, 4);
}

#[test]
fn a_command_from_the_capturing_thread_does_not_wait_for_the_capture() {
    let app = Application::new();
    launch_around(&app, || {
        app.write(app.queue, 9, &[]);
    });
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(18), DOUBT]);
}

#[test]
fn a_thread_overtakes_a_capture_that_is_stuck_in_the_driver_behind_its_user_event() {
    let app = Application::new();
    let user_event = app.user_event();
    let write_and_set = || {
        TIME_FLIES.set(true);
        app.write_elsewhere(app.in_order_queue(), &[]);
        app.set_user_event(user_event, EventState::Complete);
    };
    // The driver's call returns only once the other thread has got on.
    launch_around(&app, || {
        thread::scope(|scope| drop(scope.spawn(write_and_set)))
    });
    assert_eq!(app.log(), [Inputs(1), KernelRan, Outputs(2)]);
}
