//! Reports in files: what JUnit says, and what happens when a report cannot be written.

use super::support::{NUDGE, each, junit_cases, with_suite};
use crate::harness::Sandbox;
use serde_json::json;

#[test]
fn a_report_that_cannot_be_written_is_an_error_and_the_others_are_still_written() {
    let sandbox = Sandbox::with_scale(2);
    sandbox
        .clreplay("b --json /dev/full --junit j.xml")
        .exits(2)
        .says("cannot write /dev/full");
    assert_eq!(junit_cases(&sandbox, "j.xml").len(), 2);
}

#[test]
fn a_report_that_standard_output_does_not_take_is_an_error() {
    Sandbox::with_scale(1)
        .shell("clreplay b --json - >/dev/full")
        .exits(2)
        .says("standard output");
}

fn replaces_an_old_report(failing_command: &str) {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("old.json", "{}");
    sandbox
        .clreplay(&format!("{failing_command} --json old.json"))
        .exits(2);
    assert_eq!(sandbox.json("old.json")["status"], 2);
}

test_cases! {
    mod no_report_is_left_stale;
    by_diff => replaces_an_old_report("diff b nothing");
    by_bench => replaces_an_old_report("bench nothing");
}

/// The command names a bundle where the report's file belongs, as when that file is forgotten.
fn spares_the_bundles(command: &str) {
    let sandbox = with_suite();
    let before = sandbox.snapshot("");
    sandbox
        .clreplay(command)
        .exits(2)
        .says("name the report's file");
    assert_eq!(sandbox.snapshot(""), before);
}

test_cases! {
    mod no_report_is_written_over;
    a_zip => spares_the_bundles("--junit suite/c.zip c");
    a_zip_by_show => spares_the_bundles("show --json suite/c.zip c");
    a_bundles_folder => spares_the_bundles("--html suite/deep/b c");
    a_manifest => spares_the_bundles("c --json c/bundle.json");
}

#[test]
fn junit_tells_passes_failures_and_broken_bundles_apart() {
    let sandbox = with_suite();
    let rules = "[[rule]]\nlaunch = 0\nulp = 32\n\
                 [[rule]]\nlaunch = 1\nexpect = 'differs'";
    sandbox.write("suite/deep/b/clreplay.toml", rules);
    sandbox.write("suite/c.zip", &sandbox.read("suite/c.zip")[..500]);
    sandbox
        .clreplay(&format!("suite {NUDGE} --junit reports/j.xml"))
        .exits(2);
    let expected = [
        "suite/deep/b scale #0 system-out",
        "suite/deep/b scale #1 skipped",
        "suite/deep/b scale #2 failure",
        "clreplay error 1 error",
    ];
    assert_eq!(junit_cases(&sandbox, "reports/j.xml"), expected);
}

#[test]
fn without_a_device_the_reports_say_so() {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox.clreplay("b --junit j.xml").exits(0);
    assert_eq!(junit_cases(&sandbox, "j.xml"), ["b scale #0 passed"]);

    sandbox.switch_to(&[]);
    let report = sandbox.report("b --junit j.xml --allow-unjudged", 125);
    assert_eq!(report["status"], 125);
    assert_eq!(each(&report["launches"], "verdict"), json!([]));
    assert_eq!(junit_cases(&sandbox, "j.xml"), ["clreplay error 1 error"]);
}
