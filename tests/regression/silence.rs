//! What could be taken for a pass or for a hang is said: a bundle that is passed over, a launch
//! that changed nothing, a driver that stalls, and floats that differ only in their bits.

use super::support::{SCALE_STEP, each};
use crate::harness::{Sandbox, app, layer};
use serde_json::json;

#[test]
fn every_command_on_a_suite_takes_a_nested_bundle_and_warns_of_an_archive() {
    let sandbox = Sandbox::with_scale(1);
    let suite = "mkdir suite; cp -r b suite/b; tar czf suite/more.tar.gz b
                 cp -r b suite/b/inner; rm -r suite/b/inner/chunks";
    sandbox.shell(suite).exits(0);
    for command in ["run", "verify", "accept"] {
        sandbox
            .clreplay(&format!("{command} suite"))
            .exits(2)
            .says("suite/b/inner/chunks")
            .says("warning: suite/more.tar.gz is not read");
    }
}

#[test]
fn a_bundle_without_launches_keeps_its_suite_from_passing() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.shell("cp -r b empty").exits(0);
    sandbox.edit_json("empty/bundle.json", |manifest| {
        manifest["kernels"] = json!([]);
    });
    for command in ["run", "verify", "accept"] {
        sandbox
            .clreplay(&format!("{command} b empty"))
            .exits(125)
            .says("empty holds no launch");
    }
}

#[test]
fn launches_that_changed_no_memory_get_one_warning_in_every_report() {
    const WARNING: &str = "b: a kernel that does nothing would pass 49 launches too";
    // Each launch after the first finds its outputs there already.
    let sandbox = Sandbox::with_scale(50);
    let finished = sandbox
        .clreplay("b --json r.json --junit r.xml --html r.html")
        .exits(0)
        .says(&format!("warning: {WARNING}"));
    assert!(finished.stdout.lines().count() < 10, "{finished}");
    for report in ["r.json", "r.xml", "r.html"] {
        assert_eq!(sandbox.read_to_string(report).matches(WARNING).count(), 1);
    }
    let notes = each(&sandbox.json("r.json")["launches"], "notes");
    assert_eq!(notes[0], json!([]));
    assert!(notes[1][0].as_str().unwrap().contains("changed no memory"));
}

#[test]
fn a_capture_names_the_launches_that_changed_no_memory() {
    let twice = format!("{} {SCALE_STEP} + {SCALE_STEP}", app("steps"));
    let finished = Sandbox::with_scale_files().capture("-o b", &twice).exits(0);
    assert!(!finished.stderr.contains("launch 0"), "{finished}");
    finished.says("launch 1 (scale)").says("changed no memory");
}

fn gives_up_on(call: &str, status: i32, message: &str) {
    let mut sandbox = Sandbox::with_scale_files();
    sandbox.capture_steps("b", SCALE_STEP);
    sandbox.set("OPENCL_LAYERS", &layer("stalling_layer"));
    sandbox.set("STALL_CALL", call);
    sandbox
        .clreplay("b --timeout 1")
        .exits(status)
        .says(message);
}

test_cases! {
    mod an_explicit_timeout_bounds_the_wait_for;
    the_compiler => gives_up_on("clBuildProgram", 1, "the compiler was running still after 5 s");
    the_drivers => gives_up_on("clGetDeviceIDs", 125, "had not listed its devices after 5 s");
}

#[test]
fn floats_that_differ_only_in_their_bits_are_not_said_to_differ_by_zero() {
    let sandbox = Sandbox::new();
    let source = "kernel void k(global float *out) {
        out[0] = as_float(0x7fc00000u + SIGN);
        out[1] = as_float(SIGN);
    }";
    sandbox.write("k.cl", source);
    sandbox.write("out", [0; 8]);
    sandbox.capture_steps("b", "k.cl k -DSIGN=0u 1 out");
    sandbox
        .clreplay("b --options -DSIGN=0x80000000u")
        .exits(1)
        .says("2 differ; 2 only in the sign of a zero, or the sign or payload of a NaN")
        .says("--ulp 0 would accept this");
}
