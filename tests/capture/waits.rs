//! Applications that hold locks, set callbacks and use threads, none of which may hang or go wrong
//! under capture. They are the cases of `fixtures/apps/waits.c`, and `fixtures/apps/threads.c`.

use super::{saved, seeds};
use crate::harness::{Driver, Sandbox, app};

/// Returns the command line of a case.
fn waits(case: &str) -> String {
    format!("{} {case}", app("waits"))
}

/// Captures a case's `target` into `b`. The application must behave as it does alone, and the
/// launch must replay.
#[track_caller]
fn assert_unnoticed(sandbox: &Sandbox, case: &str) {
    let alone = sandbox.shell(&waits(case)).exits(0);
    let captured = sandbox.capture("-o b -k target", &waits(case)).exits(0);
    assert_eq!(captured.stdout, alone.stdout);
    assert_eq!(saved(sandbox, "b").len(), 1);
}

/// Makes a module of tests that run a case on each driver that calls back in a way of its own.
macro_rules! on_each_driver {
    ($behaviour:ident, $case:literal) => {
        test_cases! {
            mod $behaviour;
            on_pocl => assert_unnoticed(&Sandbox::new(), $case);
            #[ignore = "needs PoCL 7, from conda-forge"]
            on_pocl_7 => assert_unnoticed(&Sandbox::on(&[Driver::Pocl7]), $case);
            #[ignore = "needs Intel's runtime, from conda-forge"]
            on_intel => assert_unnoticed(&Sandbox::on(&[Driver::Intel]), $case);
        }
    };
}

on_each_driver!(
    a_callback_may_be_set_under_its_lock,
    "callback_set_under_lock"
);
on_each_driver!(
    a_callback_may_be_set_on_a_kernel_that_we_waited_for,
    "callback_set_on_an_earlier_kernel"
);
on_each_driver!(
    callbacks_may_want_a_lock_that_the_launching_thread_holds,
    "callbacks_come_under_lock"
);
on_each_driver!(
    callbacks_may_enqueue_and_release_queues_during_a_capture,
    "callbacks_enqueue"
);
on_each_driver!(
    a_callback_on_a_finished_kernel_runs_as_early_as_it_does_alone,
    "callback_set_after_finish"
);
on_each_driver!(
    an_unrelated_command_may_wait_in_an_out_of_order_queue,
    "unrelated_command_waits_out_of_order"
);

#[test]
fn a_diverted_callback_has_the_applications_signals() {
    assert_unnoticed(&Sandbox::new(), "callback_looks_at_its_signals");
}

#[test]
fn the_exit_does_not_cut_off_a_callback_that_is_due() {
    assert_unnoticed(&Sandbox::new(), "slow_callback_set_just_before_exit");
}

/// The application must end well, and the launch that never ran must not be taken for a good one.
#[track_caller]
fn assert_never_ran_on_intel(case: &str, cause: &str) {
    let sandbox = Sandbox::on(&[Driver::Intel]);
    let alone = sandbox.shell(&waits(case)).exits(0);
    let captured = sandbox.capture("-o b", &waits(case)).exits(125);
    assert_eq!(captured.stdout, alone.stdout);
    captured.says(cause);
}

test_cases! {
    mod a_launch_that_never_ran_is_named_where_the_application;
    #[ignore = "needs Intel's runtime, from conda-forge"]
    exits => assert_never_ran_on_intel("exits_before_it_sets_a_user_event", "the application ended");
    #[ignore = "needs Intel's runtime, from conda-forge"]
    releases_the_event => assert_never_ran_on_intel("releases_a_user_event_unset", "cannot be replayed");
    #[ignore = "needs Intel's runtime, from conda-forge"]
    fails_the_event => assert_never_ran_on_intel("callback_learns_of_a_failure", "a user event");
    #[ignore = "needs Intel's runtime, from conda-forge"]
    had_failed_the_event => assert_never_ran_on_intel("launches_behind_a_failed_user_event", "a user event");
}

#[test]
fn a_callback_may_have_blocked_the_drivers_only_thread() {
    let mut sandbox = Sandbox::new();
    sandbox.set("POCL_MAX_PTHREAD_COUNT", "1");
    assert_unnoticed(&sandbox, "callback_has_the_drivers_thread");
}

#[test]
fn a_diverted_callback_may_wait_for_a_later_one() {
    assert_unnoticed(&Sandbox::new(), "callback_waits_for_a_later_one");
}

#[test]
fn a_diverted_callback_gets_a_live_event() {
    assert_unnoticed(&Sandbox::new(), "event_released_before_its_callback");
}

#[test]
fn a_launch_beside_a_call_that_has_not_returned_is_saved_with_a_doubt() {
    let sandbox = Sandbox::new();
    assert_unnoticed(&sandbox, "thread_is_slow_inside_its_call");
    sandbox.clreplay("show b").says("at the same time");
}

#[test]
fn our_reads_may_be_held_up_by_a_command_on_another_device() {
    let mut sandbox = Sandbox::new();
    sandbox.set("POCL_DEVICES", "pthread pthread");
    assert_unnoticed(&sandbox, "shared_input_behind_a_user_event");
}

#[test]
fn a_kernel_may_wait_for_the_launching_thread() {
    let sandbox = Sandbox::new();
    let application = waits("kernel_waits_for_the_host");
    sandbox.capture("-o b", &application).exits(0);
    sandbox.clreplay("show b").says("SVM atomics");
}

#[test]
fn staging_leaves_the_application_most_of_a_limited_address_space() {
    let application = waits("allocates_behind_a_backlog");
    let captured = Sandbox::new().capture("-o b", &application).exits(125);
    assert_eq!(captured.stdout, "got its memory\n");
    captured.says("the memory that the application can spare");
}

test_cases! {
    mod a_trace_that_waits_for_launches_does_not_hang_where;
    a_callback_is_set_under_its_lock => assert_survives_trace("callback_set_under_lock");
    callbacks_come_under_the_lock => assert_survives_trace("callbacks_come_under_lock");
    a_callback_has_the_drivers_thread => assert_survives_trace("callback_has_the_drivers_thread");
}

#[track_caller]
fn assert_survives_trace(case: &str) {
    let mut sandbox = Sandbox::new();
    sandbox.set("POCL_MAX_PTHREAD_COUNT", "1");
    sandbox.trace("--finish-each", &waits(case)).exits(0);
    let dumped = sandbox.trace("--dump-buffers d -k target", &waits(case));
    // A dump that could not be made safely is named, and gives 125.
    assert!(matches!(dumped.status, 0 | 125), "{dumped}");
}

#[track_caller]
fn assert_random_threads_replay(driver: Driver) {
    let sandbox = Sandbox::on(&[driver]);
    for seed in seeds(3) {
        let application = format!("{} {seed}", app("threads"));
        sandbox.capture("-f -o b", &application).exits(0);
        assert!(!saved(&sandbox, "b").is_empty(), "seed {seed}");
    }
}

test_cases! {
    mod threads_that_order_their_commands_at_random_replay;
    on_pocl => assert_random_threads_replay(Driver::Pocl);
    #[ignore = "needs PoCL 7, from conda-forge"]
    on_pocl_7 => assert_random_threads_replay(Driver::Pocl7);
    #[ignore = "needs Intel's runtime, from conda-forge"]
    on_intel => assert_random_threads_replay(Driver::Intel);
}
