//! A bundle survives, and reproduces, the failure that it records.

use crate::harness::{Sandbox, app, wait_for};
use rustix::process::{Signal, kill_process, kill_process_group};

fn three_good_then(last: &str) -> Vec<(u64, String)> {
    (0..)
        .zip(["identical", "identical", "identical", last].map(String::from))
        .collect()
}

#[test]
fn a_kernel_that_kills_the_application_replays_as_crashed() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!("capture -o b -- {} crash", app("workloads")))
        .exits(139)
        .says("launch 3 (target): saved without outputs");
    assert_eq!(sandbox.verdicts("b", 1), three_good_then("crashed"));
    // The launches after a crash still run.
    assert_eq!(sandbox.verdicts("b b", 1).len(), 8);
    sandbox
        .clreplay("b -n 3 --options '-DFAULT=(void)0'")
        .exits(125)
        .says("unchecked");
    sandbox
        .clreplay("b -n 3 --options '-DFAULT=(void)0' --allow-unjudged")
        .exits(0);
}

#[test]
fn a_hang_ended_by_a_signal_replays_as_timed_out() {
    // As Ctrl-C does it, and as a job scheduler does.
    for (to_group, signal) in [(true, Signal::INT), (false, Signal::TERM)] {
        let sandbox = Sandbox::new();
        let capture = sandbox.start_clreplay(&format!("capture -o b -- {} hang", app("workloads")));
        wait_for("three launches", || {
            sandbox.clreplay("show b -n 2").status == 0
        });
        if to_group {
            kill_process_group(capture.pid(), signal)
        } else {
            kill_process(capture.pid(), signal)
        }
        .unwrap();
        capture
            .finish()
            .exits(128 + signal.as_raw())
            .says("saved 4 launches");
        if to_group {
            assert_eq!(super::saved(&sandbox, "b -n 0-2"), [0, 1, 2]);
            assert_eq!(
                sandbox.verdicts("b -n 3 --timeout 1", 1),
                three_good_then("timed_out")[3..]
            );
        }
    }
}

#[test]
fn inputs_are_safe_even_when_the_kernel_starts_after_the_enqueue() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!("capture -o b -- {} gated_crash", app("scenes")))
        .exits(139);
    assert_eq!(sandbox.verdicts("b", 1), [(0, "crashed".into())]);
}

#[test]
fn a_failed_build_is_saved_when_it_is_the_story_or_when_asked_for() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    sandbox
        .clreplay(&format!("capture -o failed -- {scenes} failed_build"))
        .exits(1)
        .says("saved 1 failed build");
    sandbox
        .clreplay("failed")
        .exits(1)
        .says("BUILD_FAILED")
        .says("undeclared");
    sandbox
        .clreplay("failed --add-options -Dundeclared=1")
        .exits(125)
        .says("it builds here");
    sandbox
        .clreplay(&format!("capture -o probe -- {scenes} failed_probe"))
        .exits(0);
    assert_eq!(super::saved(&sandbox, "probe"), [0]);
    sandbox
        .clreplay(&format!(
            "capture -o both --failed-builds -- {scenes} failed_probe"
        ))
        .exits(0);
    assert_eq!(
        sandbox.verdicts("both", 1),
        [(0, "identical".into()), (0, "build_failed".into())]
    );
}

#[test]
fn a_build_that_crashes_the_compiler_is_saved() {
    let sandbox = Sandbox::new();
    let captured = sandbox.clreplay(&format!(
        "capture -o b -- {} crashed_compiler",
        app("scenes")
    ));
    assert!(captured.says("inside the compiler").status > 128);
    sandbox
        .clreplay("b")
        .exits(1)
        .says("CRASHED")
        .says("while the compiler was running");
}

#[test]
fn edited_source_differs_even_in_a_four_byte_output() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "capture -o b -n 3 -- {} sequence 4",
            app("scenes")
        ))
        .exits(0);
    sandbox.write(
        "edited.cl",
        "kernel void add(global uint *sum, uint step) { sum[0] += step + 1; }",
    );
    // (0 + 1 + 2 * 3) * 5 + 7
    sandbox
        .clreplay("b --source edited.cl")
        .exits(1)
        .says("sum (uint, 1 element)")
        .says("expected 42  got 43");
}
