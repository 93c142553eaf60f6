//! `clreplay diff`: finding the launch at which two captures diverge.

use super::{SCALE, each, floats};
use crate::harness::{Sandbox, app};
use serde_json::json;

/// A kernel that carries any error in `x` on to all later launches.
const CHURN: &str = "
kernel void churn(global uint *x, int step) {
    int i = get_global_id(0);
    x[i] = x[i] * 33 + step;
}";
const CHURN_LAUNCHES: u32 = 200;
const FAULTY_LAUNCH: u32 = 137;

/// Returns a sandbox with four captures of [`CHURN`]: `good`, `bad`, `good-hashes` and
/// `bad-hashes`. In the bad ones, one launch adds 1 to element 9.
fn with_planted_fault() -> Sandbox {
    let step = |number| match number {
        FAULTY_LAUNCH => format!("odd.cl churn '' 64 x ={number}"),
        _ => format!("churn.cl churn '' 64 x ={number}"),
    };
    let steps: Vec<String> = (0..CHURN_LAUNCHES).map(step).collect();
    let steps = steps.join(" + ");

    let sandbox = Sandbox::new();
    sandbox.write("x", [1; 256]);
    sandbox.write("churn.cl", CHURN);
    for (name, fault) in [("good", ""), ("bad", " + (i == 9)")] {
        sandbox.write("odd.cl", CHURN.replace("+ step", &format!("+ step{fault}")));
        sandbox.capture_steps(name, &steps);
        sandbox.capture_steps(&format!("{name}-hashes --hashes-only"), &steps);
    }
    sandbox
}

/// Asserts that comparing two captures, with no device, finds the planted fault and nothing else.
fn assert_finds_fault(mut sandbox: Sandbox, captures: &str) {
    sandbox.switch_to(&[]);
    let report = sandbox.report(&format!("diff {captures}"), 1);
    let culprit = &report["culprit"];
    assert_eq!(culprit["numbers"], json!([FAULTY_LAUNCH, FAULTY_LAUNCH]));
    assert_eq!(culprit["outputs"], json!(["x"]));
    assert!(report["earlier"].is_null());
}

test_cases! {
    mod a_fault_in_one_of_200_launches_is_found;
    by_bytes => assert_finds_fault(with_planted_fault(), "good bad");
    by_hashes => assert_finds_fault(with_planted_fault(), "good-hashes bad-hashes");
    if_only_the_first_capture_has_bytes =>
        assert_finds_fault(with_planted_fault(), "good bad-hashes");
    if_only_the_second_capture_has_bytes =>
        assert_finds_fault(with_planted_fault(), "good-hashes bad");
}

#[test]
fn the_suggested_command_captures_the_culprit_with_its_memory() {
    let sandbox = with_planted_fault();
    let report = sandbox.report("diff good-hashes bad-hashes", 1);
    let command = report["commands"][1].as_str().unwrap();
    sandbox.shell(command).exits(0);
    assert_finds_fault(sandbox, "good culprit-b");
}

#[test]
fn the_report_names_the_wrong_element_and_the_launches_before_it_agree() {
    let mut sandbox = with_planted_fault();
    sandbox.switch_to(&[]);
    sandbox
        .clreplay("diff good bad")
        .says("x (uint, 64 elements): 1 differs, by at most 1")
        .says("[9]");
    sandbox.clreplay("diff good bad -n 0-136").exits(0);
}

#[test]
fn hashes_agree_with_the_same_bytes_and_take_no_tolerance() {
    let mut sandbox = with_planted_fault();
    sandbox.switch_to(&[]);
    sandbox
        .clreplay("diff good good-hashes")
        .exits(0)
        .says("200 launches compared; 200 with");
    sandbox
        .clreplay("diff good bad-hashes --ulp 1")
        .exits(2)
        .says("hashes only");
}

/// Returns the step that launches [`SCALE`] with these build options.
fn scale(options: &str) -> String {
    format!("src/scale.cl scale '{options}' 64 in out count")
}

/// Captures a launch of another kernel and then `steps`, whose numbers are thus one higher.
fn capture_after_probe(sandbox: &Sandbox, bundle: &str, steps: &[String]) {
    sandbox.write("probe.cl", "kernel void probe() {}");
    let steps = format!("probe.cl probe '' 1 + {}", steps.join(" + "));
    sandbox.capture_steps(bundle, &steps);
}

#[test]
fn launches_are_matched_by_kernel_and_occurrence() {
    let sandbox = Sandbox::with_scale(2);
    capture_after_probe(&sandbox, "wrong", &[scale(""), scale("-DCOUNT=1")]);
    let report = sandbox.report("diff b wrong", 1);
    assert_eq!(report["culprit"]["numbers"], json!([1, 2]));
}

#[test]
fn a_launch_without_a_partner_is_not_judged_unless_the_selection_leaves_it_out() {
    let sandbox = Sandbox::with_scale(2);
    capture_after_probe(&sandbox, "longer", &[scale(""), scale("")]);
    sandbox
        .clreplay("diff b longer")
        .exits(125)
        .says("only in B: 1 launch (#0 probe)");
    sandbox.clreplay("diff longer b -k probe").exits(125);
    sandbox.clreplay("diff b longer -k scale").exits(0);
    sandbox.clreplay("diff b longer -n 1").exits(0);
}

#[test]
fn a_further_launch_of_a_selected_kernel_is_not_judged() {
    let sandbox = Sandbox::with_scale(1);
    capture_after_probe(&sandbox, "shorter", &[scale("")]);
    capture_after_probe(&sandbox, "longer", &[scale(""), scale("")]);
    sandbox
        .clreplay("diff shorter longer -k scale")
        .exits(125)
        .says("only in B: 1 launch (#2 scale)");
}

#[test]
fn outputs_that_differ_do_not_agree_because_they_were_there_before() {
    let sandbox = Sandbox::with_scale(2);
    let step = scale("-DCOUNT=1");
    sandbox.capture_steps("c", &format!("{step} + {step}"));
    let report = sandbox.report("diff b c -n 1", 125);
    assert_eq!(
        each(&report["unjudged"], "reason"),
        json!(["count differed before the launch, and still does"])
    );

    sandbox.write(
        "b/clreplay.toml",
        "[[rule]]\nargument = 'count'\nignore = true",
    );
    sandbox.clreplay("diff b c -n 1").exits(0);
}

#[test]
fn other_inputs_are_not_blamed_on_the_kernel() {
    let sandbox = Sandbox::with_scale(1);
    // What `out` holds before the launch is overwritten, and does not matter.
    sandbox.write("out", [9; 256]);
    sandbox.capture_steps("uninitialised", &scale(""));
    sandbox.clreplay("diff b uninitialised").exits(0);

    sandbox.write("in", floats([5.0; 64]));
    sandbox.capture_steps("other", &scale(""));
    let report = sandbox.report("diff uninitialised other", 1);
    assert!(report["culprit"].is_null());
    assert_eq!(report["earlier"]["inputs"], json!(["in"]));
    assert_eq!(report["earlier"]["outputs"], json!(["out"]));
}

#[test]
fn a_tolerance_passes_over_rounding_to_the_real_fault() {
    let sandbox = Sandbox::with_scale(2);
    let steps = [scale("-DBIAS=0x1p-15f"), scale("-DBIAS=1")];
    sandbox.capture_steps("c", &steps.join(" + "));
    assert_eq!(sandbox.report("diff b c", 1)["culprit"]["occurrence"], 0);

    let culprit = &sandbox.report("diff b c --abs 1e-4 --type out=float", 1)["culprit"];
    assert_eq!(culprit["occurrence"], 1);
    assert_eq!(each(&culprit["differences"], "max_abs"), json!([1.0]));
}

#[test]
fn both_sets_of_build_options_are_shown_where_they_differ() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.capture_steps("c", &scale("-DBIAS=1"));
    sandbox.capture_steps("d", &scale("-DBIAS=2"));

    let notes = &sandbox.report("diff c d", 1)["culprit"]["notes"];

    let expected = "the build options are `-DBIAS=1` in A, and `-DBIAS=2` in B";
    assert_eq!(notes[1], expected);
}

#[test]
fn a_launch_that_crashes_in_one_capture_is_the_culprit() {
    let sandbox = Sandbox::with_scale(1);
    let crashing = SCALE.replace("count[i] =", "count[i + (1L << 44)] =");
    sandbox.write("src/scale.cl", crashing);
    sandbox.capture("-o c", &format!("{} {}", app("steps"), scale("")));
    sandbox
        .clreplay("diff b c")
        .exits(1)
        .says("it was not seen to end in B");
    sandbox.clreplay("diff c c").exits(125).says("not judged");
}

/// Asserts that two captures of a case of `patterns.c` agree, although their addresses differ.
fn assert_agrees_at_other_addresses(case: &str) {
    let sandbox = Sandbox::new();
    let [first, second] = ["a", "b"].map(|name| {
        let application = format!("{} {case}", app("patterns"));
        sandbox
            .capture(&format!("-o {name}"), &application)
            .exits(0);
        sandbox.json(&format!("{name}/launches/0-000000.json"))
    });
    assert_ne!(
        first["allocations"], second["allocations"],
        "the addresses were not randomized"
    );
    sandbox
        .clreplay("diff a b")
        .exits(0)
        .says("1 with outputs that agree");
}

test_cases! {
    mod pointers_are_compared_by_where_they_lead;
    if_the_kernel_writes_one => assert_agrees_at_other_addresses("svm_chain_and_written_pointer");
    if_one_is_just_past_the_end => assert_agrees_at_other_addresses("svm_begin_and_end");
}
