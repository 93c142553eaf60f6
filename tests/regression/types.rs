//! Element types, tolerances, repeats, and which recorded options are passed on.

use super::{ERRATIC, NUDGE, each};
use crate::harness::{Driver, Sandbox};
use serde_json::json;

#[test]
fn a_difference_is_measured_in_the_type_behind_a_typedef() {
    let sandbox = Sandbox::with_scale(1);
    let report = sandbox.report(&format!("b {NUDGE}"), 1);
    let (found, error) = (&report["launches"][0]["differences"][0], 2f64.powi(-15));
    assert_eq!([&found["name"], &found["type"]], ["out", "float"]);
    assert_eq!(
        [&found["elements"], &found["differing"], &found["max_ulp"]],
        [64, 2, 32]
    );
    assert_eq!([&found["max_abs"], &found["max_rel"]], [error, error / 8.0]);
    assert_eq!(each(&found["first"], "index"), json!([3, 40]));
}

#[test]
fn each_suggested_tolerance_accepts_and_a_smaller_one_does_not() {
    let sandbox = Sandbox::with_scale(1);
    sandbox
        .clreplay(&format!("b {NUDGE}"))
        .exits(1)
        .says("--ulp 32 or --abs 3.1e-5 or --rel 3.9e-6 would accept this");
    for (enough, short) in [
        ("--ulp 32", "--ulp 31"),
        ("--abs 3.1e-5", "--abs 3e-5"),
        ("--rel 3.9e-6", "--rel 3.8e-6"),
    ] {
        assert_eq!(
            sandbox.verdicts(&format!("b {NUDGE} {enough}"), 0)[0].1,
            "close"
        );
        assert_eq!(
            sandbox.verdicts(&format!("b {NUDGE} {short}"), 1)[0].1,
            "differs"
        );
    }
}

#[test]
fn no_tolerance_passes_a_nan_an_infinity_or_an_integer() {
    let sandbox = Sandbox::with_scale(1);
    for macro_ in ["BIAS=NAN", "BIAS=INFINITY", "COUNT=8"] {
        let run = sandbox.clreplay(&format!(
            "b --add-options -D{macro_} --ulp {} --abs 1e308 --rel 1e308",
            u64::MAX
        ));
        assert!(!run.exits(1).stdout.contains("would accept"));
    }
}

const KINDS: &str = "
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define wide double2
typedef float3 point;
typedef point position;
typedef half storage;
typedef struct { float x; int n; } pair;
typedef global short float_like;
kernel void kinds(global position *p, global wide *w, global storage *h, global pair *s, float_like *f, global float3 *pad) {
    p[1].z = V; w[1].y = V; vstore_half((float)V, 1, h); s[1].x = V; f[1] = V;
    ((global float *)pad)[3] = V;
}";

fn kinds_are_resolved_on(driver: Driver) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.write("k.cl", KINDS);
    ["p", "w", "h", "s", "f", "pad"]
        .iter()
        .for_each(|name| sandbox.write(name, [0; 64]));
    sandbox.capture_steps("b", "k.cl kinds -DV=1 1 p w h s f pad");
    let report = sandbox.switch_to(&[driver]).report("b --options -DV=2", 1);
    let found = &report["launches"][0]["differences"];
    assert_eq!(
        each(found, "name"),
        json!(["p", "w", "h", "s", "f"]),
        "the padding of `pad` does not count"
    );
    assert_eq!(
        each(found, "type"),
        json!(["float3", "double2", "half", null, "short"])
    );
    assert_eq!(each(found, "elements"), json!([4, 4, 32, 64, 32]));
    assert_eq!(found[2]["max_ulp"], 1024);
    sandbox
}

#[test]
fn a_struct_has_no_type_until_the_user_states_one() {
    let sandbox = kinds_are_resolved_on(Driver::Pocl);
    sandbox
        .clreplay("b --options -DV=2 --abs 5 --type f=half")
        .exits(1)
        .says("--type s=float");
    sandbox
        .clreplay("b --options -DV=2 --abs 5 --type f=half --type 3=float2")
        .exits(0)
        .says("s (float2, 8 elements)");
    sandbox
        .clreplay("b --type nothing=float")
        .exits(0)
        .says("--type nothing=float matches no");
    sandbox
        .clreplay("b --type s=real")
        .exits(2)
        .says("`real` is not an OpenCL type");
}

#[test]
fn a_fourth_lane_is_skipped_only_where_it_is_sure_to_be_padding() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        "k.cl",
        "kernel void k(global float3 *p, global float *x) { ((global int *)p)[31] = P; x[3] = X; }",
    );
    sandbox.capture_steps("c", "k.cl k '-DP=1 -DX=1' 1 @count out");
    sandbox
        .clreplay("c --options '-DP=2 -DX=1'")
        .exits(1)
        .says("p (float3, 16 elements): 1 differs")
        .says("--type p=float3");
    for line in [
        "c --options '-DP=2 -DX=1' --type p=float3",
        "c --options '-DP=1 -DX=2' --type x=float3",
    ] {
        sandbox
            .clreplay(line)
            .exits(0)
            .says("1 close")
            .says("1 difference ignored; 1 in the fourth lane alone");
    }
}

#[test]
fn a_typedef_of_an_image_does_not_hide_the_other_types() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        "k.cl",
        "typedef read_only image2d_t picture; typedef float real; kernel void k(picture p, global real *x) { *x = V; }",
    );
    sandbox.capture_steps("c", "k.cl k -DV=1 1 in:4x4:10b5:10de out");
    sandbox
        .clreplay("c --options -DV=2")
        .exits(1)
        .says("x (float, 64 elements)");
}

#[test]
fn typedefs_are_resolved_on_oclgrind() {
    kinds_are_resolved_on(Driver::Oclgrind);
}

#[test]
#[ignore = "needs Intel's runtime and PoCL 7 from conda-forge"]
fn typedefs_are_resolved_on_intel_and_pocl_7() {
    kinds_are_resolved_on(Driver::Intel);
    kinds_are_resolved_on(Driver::Pocl7);
}

#[test]
fn typedefs_are_resolved_on_rusticl() {
    let report = Sandbox::with_scale(1)
        .switch_to(&[Driver::Rusticl])
        .report(&format!("b {NUDGE}"), 1);
    assert_eq!(
        each(&report["launches"][0]["differences"], "type"),
        json!(["float"])
    );
}

#[test]
#[ignore = "needs Intel's runtime from conda-forge"]
fn types_come_from_spirv_without_a_device() {
    let mut sandbox = Sandbox::with_scale(1);
    let compile = "clang-15 -c -target spir64 -cl-std=CL1.2 -emit-llvm src/scale.cl -o k.bc; llvm-spirv-15 k.bc -o k.spv";
    sandbox.switch_to(&[Driver::Intel]).shell(compile).exits(0);
    sandbox.capture_steps("il", "k.spv scale '' 64 in out count");
    sandbox.clreplay("il --source src/scale.cl").exits(0);
    sandbox
        .switch_to(&[])
        .clreplay("show il")
        .exits(0)
        .says("float*");
}

#[test]
fn every_repeat_starts_from_the_recorded_inputs() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        "add.cl",
        "kernel void add(global float *x) { x[get_global_id(0)] += 1; }",
    );
    sandbox.capture_steps("add", "add.cl add '' 64 in");
    let launch = &sandbox.report("add --repeat 5", 0)["launches"][0];
    assert_eq!([&launch["runs"], &launch["disagreeing_runs"]], [5, 0]);
}

#[test]
fn a_kernel_that_disagrees_with_itself_is_named() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("erratic.cl", ERRATIC);
    sandbox
        .clreplay("b --source erratic.cl --repeat 4")
        .exits(1)
        .says("disagrees with itself: 3 of 3");
    sandbox.write(
        "b/clreplay.toml",
        "[[rule]]\nargument = 'count'\nignore = true",
    );
    assert_eq!(
        sandbox.report("b --source erratic.cl --repeat 4", 0)["launches"][0]["disagreeing_runs"],
        0
    );
}

#[test]
fn recorded_options_that_could_write_a_file_need_consent() {
    let sandbox = Sandbox::with_scale(1);
    let key = sandbox.json("b/launches/0-000000.json")["program"]
        .as_str()
        .unwrap()
        .to_owned();
    let recipe = format!("b/programs/{key}/program.json");
    let mut program = sandbox.json(&recipe);
    program["options"] = "-save-temps".into();
    sandbox.write(&recipe, program.to_string());
    sandbox
        .clreplay("b")
        .exits(2)
        .says("`-save-temps` could load a plug-in or write a file");
    sandbox.clreplay("b --options -w").exits(0);
    assert!(
        !sandbox
            .clreplay("b --trust-options")
            .stdout
            .contains("could load")
    );
}
