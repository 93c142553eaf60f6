//! Telling a program that needs what the device lacks from one that is broken.

use super::support::{Rig, elsewhere, launch_on, program_with_options};
use crate::worker::api_version::ApiVersion;
use crate::worker::failure::{Cause, Feature};
use crate::worker::fake::{FakeDevice, Fault};
use crate::worker::{FailureKind, RunFailure, Stage};
use clreplay_format::program::{Code, Program};
use opencl3::error_codes::CL_INVALID_BUILD_OPTIONS;

const NO_DOUBLES: &str = "k.cl:1:2: error: use of type 'double' requires support";

/// Makes a device without extensions, on which every build fails.
fn failing_with(fault: Fault) -> FakeDevice {
    let mut device = FakeDevice::new("here").on_build(move |_| Err(fault.clone()));
    device.info.extensions.clear();
    device
}

fn logging(log: &str) -> FakeDevice {
    failing_with(Fault::Log(log.into()))
}

/// Returns the failure of a launch that was captured on another platform.
fn failure_of(device: &FakeDevice, program: Program) -> RunFailure {
    let result = Rig::with_program(device, program).run(&launch_on(elsewhere()));
    result.unwrap_err()
}

/// Returns what the device is found to lack, or `None` if the build simply counts as failed.
fn lacking(device: &FakeDevice, program: Program) -> Option<Feature> {
    let failure = failure_of(device, program);
    assert_eq!(failure.stage, Stage::Building);
    match failure.cause {
        Cause::Lacks { feature, .. } => Some(feature),
        Cause::Compiler { .. } => None,
        other => panic!("the cause is {other:?}"),
    }
}

fn lacking_by_log(log: &str) -> Option<Feature> {
    lacking(&logging(log), program_with_options(""))
}

fn program_of(code: Code) -> Program {
    Program {
        code,
        ..program_with_options("")
    }
}

fn binary() -> Program {
    program_of(Code::Binary { binary: [1].into() })
}

#[test]
fn a_lack_is_worded_with_advice_and_keeps_the_log() {
    let failure = failure_of(&logging(NO_DOUBLES), program_with_options(""));
    let reason = "it needs cl_khr_fp64 (double precision), which \"here\" lacks";
    assert_eq!(failure.kind(), FailureKind::Unsupported);
    assert_eq!(
        failure.to_string(),
        format!("{reason}; pick another with --device")
    );
    assert_eq!(failure.without_advice(), reason);
    assert_eq!(failure.log, NO_DOUBLES);
}

#[test]
fn an_ordinary_error_is_a_failed_build() {
    let failure = failure_of(&logging("error: expected ';'"), program_with_options(""));
    assert_eq!(failure.kind(), FailureKind::BuildFailed);
    assert_eq!(
        failure.to_string(),
        "the build failed with CL_BUILD_PROGRAM_FAILURE"
    );
}

#[test]
fn nothing_is_lacking_on_the_capturing_device() {
    let device = logging(NO_DOUBLES);
    let failure = Rig::new(&device)
        .run(&launch_on(device.identity()))
        .unwrap_err();
    assert_eq!(failure.kind(), FailureKind::BuildFailed);
}

#[test]
fn an_error_about_a_type_that_the_device_has_is_no_lack() {
    let mut device = logging(NO_DOUBLES);
    device.info.extensions.push("cl_khr_fp64".into());
    assert_eq!(lacking(&device, program_with_options("")), None);
}

#[test]
fn a_quoted_vector_type_shows_a_lack_of_its_scalar() {
    let feature = lacking_by_log("error: unknown type name 'half4'");
    assert_eq!(feature, Some(Feature::HalfPrecision));
}

#[test]
fn a_spirv_capability_shows_a_lack_of_its_type() {
    let feature = lacking_by_log("ERROR: Unsupported capability SpvCapabilityFloat64");
    assert_eq!(feature, Some(Feature::DoublePrecision));
}

#[test]
fn the_name_of_a_type_in_plain_english_is_no_lack() {
    assert_eq!(lacking_by_log("error: missing double quote"), None);
}

#[test]
fn a_warning_is_no_lack() {
    let log = "warning: unsupported OpenCL extension 'cl_khr_fp64'\nerror: expected ';'";
    assert_eq!(lacking_by_log(log), None);
}

#[test]
fn the_compilers_guess_at_a_misspelt_name_is_no_lack() {
    let log = "error: use of undeclared identifier 'hal'; did you mean 'half'?";
    assert_eq!(lacking_by_log(log), None);
}

#[test]
fn an_extension_that_an_error_names_is_lacking() {
    let feature = lacking_by_log("error: this needs cl_khr_subgroups support");
    assert_eq!(feature, Some(Feature::Extension("cl_khr_subgroups".into())));
}

#[test]
fn an_extension_that_the_device_has_is_not_lacking() {
    let mut device = logging("error: this needs cl_khr_subgroups to be enabled");
    device.info.extensions.push("cl_khr_subgroups".into());
    assert_eq!(lacking(&device, program_with_options("")), None);
}

#[test]
fn pointers_in_structs_can_be_lacking() {
    let feature = lacking_by_log("error: struct kernel parameters may not contain pointers");
    assert_eq!(feature, Some(Feature::PointersInStructs));
}

#[test]
fn variables_are_lacking_only_for_a_program_that_has_them() {
    let device = logging("error: program scope variable must reside in constant address space");
    let mut program = program_with_options("");
    assert_eq!(lacking(&device, program.clone()), None);
    program.variables = true;
    assert_eq!(
        lacking(&device, program),
        Some(Feature::ProgramScopeVariables)
    );
}

#[test]
fn refused_options_show_a_lack_of_the_language_version() {
    let device = failing_with(Fault::Refuse(CL_INVALID_BUILD_OPTIONS));
    let feature = lacking(&device, program_with_options("-w -cl-std=CL2.0"));
    assert_eq!(feature, Some(Feature::LanguageVersion("CL2.0".into())));
}

#[test]
fn refused_options_without_a_language_version_are_no_lack() {
    let device = failing_with(Fault::Refuse(CL_INVALID_BUILD_OPTIONS));
    assert_eq!(lacking(&device, program_with_options("-w")), None);
}

#[test]
fn a_log_can_show_a_lack_of_the_language_version() {
    let device = logging("the device does not support that OpenCL C version");
    let feature = lacking(&device, program_with_options("-cl-std=CL3.0"));
    assert_eq!(feature, Some(Feature::LanguageVersion("CL3.0".into())));
}

#[test]
fn a_language_version_does_not_excuse_an_ordinary_error() {
    let device = logging("error: expected ';'");
    assert_eq!(
        lacking(&device, program_with_options("-cl-std=CL3.0")),
        None
    );
}

#[test]
fn spirv_is_not_given_to_a_device_that_lacks_it() {
    let mut device = FakeDevice::new("here");
    device.info.spirv = false;
    let program = program_of(Code::Il {
        module: [1].into(),
        constants: Vec::new(),
    });
    assert_eq!(lacking(&device, program), Some(Feature::SpirV));
    assert_eq!(device.builds(), 0);
}

#[test]
fn a_binary_is_not_given_to_another_platform() {
    let device = FakeDevice::new("here");
    let failure = failure_of(&device, binary());
    assert_eq!(failure.cause, Cause::ForeignBinary(elsewhere().into()));
    assert_eq!(device.builds(), 0);
}

#[test]
fn a_binary_from_an_unknown_driver_is_tried() {
    let mut imported = elsewhere();
    imported.driver.clear();
    let mut rig = Rig::with_program(&FakeDevice::new("here"), binary());
    assert!(rig.run(&launch_on(imported)).is_ok());
}

#[test]
fn a_binary_that_another_version_of_its_driver_rejects_is_foreign() {
    let device = logging("invalid binary");
    let mut captured = device.identity();
    captured.driver = "0.9".into();
    let result = Rig::with_program(&device, binary()).run(&launch_on(captured.clone()));
    assert_eq!(
        result.unwrap_err().cause,
        Cause::ForeignBinary(captured.into())
    );
}

#[test]
fn a_linked_program_is_not_given_to_a_driver_of_opencl_1_1() {
    let mut device = FakeDevice::new("here");
    device.info.device.version = "OpenCL 1.1 old".into();
    let inputs = vec![program_with_options("")];
    let program = program_of(Code::Linked { inputs });
    let expected = Feature::Api(ApiVersion::V1_2);
    assert_eq!(lacking(&device, program), Some(expected));
}
