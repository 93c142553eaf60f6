//! A program is built once, and what a job is told never depends on the jobs before it.

use super::support::{Rig, launch_on, program_with_options};
use crate::worker::fake::{FakeDevice, Fault};
use crate::worker::{FailureKind, Job};
use clreplay_format::launch::Device;
use std::sync::Arc;

/// Builds one program for a launch from each of the devices in turn, on a device without halves.
fn kinds_of_a_failed_build(captured_on: [fn(&FakeDevice) -> Device; 2]) -> [FailureKind; 2] {
    let log = "error: declaring variable of type 'half' is not allowed";
    let device = FakeDevice::new("here").on_build(|_| Err(Fault::Log(log.into())));
    let mut rig = Rig::new(&device);
    let kinds =
        captured_on.map(|captured| rig.run(&launch_on(captured(&device))).unwrap_err().kind());
    assert_eq!(device.builds(), 1);
    kinds
}

fn other_driver(device: &FakeDevice) -> Device {
    Device {
        driver: "another".into(),
        ..device.identity()
    }
}

/// Makes a rig whose kernel adds a byte to its program-scope variables, and prints how many they
/// have.
fn rig_that_counts() -> (FakeDevice, Rig) {
    let device = FakeDevice::new("here").on_launch(|launch| {
        launch.variables.push(0);
        launch.print(&launch.variables.len().to_string());
        Ok(())
    });
    let mut program = program_with_options("");
    program.variables = true;
    let rig = Rig::with_program(&device, program);
    (device, rig)
}

#[test]
fn equal_programs_are_built_once() {
    let device = FakeDevice::new("here");
    let mut rig = Rig::new(&device);
    for options in ["-DA", "-DB", "-DA"] {
        rig.program = Arc::new(program_with_options(options));
        rig.run(&launch_on(device.identity())).unwrap();
    }
    assert_eq!(device.builds(), 2);
}

#[test]
fn a_foreign_launch_does_not_excuse_a_later_one_from_this_device() {
    assert_eq!(
        kinds_of_a_failed_build([other_driver, FakeDevice::identity]),
        [FailureKind::Unsupported, FailureKind::BuildFailed]
    );
}

#[test]
fn a_launch_from_this_device_does_not_condemn_a_later_foreign_one() {
    assert_eq!(
        kinds_of_a_failed_build([FakeDevice::identity, other_driver]),
        [FailureKind::BuildFailed, FailureKind::Unsupported]
    );
}

#[test]
fn variables_last_from_job_to_job_when_they_are_to_be_kept() {
    let (device, mut rig) = rig_that_counts();
    let launch = launch_on(device.identity());
    rig.run(&launch).unwrap();
    let keeping = Job {
        keeps_variables: true,
        ..rig.job(&launch)
    };
    rig.run_job(keeping).unwrap();
    assert_eq!(rig.worker.take_output(), "12");
    assert_eq!(rig.worker.generation(), 1);
}

#[test]
fn fresh_variables_take_a_fresh_process() {
    let (device, mut rig) = rig_that_counts();
    for generation in [1, 2] {
        rig.run(&launch_on(device.identity())).unwrap();
        assert_eq!(rig.worker.take_output(), "1");
        assert_eq!(rig.worker.generation(), generation);
    }
}
