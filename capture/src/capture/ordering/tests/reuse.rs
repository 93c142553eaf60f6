//! When a launch takes the last one's outputs for its inputs.

use super::application::Application;
use super::device::Logged::{Inputs, KernelRan, Outputs};
use crate::capture::ordering::MemorySet;

/// Makes a launch, then has `second` make another, and returns whether that one read its inputs.
fn reads_inputs_again<T>(second: impl FnOnce(&Application) -> T) -> bool {
    let app = Application::new();
    app.launch();
    second(&app);
    let reads = app.fake.device().streamed_input_reads;
    reads == 2
}

#[test]
fn a_launch_that_directly_follows_another_reuses_its_outputs() {
    let app = Application::new();
    app.launch();
    app.launch();
    assert_eq!(app.log()[3..], [Inputs(2), KernelRan, Outputs(4)]);
    assert_eq!(app.fake.device().streamed_input_reads, 1);
}

#[test]
fn a_write_in_between_is_seen() {
    let app = Application::new();
    app.launch();
    app.write(app.queue, 7, &[]);
    app.launch();
    assert_eq!(app.log()[3..], [Inputs(7), KernelRan, Outputs(14)]);
}

#[test]
fn a_call_that_has_been_counted_and_is_yet_to_end_the_reuse_is_seen() {
    let app = Application::new();
    app.launch();
    let queue = app.fake.describe(app.queue).handle();
    let _call = app.protocol.begin_call(queue, MemorySet::ALL);
    app.launch();
    app.protocol.run_background();
    assert!(app.has_doubt());
}

#[test]
fn a_call_with_a_side_effect_ends_the_reuse() {
    assert!(reads_inputs_again(|app| {
        app.protocol.note_side_effect();
        app.launch()
    }));
}

#[test]
fn access_from_outside_ends_the_reuse() {
    assert!(reads_inputs_again(|app| {
        app.protocol.before_outside_access();
        app.launch()
    }));
}

#[test]
fn a_fork_ends_the_reuse() {
    assert!(reads_inputs_again(|app| {
        app.protocol.after_fork();
        app.launch()
    }));
}

#[test]
fn nothing_is_reused_where_there_may_be_commands_that_we_do_not_see() {
    assert!(reads_inputs_again(|app| {
        app.fake.device().has_unseen_commands = true;
        app.launch()
    }));
}

#[test]
fn a_launch_in_another_queue_reuses_nothing() {
    assert!(reads_inputs_again(|app| {
        app.launch_in(app.in_order_queue(), &[])
    }));
}

#[test]
fn a_launch_with_a_wait_list_reuses_nothing() {
    assert!(reads_inputs_again(|app| {
        let ended = app.delay();
        app.end(ended);
        app.launch_in(app.queue, &[ended])
    }));
}

#[test]
fn an_out_of_order_queue_reuses_nothing() {
    let app = Application::new();
    let queue = app.out_of_order_queue();
    app.launch_in(queue, &[]);
    app.launch_in(queue, &[]);
    assert_eq!(app.fake.device().streamed_input_reads, 2);
}

#[test]
fn a_side_effect_during_the_first_launch_ends_the_reuse() {
    let app = Application::new();
    app.launch_with(app.queue, &[], |wait_list| {
        app.protocol.note_side_effect();
        Some(app.enqueue_kernel(wait_list))
    });
    app.launch();
    assert_eq!(app.fake.device().streamed_input_reads, 2);
}
