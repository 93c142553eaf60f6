//! The verdict of a launch that is run once, as it was recorded.

use super::scene::{ONE_ULP_OFF, RIGHT, Scene, WRONG, outputs, reason};
use crate::judge::Reason;
use crate::verdict::{Status, Verdict};
use crate::worker::fake::{FakeDevice, Fault};
use clreplay_format::launch::{Gap, Launch};
use clreplay_format::memory::ChunkId;
use opencl_sys::CL_INVALID_WORK_GROUP_SIZE;

#[test]
fn outputs_that_equal_the_reference_are_identical() {
    let outcome = Scene::with_runs([Ok(RIGHT)]).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Identical);
    assert!(outcome.is_unremarkable());
}

#[test]
fn the_least_difference_differs_by_default() {
    let outcome = Scene::with_runs([Ok(ONE_ULP_OFF)]).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Differs);
    assert_eq!(outcome.differences[0].name, "data");
    assert_eq!(outcome.differences[0].tally.differing, 1);
}

#[test]
fn a_difference_within_the_tolerance_is_close() {
    let mut scene = Scene::with_runs([Ok(ONE_ULP_OFF)]);
    scene.options.tolerance.ulp = Some(1);
    assert_eq!(scene.record_and_judge().verdict, Verdict::Close);
}

#[test]
fn a_difference_beyond_the_tolerance_differs() {
    let mut scene = Scene::with_runs([Ok(WRONG)]);
    scene.options.tolerance.ulp = Some(1);
    assert_eq!(scene.record_and_judge().verdict, Verdict::Differs);
}

#[test]
fn a_difference_that_a_rule_ignores_is_close() {
    let mut scene = Scene::with_runs([Ok(WRONG)]);
    let rules = "[[rule]]\nargument = 'data'\nignore = '3'";
    scene.bundle.rules(rules);
    assert_eq!(scene.record_and_judge().verdict, Verdict::Close);
}

#[test]
fn a_launch_without_a_reference_is_unchecked() {
    let mut scene = Scene::with_runs([Ok(RIGHT)]);
    scene.record_unfinished();
    let outcome = scene.outcome();
    assert_eq!(outcome.verdict, Verdict::Unchecked);
    assert!(matches!(outcome.reason, Some(Reason::NoReference)));
    assert!(outcome.is_excusable());
}

#[test]
fn a_saved_build_that_builds_here_is_unchecked() {
    let mut scene = Scene::on(FakeDevice::new("fake"));
    *scene.record() = Launch {
        device: scene.device.identity(),
        ..Launch::default()
    };
    let outcome = scene.outcome();
    assert_eq!(outcome.verdict, Verdict::Unchecked);
    assert!(matches!(outcome.reason, Some(Reason::OnlyBuilt)));
}

#[test]
fn a_kernel_that_ends_the_worker_has_crashed() {
    let outcome = Scene::with_runs([Err(Fault::Crash)]).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Crashed);
}

#[test]
fn a_kernel_that_hangs_has_timed_out() {
    let outcome = Scene::with_runs([Err(Fault::Hang)]).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::TimedOut);
}

#[test]
fn a_program_that_does_not_compile_fails_with_its_log() {
    let device = FakeDevice::new("fake").on_build(|_| Err(Fault::Log("error: no".into())));
    let outcome = Scene::on(device).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::BuildFailed);
    assert_eq!(outcome.log, "error: no");
}

#[test]
fn a_launch_that_the_device_refuses_is_unsupported() {
    let refusal = Fault::Refuse(CL_INVALID_WORK_GROUP_SIZE);
    let outcome = Scene::with_runs([Err(refusal)]).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Unsupported);
    assert!(outcome.is_excusable());
}

#[test]
fn a_launch_with_a_gap_is_unsupported_and_never_run() {
    let mut scene = Scene::with_runs([Ok(RIGHT)]);
    scene.record().gaps.push(Gap::SystemSvm);
    let outcome = scene.outcome();
    assert_eq!(outcome.verdict, Verdict::Unsupported);
    assert_eq!(
        reason(&outcome),
        "the capture has a gap: it uses system SVM, whose extent is unknown"
    );
    assert_eq!(scene.device.launches(), 0);
}

#[test]
fn a_bundle_of_hashes_is_unsupported_beyond_excuse() {
    let mut scene = Scene::with_runs([Ok(RIGHT)]);
    scene.bundle.manifest_mut().hashes_only = true;
    let outcome = scene.record_and_judge();
    assert_eq!(outcome.status(), Status::NotJudged);
    assert!(!outcome.is_excusable());
}

#[test]
fn a_launch_whose_inputs_are_missing_is_an_error() {
    let mut scene = Scene::with_runs([Ok(RIGHT)]);
    scene.record().allocations[0].before = vec![Some(ChunkId::sha256(b"not stored"))];
    assert_eq!(scene.outcome().verdict, Verdict::Error);
}

#[test]
fn a_launch_whose_reference_is_missing_is_an_error() {
    let mut scene = Scene::with_runs([Ok(RIGHT)]);
    scene.record().allocations[0].after = Some(vec![Some(ChunkId::sha256(b"not stored"))]);
    assert_eq!(scene.outcome().verdict, Verdict::Error);
}

#[test]
fn recorded_options_that_need_consent_are_an_error_and_never_built() {
    let mut scene = Scene::with_runs([Ok(RIGHT)]);
    scene.bundle.program_mut().options = Some("-fplugin=x".into());
    assert_eq!(scene.record_and_judge().verdict, Verdict::Error);
    assert_eq!(scene.device.builds(), 0);
}

#[test]
fn what_the_kernel_prints_is_the_log() {
    let mut scene = Scene::with_kernel(|launch| {
        launch.print("hello");
        Ok(RIGHT)
    });
    assert_eq!(scene.record_and_judge().log, "hello");
}

#[test]
fn outputs_outlast_later_replays_and_the_replayer() {
    let mut scene = Scene::with_runs([Ok(WRONG), Ok(ONE_ULP_OFF)]);
    scene.options.runs = 1;
    scene.record();
    let input = scene.bundle.open();
    let entry = input.bundle.manifest.entries()[0];
    let mut replayer = scene.replayer();

    let first = replayer.replay(&input, entry, &scene.options);
    let second = replayer.replay(&input, entry, &scene.options);
    drop(replayer);
    let on_another_thread = std::thread::spawn(move || outputs(&first));
    assert_eq!(on_another_thread.join().unwrap(), WRONG);
    assert_eq!(outputs(&second), ONE_ULP_OFF);
}

#[test]
fn the_outputs_of_one_run_can_be_the_inputs_of_another_on_another_replayer() {
    let mut scene = Scene::with_kernel(|launch| {
        let inputs: [f32; 4] = launch.read(0).try_into().unwrap();
        Ok(inputs.map(|input| input + 10.0))
    });
    scene.record();
    let first = scene.replay();
    let first_outputs = first.outputs.unwrap();

    let mut next = first.prepared.unwrap();
    next.launch.allocations[0].before = first_outputs.contents[0].clone();
    next.chunks = first_outputs.chunks;
    let second = scene.replayer().judge(next);
    assert_eq!(outputs(&second), [21.0, 22.0, 23.0, 24.0]);
}
