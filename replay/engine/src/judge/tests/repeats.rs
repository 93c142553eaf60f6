//! The verdict of a launch that is run several times.

use super::scene::{ONE_ULP_OFF, RIGHT, Scene, WRONG, outputs, reason};
use crate::judge::Reason;
use crate::verdict::Verdict;
use crate::worker::fake::Fault;
use std::time::Duration;

#[test]
fn runs_that_all_match_are_identical() {
    let outcome = Scene::with_runs([Ok(RIGHT), Ok(RIGHT), Ok(RIGHT)]).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Identical);
    assert_eq!((outcome.runs, outcome.disagreeing_runs), (3, 0));
}

#[test]
fn one_wrong_run_among_right_ones_gives_the_verdict_and_the_outputs() {
    let mut scene = Scene::with_runs([Ok(RIGHT), Ok(WRONG), Ok(RIGHT)]);
    scene.record();
    let replay = scene.replay();
    assert_eq!(replay.outcome.verdict, Verdict::Differs);
    assert_eq!(replay.outcome.disagreeing_runs, 1);
    assert!(replay.outcome.is_erratic);
    assert_eq!(outputs(&replay), WRONG);
}

#[test]
fn right_runs_do_not_make_up_for_a_wrong_first_one() {
    let outcome = Scene::with_runs([Ok(WRONG), Ok(RIGHT), Ok(RIGHT)]).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Differs);
    assert_eq!(outcome.disagreeing_runs, 2);
}

#[test]
fn runs_that_are_wrong_alike_are_not_erratic() {
    let outcome = Scene::with_runs([Ok(WRONG), Ok(WRONG)]).record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Differs);
    assert!(!outcome.is_erratic);
}

#[test]
fn runs_that_disagree_within_the_tolerance_are_close_and_not_erratic() {
    let mut scene = Scene::with_runs([Ok(RIGHT), Ok(ONE_ULP_OFF)]);
    scene.options.tolerance.ulp = Some(1);
    let outcome = scene.record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Close);
    assert_eq!(outcome.disagreeing_runs, 1);
    assert!(!outcome.is_erratic);
}

#[test]
fn without_a_reference_runs_that_agree_are_unchecked() {
    let mut scene = Scene::with_runs([Ok(RIGHT), Ok(RIGHT)]);
    scene.record_unfinished();
    assert_eq!(scene.outcome().verdict, Verdict::Unchecked);
}

#[test]
fn without_a_reference_runs_that_disagree_differ() {
    let mut scene = Scene::with_runs([Ok(RIGHT), Ok(WRONG)]);
    scene.record_unfinished();
    let outcome = scene.outcome();
    assert_eq!(outcome.verdict, Verdict::Differs);
    assert!(matches!(outcome.reason, Some(Reason::DiffersFromFirstRun)));
}

#[test]
fn a_crash_in_a_later_run_gives_the_verdict_and_ends_the_runs() {
    let mut scene = Scene::with_runs([Ok(RIGHT), Err(Fault::Crash), Ok(RIGHT)]);
    let outcome = scene.record_and_judge();
    assert_eq!(outcome.verdict, Verdict::Crashed);
    assert!(reason(&outcome).starts_with("in run 2, "));
    assert_eq!((outcome.runs, scene.device.launches()), (1, 2));
}

#[test]
fn the_time_is_the_least_of_the_runs() {
    let mut scene = Scene::with_kernel(|launch| {
        launch.time = Duration::from_secs([3, 1, 2][launch.earlier_launches]);
        Ok(RIGHT)
    });
    scene.options.runs = 3;
    let outcome = scene.record_and_judge();
    assert_eq!(outcome.times, [3.0, 1.0, 2.0]);
    assert_eq!(outcome.seconds, Some(1.0));
}
