//! Captures that depend on the habits of one driver, or that are replayed on another.

use super::saved;
use crate::harness::{Driver, Sandbox, app};

/// Captures a case of `patterns.c` into the bundle `b`.
fn capture_pattern(driver: Driver, case: &str) -> Sandbox {
    let sandbox = Sandbox::on(&[driver]);
    let command = format!("capture -o b -- {} {case}", app("patterns"));
    sandbox.clreplay(&command).exits(0);
    sandbox
}

// Rusticl runs commands in batches, which staged reads could deadlock. `gated_across_queues` is
// left out, since rusticl 22.3 gets it wrong without capture too.

#[test]
fn a_launch_from_a_callback_is_captured_on_a_driver_that_batches_commands() {
    let sandbox = capture_pattern(Driver::Rusticl, "launched_from_a_callback");
    assert_eq!(saved(&sandbox, "b").len(), 1);
}

#[test]
fn launches_behind_one_event_are_captured_on_a_driver_that_batches_commands() {
    let sandbox = capture_pattern(Driver::Rusticl, "many_launches_behind_one_event_then_exit");
    assert_eq!(saved(&sandbox, "b").len(), 50);
}

#[test]
fn sub_buffers_replay_on_a_device_with_coarser_alignment() {
    let mut sandbox = capture_pattern(Driver::Pocl, "finely_aligned_sub_buffers");
    sandbox.switch_to(&[Driver::Rusticl]);
    sandbox
        .clreplay("b")
        .exits(0)
        .says("argument 1 ran on a copy");
}

/// Checks that a case which uses an extension of PoCL 7 replays there, and on a driver without it.
fn replays_with_and_without_extension(case: &str) {
    let mut sandbox = capture_pattern(Driver::Pocl7, case);
    let with_extension = saved(&sandbox, "b");
    sandbox.switch_to(&[Driver::Pocl]);
    assert_eq!(saved(&sandbox, "b"), with_extension);
}

#[test]
#[ignore = "needs device addresses, from conda-forge"]
fn device_addresses_replay_on_a_driver_without_them() {
    replays_with_and_without_extension("device_address");
}

#[test]
#[ignore = "needs command buffers, from conda-forge"]
fn command_buffers_replay_on_a_driver_without_them() {
    replays_with_and_without_extension("command_buffer_of_several_commands");
}

#[test]
#[ignore = "needs USM, from conda-forge"]
fn usm_replays_on_a_driver_without_it() {
    replays_with_and_without_extension("usm_of_each_kind");
}
