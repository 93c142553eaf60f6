//! What is not judged, and which failures must not pass for that.

use super::support::{SCALE, SCALE_STEP};
use crate::harness::{Driver, Sandbox, app, layer, wait_for};
use serde_json::json;

const LAUNCH: &str = "b/launches/0-000000.json";
const MANIFEST: &str = "b/bundle.json";

#[test]
fn a_running_capture_passes_only_for_launches_that_are_named_and_there() {
    // Before its launch 0, and again before its launch 10, the service waits for a file.
    let sandbox = Sandbox::new();
    sandbox.write("go-0", "");
    let scenes = app("scenes");
    let capture = sandbox.start_clreplay(&format!("capture -o b -- {scenes} service 20"));
    wait_for("the first launches", || {
        sandbox.clreplay("diff b b -n 0-1").status == 0
    });
    sandbox
        .clreplay("b -n 0-1")
        .exits(0)
        .says("the capture had not ended");
    let reaching_later_launches = [
        "b --allow-unjudged --unique",
        "b -n 0,15",
        "diff b b",
        "diff b b -n 1-",
    ];
    for line in reaching_later_launches {
        sandbox.clreplay(line).exits(125).says("is still running");
    }
    sandbox
        .clreplay("accept b -n 0")
        .exits(2)
        .says("not changed, since its capture is still running");

    sandbox.write("go-10", "");
    capture.finish().exits(0);
    sandbox
        .clreplay("diff b b")
        .exits(0)
        .says("20 launches compared");
}

#[test]
fn a_capture_that_lost_launches_does_not_agree_as_a_whole() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.shell("cp -r b whole").exits(0);
    // A note alone changes nothing, whatever it says.
    sandbox.edit_json(MANIFEST, |manifest| {
        manifest["notes"] = json!(["3 were lost"]);
    });
    sandbox
        .clreplay("diff whole b")
        .exits(0)
        .says("note on B: 3 were lost");

    sandbox.edit_json(MANIFEST, |manifest| manifest["incomplete"] = true.into());
    let report = sandbox.report("diff whole b", 125);
    assert_eq!(report["incomplete"], json!([false, true]));
    sandbox
        .clreplay("verify b")
        .exits(0)
        .says("its capture lost launches");
}

#[test]
fn no_flag_gives_a_pass_to_a_bundle_of_hashes() {
    let sandbox = Sandbox::with_scale_files();
    sandbox.capture_steps("hashes --hashes-only", SCALE_STEP);
    sandbox
        .clreplay("hashes --source src --allow-unjudged")
        .exits(125)
        .says("hashes only");
}

fn does_not_pass_without_a_context(command: &str) {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox.write("b/clreplay.toml", "[[rule]]\nexpect = 'unsupported'");
    sandbox.set("OPENCL_LAYERS", &layer("faulty_layer"));
    sandbox.set("FAIL_CALL", "clCreateContext");
    sandbox
        .clreplay(&format!("{command} b --allow-unjudged"))
        .exits(125)
        .says("the device cannot be opened");
}

test_cases! {
    mod no_flag_or_rule_gives_a_pass_on_a_device_that_cannot_be_opened;
    in_run => does_not_pass_without_a_context("run");
    in_bench => does_not_pass_without_a_context("bench");
}

/// Captures on PoCL a program that uses `expression` only where there are no doubles. Replays it
/// on rusticl, which has none, checks the exit status, and returns what was printed.
fn replay_without_doubles(expression: &str, status: i32) -> String {
    let mut sandbox = Sandbox::with_scale_files();
    let source = format!("#ifndef cl_khr_fp64\n#define BIAS {expression}\n#endif\n{SCALE}");
    sandbox.write("k.cl", source);
    sandbox.capture_steps("b", "k.cl scale '' 64 in out count");
    sandbox.switch_to(&[Driver::Rusticl]);
    let replayed = sandbox.clreplay("b --allow-unjudged --add-options -DUNUSED");
    replayed.exits(status).stdout
}

#[test]
fn a_type_that_the_device_lacks_is_not_judged() {
    let printed = replay_without_doubles("(double)i", 0);
    assert!(printed.contains("it needs cl_khr_fp64"), "{printed}");
}

fn is_a_failed_build(expression: &str) {
    let printed = replay_without_doubles(expression, 1);
    assert!(printed.contains("1 build_failed"), "{printed}");
    assert!(!printed.contains("it needs"), "{printed}");
}

test_cases! {
    mod an_unknown_name_is_a_failed_build_though_it_resembles;
    half => is_a_failed_build("halfWidth");
    double => is_a_failed_build("doubled + use_fp64");
}

/// A kernel that takes a struct by value.
const SET: &str = "typedef struct { int a; } P; kernel void set(global int *x, P p) { *x = p.a; }";

/// Returns a sandbox in which [`SET`] was captured as `set`, in groups of 8, and has been edited
/// since.
fn with_edited_set(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::with_scale_files();
    sandbox.write("set.cl", SET);
    sandbox.capture_steps("set", "set.cl set '' 8/8 count =1");
    sandbox.write("set.cl", SET.replace(old, new));
    sandbox
}

#[test]
fn a_launch_that_an_edit_makes_the_device_refuse_is_a_failure() {
    let in_groups_of_16 = "__attribute__((reqd_work_group_size(16, 1, 1))) kernel";
    with_edited_set("kernel", in_groups_of_16)
        .clreplay("set --source set.cl --allow-unjudged")
        .exits(1)
        .says("but not the edited one");
}

#[test]
fn an_argument_that_an_edit_makes_the_device_refuse_is_an_error() {
    // PoCL does not check the size of a struct.
    with_edited_set("int a", "int z, a")
        .switch_to(&[Driver::Rusticl])
        .clreplay("set --source set.cl --allow-unjudged")
        .exits(2)
        .says("refused argument 1");
}

#[test]
fn an_edit_that_needs_a_type_which_the_device_lacks_is_a_failed_build() {
    Sandbox::with_scale(1)
        .switch_to(&[Driver::Rusticl])
        .clreplay("b --add-options '-DBIAS=(double)i' --allow-unjudged")
        .exits(1)
        .says("1 build_failed");
}

#[test]
fn a_doubt_excuses_an_edit_only_if_the_recorded_program_fails_too() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.edit_json(LAUNCH, |launch| launch["doubts"] = json!(["SVM atomics"]));
    sandbox
        .clreplay("b --add-options -DCOUNT=1 --allow-unjudged")
        .exits(1)
        .says("1 differs");

    // With zeros as its reference, the recorded program fails too.
    sandbox.edit_json(LAUNCH, |launch| {
        launch["allocations"][1]["after"] = json!([null]);
    });
    sandbox
        .clreplay("b --add-options -DCOUNT=1")
        .exits(125)
        .says("may have a gap: SVM atomics");
}
