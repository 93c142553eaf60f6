//! A program is built once, and what a job is told never depends on the jobs before it.

use super::support::{Rig, TIMEOUTS, launch_on, program_with_options};
use crate::worker::builds::CAPACITY;
use crate::worker::fake::{FakeDevice, Fault};
use crate::worker::{FailureKind, Job};
use clreplay_format::launch::Device;
use clreplay_format::program::{Code, Program, Source};
use clreplay_format::signature::{Parameter, Space};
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

/// Returns how many builds it takes to go three times round this many programs.
fn builds_to_go_round(programs: usize) -> usize {
    let device = FakeDevice::new("here");
    let mut rig = Rig::new(&device);
    for turn in 0..3 * programs {
        rig.program = Arc::new(program_with_options(&format!("-DN={}", turn % programs)));
        rig.run(&launch_on(device.identity())).unwrap();
    }
    device.builds()
}

#[test]
fn launches_that_go_round_a_thousand_programs_build_each_once() {
    assert_eq!(builds_to_go_round(1000), 1000);
}

#[test]
fn no_program_is_built_more_than_twice_however_many_there_are() {
    let programs = CAPACITY + 10;
    assert!(builds_to_go_round(programs) <= 2 * programs);
}

/// Returns how many builds it takes to learn the signatures of the kernels `a`, `b` and `c` of a
/// source, each of which takes a pointer to the type of its own name: `a_t`.
fn builds_for_types(declarations: &str) -> usize {
    let device = FakeDevice::new("here").on_signature(|_, kernel| {
        let type_name = format!("{kernel}_t*");
        Some(vec![Parameter::new("p".into(), &type_name, Space::Global)])
    });
    let kernels = ["a", "b", "c"];
    let definitions = kernels.map(|name| format!("kernel void {name}(global {name}_t *p) {{}}"));
    let text = format!("{declarations}\n{}", definitions.join("\n"));
    let program = Program {
        code: Code::Source(Source::new(text.as_bytes().into())),
        ..program_with_options("")
    };
    let mut rig = Rig::with_program(&device, program);
    for kernel in kernels {
        let signature = rig.worker.signature(0, &rig.program, kernel, TIMEOUTS);
        assert_eq!(signature.unwrap()[0].type_name, format!("{kernel}_t*"));
    }
    assert_eq!(rig.worker.signature(0, &rig.program, "d", TIMEOUTS), None);
    device.builds()
}

#[test]
fn one_build_tells_the_types_of_all_the_kernels_of_a_program() {
    let declarations = "typedef int a_t; typedef float b_t; typedef struct { int n; } c_t;";
    assert_eq!(builds_for_types(declarations), 1);
}

#[test]
fn typedefs_that_macros_make_take_one_more_build_for_all_kernels() {
    assert_eq!(builds_for_types("TYPE(a) TYPE(b) TYPE(c)"), 2);
}
