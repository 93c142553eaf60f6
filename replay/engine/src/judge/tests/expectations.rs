//! The status of a launch that the bundle's rules expect to fail.

use super::scene::{RIGHT, Run, Scene, WRONG};
use crate::verdict::Status;
use crate::worker::fake::Fault;

fn status_where_expected_to_differ(run: Run) -> Status {
    let mut scene = Scene::with_runs([run]);
    scene.bundle.rules("[[rule]]\nexpect = 'differs'");
    scene.record_and_judge().status()
}

#[test]
fn the_expected_failure_passes() {
    assert_eq!(status_where_expected_to_differ(Ok(WRONG)), Status::Passed);
}

#[test]
fn another_failure_than_the_expected_one_fails() {
    let status = status_where_expected_to_differ(Err(Fault::Crash));
    assert_eq!(status, Status::Failed);
}

#[test]
fn a_pass_fails_where_a_failure_is_expected() {
    assert_eq!(status_where_expected_to_differ(Ok(RIGHT)), Status::Failed);
}

#[test]
fn no_rule_accepts_a_bundle_in_which_nothing_can_run() {
    let mut scene = Scene::with_runs([Ok(RIGHT)]);
    scene.bundle.rules("[[rule]]\nexpect = 'unsupported'");
    scene.bundle.manifest_mut().hashes_only = true;
    assert_eq!(scene.record_and_judge().status(), Status::NotJudged);
}
