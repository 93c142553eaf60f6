//! Which failures a doubt about the capture excuses.

use super::scene::{RIGHT, Run, Scene, WRONG, reason};
use crate::verdict::Verdict;
use crate::worker::fake::{FakeDevice, Fault};
use clreplay_format::launch::Doubt;

fn verdict_in_doubt(mut scene: Scene) -> Verdict {
    scene.record().doubts.push(Doubt::ConcurrentCommands);
    scene.outcome().verdict
}

fn verdict_of_unfinished_in_doubt(run: Run) -> Verdict {
    let mut scene = Scene::with_runs([run]);
    let launch = scene.record_unfinished();
    launch.doubts.push(Doubt::ConcurrentCommands);
    scene.outcome().verdict
}

#[test]
fn a_match_disproves_a_doubt() {
    let scene = Scene::with_runs([Ok(RIGHT)]);
    assert_eq!(verdict_in_doubt(scene), Verdict::Identical);
}

#[test]
fn a_doubt_excuses_wrong_outputs_and_is_named() {
    let mut scene = Scene::with_runs([Ok(WRONG)]);
    scene.record().doubts.push(Doubt::ConcurrentCommands);
    let outcome = scene.outcome();
    assert_eq!(outcome.verdict, Verdict::Unsupported);
    assert_eq!(
        reason(&outcome),
        "its outputs differ, but the capture may have a gap: commands on another queue, or out of \
         order, may have run at the same time"
    );
}

#[test]
fn a_doubt_excuses_a_crash_of_a_launch_that_ended_when_recorded() {
    let scene = Scene::with_runs([Err(Fault::Crash)]);
    assert_eq!(verdict_in_doubt(scene), Verdict::Unsupported);
}

#[test]
fn a_doubt_excuses_a_timeout_of_a_launch_that_ended_when_recorded() {
    let scene = Scene::with_runs([Err(Fault::Hang)]);
    assert_eq!(verdict_in_doubt(scene), Verdict::Unsupported);
}

#[test]
fn a_doubt_does_not_excuse_a_crash_of_a_launch_that_never_ended() {
    let verdict = verdict_of_unfinished_in_doubt(Err(Fault::Crash));
    assert_eq!(verdict, Verdict::Crashed);
}

#[test]
fn a_doubt_does_not_excuse_a_timeout_of_a_launch_that_never_ended() {
    let verdict = verdict_of_unfinished_in_doubt(Err(Fault::Hang));
    assert_eq!(verdict, Verdict::TimedOut);
}

#[test]
fn a_doubt_does_not_excuse_a_failed_build() {
    let device = FakeDevice::new("fake").on_build(|_| Err(Fault::Log("error: no".into())));
    assert_eq!(verdict_in_doubt(Scene::on(device)), Verdict::BuildFailed);
}

#[test]
fn a_doubt_does_not_excuse_an_edit_where_the_recorded_program_passes() {
    let scene = Scene::with_edit(Ok(RIGHT), Ok(WRONG));
    assert_eq!(verdict_in_doubt(scene), Verdict::Differs);
}

#[test]
fn a_doubt_excuses_an_edit_where_the_recorded_program_fails_too() {
    let scene = Scene::with_edit(Ok(WRONG), Ok(WRONG));
    assert_eq!(verdict_in_doubt(scene), Verdict::Unsupported);
}

#[test]
fn a_doubt_does_not_excuse_another_local_size_where_the_recorded_one_passes() {
    let mut scene = Scene::with_kernel(|launch| match launch.work.local {
        None => Ok(RIGHT),
        Some(_) => Ok(WRONG),
    });
    scene.record().doubts.push(Doubt::ConcurrentCommands);
    let mut prepared = scene.replay().prepared.unwrap();
    prepared.launch.work.local = Some(vec![2]);
    let outcome = scene.replayer().judge(prepared).outcome;
    assert_eq!(outcome.verdict, Verdict::Differs);
}
