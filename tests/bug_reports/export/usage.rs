//! What an export holds, what it refuses, and how its program is used.

use super::programs::{assert_both_exit, capture_case, export_both, replace_once};
use crate::bug_reports::{captured, edit_launch, edit_program, pretend_nvidia};
use crate::harness::{Driver, Sandbox};
use serde_json::Value;

/// Sets a field in every item of a JSON array.
fn set_in_each(array: &mut Value, field: &str, value: Value) {
    for item in array.as_array_mut().unwrap() {
        item[field] = value.clone();
    }
}

#[test]
fn views_run_on_a_device_with_another_alignment() {
    let mut sandbox = Sandbox::new();
    capture_case(&sandbox, "sub_buffers");
    export_both(&sandbox, "");
    sandbox.switch_to(&[Driver::Rusticl]);
    assert_both_exit(&sandbox, "", 0);
}

/// Asserts the status of a launch that passes on PoCL and fails on rusticl, which is listed first.
fn assert_status_on(device: &str, status: i32) {
    let mut sandbox = captured("differs_by_driver");
    sandbox.switch_to(&[Driver::Rusticl, Driver::Pocl]);
    export_both(&sandbox, "");
    assert_both_exit(&sandbox, device, status);
}

test_cases! {
    mod the_device_is;
    the_recorded_one_by_default => assert_status_on("", 0);
    chosen_by_its_platform => assert_status_on("portable", 0);
    chosen_by_its_name_in_any_case => assert_status_on("LLVMpipe", 1);
    missing_if_no_device_has_that_index => assert_status_on("9", 125);
}

#[test]
fn large_data_goes_in_files_and_no_device_is_needed_to_export() {
    let mut sandbox = captured("needle_by_value");
    sandbox.switch_to(&[]);
    export_both(&sandbox, "");
    assert_eq!(sandbox.files("c/data").len(), 2);
    assert!(sandbox.read("c/main.c").len() < 4000);
    assert_both_exit(&sandbox, "", 125);

    sandbox.switch_to(&[Driver::Pocl]);
    assert_both_exit(&sandbox, "", 0);
}

#[test]
fn an_earlier_export_is_not_replaced() {
    let sandbox = captured("healthy");
    sandbox.clreplay("export bundle -o c").exits(0);
    sandbox
        .clreplay("export bundle -o c")
        .exits(2)
        .says("exists already");
}

#[test]
fn a_launch_without_a_reference_never_passes() {
    let sandbox = captured("healthy");
    edit_launch(&sandbox, |launch| {
        launch["finished"] = false.into();
        set_in_each(&mut launch["allocations"], "after", Value::Null);
    });
    export_both(&sandbox, "");
    assert_both_exit(&sandbox, "", 125);
}

#[test]
fn a_launch_with_a_gap_is_refused() {
    let sandbox = captured("healthy");
    edit_launch(&sandbox, |launch| launch["gaps"] = ["a pipe"].into());
    sandbox
        .clreplay("export bundle -o gap")
        .exits(125)
        .says("a pipe");
    assert!(!sandbox.path("gap").exists());
}

#[test]
fn a_mismatch_that_a_doubt_would_explain_is_not_judged() {
    let sandbox = captured("rounding");
    edit_launch(&sandbox, |launch| {
        launch["doubts"] = ["a stray pointer"].into();
    });
    export_both(&sandbox, "--options -DRECIPROCAL");
    for program in assert_both_exit(&sandbox, "", 125) {
        program.says("a stray pointer");
    }
}

#[test]
fn another_vendors_options_are_left_out_for_the_chosen_device() {
    let sandbox = captured("healthy");
    pretend_nvidia(&sandbox);
    sandbox
        .clreplay("export bundle -o as_recorded")
        .exits(0)
        .says("export with --device");
    export_both(&sandbox, "-d pocl");
    assert_both_exit(&sandbox, "", 0);
}

#[test]
fn pyopencl_keeps_no_cache_that_could_hide_an_edit() {
    let sandbox = captured("healthy");
    export_both(&sandbox, "");
    let with_assertion = "\nassert cl._PYOPENCL_NO_CACHE\nsys.exit";
    replace_once(&sandbox, "python/main.py", "\nsys.exit", with_assertion);
    assert_both_exit(&sandbox, "", 0);
}

#[test]
fn embedded_headers_of_any_name_are_found_and_written_nowhere() {
    let sandbox = captured("embedded_headers");
    let absolute = sandbox.path("secret/absolute.h").display().to_string();
    // This climbs to the root from any folder, and then leads into the sandbox.
    let upward = format!(
        "..{}{}",
        "/..".repeat(19),
        sandbox.path("planted.h").display()
    );
    edit_program(&sandbox, |program| {
        let part = &mut program["code"]["inputs"][0];
        part["options"] = format!("-DUP=<{upward}> -DABSOLUTE=<{absolute}>").into();
        part["code"]["embedded"][0]["path"] = upward.into();
        part["code"]["embedded"][1]["path"] = absolute.into();
    });

    sandbox.clreplay("bundle").exits(0);
    sandbox
        .clreplay("pack bundle --anonymize -o bug.zip")
        .exits(0);
    sandbox.clreplay("bug.zip").exits(0);
    let listing = sandbox
        .clreplay("pack bug.zip --dry-run")
        .says("absolute.h");
    assert!(!listing.stdout.contains("secret"));

    export_both(&sandbox, "");
    assert_both_exit(&sandbox, "", 0);
    assert!(!sandbox.path("planted.h").exists());
}

#[test]
fn text_from_the_bundle_stays_text() {
    // It would end each language's comments and strings, and then change the exit status.
    let text = "*/ \"\"\" \"); exit(3); ??/ \\\n#error é %s\nraise SystemExit(3) #";
    let sandbox = captured("healthy");
    edit_launch(&sandbox, |launch| {
        launch["device"]["name"] = text.into();
        launch["doubts"] = [text].into();
        set_in_each(&mut launch["arguments"], "name", text.into());
    });
    export_both(&sandbox, "");
    assert_both_exit(&sandbox, "", 0);
}
