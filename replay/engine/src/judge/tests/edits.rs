//! When an edited program is held to account for the device's refusal.

use super::scene::{EDIT, RIGHT, Scene, WRONG, reason};
use crate::judge::Reason;
use crate::verdict::Verdict;
use crate::worker::fake::{FakeDevice, Fault};
use clreplay_format::program::Program;
use clreplay_format::signature::{Parameter, Space};
use opencl_sys::{CL_INVALID_ARG_SIZE, CL_INVALID_WORK_GROUP_SIZE};

const REFUSAL: Fault = Fault::Refuse(CL_INVALID_WORK_GROUP_SIZE);

fn is_edited(program: &Program) -> bool {
    let options = program.options.as_deref().unwrap_or_default();
    options.contains(EDIT)
}

/// Fails with `fault` for the edited program alone.
fn fail_if_edited(program: &Program, fault: Fault) -> Result<(), Fault> {
    if is_edited(program) {
        return Err(fault);
    }
    Ok(())
}

#[test]
fn an_edit_that_gives_the_recorded_outputs_is_identical() {
    let outcome = Scene::with_edit(Ok(WRONG), Ok(RIGHT)).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Identical);
}

#[test]
fn a_launch_that_is_refused_only_when_edited_has_crashed() {
    let outcome = Scene::with_edit(Ok(RIGHT), Err(REFUSAL)).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Crashed);
    assert!(matches!(outcome.reason, Some(Reason::EditRefused(_))));
}

#[test]
fn an_edit_is_blamed_even_where_the_recorded_program_gives_wrong_outputs() {
    let outcome = Scene::with_edit(Ok(WRONG), Err(REFUSAL)).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Crashed);
}

#[test]
fn a_launch_that_is_refused_either_way_is_unsupported() {
    let outcome = Scene::with_edit(Err(REFUSAL), Err(REFUSAL)).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Unsupported);
}

#[test]
fn an_edit_that_needs_what_the_device_lacks_has_failed_to_build() {
    let log = "error: use of type 'half' requires cl_khr_fp16 support";
    let device = FakeDevice::new("fake")
        .on_build(move |program| fail_if_edited(program, Fault::Log(log.into())));
    let mut scene = Scene::on(device);
    scene.edit();
    scene.record().device.driver = "another".into();
    let outcome = scene.outcome();
    assert_eq!(outcome.verdict, Verdict::BuildFailed);
    assert!(matches!(outcome.reason, Some(Reason::EditRefused(_))));
    assert!(!reason(&outcome).contains("--device"));
}

#[test]
fn an_argument_that_is_refused_only_when_edited_is_an_error() {
    let device = FakeDevice::new("fake")
        .on_argument(|program, _| fail_if_edited(program, Fault::Refuse(CL_INVALID_ARG_SIZE)));
    let mut scene = Scene::on(device);
    scene.edit();
    let outcome = scene.record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Error);
    assert!(reason(&outcome).ends_with("; if its signature has changed, capture it again"));
}

#[test]
fn an_edit_that_changes_the_signature_is_an_error_and_never_run() {
    let device = FakeDevice::new("fake").on_signature(|program, _| {
        let type_name = if is_edited(program) { "int*" } else { "float*" };
        let parameter = Parameter::new("data".into(), type_name, Space::Global);
        Some(vec![parameter])
    });
    let mut scene = Scene::on(device);
    scene.edit();
    let outcome = scene.record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Error);
    assert!(reason(&outcome).starts_with("the signature of k has changed: argument 0"));
    assert_eq!(scene.device.launches(), 0);
}

#[test]
fn recorded_options_that_need_consent_are_not_built_to_blame_an_edit() {
    let mut scene = Scene::with_edit(Ok(RIGHT), Err(REFUSAL));
    scene.bundle.program_mut().options = Some("-fplugin=x".into());
    scene.options.edits.options = Some(String::new());
    assert_eq!(scene.record_and_judge().verdict, Verdict::Unsupported);
    assert_eq!(scene.device.launches(), 1);
}

#[test]
fn an_edit_is_not_blamed_where_the_work_size_was_changed_too() {
    let mut scene = Scene::with_edit(Ok(RIGHT), Err(REFUSAL));
    scene.record();
    let mut prepared = scene.replay().prepared.unwrap();
    prepared.launch.work.local = Some(vec![2]);
    let outcome = scene.replayer().judge(prepared).outcome;
    assert_eq!(outcome.verdict, Verdict::Unsupported);
}
