//! Command buffers that cannot simply be replaced by their commands.

use super::saved;
use crate::harness::{Driver, Sandbox, app};

/// Captures a case into `b`, which ends with `status`. The application must get the same answers as
/// it does alone.
#[track_caller]
fn capture_unnoticed(driver: Driver, case: &str, status: i32) -> Sandbox {
    let sandbox = Sandbox::on(&[driver]);
    let application = format!("{} {case}", app("command_buffers"));
    let alone = sandbox.shell(&application).exits(0);
    let captured = sandbox.capture("-o b", &application).exits(status);
    assert_eq!(captured.stdout, alone.stdout);
    sandbox
}

#[track_caller]
fn assert_only_accepted_launches_count(case: &str) {
    let sandbox = capture_unnoticed(Driver::Pocl, case, 0);
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
}

test_cases! {
    mod the_application_gets_the_drivers_error_for_a_command_buffer;
    that_is_not_finalized => assert_only_accepted_launches_count("finalized_late");
    on_the_wrong_queues => assert_only_accepted_launches_count("wrong_queues_first");
    that_is_pending => assert_only_accepted_launches_count("enqueued_while_pending");
}

#[test]
fn a_bundle_of_refused_launches_alone_names_the_drivers_error() {
    let sandbox = capture_unnoticed(Driver::Pocl, "never_finalized", 125);
    let replayed = sandbox.clreplay("b").exits(125);
    replayed.says("2 unsupported").says("CL_INVALID_OPERATION");
}

#[test]
#[ignore = "needs PoCL's own commands, from conda-forge"]
fn a_command_buffer_with_an_unknown_command_runs_whole_and_is_a_gap() {
    let sandbox = capture_unnoticed(Driver::Pocl7, "unknown_command", 125);
    let replayed = sandbox.clreplay("b").exits(125);
    replayed
        .says("2 unsupported")
        .says("clCommandReadBufferPOCL");
}
