//! Dropping the options of other vendors.

use super::support::{binary, linked};
use crate::build::{drop_foreign_options, has_vendor_options};
use clreplay_format::launch::Device;

fn on(platform: &str) -> Device {
    Device {
        platform: platform.into(),
        ..Device::default()
    }
}

/// Returns the options that are left when a program moves from one platform to another.
fn kept(options: &str, captured: &str, target: &str) -> String {
    let program = binary(options);
    let portable = drop_foreign_options(&program, &on(captured), &on(target));
    let words: Vec<_> = portable.program.options_text().split_whitespace().collect();
    words.join(" ")
}

#[test]
fn another_vendors_option_is_dropped_with_a_note() {
    let program = binary("-w -cl-nv-verbose");
    let portable = drop_foreign_options(&program, &on("NVIDIA CUDA"), &on("rusticl"));
    assert_eq!(portable.program.options_text(), "-w ");
    let notes: Vec<_> = portable.dropped.iter().map(ToString::to_string).collect();
    assert_eq!(
        notes,
        ["built without -cl-nv-verbose, which is another vendor's option"]
    );
}

#[test]
fn the_target_vendors_option_is_kept() {
    let options = "-cl-nv-verbose -cl-intel-no-prera -legacy";
    assert_eq!(
        kept(options, "NVIDIA CUDA", "Intel(R) OpenCL"),
        "-cl-intel-no-prera"
    );
}

#[test]
fn every_option_is_kept_on_the_capturing_platform() {
    assert_eq!(
        kept("-cl-nv-verbose", "rusticl", "rusticl"),
        "-cl-nv-verbose"
    );
}

#[test]
fn a_vendors_option_is_seen_in_any_part_of_a_program() {
    assert!(has_vendor_options(&linked([
        binary("-w"),
        binary("-ze-opt-disable")
    ])));
    assert!(!has_vendor_options(&linked([
        binary("-w"),
        binary("-cl-opt-disable")
    ])));
}
