//! Crashes, hangs and refusals: how each is reported, and that the next launch still runs.

use super::support::{Rig, TIMEOUTS, launch_on, set_arguments};
use crate::worker::failure::Cause;
use crate::worker::fake::{FakeDevice, Fault};
use crate::worker::{FailureKind, RunFailure, Stage};
use clreplay_format::launch::Value;
use clreplay_format::signature::{Parameter, Space};
use opencl3::error_codes::{CL_INVALID_ARG_SIZE, CL_OUT_OF_RESOURCES};

/// Makes a device on which the first launch has the fault, and later ones run.
fn first_launch_suffers(fault: Fault) -> FakeDevice {
    FakeDevice::new("here").on_launch(move |launch| match launch.earlier_launches {
        0 => Err(fault.clone()),
        _ => Ok(()),
    })
}

/// Returns the failure of a launch with two arguments.
fn failure_on(device: &FakeDevice) -> RunFailure {
    let mut launch = launch_on(device.identity());
    set_arguments(&mut launch, [Value::Null, Value::Null]);
    Rig::new(device).run(&launch).unwrap_err()
}

/// Returns how many processes it takes to have a launch with the fault, and then a sound one.
fn processes_to_get_past(fault: Fault) -> u64 {
    let device = first_launch_suffers(fault);
    let mut rig = Rig::new(&device);
    let launch = launch_on(device.identity());
    rig.run(&launch).unwrap_err();
    rig.run(&launch).unwrap();
    rig.worker.generation()
}

fn with_one_parameter() -> FakeDevice {
    let parameter = Parameter::new("out".into(), "float*", Space::Global);
    FakeDevice::new("here").on_signature(move |_, _| Some(vec![parameter.clone()]))
}

#[test]
fn a_crash_of_the_kernel_names_the_signal() {
    let failure = failure_on(&first_launch_suffers(Fault::Crash));
    assert_eq!(failure.kind(), FailureKind::Crashed);
    assert_eq!(failure.stage, Stage::Running);
    assert_eq!(
        failure.to_string(),
        "the worker process was killed by SIGSEGV while the kernel was running"
    );
}

#[test]
fn a_crash_of_the_compiler_is_told_from_one_of_the_kernel() {
    let failure = failure_on(&FakeDevice::new("here").on_build(|_| Err(Fault::Crash)));
    assert_eq!(failure.kind(), FailureKind::Crashed);
    assert_eq!(failure.stage, Stage::Building);
}

#[test]
fn a_kernel_that_hangs_gets_the_callers_timeout() {
    let failure = failure_on(&first_launch_suffers(Fault::Hang));
    assert_eq!(failure.kind(), FailureKind::TimedOut);
    assert_eq!(
        failure.to_string(),
        "the kernel was running still after 5 s; --timeout sets the limit"
    );
}

#[test]
fn a_compiler_that_hangs_gets_a_timeout_of_its_own() {
    let failure = failure_on(&FakeDevice::new("here").on_build(|_| Err(Fault::Hang)));
    assert_eq!(
        failure.to_string(),
        "the compiler was running still after 600 s; --timeout sets the limit"
    );
}

#[test]
fn a_kernel_that_ends_with_an_error_has_crashed() {
    let failure = failure_on(&first_launch_suffers(Fault::Abort(CL_OUT_OF_RESOURCES)));
    assert_eq!(failure.kind(), FailureKind::Crashed);
    assert_eq!(
        failure.to_string(),
        "the kernel ended with CL_OUT_OF_RESOURCES"
    );
}

#[test]
fn an_error_code_without_a_name_is_given_as_a_number() {
    let failure = failure_on(&first_launch_suffers(Fault::Abort(-4321)));
    assert_eq!(failure.to_string(), "the kernel ended with error -4321");
}

#[test]
fn a_refused_argument_is_named() {
    let device = FakeDevice::new("here").on_argument(|_, index| match index {
        1 => Err(Fault::Refuse(CL_INVALID_ARG_SIZE)),
        _ => Ok(()),
    });
    let failure = failure_on(&device);
    assert_eq!(failure.kind(), FailureKind::Unsupported);
    assert_eq!(failure.stage, Stage::Binding);
    assert_eq!(
        failure.to_string(),
        "the driver refused argument 1: clSetKernelArg failed with CL_INVALID_ARG_SIZE"
    );
}

#[test]
fn a_kernel_with_another_number_of_parameters_is_not_launched() {
    let device = with_one_parameter();
    let cause = Cause::ArgumentCount {
        parameters: 1,
        arguments: 2,
    };
    assert_eq!(failure_on(&device).cause, cause);
    assert_eq!(device.launches(), 0);
}

#[test]
fn a_crashed_process_is_replaced() {
    assert_eq!(processes_to_get_past(Fault::Crash), 2);
}

#[test]
fn a_process_that_hangs_is_replaced() {
    assert_eq!(processes_to_get_past(Fault::Hang), 2);
}

#[test]
fn a_process_whose_kernel_ended_with_an_error_is_replaced() {
    assert_eq!(processes_to_get_past(Fault::Abort(CL_OUT_OF_RESOURCES)), 2);
}

#[test]
fn a_process_that_only_refused_a_launch_is_kept() {
    assert_eq!(processes_to_get_past(Fault::Refuse(CL_OUT_OF_RESOURCES)), 1);
}

#[test]
fn what_was_printed_before_a_crash_is_handed_over_once() {
    let device = FakeDevice::new("here").on_launch(|launch| {
        launch.print("last words");
        Err(Fault::Crash)
    });
    let mut rig = Rig::new(&device);
    rig.run(&launch_on(device.identity())).unwrap_err();
    assert_eq!(rig.worker.take_output(), "last words");
    assert_eq!(rig.worker.take_output(), "");
}

#[test]
fn a_signature_costs_one_build_however_often_it_is_asked_for() {
    let device = with_one_parameter();
    let mut rig = Rig::new(&device);
    for _ in 0..2 {
        let signature = rig
            .worker
            .signature(0, &rig.program, "k", TIMEOUTS)
            .unwrap();
        assert_eq!(signature[0].name, "out");
    }
    assert_eq!(device.builds(), 1);
}
