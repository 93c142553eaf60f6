//! A bundle survives, and reproduces, the failure that it records.

use super::{SEGFAULT, saved, scene};
use crate::harness::{Sandbox, Started, app, wait_for};
use rustix::process::{Signal, kill_process, kill_process_group};

/// Returns a sandbox with the bundle `b`, in which three good launches come before one that killed
/// the application.
fn with_crash() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .capture("-o b", &format!("{} crash", app("workloads")))
        .exits(SEGFAULT)
        .says("launch 3 (target): saved without outputs");
    sandbox
}

#[test]
fn a_kernel_that_kills_the_application_replays_as_crashed() {
    let expected = [
        (0, "identical".into()),
        (1, "identical".into()),
        (2, "identical".into()),
        (3, "crashed".into()),
    ];
    assert_eq!(with_crash().verdicts("b", 1), expected);
}

#[test]
fn the_launches_after_a_crash_still_run() {
    assert_eq!(with_crash().verdicts("b b", 1).len(), 8);
}

#[test]
fn a_mended_crash_is_unchecked_because_it_has_no_reference() {
    let sandbox = with_crash();
    let mended = "b -n 3 --options '-DFAULT=(void)0'";
    sandbox.clreplay(mended).exits(125).says("unchecked");
    sandbox
        .clreplay(&format!("{mended} --allow-unjudged"))
        .exits(0);
}

/// Starts a capture into `b`, and returns once it has saved the three launches before one that
/// hangs.
fn start_hanging_capture(sandbox: &Sandbox) -> Started {
    let capture = sandbox.start_clreplay(&format!("capture -o b -- {} hang", app("workloads")));
    wait_for("three launches", || {
        sandbox.clreplay("show b -n 2").status == 0
    });
    capture
}

#[test]
fn a_hang_ended_by_ctrl_c_replays_as_timed_out() {
    let sandbox = Sandbox::new();
    let capture = start_hanging_capture(&sandbox);
    kill_process_group(capture.pid(), Signal::INT).unwrap();
    let status = 128 + Signal::INT.as_raw();
    capture.finish().exits(status).says("saved 4 launches");

    assert_eq!(saved(&sandbox, "b -n 0-2"), [0, 1, 2]);
    assert_eq!(
        sandbox.verdicts("b -n 3 --timeout 1", 1),
        [(3, "timed_out".into())]
    );
}

#[test]
fn a_hang_is_saved_when_a_job_scheduler_signals_the_launcher_alone() {
    let sandbox = Sandbox::new();
    let capture = start_hanging_capture(&sandbox);
    kill_process(capture.pid(), Signal::TERM).unwrap();
    let status = 128 + Signal::TERM.as_raw();
    capture.finish().exits(status).says("saved 4 launches");
}

#[test]
fn inputs_are_safe_even_when_the_kernel_starts_after_the_enqueue() {
    let sandbox = Sandbox::new();
    sandbox
        .capture("-o b", &scene("gated_crash"))
        .exits(SEGFAULT);
    assert_eq!(sandbox.verdicts("b", 1), [(0, "crashed".into())]);
}

#[test]
fn a_failed_build_is_saved_when_no_launch_is() {
    let sandbox = Sandbox::new();
    let captured = sandbox.capture("-o b", &scene("failed_build"));
    captured.exits(1).says("saved 1 failed build");

    sandbox
        .clreplay("b")
        .exits(1)
        .says("BUILD_FAILED")
        .says("undeclared");
    let mended = sandbox.clreplay("b --add-options -Dundeclared=1");
    mended.exits(125).says("it builds here");
}

#[test]
fn a_failed_build_beside_a_launch_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.capture("-o b", &scene("failed_probe")).exits(0);
    assert_eq!(saved(&sandbox, "b"), [0]);
}

#[test]
fn a_failed_build_beside_a_launch_is_saved_when_asked_for() {
    let sandbox = Sandbox::new();
    sandbox
        .capture("-o b --failed-builds", &scene("failed_probe"))
        .exits(0);
    let expected = [(0, "identical".into()), (0, "build_failed".into())];
    assert_eq!(sandbox.verdicts("b", 1), expected);
}

#[test]
fn a_build_that_crashes_the_compiler_is_saved() {
    let sandbox = Sandbox::new();
    let captured = sandbox.capture("-o b", &scene("crashed_compiler"));
    assert!(captured.status > 128, "no signal ended it\n{captured}");
    captured.says("inside the compiler");
    let replayed = sandbox.clreplay("b").exits(1);
    replayed
        .says("CRASHED")
        .says("while the compiler was running");
}

#[test]
fn edited_source_differs_even_in_a_four_byte_output() {
    let sandbox = Sandbox::new();
    sandbox.capture("-o b -n 3", &scene("sequence 4")).exits(0);
    let edited = "kernel void add(global uint *sum, uint step) { sum[0] += step + 1; }";
    sandbox.write("edited.cl", edited);
    // The four launches make (0 + 1 + 2 * 3) * 5 + 7.
    sandbox
        .clreplay("b --source edited.cl")
        .exits(1)
        .says("sum (uint, 1 element)")
        .says("expected 42  got 43");
}
