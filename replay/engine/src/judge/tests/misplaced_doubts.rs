//! Failures of a launch with a doubt that nothing which the capture missed could explain.

use super::scene::{EDIT, ONE_ULP_OFF, RIGHT, Scene, WRONG};
use crate::verdict::Verdict;
use crate::worker::fake::{FakeDevice, Fault};
use clreplay_format::launch::Doubt;

fn verdict_in_doubt(mut scene: Scene) -> Verdict {
    scene.record().doubts.push(Doubt::ConcurrentCommands);
    scene.outcome().verdict
}

#[test]
fn runs_that_disagree_are_not_excused() {
    for runs in [[RIGHT, WRONG], [WRONG, RIGHT], [WRONG, [0.0; 4]]] {
        let scene = Scene::with_runs(runs.map(Ok));
        assert_eq!(verdict_in_doubt(scene), Verdict::Differs);
    }
}

#[test]
fn runs_that_are_wrong_alike_are_excused() {
    let scene = Scene::with_runs([Ok(WRONG), Ok(WRONG)]);
    assert_eq!(verdict_in_doubt(scene), Verdict::Unsupported);
}

#[test]
fn a_run_that_matches_disproves_the_doubt_for_one_that_is_close_to_it() {
    let mut two_ulps_off = ONE_ULP_OFF;
    two_ulps_off[3] = two_ulps_off[3].next_up();
    for runs in [[ONE_ULP_OFF, two_ulps_off], [two_ulps_off, ONE_ULP_OFF]] {
        let mut scene = Scene::with_runs(runs.map(Ok));
        scene.options.tolerance.ulp = Some(1);
        assert_eq!(verdict_in_doubt(scene), Verdict::Differs);
    }
}

#[test]
fn a_run_that_stops_after_another_has_ended_is_not_excused() {
    let scene = Scene::with_runs([Ok(WRONG), Err(Fault::Crash)]);
    assert_eq!(verdict_in_doubt(scene), Verdict::Crashed);
    let scene = Scene::with_runs([Ok(RIGHT), Err(Fault::Hang)]);
    assert_eq!(verdict_in_doubt(scene), Verdict::TimedOut);
}

#[test]
fn an_edit_is_not_excused_where_the_recorded_options_need_consent() {
    let mut scene = Scene::with_edit(Ok(RIGHT), Ok(WRONG));
    scene.bundle.program_mut().options = Some("-fplugin=x".into());
    scene.options.edits.options = Some(String::new());
    assert_eq!(verdict_in_doubt(scene), Verdict::Differs);
}

#[test]
fn an_edit_is_not_excused_where_the_recorded_program_does_not_build() {
    let device = FakeDevice::new("fake").on_build(|build| {
        if build.options_text().contains(EDIT) {
            return Ok(());
        }
        Err(Fault::Log("error: no".into()))
    });
    let mut scene = Scene::on(device.on_launch(|_| Err(Fault::Crash)));
    scene.edit();
    assert_eq!(verdict_in_doubt(scene), Verdict::Crashed);
}
