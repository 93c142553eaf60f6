//! A capture names what it was asked for and did not find, and the failed builds that it left out.

use super::{ending, saved};
use crate::harness::Sandbox;

#[track_caller]
fn assert_warns_of_each_miss(command: &str) {
    let mut sandbox = Sandbox::new();
    sandbox.set("PMI_RANK", "0");
    let selection = "-k target,typo -n 0,1,3 -p 0,4 --rank 0,5 --count 9";
    let line = format!("{command} {selection} -- {}", ending("returns"));
    let said = sandbox.clreplay(&line).exits(0).stderr;
    let warnings = said.lines().filter_map(|line| line.split_once("warning: "));
    let warnings: Vec<&str> = warnings.map(|(_, warning)| warning).collect();
    let expected = [
        "-n 3 matches no launch",
        "-k typo matches no launch",
        "-p 4 matches no launch",
        "--rank 5 matches no launch",
        "--count 9 is not reached: the selection takes only 2 launches",
    ];
    assert_eq!(warnings, expected);
}

test_cases! {
    mod each_part_of_a_selection_that_misses_is_named;
    by_capture => assert_warns_of_each_miss("capture -o b");
    by_list => assert_warns_of_each_miss("list");
    by_trace => assert_warns_of_each_miss("trace --capture b");
}

#[test]
fn a_dump_names_the_parts_of_its_selection_that_miss() {
    let flags = "--dump-buffers d -k target,typo --count 9";
    Sandbox::new()
        .trace(flags, &ending("returns"))
        .exits(0)
        .says("-k typo matches no launch")
        .says("--count 9 is not reached");
}

#[test]
fn a_build_after_which_the_application_fails_is_saved() {
    let sandbox = Sandbox::new();
    let captured = sandbox.capture("-o b", &ending("gives_up_after_a_build"));
    captured.exits(1).says("3 launches and 1 failed build");
    sandbox.clreplay("b").exits(1).says("undeclared");
}

#[test]
fn a_build_that_launches_follow_is_left_out_and_named() {
    let sandbox = Sandbox::new();
    sandbox
        .capture("-o b", &ending("fails_long_after_a_build"))
        .exits(1)
        .says("left out 1 failed build, which --failed-builds would save")
        .says("undeclared");
    assert_eq!(saved(&sandbox, "b"), [0, 1, 2]);
}
