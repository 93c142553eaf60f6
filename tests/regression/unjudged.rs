//! What is not judged, and what may not pass for that.

use super::SCALE;
use crate::harness::{Driver, Sandbox, app, compile, wait_for};
use serde_json::json;

const LAUNCH: &str = "b/launches/0-000000.json";

#[test]
fn a_running_capture_passes_only_for_launches_that_are_named_and_there() {
    let sandbox = Sandbox::new();
    sandbox.write("go-0", "");
    let capture = sandbox.start_clreplay(&format!("capture -o b -- {} service 20", app("scenes")));
    wait_for("the first launches", || {
        sandbox.clreplay("diff b b -n 0-1").status == 0
    });
    sandbox
        .clreplay("b -n 0-1")
        .exits(0)
        .says("the capture had not ended");
    for line in [
        "b --allow-unjudged --unique",
        "b -n 0,15",
        "diff b b",
        "diff b b -n 1-",
    ] {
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
    sandbox.edit_json("b/bundle.json", |manifest| {
        manifest["notes"] = json!(["3 were lost"])
    });
    sandbox
        .clreplay("diff whole b")
        .exits(0)
        .says("note on B: 3 were lost");
    sandbox.edit_json("b/bundle.json", |manifest| {
        manifest["incomplete"] = true.into()
    });
    assert_eq!(
        sandbox.report("diff whole b", 125)["incomplete"],
        json!([false, true])
    );
    sandbox
        .clreplay("verify b")
        .exits(0)
        .says("its capture lost launches");
}

#[test]
fn where_no_kernel_could_run_no_flag_or_rule_gives_a_pass() {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox.capture_steps(
        "hashes --hashes-only",
        "src/scale.cl scale '' 64 in out count",
    );
    sandbox
        .clreplay("hashes --source src --allow-unjudged")
        .exits(125)
        .says("hashes only");
    sandbox.write("b/clreplay.toml", "[[rule]]\nexpect = 'unsupported'");
    sandbox
        .set(
            "OPENCL_LAYERS",
            &compile("faulty_layer", &["-shared", "-fPIC"]),
        )
        .set("FAIL_CALL", "clCreateContext");
    for command in ["run", "bench"] {
        sandbox
            .clreplay(&format!("{command} b --allow-unjudged"))
            .exits(125)
            .says("the device cannot be opened");
    }
}

#[test]
fn a_name_that_only_resembles_a_missing_type_is_a_failed_build() {
    let mut sandbox = Sandbox::with_scale(1);
    // Each builds on PoCL alone, so that no edit is needed.
    for (bundle, code, status, said) in [
        ("half", "halfWidth", 1, "1 build_failed"),
        ("double", "doubled + use_fp64", 1, "1 build_failed"),
        ("real", "(double)i", 0, "it needs cl_khr_fp64"),
    ] {
        sandbox.write(
            "k.cl",
            format!("#ifndef cl_khr_fp64\n#define BIAS {code}\n#endif\n{SCALE}"),
        );
        sandbox
            .switch_to(&[Driver::Pocl])
            .capture_steps(bundle, "k.cl scale '' 64 in out count");
        let line = format!("{bundle} --allow-unjudged --add-options -DUNUSED");
        let ran = sandbox
            .switch_to(&[Driver::Rusticl])
            .clreplay(&line)
            .exits(status)
            .says(said);
        assert_eq!(
            ran.stdout.contains("it needs"),
            status == 0,
            "{}",
            ran.stdout
        );
    }
}

#[test]
fn what_an_edit_breaks_is_not_put_down_to_the_device() {
    let mut sandbox = Sandbox::with_scale(1);
    let set = "typedef struct { int a; } P; kernel void set(global int *x, P p) { *x = p.a; }";
    sandbox.write("set.cl", set);
    sandbox.capture_steps("set", "set.cl set '' 8/8 count =1");
    sandbox.write(
        "set.cl",
        set.replace(
            "kernel",
            "__attribute__((reqd_work_group_size(16, 1, 1))) kernel",
        ),
    );
    sandbox
        .clreplay("set --source set.cl --allow-unjudged")
        .exits(1)
        .says("but not the edited one");
    // PoCL does not check the size of a struct.
    sandbox
        .switch_to(&[Driver::Rusticl])
        .write("set.cl", set.replace("int a", "int z, a"));
    sandbox
        .clreplay("set --source set.cl --allow-unjudged")
        .exits(2)
        .says("refused argument 1");
    sandbox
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
    sandbox.edit_json(LAUNCH, |launch| {
        launch["allocations"][1]["after"] = json!([null])
    });
    sandbox
        .clreplay("b --add-options -DCOUNT=1")
        .exits(125)
        .says("may have a gap: SVM atomics");
}
