//! Element types, tolerances, repeated runs, and which recorded options need consent.

use super::{ERRATIC, NUDGE, each};
use crate::harness::{Driver, Sandbox};
use serde_json::json;

#[test]
fn a_difference_is_measured_in_the_type_behind_a_typedef() {
    let report = Sandbox::with_scale(1).report(&format!("b {NUDGE}"), 1);
    let found = &report["launches"][0]["differences"][0];
    assert_eq!(found["name"], "out");
    assert_eq!(found["type"], "float");
    assert_eq!(found["elements"], 64);
    assert_eq!(found["differing"], 2);
    assert_eq!(each(&found["first"], "index"), json!([3, 40]));

    // The errors are largest in element 3, which should be 8.
    let nudge = 2f64.powi(-15);
    assert_eq!(found["max_ulp"], 32);
    assert_eq!(found["max_abs"], nudge);
    assert_eq!(found["max_rel"], nudge / 8.0);
}

#[test]
fn a_report_suggests_the_tolerances_that_would_accept_it() {
    Sandbox::with_scale(1)
        .clreplay(&format!("b {NUDGE}"))
        .exits(1)
        .says("--ulp 32 or --abs 3.1e-5 or --rel 3.9e-6 would accept this");
}

fn assert_just_enough(suggested: &str, smaller: &str) {
    let sandbox = Sandbox::with_scale(1);
    let verdict = |flag, status| sandbox.verdicts(&format!("b {NUDGE} {flag}"), status);
    assert_eq!(verdict(suggested, 0), [(0, "close".into())]);
    assert_eq!(verdict(smaller, 1), [(0, "differs".into())]);
}

test_cases! {
    mod the_suggested_tolerance_accepts_and_a_smaller_one_does_not;
    in_ulp => assert_just_enough("--ulp 32", "--ulp 31");
    absolute => assert_just_enough("--abs 3.1e-5", "--abs 3e-5");
    relative => assert_just_enough("--rel 3.9e-6", "--rel 3.8e-6");
}

/// Asserts that the kernel fails with this macro under any limits, and that none is suggested.
fn assert_never_tolerated(definition: &str) {
    let limits = format!("--ulp {} --abs 1e308 --rel 1e308", u64::MAX);
    let run = Sandbox::with_scale(1)
        .clreplay(&format!("b --add-options -D{definition} {limits}"))
        .exits(1);
    assert!(!run.stdout.contains("would accept"));
}

test_cases! {
    mod no_tolerance_passes;
    a_nan => assert_never_tolerated("BIAS=NAN");
    an_infinity => assert_never_tolerated("BIAS=INFINITY");
}

#[test]
fn no_limit_for_floats_passes_an_integer() {
    let limits = format!("--ulp {} --abs 1e308 --rel 1e308 --scaled 1e308", u64::MAX);
    Sandbox::with_scale(1)
        .clreplay(&format!("b --add-options -DCOUNT=8 {limits}"))
        .exits(1)
        .says("  --int-abs 1 would accept this");
}

/// A kernel whose arguments' types are hidden in every way. It writes `V` into each, and for `pad`
/// into the fourth lane of a 3-vector.
const KINDS: &str = "
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define wide double2
typedef float3 point;
typedef point position;
typedef half storage;
typedef struct { float x; int n; } pair;
typedef global short float_like;
kernel void kinds(global position *p, global wide *w, global storage *h, global pair *s,
                  float_like *f, global float3 *pad) {
    p[1].z = V; w[1].y = V; vstore_half((float)V, 1, h); s[1].x = V; f[1] = V;
    ((global float *)pad)[3] = V;
}";

/// Returns a sandbox whose bundle `b` has a launch of [`KINDS`], with `V` as 1, on 64-byte buffers.
fn with_kinds() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", KINDS);
    for buffer in ["p", "w", "h", "s", "f", "pad"] {
        sandbox.write(buffer, [0; 64]);
    }
    sandbox.capture_steps("b", "k.cl kinds -DV=1 1 p w h s f pad");
    sandbox
}

fn assert_resolves_kinds(driver: Driver) {
    let mut sandbox = with_kinds();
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
    // A half has 10 bits of fraction, so that many steps lead from 1 to 2.
    assert_eq!(found[2]["max_ulp"], 1 << 10);
}

test_cases! {
    mod typedefs_are_resolved;
    on_pocl => assert_resolves_kinds(Driver::Pocl);
    on_oclgrind => assert_resolves_kinds(Driver::Oclgrind);
    #[ignore = "needs Intel's runtime from conda-forge"]
    on_intel => assert_resolves_kinds(Driver::Intel);
    #[ignore = "needs PoCL 7 from conda-forge"]
    on_pocl_7 => assert_resolves_kinds(Driver::Pocl7);
}

/// Rusticl has no doubles, so it cannot build [`KINDS`].
#[test]
fn typedefs_are_resolved_on_rusticl() {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox.switch_to(&[Driver::Rusticl]);
    let report = sandbox.report(&format!("b {NUDGE}"), 1);
    let found = &report["launches"][0]["differences"];
    assert_eq!(each(found, "type"), json!(["float"]));
}

#[test]
fn a_stated_type_replaces_that_of_a_struct() {
    let sandbox = with_kinds();
    sandbox
        .clreplay("b --options -DV=2 --abs 5 --type f=half")
        .exits(0)
        .says("s.x (float, 8 elements)");
    sandbox
        .clreplay("b --options -DV=2 --abs 5 --type f=half --type 3=float2")
        .exits(0)
        .says("s (float2, 8 elements)");
}

#[test]
fn a_type_for_an_unknown_argument_gets_a_warning() {
    with_kinds()
        .clreplay("b --type nothing=float")
        .exits(0)
        .says("--type nothing=float matches no");
}

#[test]
fn a_stated_type_must_be_one_of_opencls() {
    with_kinds()
        .clreplay("b --type s=real")
        .exits(2)
        .says("`real` is not an OpenCL type");
}

/// Returns a sandbox whose bundle `c` has a kernel that writes `P` into the fourth lane of an
/// element of the SVM `p`, and `X` into the fourth float of the buffer `x`. Both were 1.
fn with_fourth_lanes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(global float3 *p, global float *x) { ((global int *)p)[31] = P; x[3] = X; }",
    );
    sandbox.write("zeros", [0; 256]);
    sandbox.capture_steps("c", "k.cl k '-DP=1 -DX=1' 1 @zeros zeros");
    sandbox
}

#[test]
fn a_fourth_lane_behind_a_pointer_is_compared() {
    with_fourth_lanes()
        .clreplay("c --options '-DP=2 -DX=1'")
        .exits(1)
        .says("p (float3, 16 elements): 1 differs")
        .says("--type p=float3");
}

fn assert_ignored_as_padding(flags: &str) {
    with_fourth_lanes()
        .clreplay(&format!("c {flags}"))
        .exits(0)
        .says("1 close")
        .says("1 difference ignored; 1 in the fourth lane alone");
}

test_cases! {
    mod a_fourth_lane_is_ignored_and_counted_if_the_user_states_the_type;
    of_a_pointer => assert_ignored_as_padding("--options '-DP=2 -DX=1' --type p=float3");
    of_a_buffer_of_scalars => assert_ignored_as_padding("--options '-DP=1 -DX=2' --type x=float3");
}

#[test]
fn a_typedef_of_an_image_does_not_hide_the_other_types() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        "k.cl",
        "typedef read_only image2d_t picture;
         typedef float real;
         kernel void k(picture p, global real *x) { *x = V; }",
    );
    sandbox.capture_steps("c", "k.cl k -DV=1 1 in:4x4:10b5:10de out");
    sandbox
        .clreplay("c --options -DV=2")
        .exits(1)
        .says("x (float, 64 elements)");
}

#[test]
#[ignore = "needs Intel's runtime from conda-forge"]
fn types_come_from_spirv_without_a_device() {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox.switch_to(&[Driver::Intel]);
    let compile = "clang-15 -c -target spir64 -cl-std=CL1.2 -emit-llvm src/scale.cl -o k.bc
                   llvm-spirv-15 k.bc -o k.spv";
    sandbox.shell(compile).exits(0);
    sandbox.capture_steps("il", "k.spv scale '' 64 in out count");
    sandbox.clreplay("il --source src/scale.cl").exits(0);

    sandbox.switch_to(&[]);
    sandbox.clreplay("show il").exits(0).says("float*");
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
    assert_eq!(launch["runs"], 5);
    assert_eq!(launch["disagreeing_runs"], 0);
}

#[test]
fn a_kernel_that_disagrees_with_itself_is_named() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("erratic.cl", ERRATIC);
    sandbox
        .clreplay("b --source erratic.cl --repeat 4")
        .exits(1)
        .says("disagrees with itself: 3 of 3");
}

#[test]
fn runs_do_not_disagree_over_what_is_ignored() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("erratic.cl", ERRATIC);
    sandbox.write(
        "b/clreplay.toml",
        "[[rule]]\nargument = 'count'\nignore = true",
    );
    let report = sandbox.report("b --source erratic.cl --repeat 4", 0);
    assert_eq!(report["launches"][0]["disagreeing_runs"], 0);
}

#[test]
fn recorded_options_that_could_write_a_file_need_consent() {
    let sandbox = Sandbox::with_scale(1);
    let launch = sandbox.json("b/launches/0-000000.json");
    let key = launch["program"].as_str().unwrap();
    sandbox.edit_json(&format!("b/programs/{key}/program.json"), |program| {
        program["options"] = "-save-temps".into();
    });

    sandbox
        .clreplay("b")
        .exits(2)
        .says("`-save-temps` could load a plug-in or write a file");
    sandbox.clreplay("b --options -w").exits(0);
    let trusted = sandbox.clreplay("b --trust-options");
    assert!(!trusted.stdout.contains("could load"));
}
