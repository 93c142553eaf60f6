//! A refused call is explained, in a trace and in a capture.

use crate::harness::{Driver, Sandbox, app};

/// Mistakes of `fixtures/apps/refusals.c` that every driver refuses, each with a part of its reason.
const COMMON: [(&str, &str); 12] = [
    (
        "uneven_groups",
        "the global size 100 is not a multiple of the work-group 8",
    ),
    (
        "group_not_as_required",
        "a work-group of 4, where the kernel requires 8x1x1",
    ),
    (
        "arguments_not_set",
        "nothing is set for argument 1 (float factor), argument 2",
    ),
    (
        "queue_of_other_context",
        "`kernel` belongs to another context than `queue`",
    ),
    ("misspelt_kernel", r#"no kernel "Fixd"; it has fixed, "#),
    (
        "vector_for_float",
        "16 bytes for argument 1 (float factor), which takes 4",
    ),
    ("buffer_over_limit", "(CL_DEVICE_MAX_MEM_ALLOC_SIZE)"),
    ("sub_buffer_of_sub_buffer", "`buffer` is a sub-buffer"),
    (
        "read_past_end",
        "1024 bytes at offset 4 end past the 1024 bytes of `buffer`",
    ),
    (
        "short_row_pitch",
        "`buffer_row_pitch` is 32, and a row has 64 bytes",
    ),
    (
        "unsupported_format",
        "no such image with the channel order CL_RGB",
    ),
    ("int_for_size", "room for 4 bytes, where the answer has 8"),
];

fn refusals(cases: &str) -> String {
    format!("{} {cases}", app("refusals"))
}

/// Asserts that each common mistake is explained, and that the application gets the same statuses.
#[track_caller]
fn assert_explains(driver: Driver) {
    let sandbox = Sandbox::on(&[driver]);
    let cases = COMMON.map(|(case, _)| case);
    let alone = sandbox.run(&app("refusals"), &cases).exits(0);
    let mut traced = sandbox
        .trace("--errors", &refusals(&cases.join(" ")))
        .exits(0);
    assert_eq!(traced.stdout, alone.stdout);
    for (_, reason) in COMMON {
        traced = traced.says(reason);
    }
}

test_cases! {
    mod common_mistakes_are_explained;
    on_pocl => assert_explains(Driver::Pocl);
    on_rusticl => assert_explains(Driver::Rusticl);
    #[ignore = "needs Intel's runtime from conda-forge"]
    on_intel => assert_explains(Driver::Intel);
}

#[test]
fn a_group_over_the_limit_comes_with_both_numbers() {
    let mut sandbox = Sandbox::new();
    sandbox.set("POCL_MAX_WORK_GROUP_SIZE", "256");
    let reason = "a work-group of 128x4 = 512, where the device allows 256";
    for command in ["trace --errors", "capture -o b", "list"] {
        let line = format!("{command} -- {}", refusals("group_over_limit"));
        sandbox.clreplay(&line).says(reason);
    }
}

#[test]
fn a_refused_launch_has_its_place_in_the_run() {
    let sandbox = Sandbox::new();
    let cases = refusals("after_two_launches");

    sandbox
        .trace("--errors --json t.json", &cases)
        .says("work-group 8; it would have been launch 2");

    assert_eq!(sandbox.json("t.json")["refusals"][0]["launch"], 2);
}

#[test]
fn profiling_that_only_timing_has_turned_on_still_counts_as_off() {
    let ran = Sandbox::new().trace("--timing", &refusals("times_without_profiling"));
    ran.exits(0).says("made without CL_QUEUE_PROFILING_ENABLE");
}

#[test]
fn the_json_report_folds_repeated_refusals() {
    let sandbox = Sandbox::new();
    sandbox
        .trace("--errors --json t.json", &refusals("probing"))
        .exits(0);
    let report = sandbox.json("t.json");
    let [_query, launch] = &report["refusals"].as_array().unwrap()[..] else {
        panic!("{report}");
    };
    assert_eq!(launch["call"], "clEnqueueNDRangeKernel");
    assert_eq!(launch["status"], "CL_INVALID_WORK_DIMENSION");
    assert_eq!(launch["kernel"], "scale");
    assert_eq!(launch["reason"], "`work_dim` is 4, and must be from 1 to 3");
    assert_eq!(launch["count"], 100);
}

#[test]
fn a_capture_tells_of_a_repeated_refusal_once_and_not_of_probes() {
    let sandbox = Sandbox::new();
    let ran = sandbox.capture("-o b", &refusals("probing")).exits(0);
    assert_eq!(ran.stderr.matches("the driver refused").count(), 1, "{ran}");
    ran.says("clEnqueueNDRangeKernel for scale with CL_INVALID_WORK_DIMENSION: `work_dim` is 4");
    assert!(!sandbox.read_to_string("b/bundle.json").contains("refused"));
}
