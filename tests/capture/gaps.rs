//! What cannot be captured, or cannot run on a device, is named and is never a pass.

use super::{saved, scene};
use crate::harness::{Driver, Sandbox, app};

/// Asserts that a scene's capture ends with `status`, and that its replay is unsupported. Both must
/// name the cause in these words.
#[track_caller]
fn assert_is_named(driver: Driver, name: &str, status: i32, cause: &str) {
    let sandbox = Sandbox::on(&[driver]);
    sandbox
        .capture("-o b", &scene(name))
        .exits(status)
        .says(cause);
    let replayed = sandbox.clreplay("b --timeout 3").exits(125);
    replayed.says("1 unsupported").says(cause);
}

#[test]
fn a_pointer_to_the_applications_own_memory_explains_the_crash() {
    let cause = "pointer to system memory";
    assert_is_named(Driver::Pocl, "host_pointer_in_struct", 0, cause);
}

#[test]
fn a_kernel_that_waits_for_the_host_does_not_deadlock_the_capture() {
    assert_is_named(Driver::Pocl, "kernel_waits_for_host", 0, "SVM atomics");
}

test_cases! {
    mod a_launch_has_a_gap_if_it_uses;
    #[ignore = "needs pipes, from conda-forge"]
    a_pipe => assert_is_named(Driver::Intel, "pipes", 125, "is a pipe");
    #[ignore = "needs device-side enqueue, from conda-forge"]
    a_device_queue => assert_is_named(Driver::Intel, "device_enqueue", 125, "device-side enqueue");
    #[ignore = "needs system SVM, from conda-forge"]
    system_svm => assert_is_named(Driver::Intel, "system_svm", 125, "system SVM");
}

#[test]
#[ignore = "needs program-scope variables, from conda-forge"]
fn program_scope_variables_need_the_earlier_launches() {
    let sandbox = Sandbox::on(&[Driver::Intel]);
    let application = format!("{} program_scope_variable", app("patterns"));
    sandbox.capture("-o all", &application).exits(0);
    assert_eq!(saved(&sandbox, "all -n 2"), [2]);

    let cause = "program-scope variables";
    sandbox.capture("-o last -n 2", &application).says(cause);
    sandbox.clreplay("last").exits(125).says(cause);
}

/// Asserts that what was captured on PoCL is not judged on rusticl, whose device lacks the feature.
#[track_caller]
fn assert_rusticl_lacks(fixture: &str, case: &str, feature: &str) {
    let mut sandbox = Sandbox::new();
    sandbox
        .capture("-o b", &format!("{} {case}", app(fixture)))
        .exits(0);
    sandbox.switch_to(&[Driver::Rusticl]);
    sandbox
        .clreplay("b")
        .exits(125)
        .says(feature)
        .says("llvmpipe");
}

test_cases! {
    mod another_device_says_that_it_lacks;
    doubles => assert_rusticl_lacks("scenes", "doubles", "cl_khr_fp64");
    large_groups => assert_rusticl_lacks("scenes", "wide_group", "work-group size of 4096");
    svm => assert_rusticl_lacks("cases", "svm_pointers_in_memory", "shared virtual memory");
}

#[test]
fn the_device_of_the_capture_is_the_default_and_another_can_be_named() {
    let mut sandbox = Sandbox::new();
    sandbox.capture("-o b", &scene("doubles")).exits(0);
    sandbox.switch_to(&[Driver::Rusticl, Driver::Pocl]);
    sandbox.clreplay("b").exits(0);
    sandbox.clreplay("b -d LLVMpipe").exits(125);
    let unknown = sandbox.clreplay("b -d voodoo");
    unknown.exits(125).says("no device matches `voodoo`");
}

#[test]
fn a_cached_binary_ties_the_bundle_to_its_driver_unless_it_is_rejected() {
    let mut sandbox = Sandbox::new();
    let application = scene("cached");
    // The first run fills the application's cache.
    sandbox.shell(&application).exits(0);
    sandbox
        .capture("-o tied", &application)
        .exits(0)
        .says("--reject-binaries");
    sandbox
        .capture("-o free --reject-binaries", &application)
        .exits(0);
    assert_eq!(saved(&sandbox, "tied"), [0]);

    sandbox.switch_to(&[Driver::Rusticl]);
    sandbox
        .clreplay("tied")
        .exits(125)
        .says("its program is a binary");
    assert_eq!(saved(&sandbox, "free"), [0]);
}
