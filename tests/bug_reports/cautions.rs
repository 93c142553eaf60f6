//! What `run` would refuse, doubt or warn of, `diagnose`, `reduce` and `export` do too.

use super::{captured, edit_launch, edit_program, without_oclgrind};

const DIAGNOSE: &str = "diagnose bundle --repeat 2";

#[test]
fn lost_launches_and_idle_types_are_named() {
    let sandbox = without_oclgrind(captured("healthy"));
    let mut manifest = sandbox.json("bundle/bundle.json");
    manifest["incomplete"] = true.into();
    sandbox.write("bundle/bundle.json", manifest.to_string());
    for command in [DIAGNOSE, "export bundle -o c", "reduce bundle -o small"] {
        let finished = sandbox
            .clreplay(&format!("{command} --type nosuch=float"))
            .exits(125);
        finished
            .says("its capture lost launches")
            .says("--type nosuch=float matches no buffer");
    }
}

#[test]
fn a_changed_signature_is_refused() {
    let sandbox = captured("healthy");
    sandbox.write(
        "k.cl",
        "kernel void target(global const uint *in, global float *out) {}",
    );
    for command in [
        DIAGNOSE,
        "export bundle -o c",
        "reduce bundle --good-options -DX -o small",
    ] {
        sandbox
            .clreplay(&format!("{command} --source k.cl"))
            .exits(2)
            .says("the signature of target has changed");
    }
    sandbox.write(
        "k.cl",
        "kernel void target(global const uint *in, global T *out) {}",
    );
    let reduce = "reduce bundle --source k.cl --options -DT=uint --good-options -DT=float -o small";
    sandbox
        .clreplay(reduce)
        .exits(2)
        .says("in the good configuration: the signature");
}

#[test]
fn a_failure_that_a_doubt_would_explain_is_not_judged() {
    let sandbox = without_oclgrind(captured("crashes_on_request"));
    edit_launch(&sandbox, |launch| {
        launch["doubts"] = ["a stray pointer"].into()
    });
    sandbox.clreplay(DIAGNOSE).exits(0);
    edit_program(&sandbox, |program| program["options"] = "-DCRASH".into());
    for command in [DIAGNOSE, "reduce bundle -o small"] {
        sandbox.clreplay(command).exits(125).says("a stray pointer");
    }
}

#[test]
fn program_scope_variables_start_afresh_and_are_a_doubt_without_their_earlier_launches() {
    let sandbox = without_oclgrind(captured("program_scope_variable"));
    sandbox.clreplay("run bundle -n 2 --repeat 4").exits(0);
    sandbox
        .clreplay(&format!("{DIAGNOSE} -n 1"))
        .exits(0)
        .says("Nothing found");
    edit_launch(&sandbox, |launch| launch["gaps"] = ["a pipe"].into());
    sandbox
        .clreplay(&format!("{DIAGNOSE} -n 1"))
        .exits(125)
        .says("**Not judged.**")
        .says("program-scope variables");
}

#[test]
fn a_damaged_launch_is_reported_and_does_not_stop_the_others() {
    let sandbox = without_oclgrind(captured("two_programs"));
    sandbox.write("bundle/launches/0-000000.json", "{");
    sandbox
        .clreplay(DIAGNOSE)
        .exits(2)
        .says("0-000000.json: damaged")
        .says("Diagnosis of `target`, launch 1");
    sandbox
        .clreplay("reduce bundle -o small")
        .exits(2)
        .says("0-000000.json: damaged");
    let reduce = "reduce bundle --good-add-options -cl-opt-disable --budget 0.001 -o small";
    sandbox
        .clreplay(reduce)
        .exits(2)
        .says("0-000000.json: damaged")
        .says("it still fails");
}

#[test]
fn flags_that_would_do_nothing_are_not_taken() {
    let sandbox = crate::harness::Sandbox::new();
    for line in [
        "export --repeat 2",
        "export --timeout 2",
        "reduce --repeat 2",
    ] {
        sandbox
            .clreplay(&format!("{line} bundle -o out"))
            .exits(2)
            .says("unexpected argument");
    }
    sandbox
        .clreplay("diagnose --help")
        .exits(0)
        .says("[default: 10]");
}
