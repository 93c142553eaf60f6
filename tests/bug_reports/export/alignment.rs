//! A kernel that writes the low bits of its memory's address writes the same in a replay and in
//! both exported programs.

use super::programs::{assert_both_exit, export_both, export_c, run_c};
use crate::harness::{Driver, Sandbox, app};

fn captured(case: &str, driver: Driver) -> Sandbox {
    let sandbox = Sandbox::on(&[driver]);
    let application = format!("{} {case}", app("placed_memory"));
    sandbox.capture("-o bundle", &application).exits(0);
    sandbox
}

fn assert_replays(sandbox: &Sandbox) {
    assert_eq!(sandbox.verdicts("bundle", 0), [(0, "identical".into())]);
}

fn assert_kept_in_replay(case: &str) {
    assert_replays(&captured(case, Driver::Pocl));
}

fn assert_kept_everywhere(case: &str) {
    let sandbox = captured(case, Driver::Pocl);
    assert_replays(&sandbox);
    export_both(&sandbox, "");
    assert_both_exit(&sandbox, "", 0);
}

test_cases! {
    mod alignment_is_kept;
    of_an_aligned_array => assert_kept_in_replay("aligned_array");
    of_a_misaligned_array => assert_kept_everywhere("misaligned_array");
    of_a_part_of_an_array => assert_kept_in_replay("part_of_an_array");
    inside_a_pool => assert_kept_everywhere("tile_in_a_pool");
    under_a_buffer => assert_kept_everywhere("buffer_on_a_tile");
}

/// Python cannot use device addresses, so this tries a replay and the C program, and both again on
/// a driver where SVM stands in.
fn assert_kept_with_device_address(case: &str) {
    let mut sandbox = captured(case, Driver::Pocl7);
    export_c(&sandbox, "");
    for driver in [Driver::Pocl7, Driver::Pocl] {
        sandbox.switch_to(&[driver]);
        assert_replays(&sandbox);
        run_c(&sandbox, "").exits(0);
    }
}

#[test]
#[ignore = "needs device addresses, from conda-forge"]
fn alignment_is_kept_in_a_buffer_with_a_device_address() {
    assert_kept_with_device_address("pointer_to_an_addressed_tile");
    assert_kept_with_device_address("sub_buffer_on_an_addressed_tile");
    assert_kept_with_device_address("kernel_that_finds_an_addressed_tile");
}

#[test]
#[ignore = "needs USM, from conda-forge"]
fn an_alignment_that_was_asked_for_is_kept_on_a_driver_that_would_refuse_it() {
    for case in ["usm_that_asks_for_a_page", "buffer_on_such_usm"] {
        let mut sandbox = captured(case, Driver::Intel);
        assert_replays(&sandbox);
        assert_replays(sandbox.switch_to(&[Driver::Pocl]));
    }
}

#[test]
#[ignore = "needs Intel's runtime, from conda-forge"]
fn parts_of_an_array_keep_their_places_on_a_driver_that_misreports_them() {
    for case in ["part_of_an_array", "two_parts_of_an_array"] {
        assert_replays(&captured(case, Driver::Intel));
    }
}
