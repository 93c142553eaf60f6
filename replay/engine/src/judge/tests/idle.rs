//! A launch that a kernel without effect would pass has a note, and keeps its verdict.

use super::scene::{RIGHT, Scene, WRONG};
use crate::judge::{Note, Outcome};
use crate::verdict::Verdict;
use crate::worker::fake::FakeDevice;

fn with_empty_kernel() -> Scene {
    Scene::on(FakeDevice::new("fake"))
}

fn is_idle(outcome: &Outcome) -> bool {
    outcome.notes.iter().any(Note::is_about_idle_launch)
}

#[test]
fn a_launch_that_changed_no_memory_is_identical_with_a_note() {
    let mut scene = with_empty_kernel();
    scene.bundle.launch("k", &RIGHT, &RIGHT);
    let outcome = scene.outcome();
    assert_eq!(outcome.verdict, Verdict::Identical);
    assert!(matches!(outcome.notes[..], [Note::ChangedNoMemory]));
}

#[test]
fn a_launch_without_any_memory_has_the_note() {
    let mut scene = with_empty_kernel();
    let launch = scene.record();
    launch.arguments.clear();
    launch.allocations.clear();
    assert!(is_idle(&scene.outcome()));
}

#[test]
fn a_launch_that_changed_memory_has_no_note() {
    assert!(!is_idle(&Scene::with_runs([Ok(RIGHT)]).record_and_judge()));
}

#[test]
fn a_launch_that_fails_has_no_note() {
    let mut scene = Scene::with_runs([Ok(WRONG)]);
    scene.bundle.launch("k", &RIGHT, &RIGHT);
    assert!(!is_idle(&scene.outcome()));
}

/// Returns whether a launch that changes only its last float is idle under a rule.
fn is_idle_under(rule: &str, mut scene: Scene) -> bool {
    scene.bundle.launch("k", &WRONG, &RIGHT);
    let rules = format!("[[rule]]\nargument = 'data'\n{rule}");
    scene.bundle.rules(&rules);
    is_idle(&scene.outcome())
}

#[test]
fn a_launch_whose_every_change_is_ignored_has_a_note() {
    assert!(is_idle_under("ignore = 3", Scene::with_runs([Ok(RIGHT)])));
    assert!(is_idle_under("ignore = true", with_empty_kernel()));
}

#[test]
fn a_launch_with_a_change_that_is_not_ignored_has_no_note() {
    assert!(!is_idle_under("ignore = 2", Scene::with_runs([Ok(RIGHT)])));
}

#[test]
fn an_empty_kernel_that_a_tolerance_lets_pass_has_a_note() {
    assert!(is_idle_under("abs = 1.0", with_empty_kernel()));
}
