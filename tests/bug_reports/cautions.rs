//! Whatever `run` would refuse, doubt or warn of, `diagnose`, `reduce` and `export` do too.

use super::support::{captured, edit_launch, edit_program, without_oclgrind};
use crate::harness::Sandbox;

/// With the fewest repeats, which is quickest.
const DIAGNOSE: &str = "diagnose bundle --repeat 2";
const EXPORT: &str = "export bundle -o c";
const REDUCE: &str = "reduce bundle -o small";

fn warns_of_lost_launches_and_an_idle_type(command: &str) {
    let sandbox = without_oclgrind(captured("healthy"));
    sandbox.edit_json("bundle/bundle.json", |manifest| {
        manifest["incomplete"] = true.into();
    });
    sandbox
        .clreplay(&format!("{command} --type nosuch=float"))
        .exits(125)
        .says("its capture lost launches")
        .says("--type nosuch=float matches no buffer");
}

test_cases! {
    mod lost_launches_and_idle_types_are_named;
    by_diagnose => warns_of_lost_launches_and_an_idle_type(DIAGNOSE);
    by_export => warns_of_lost_launches_and_an_idle_type(EXPORT);
    by_reduce => warns_of_lost_launches_and_an_idle_type(REDUCE);
}

fn refuses_a_changed_signature(command: &str) {
    let sandbox = captured("healthy");
    // The recorded kernel's `out` is a `uint *`.
    let source = "kernel void target(global const uint *in, global float *out) {}";
    sandbox.write("k.cl", source);
    sandbox
        .clreplay(&format!("{command} --source k.cl"))
        .exits(2)
        .says("the signature of target has changed");
}

test_cases! {
    mod a_changed_signature_is_refused;
    by_diagnose => refuses_a_changed_signature(DIAGNOSE);
    by_export => refuses_a_changed_signature(EXPORT);
    by_reduce => refuses_a_changed_signature(&format!("{REDUCE} --good-options -DX"));
}

#[test]
fn a_changed_signature_is_refused_in_the_good_configuration_too() {
    let sandbox = captured("healthy");
    let source = "kernel void target(global const uint *in, global T *out) {}";
    sandbox.write("k.cl", source);
    let flags = "--source k.cl --options -DT=uint --good-options -DT=float";
    sandbox
        .clreplay(&format!("{REDUCE} {flags}"))
        .exits(2)
        .says("in the good configuration: the signature");
}

/// Returns a sandbox whose launch has a doubt, and crashes if it is built with `-DCRASH`.
fn with_a_doubt() -> Sandbox {
    let sandbox = without_oclgrind(captured("crashes_on_request"));
    edit_launch(&sandbox, |launch| {
        launch["doubts"] = ["a stray pointer"].into();
    });
    sandbox
}

#[test]
fn a_doubt_does_not_count_against_a_launch_that_passes() {
    with_a_doubt().clreplay(DIAGNOSE).exits(0);
}

fn does_not_judge_a_doubted_crash(command: &str) {
    let sandbox = with_a_doubt();
    edit_program(&sandbox, |program| program["options"] = "-DCRASH".into());
    sandbox.clreplay(command).exits(125).says("a stray pointer");
}

test_cases! {
    mod a_failure_that_a_doubt_would_explain_is_not_judged;
    by_diagnose => does_not_judge_a_doubted_crash(DIAGNOSE);
    by_reduce => does_not_judge_a_doubted_crash(REDUCE);
}

#[test]
fn program_scope_variables_start_afresh_in_each_run() {
    let sandbox = without_oclgrind(captured("program_scope_variable"));
    sandbox.clreplay("run bundle -n 2 --repeat 4").exits(0);
    sandbox
        .clreplay(&format!("{DIAGNOSE} -n 1"))
        .exits(0)
        .says("Nothing found");
}

#[test]
fn program_scope_variables_are_a_doubt_without_their_earlier_launches() {
    let sandbox = without_oclgrind(captured("program_scope_variable"));
    // A gap keeps launch 0 from being run.
    edit_launch(&sandbox, |launch| launch["gaps"] = ["a pipe"].into());
    sandbox
        .clreplay(&format!("{DIAGNOSE} -n 1"))
        .exits(125)
        .says("**Not judged.**")
        .says("program-scope variables");
}

/// Returns a sandbox whose launch 0 is damaged, and whose launch 1 depends on optimization.
fn with_a_damaged_launch() -> Sandbox {
    let sandbox = without_oclgrind(captured("two_programs"));
    sandbox.write("bundle/launches/0-000000.json", "{");
    sandbox
}

#[test]
fn diagnose_reports_a_damaged_launch_and_examines_the_others() {
    with_a_damaged_launch()
        .clreplay(DIAGNOSE)
        .exits(2)
        .says("0-000000.json: damaged")
        .says("Diagnosis of `target`, launch 1");
}

#[test]
fn reduce_reports_a_damaged_launch_when_no_other_fails() {
    with_a_damaged_launch()
        .clreplay(REDUCE)
        .exits(2)
        .says("0-000000.json: damaged");
}

#[test]
fn reduce_reports_a_damaged_launch_and_reduces_another() {
    let flags = "--good-add-options -cl-opt-disable --budget 0.001";
    with_a_damaged_launch()
        .clreplay(&format!("{REDUCE} {flags}"))
        .exits(2)
        .says("0-000000.json: damaged")
        .says("it still fails");
}

fn does_not_take(command_and_flag: &str) {
    Sandbox::new()
        .clreplay(&format!("{command_and_flag} bundle -o out"))
        .exits(2)
        .says("unexpected argument");
}

test_cases! {
    mod a_flag_that_would_do_nothing_is_not_taken;
    repeat_by_export => does_not_take("export --repeat 2");
    timeout_by_export => does_not_take("export --timeout 2");
    repeat_by_reduce => does_not_take("reduce --repeat 2");
}

#[test]
fn the_help_of_diagnose_gives_its_own_number_of_repeats() {
    Sandbox::new()
        .clreplay("diagnose --help")
        .exits(0)
        .says("[default: 10]");
}
