//! Each case of `fixtures/apps/cases.c` passes when exported, and fails once its kernel is broken.

use super::programs::{COMPILE, capture_case, export_c, replace_once, run_c, run_python};
use crate::harness::{Driver, Sandbox, app};
use rayon::prelude::*;

const BEYOND_PYOPENCL: [&str; 2] = ["svm_pointers_in_memory", "usm_pointer_in_struct"];

fn check_case(case: &str, driver: Driver) {
    let sandbox = Sandbox::on(&[driver]);
    capture_case(&sandbox, case);

    export_c(&sandbox, "");
    run_c(&sandbox, "").exits(0).says("PASSED");

    let python_export = sandbox.clreplay("export bundle --format python -o python");
    if BEYOND_PYOPENCL.contains(&case) {
        python_export.exits(125).says("PyOpenCL cannot express");
        assert!(!sandbox.path("python").exists());
    } else {
        python_export.exits(0);
        run_python(&sandbox, "").exits(0).says("PASSED");
    }

    break_c_export(&sandbox);
    run_c(&sandbox, "").exits(1).says("differ");
}

/// Makes the kernel do nothing, or if there is no source to edit, runs only its first work-item.
fn break_c_export(sandbox: &Sandbox) {
    let mut sources = sandbox.files("c");
    sources.retain(|file| file.ends_with(".cl"));
    if sources.is_empty() {
        let one_item = "global = (const size_t[]){1}; //";
        replace_once(sandbox, "c/main.c", "global = ", one_item);
        sandbox.shell(&format!("cd c; {COMPILE}")).exits(0);
    }
    for file in sources {
        let mut text = sandbox.read_to_string(&file);
        if let Some(kernel) = text.find("void target") {
            let body = kernel + text[kernel..].find('{').unwrap() + 1;
            text.insert_str(body, " return; ");
            sandbox.write(&file, text);
        }
    }
}

test_cases! {
    mod an_export_passes_and_fails_once_its_kernel_is_broken;
    with_by_value_arguments => check_case("by_value_arguments", Driver::Pocl);
    with_sub_buffers => check_case("sub_buffers", Driver::Pocl);
    with_headers_on_disk => check_case("headers_on_disk", Driver::Pocl);
    compiled_and_linked => check_case("compiled_and_linked", Driver::Pocl);
    from_a_binary => check_case("from_binary", Driver::Pocl);
    with_a_sampler_and_an_image => check_case("normalized_sampler_to_image", Driver::Pocl);
    with_pointers_in_memory => check_case("svm_pointers_in_memory", Driver::Pocl);
}

/// Returns the first driver that can run a case.
fn driver_for(case: &str) -> Driver {
    if case.starts_with("spirv") || case.starts_with("usm") {
        Driver::Pocl7
    } else {
        Driver::Pocl
    }
}

/// Checks all the cases that are for `driver`. The application lists them, so none is forgotten.
fn check_every_case_for(driver: Driver) {
    let listing = Sandbox::new().shell(&app("cases")).exits(0);
    let mut cases: Vec<&str> = listing.stdout.lines().collect();
    cases.retain(|case| driver_for(case) == driver);
    assert!(!cases.is_empty(), "the application lists no such case");
    cases.par_iter().for_each(|case| check_case(case, driver));
}

#[test]
#[ignore = "slow"]
fn exhaustive_every_case_passes_and_fails_once_its_kernel_is_broken() {
    check_every_case_for(Driver::Pocl);
}

#[test]
#[ignore = "needs PoCL 7 from conda-forge"]
fn spirv_and_usm_pass_and_fail_once_their_kernels_are_broken() {
    check_every_case_for(Driver::Pocl7);
}
