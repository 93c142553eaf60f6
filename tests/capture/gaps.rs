//! What cannot be captured, or cannot run on a device, is named and is never a pass.

use super::saved;
use crate::harness::{Driver, Sandbox, app};

#[track_caller]
fn is_a_named_gap(driver: Driver, scene: &str, status: i32, words: &str) {
    let sandbox = Sandbox::on(&[driver]);
    sandbox
        .clreplay(&format!("capture -o b -- {} {scene}", app("scenes")))
        .exits(status)
        .says(words);
    sandbox
        .clreplay("b --timeout 3")
        .exits(125)
        .says("1 unsupported")
        .says(words);
}

#[test]
fn a_pointer_to_the_applications_own_memory_explains_the_crash() {
    is_a_named_gap(
        Driver::Pocl,
        "host_pointer_in_struct",
        0,
        "pointer to system memory",
    );
}

#[test]
fn a_kernel_that_waits_for_the_host_does_not_deadlock_the_capture() {
    is_a_named_gap(Driver::Pocl, "kernel_waits_for_host", 0, "SVM atomics");
}

#[test]
#[ignore = "needs pipes, device-side enqueue and system SVM, from conda-forge"]
fn pipes_device_enqueue_and_system_svm_are_gaps() {
    is_a_named_gap(Driver::Intel, "pipes", 125, "is a pipe");
    is_a_named_gap(Driver::Intel, "device_enqueue", 125, "device-side enqueue");
    is_a_named_gap(Driver::Intel, "system_svm", 125, "system SVM");
}

#[test]
#[ignore = "needs program-scope variables, from conda-forge"]
fn program_scope_variables_need_the_earlier_launches() {
    let (sandbox, patterns) = (Sandbox::on(&[Driver::Intel]), app("patterns"));
    sandbox
        .clreplay(&format!(
            "capture -o all -- {patterns} program_scope_variable"
        ))
        .exits(0);
    assert_eq!(saved(&sandbox, "all -n 2"), [2]);
    sandbox
        .clreplay(&format!(
            "capture -o last -n 2 -- {patterns} program_scope_variable"
        ))
        .says("program-scope variables");
    sandbox
        .clreplay("last")
        .exits(125)
        .says("program-scope variables");
}

#[test]
fn another_device_says_what_it_lacks() {
    let mut sandbox = Sandbox::new();
    let needs = [
        ("scenes", "doubles", "cl_khr_fp64"),
        ("scenes", "wide_group", "work-group size of 4096"),
        ("cases", "svm_pointers_in_memory", "shared virtual memory"),
    ];
    for (name, scene, words) in needs {
        sandbox
            .switch_to(&[Driver::Pocl])
            .clreplay(&format!("capture -o {scene} -- {} {scene}", app(name)))
            .exits(0);
        sandbox
            .switch_to(&[Driver::Rusticl])
            .clreplay(scene)
            .exits(125)
            .says(words)
            .says("llvmpipe");
    }
    // With both at hand, the capture's own device is the default.
    sandbox
        .switch_to(&[Driver::Rusticl, Driver::Pocl])
        .clreplay("doubles")
        .exits(0);
    sandbox.clreplay("doubles -d LLVMpipe").exits(125);
    sandbox
        .clreplay("doubles -d voodoo")
        .exits(125)
        .says("no device matches `voodoo`");
}

#[test]
fn a_cached_binary_ties_the_bundle_to_its_driver_unless_it_is_rejected() {
    let (mut sandbox, scenes) = (Sandbox::new(), app("scenes"));
    sandbox.run(&scenes, &["cached"]).exits(0);
    sandbox
        .clreplay(&format!("capture -o tied -- {scenes} cached"))
        .exits(0)
        .says("--reject-binaries");
    sandbox
        .clreplay(&format!(
            "capture -o free --reject-binaries -- {scenes} cached"
        ))
        .exits(0);
    assert_eq!(saved(&sandbox, "tied"), [0]);
    sandbox
        .switch_to(&[Driver::Rusticl])
        .clreplay("tied")
        .exits(125)
        .says("its program is a binary");
    assert_eq!(saved(&sandbox, "free"), [0]);
}
