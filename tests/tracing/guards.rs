//! `--hazards` finds a kernel's writes past the end of its memory, and to read-only memory.

use crate::harness::{Driver, Sandbox, app};
use serde_json::{Value, json};

/// The status of an application that has aborted.
const ABORTED: i32 = 134;

/// Traces a case of `fixtures/apps/guards.c`, asserts the status, and returns the JSON report.
#[track_caller]
fn report_of(driver: Driver, flags: &str, case: &str, status: i32) -> Value {
    let sandbox = Sandbox::on(&[driver]);
    let flags = format!("--hazards --json t.json {flags}");
    sandbox
        .trace(&flags, &format!("{} {case}", app("guards")))
        .exits(status);
    sandbox.json("t.json")
}

/// Returns each hazard of a report as its code, its certainty, its bytes, and its launches with
/// their arguments.
fn hazards_in(report: &Value) -> Value {
    let describe = |hazard: &Value| {
        let calls = hazard["calls"].as_array().unwrap().iter();
        let launches: Vec<_> = calls
            .map(|call| json!([call["launch"], call["argument"]]))
            .collect();
        let bytes = [&hazard["memory"]["start"], &hazard["memory"]["end"]];
        json!([
            hazard["code"],
            hazard["certainty"],
            bytes,
            launches,
            hazard["count"]
        ])
    };
    report["hazards"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

#[track_caller]
fn assert_overflows(driver: Driver, case: &str) {
    let expected = json!([["overflow", "certain", [1024, 1040], [[1, 0]], 1]]);
    assert_eq!(hazards_in(&report_of(driver, "", case, 1)), expected);
}

test_cases! {
    mod the_one_launch_that_overflows_is_named;
    for_a_buffer => assert_overflows(Driver::Pocl, "past_buffer");
    on_rusticl => assert_overflows(Driver::Rusticl, "past_buffer");
    without_host_access => assert_overflows(Driver::Pocl, "past_buffer_without_host_access");
    for_a_sub_buffer => assert_overflows(Driver::Pocl, "past_sub_buffer");
    for_the_last_sub_buffer => assert_overflows(Driver::Pocl, "past_last_sub_buffer");
    for_svm => assert_overflows(Driver::Pocl, "past_svm");
    #[ignore = "needs Intel's runtime from conda-forge"]
    for_usm => assert_overflows(Driver::Intel, "past_usm");
    in_two_queues_behind_a_user_event => assert_overflows(Driver::Pocl, "past_buffer_in_two_queues");
    out_of_order => assert_overflows(Driver::Pocl, "past_buffer_out_of_order");
}

#[test]
fn a_copy_from_past_one_end_to_past_another_is_found() {
    let report = report_of(Driver::Pocl, "", "past_both_buffers", 1);
    let hazard = &report["hazards"][0];
    assert_eq!(hazard["code"], "overflow");
    assert_eq!(hazard["calls"][0]["argument_name"], "out");
}

#[test]
fn an_overflow_is_reported_although_the_application_crashes_at_once() {
    let report = report_of(Driver::Pocl, "", "past_buffer_before_a_crash", ABORTED);
    assert_eq!(report["hazards"][0]["calls"][0]["launch"], 1);
}

#[test]
fn the_text_says_how_far_past_the_end_a_kernel_wrote() {
    let application = format!("{} past_buffer", app("guards"));
    let ran = Sandbox::new().trace("--hazards", &application).exits(1);
    ran.says("bytes 1024 to 1039 of buffer")
        .says("up to 16 bytes past its end")
        .says("written by launch 1 of fill, argument 0 (out)");
}

#[track_caller]
fn assert_writes(case: &str, certainty: &str, status: i32) {
    let expected = json!([["read_only_write", certainty, [8, 24], [[1, 0]], 1]]);
    assert_eq!(
        hazards_in(&report_of(Driver::Pocl, "", case, status)),
        expected
    );
}

test_cases! {
    mod a_write_to_read_only_memory_is_found;
    in_a_buffer => assert_writes("to_read_only_buffer", "certain", 1);
    through_const => assert_writes("to_read_only_buffer_through_const", "certain", 1);
    in_a_sub_buffer => assert_writes("to_read_only_sub_buffer", "certain", 1);
    in_svm => assert_writes("to_read_only_svm", "certain", 1);
    as_possible_if_only_const_forbids_it => assert_writes("to_writable_buffer_through_const", "possible", 0);
}

#[test]
fn a_write_to_a_read_only_image_is_found() {
    let expected = json!([["read_only_write", "certain", [68, 72], [[0, 0]], 1]]);
    let report = report_of(Driver::Pocl, "", "to_read_only_image", 1);
    assert_eq!(hazards_in(&report), expected);
}

#[track_caller]
fn assert_clean(driver: Driver, case: &str) {
    assert_eq!(hazards_in(&report_of(driver, "", case, 0)), json!([]));
}

test_cases! {
    mod a_correct_application_runs_as_it_would_and_is_not_accused;
    with_neighbours_in_two_queues => assert_clean(Driver::Pocl, "neighbours_in_two_queues");
    with_a_read_only_part_of_its_output => assert_clean(Driver::Pocl, "read_only_part_of_output");
    if_it_asks_for_sizes_and_tries_bounds => assert_clean(Driver::Pocl, "sizes_and_bounds");
    with_the_largest_buffer => assert_clean(Driver::Pocl, "largest_buffer");
    if_it_waits_for_a_destructor => assert_clean(Driver::Pocl, "waits_for_destructor");
}

#[test]
#[ignore = "needs Intel's runtime from conda-forge"]
fn a_canary_that_was_skipped_with_its_launch_is_no_overflow() {
    let application = format!("{} launches_behind_a_failed_user_event", app("waits"));
    let ran = Sandbox::on(&[Driver::Intel]).trace("--hazards", &application);
    ran.exits(0).says("once a user event has failed");
}

#[test]
fn a_buffer_that_cannot_be_padded_is_named_as_not_watched() {
    let report = report_of(Driver::Pocl, "", "buffer_in_host_memory", 0);
    assert!(
        report["unwatched"]
            .to_string()
            .contains("CL_MEM_USE_HOST_PTR"),
        "{report}"
    );
}

#[test]
fn a_capture_in_the_same_run_has_no_padding() {
    let sandbox = Sandbox::new();
    let application = format!("{} past_buffer_without_host_access", app("guards"));
    sandbox
        .trace("--hazards --capture b -n 0", &application)
        .exits(1);
    sandbox.clreplay("run b --dump d").exits(0);
    let dumped = sandbox.files("d");
    let memory = dumped
        .iter()
        .find(|file| file.ends_with("arg0.bin"))
        .unwrap();
    assert_eq!(sandbox.read(memory).len(), 1024);
}
