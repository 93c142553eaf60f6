//! A replay keeps memory on the device and copies only what differs, and its verdicts do not show
//! that.

use crate::harness::{Driver, Sandbox, app, layer};
use std::fs;

/// These are as in `fixtures/apps/kept_memory.c`.
const STEPS: u64 = 22;
const STRAY_STEP: u64 = 19;
const LAUNCH_BYTES: u64 = 18 << 20;

fn captured(driver: Driver, case: &str) -> Sandbox {
    let sandbox = Sandbox::on(&[driver]);
    let application = format!("{} {case}", app("kept_memory"));
    sandbox.capture("-o b", &application).exits(0);
    sandbox
}

/// Makes the device pass for a GPU, whose driver treats the fingerprint kernel as `mode` says.
fn pretend_gpu(sandbox: &mut Sandbox, mode: &str) {
    let log = sandbox.path("gpu.log");
    let _ = fs::remove_file(&log);
    sandbox.set("OPENCL_LAYERS", &layer("gpu_layer"));
    sandbox.set("FINGERPRINTS", mode);
    sandbox.set("GPU_LOG", &log.to_string_lossy());
}

/// Returns the number in each line of the pretended GPU's log that starts with `event`, or 0.
fn logged(sandbox: &Sandbox, event: &str) -> Vec<u64> {
    let log = sandbox.read_to_string("gpu.log");
    let numbers = log.lines().filter_map(|line| line.strip_prefix(event));
    numbers.map(|it| it.trim().parse().unwrap_or(0)).collect()
}

/// Replays with a kernel that strays, and fails unless that launch alone differs.
#[track_caller]
fn assert_only_the_stray_differs(sandbox: &Sandbox, stray: &str, flags: &str) {
    let verdicts = sandbox.verdicts(&format!("b --add-options -DSTRAY={stray} {flags}"), 1);
    for (number, verdict) in verdicts {
        let is_stray = number == STRAY_STEP;
        let expected = if is_stray { "differs" } else { "identical" };
        assert_eq!(verdict, expected, "#{number}");
    }
}

#[test]
fn a_stray_write_fails_its_own_launch_and_no_other() {
    let sandbox = captured(Driver::Pocl, "buffers");
    for stray in ["flip", "swap", "cancel"] {
        assert_only_the_stray_differs(&sandbox, stray, "");
    }
    assert_only_the_stray_differs(&sandbox, "flip", "--read-all");
    assert_only_the_stray_differs(&sandbox, "flip", &format!("-n {STRAY_STEP}"));
}

#[test]
fn a_stray_write_is_found_on_rusticl() {
    assert_only_the_stray_differs(&captured(Driver::Rusticl, "buffers"), "flip", "");
}

#[test]
#[ignore = "needs PoCL 7 and Intel's runtime, from conda-forge"]
fn a_stray_write_is_found_on_the_newer_drivers() {
    for driver in [Driver::Pocl7, Driver::Intel] {
        for case in ["buffers", "svm"] {
            assert_only_the_stray_differs(&captured(driver, case), "flip", "");
        }
    }
}

#[test]
fn a_stray_write_into_svm_is_found_in_place_and_by_our_kernel() {
    let mut sandbox = captured(Driver::Pocl, "svm");
    assert_only_the_stray_differs(&sandbox, "flip", "");
    pretend_gpu(&mut sandbox, "");
    assert_only_the_stray_differs(&sandbox, "flip", "");
    assert!(logged(&sandbox, "scan").len() > 5);
}

#[test]
fn a_gpu_is_scanned_by_our_kernel_and_is_sent_its_inputs_once() {
    let mut sandbox = captured(Driver::Pocl, "buffers");
    for stray in ["flip", "swap", "cancel"] {
        pretend_gpu(&mut sandbox, "");
        assert_only_the_stray_differs(&sandbox, stray, "");
        assert_eq!(logged(&sandbox, "build").len(), 1);
        assert!(logged(&sandbox, "write").iter().sum::<u64>() < 2 * LAUNCH_BYTES);
        assert!(logged(&sandbox, "read").iter().sum::<u64>() < STRAY_STEP * LAUNCH_BYTES);
    }
}

#[test]
fn a_gpu_that_gets_our_kernel_wrong_changes_no_verdict() {
    let mut sandbox = captured(Driver::Pocl, "buffers");
    for mode in ["unbuilt", "wrong", "skipped", "cut_short"] {
        pretend_gpu(&mut sandbox, mode);
        assert_only_the_stray_differs(&sandbox, "flip", "");
    }
}

#[test]
fn read_all_copies_everything_both_ways_and_builds_nothing_of_ours() {
    let mut sandbox = captured(Driver::Pocl, "buffers");
    pretend_gpu(&mut sandbox, "");
    sandbox.clreplay("b --read-all").exits(0);
    assert!(logged(&sandbox, "build").is_empty());
    for direction in ["write", "read"] {
        let bytes: u64 = logged(&sandbox, direction).iter().sum();
        assert_eq!(bytes, STEPS * LAUNCH_BYTES);
    }
}
