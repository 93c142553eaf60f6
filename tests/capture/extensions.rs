//! Functions that are looked up by name, known or not, and images that only some drivers have.

use super::saved;
use crate::harness::{Sandbox, app, layer};

/// Returns a sandbox whose driver has the functions of `fixtures/apps/vendor_layer.c`.
fn with_vendors_functions() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("OPENCL_LAYERS", &layer("vendor_layer"));
    sandbox
}

/// As the shim, the library is above the vendor's layer.
const INTO_B: &str = "-o b --via shim";

fn looked_up(case: &str) -> String {
    format!("{} {case}", app("looked_up"))
}

/// Asserts that `b` holds these launches, and that they reproduce the application's result.
#[track_caller]
fn assert_holds(sandbox: &Sandbox, launches: &[u64]) {
    assert_eq!(saved(sandbox, "b --dump out"), launches);
    assert!(sandbox.holds_copy_of("out", "result.bin"));
}

#[track_caller]
fn assert_replays(case: &str, launches: &[u64]) {
    let sandbox = with_vendors_functions();
    sandbox.capture(INTO_B, &looked_up(case)).exits(0);
    assert_holds(&sandbox, launches);
}

test_cases! {
    mod a_launch_replays_if_it_uses;
    core_functions_that_were_looked_up => assert_replays("core_functions", &[0, 1]);
    aliases_of_core_functions => assert_replays("arms_svm", &[0]);
    a_video_surface => assert_replays("video_surface", &[0]);
    memory_that_an_unknown_function_wrote => assert_replays("unknown_write", &[0, 1]);
    a_buffer_that_an_unknown_function_made => assert_replays("unknown_buffer", &[0]);
    a_kernel_that_an_unknown_function_made => assert_replays("unknown_kernel", &[0]);
}

#[test]
fn a_function_that_leads_back_through_the_shim_is_seen_once() {
    let mut sandbox = with_vendors_functions();
    sandbox.set("THROUGH_LOADER", "1");
    sandbox
        .capture(INTO_B, &looked_up("core_functions"))
        .exits(0);
    assert_holds(&sandbox, &[0, 1]);
}

#[test]
fn a_function_that_leads_back_through_the_layer_is_seen_once() {
    let sandbox = Sandbox::new();
    sandbox.clreplay("library lib").exits(0);
    // The last layer is the nearest to the application.
    let layers = format!("{}:$PWD/lib/libclreplay.so", layer("vendor_layer"));
    let application = looked_up("core_functions");
    let script = format!("THROUGH_LOADER=1 OPENCL_LAYERS={layers} CLREPLAY_OUTPUT=b {application}");
    sandbox.shell(&script).exits(0);
    assert_holds(&sandbox, &[0, 1]);
}

#[test]
fn to_look_an_unknown_function_up_or_to_call_a_query_leaves_no_doubt() {
    let sandbox = with_vendors_functions();
    sandbox.capture(INTO_B, &looked_up("only_a_query")).exits(0);
    assert_holds(&sandbox, &[0]);
    let shown = sandbox.clreplay("show b").exits(0).stdout;
    assert!(!shown.contains("ACME"), "{shown}");
}

/// Asserts that a case's capture ends with `status`, and that its replay is not judged, for a cause
/// with these words.
#[track_caller]
fn assert_is_named(case: &str, status: i32, cause: &str) {
    let sandbox = with_vendors_functions();
    sandbox.capture(INTO_B, &looked_up(case)).exits(status);
    sandbox.clreplay("b").exits(125).says(cause);
}

test_cases! {
    mod a_launch_is_not_judged_if_an_unknown_function;
    set_an_argument => assert_is_named("unknown_setter", 0, "called clTuneKernelACME");
    changed_its_program => assert_is_named("unknown_rebuild", 0, "called clTuneProgramACME");
    made_an_argument_that_is_not_declared =>
        assert_is_named("unknown_buffer_undeclared", 125, "argument 0 is an object");
}

#[test]
fn a_launch_by_an_unknown_function_has_a_number_and_a_gap() {
    let sandbox = with_vendors_functions();
    let captured = sandbox.capture(INTO_B, &looked_up("unknown_launch"));
    captured.exits(125).says("launched by clEnqueueLaunchACME");
    assert_eq!(sandbox.verdicts("b -n 1", 125), [(1, "unsupported".into())]);
    assert_eq!(saved(&sandbox, "b -n 0,2"), [0, 2]);
}

#[test]
fn an_image_whose_pixels_share_bytes_is_a_gap() {
    let mut sandbox = with_vendors_functions();
    sandbox.set("RAW_IMAGES", "1");
    let captured = sandbox.capture(INTO_B, &looked_up("video_surface"));
    captured.exits(125).says("packed or unknown format");
}

#[test]
fn a_hidden_1d_image_array_is_read_where_it_cannot_be_copied_to_a_buffer() {
    let sandbox = with_vendors_functions();
    let application = format!("{} hidden_image_1d_array", app("patterns"));
    sandbox.capture(INTO_B, &application).exits(0);
    assert_holds(&sandbox, &[0]);
}
