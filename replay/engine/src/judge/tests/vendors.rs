//! Replays of a launch that was captured on another vendor's device.

use super::scene::{RIGHT, Scene, reason};
use crate::verdict::Verdict;
use crate::worker::fake::{FakeDevice, Fault};
use clreplay_format::signature::{Parameter, Space};
use opencl_sys::CL_INVALID_BUILD_OPTIONS;

/// Makes a scene whose program was recorded with `options`. Its device refuses, with `fault`, any
/// option that holds `-nv-` or `odd`.
fn recorded_with(options: &str, fault: Fault) -> Scene {
    let device = FakeDevice::new("here")
        .on_build(move |program| {
            let options = program.options_text();
            if options.contains("-nv-") || options.contains("odd") {
                return Err(fault.clone());
            }
            Ok(())
        })
        .on_signature(|_, _| Some(vec![Parameter::new("told".into(), "float*", Space::Global)]))
        .on_launch(|launch| {
            launch.write(0, &RIGHT);
            Ok(())
        });
    let mut scene = Scene::on(device);
    scene.bundle.program_mut().options = Some(options.into());
    scene
}

fn from_nvidia(options: &str, fault: Fault) -> Scene {
    let mut scene = recorded_with(options, fault);
    scene.record().device.platform = "NVIDIA CUDA".into();
    scene
}

const REFUSAL: Fault = Fault::Refuse(CL_INVALID_BUILD_OPTIONS);

#[test]
fn a_dropped_option_is_noted_for_every_launch_of_one_build() {
    let mut scene = from_nvidia("-cl-nv-verbose", REFUSAL);
    let prepared = scene.replay().prepared.unwrap();
    let builds_before = scene.device.builds();
    let mut replayer = scene.replayer();
    for _ in 0..2 {
        let outcome = replayer.judge(prepared.clone()).outcome;
        assert_eq!(outcome.verdict, Verdict::Identical);
        assert_eq!(
            outcome.notes[0].to_string(),
            "built without -cl-nv-verbose, which is another vendor's option"
        );
    }
    assert_eq!(scene.device.builds(), builds_before + 1);
}

#[test]
fn a_build_without_an_option_is_not_reused_for_a_launch_that_keeps_it() {
    let mut scene = from_nvidia("-cl-nv-verbose", REFUSAL);
    let foreign = scene.replay().prepared.unwrap();
    let mut native = foreign.clone();
    native.launch.device = scene.device.identity();
    let mut replayer = scene.replayer();
    let runs = [&foreign, &native, &foreign].map(|prepared| replayer.run(prepared).is_ok());
    assert_eq!(runs, [true, false, true]);
}

#[test]
fn the_build_that_finds_the_signature_drops_the_option_too() {
    let mut scene = from_nvidia("-cl-nv-verbose", REFUSAL);
    scene.edit();
    let prepared = scene.replay().prepared.unwrap();
    assert_eq!(scene.replayer().signature(&prepared)[0].name, "told");
}

#[test]
fn a_general_option_that_the_user_passes_is_not_dropped() {
    let mut scene = from_nvidia("", REFUSAL);
    scene.options.edits.add_options = Some("-Oodd".into());
    assert_eq!(scene.outcome().verdict, Verdict::BuildFailed);
}

#[test]
fn an_unknown_option_that_is_refused_is_named_and_not_judged() {
    let faults = [
        REFUSAL,
        Fault::Log("error: unknown argument: '-cl-odd'".into()),
        Fault::Log("Couldn't create Clang invocation.".into()),
    ];
    for fault in faults {
        let outcome = from_nvidia("-cl-std=CL1.2 -cl-odd=2 -w", fault).outcome();
        assert_eq!(outcome.verdict, Verdict::Unsupported);
        assert!(reason(&outcome).starts_with("it needs the build option -cl-odd=2"));
    }
}

#[test]
fn an_unknown_option_does_not_excuse_an_ordinary_error() {
    let fault = Fault::Log("options: -cl-odd\nerror: expected ';'".into());
    let outcome = from_nvidia("-cl-odd", fault).outcome();
    assert_eq!(outcome.verdict, Verdict::BuildFailed);
}

#[test]
fn a_refused_option_is_a_failed_build_on_the_capturing_device() {
    let outcome = recorded_with("-cl-odd", REFUSAL).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::BuildFailed);
}
