//! A trace selects launches and follows user events as a capture does.

use super::traced;
use crate::harness::Sandbox;

/// Returns the folders of the launches in a dump, in order.
fn dumped_launches(sandbox: &Sandbox, dump: &str) -> Vec<String> {
    let entries = sandbox.path(dump).read_dir().unwrap();
    let mut folders: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    folders.sort();
    folders
}

#[test]
fn unique_takes_one_launch_of_a_source_that_is_built_three_times() {
    let sandbox = Sandbox::new();
    let app = traced("one_source_built_three_times");
    sandbox
        .clreplay(&format!("trace --unique --dump-buffers d -- {app}"))
        .exits(0);
    assert_eq!(dumped_launches(&sandbox, "d"), ["0-target"]);
}

#[test]
fn a_dump_and_a_capture_in_one_run_take_the_same_unique_launch() {
    let sandbox = Sandbox::new();
    let app = traced("one_source_built_three_times");
    sandbox
        .clreplay(&format!(
            "trace --unique --dump-buffers d --capture b -- {app}"
        ))
        .exits(0);
    assert_eq!(dumped_launches(&sandbox, "d"), ["0-target"]);
    assert_eq!(sandbox.verdicts("b", 0), [(0, "identical".into())]);
}

#[test]
fn a_dump_and_a_capture_both_skip_over_a_refused_launch() {
    let sandbox = Sandbox::new();
    let app = traced("sequence");
    sandbox
        .clreplay(&format!(
            "trace --skip 1 --count 1 --dump-buffers d --capture b -- {app}"
        ))
        .exits(0);
    assert_eq!(dumped_launches(&sandbox, "d"), ["1-target"]);
    assert_eq!(sandbox.verdicts("b", 0), [(1, "identical".into())]);
}

#[test]
fn a_user_event_that_is_released_unset_stops_no_dump() {
    let sandbox = Sandbox::new();
    let app = traced("user_event_dropped");
    sandbox
        .clreplay(&format!("trace --dump-buffers d -- {app}"))
        .exits(0);
    assert_eq!(dumped_launches(&sandbox, "d"), ["0-target"]);
}

#[test]
fn a_user_event_that_is_released_unset_does_not_keep_launches_from_being_finished() {
    Sandbox::new()
        .trace("--finish-each", &traced("launch_after_dropped_event"))
        .exits(0)
        .says("the launch has ended");
}

#[test]
fn a_user_event_that_is_still_held_stops_a_dump_and_takes_the_blame() {
    let app = traced("user_event_retained");
    let run = Sandbox::new()
        .clreplay(&format!("trace --dump-buffers d -- {app}"))
        .exits(125);
    assert!(!run.stderr.contains("matched no launch"), "{}", run.stderr);
    run.says("launch 0 was left alone: a user event may hold it up");
}

#[test]
fn a_queue_behind_a_released_user_event_is_not_waited_for() {
    let app = traced("queue_abandoned");
    Sandbox::new()
        .clreplay(&format!("trace --finish-each --dump-buffers d -- {app}"))
        .exits(125)
        .says("launch 0 was left alone: a user event may hold it up");
}
