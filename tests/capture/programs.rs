//! Programs that are made of another's binary, and programs with variables.

use super::saved;
use crate::harness::{Driver, Sandbox, app};

#[track_caller]
fn captured_on(driver: Driver, case: &str) -> Sandbox {
    let mut sandbox = Sandbox::on(&[driver]);
    sandbox.set("POCL_DEVICES", "basic pthread");
    let application = format!("{} {case}", app("programs"));
    sandbox.capture("-o b", &application).exits(0);
    sandbox
}

/// Asserts that a case replays, and whether its bundle holds source or else a binary.
#[track_caller]
fn assert_replays(driver: Driver, case: &str, holds_source: bool) {
    let sandbox = captured_on(driver, case);
    assert_eq!(saved(&sandbox, "b --dump out"), [0]);
    assert!(sandbox.holds_copy_of("out", "result.bin"));
    let files = sandbox.files("b");
    assert_eq!(files.iter().any(|file| file.ends_with(".cl")), holds_source);
}

test_cases! {
    mod a_binary_is_recorded_as_its_source_if;
    it_is_built_with_its_own_options => assert_replays(Driver::Pocl, "binary_with_its_options", true);
    #[ignore = "needs Intel's runtime, from conda-forge"]
    it_is_an_object_that_is_built => assert_replays(Driver::Intel, "object_built", true);
    #[ignore = "needs Intel's runtime, from conda-forge"]
    it_is_a_library_that_is_built => assert_replays(Driver::Intel, "library_built", true);
    #[ignore = "needs Intel's runtime, from conda-forge"]
    it_is_a_library_that_is_linked => assert_replays(Driver::Intel, "library_linked", true);
    #[ignore = "needs Intel's runtime, from conda-forge"]
    it_was_built_of_a_library => assert_replays(Driver::Intel, "library_built_twice_over", true);
}

#[test]
fn a_binary_that_is_built_with_a_new_option_is_recorded_itself() {
    assert_replays(Driver::Pocl, "binary_with_a_new_option", false);
}

#[track_caller]
fn assert_needs_earlier_launches(case: &str) {
    let sandbox = captured_on(Driver::Pocl7, case);
    assert_eq!(saved(&sandbox, "b -n 2"), [2]);
}

test_cases! {
    mod the_earlier_launches_run_first_for_a_variable;
    #[ignore = "needs program-scope variables, from conda-forge"]
    in_the_default_language => assert_needs_earlier_launches("variable_in_the_default_language");
    #[ignore = "needs program-scope variables, from conda-forge"]
    that_a_macro_declares => assert_needs_earlier_launches("variable_from_a_macro");
}

#[track_caller]
fn assert_has_doubt(case: &str, doubt: &str) {
    let sandbox = captured_on(Driver::Pocl7, case);
    sandbox.clreplay("show b -n 1").exits(0).says(doubt);
}

test_cases! {
    mod a_launch_has_a_doubt_if_a_variable;
    #[ignore = "needs program-scope variables, from conda-forge"]
    may_hold_a_pointer => assert_has_doubt("variable_holds_a_pointer", "may hold a pointer");
    #[ignore = "needs program-scope variables, from conda-forge"]
    is_used_on_two_devices => assert_has_doubt("variable_on_two_devices", "each of its devices");
}

#[test]
#[ignore = "needs Intel's runtime, from conda-forge"]
fn constants_are_no_variables_although_the_driver_counts_them() {
    let sandbox = Sandbox::on(&[Driver::Intel]);
    let application = format!("{} constants_alone", app("programs"));
    sandbox.capture("-o b -n 2", &application).exits(0);
    let shown = sandbox.clreplay("show b").exits(0).stdout;
    assert!(!shown.contains("variables"), "{shown}");
}
