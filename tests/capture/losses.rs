//! A bundle that lacks launches which were asked for says so for good, and passes only in part.

use super::{capture_ending, ending, saved, scene, start_paused, without_launcher};
use crate::harness::Sandbox;
use serde_json::{Value, json};

/// The exit status of a process that SIGKILL has ended.
const KILLED: i32 = 137;

/// Returns the code and the launches of each loss that a replay of `bundle` reports, and asserts
/// that it is not judged if there is one.
#[track_caller]
fn losses(sandbox: &Sandbox, bundle: &str) -> Value {
    let replayed = sandbox.clreplay(&format!("{bundle} --json report.json"));
    let report = sandbox.json("report.json");
    let losses = report["losses"].as_array().unwrap();
    replayed.exits(if losses.is_empty() { 0 } else { 125 });
    let brief = |loss: &Value| json!([loss["code"], loss["launches"]]);
    losses.iter().map(brief).collect()
}

/// Returns a sandbox with the bundle `b`, which has the first two of six launches.
fn cut_by_max_size() -> Sandbox {
    let sandbox = Sandbox::new();
    let captured = sandbox.capture("-o b --max-size 2.5M", &scene("noise 6"));
    captured.exits(125);
    sandbox
}

#[test]
fn every_report_names_the_launches_that_max_size_left_out() {
    let sandbox = cut_by_max_size();
    assert_eq!(losses(&sandbox, "b"), json!([["max_size", {"0": "2-5"}]]));

    let sentence = "--max-size left out 4 selected launches";
    let replayed = sandbox.clreplay("b --junit report.xml --html report.html");
    replayed.exits(125).says(sentence);
    assert!(sandbox.read_to_string("report.xml").contains(sentence));
    assert!(sandbox.read_to_string("report.html").contains(sentence));
    sandbox.clreplay("show b").exits(0).says(sentence);
    sandbox.clreplay("verify b").exits(0).says(sentence);
}

#[test]
fn a_cut_bundle_passes_only_where_the_selection_is_all_there_or_the_user_allows_it() {
    let sandbox = cut_by_max_size();
    for command in ["b", "diff b b", "bench b --repeat 2"] {
        for (flags, status) in [
            ("", 125),
            ("-n 1-2", 125),
            ("-n 0-1", 0),
            ("--count 2", 0),
            ("--allow-unjudged", 0),
        ] {
            let ran = sandbox.clreplay(&format!("{command} {flags}"));
            assert_eq!(ran.status, status, "{command} {flags}\n{ran}");
        }
    }
}

#[test]
fn a_loss_survives_accept_and_pack_unless_what_is_packed_is_all_there() {
    let sandbox = cut_by_max_size();
    let accepted = sandbox.clreplay("accept b --add-options -DOTHER");
    accepted.exits(0).says("its capture lost launches");
    sandbox.clreplay("pack b -o all.zip --anonymize").exits(0);
    sandbox.clreplay("pack b -o first.zip -n 0").exits(0);

    let expected = json!([["max_size", {"0": "2-5"}]]);
    assert_eq!(losses(&sandbox, "b"), expected);
    assert_eq!(losses(&sandbox, "all.zip"), expected);
    assert_eq!(losses(&sandbox, "first.zip"), json!([]));
}

/// Asserts that a capture with these flags of an application that ends in this way loses all that
/// follows its three launches.
#[track_caller]
fn assert_cut_short(flags: &str, name: &str) {
    let sandbox = Sandbox::new();
    capture_ending(&sandbox, flags, name).exits(KILLED);
    assert_eq!(losses(&sandbox, "b"), json!([["killed", {"0": "3-"}]]));
    assert_eq!(saved(&sandbox, "b -n 0-2"), [0, 1, 2]);
}

test_cases! {
    mod later_launches_are_lost_to_a_kill;
    of_the_application => assert_cut_short("", "is_killed");
    of_the_launcher_too => assert_cut_short("", "is_killed_with_its_group");
    before_the_count_is_reached => assert_cut_short("--count 4", "is_killed");
}

#[track_caller]
fn assert_whole(flags: &str, name: &str) {
    let sandbox = Sandbox::new();
    capture_ending(&sandbox, flags, name);
    assert_eq!(losses(&sandbox, "b"), json!([]));
}

test_cases! {
    mod nothing_is_lost;
    to_a_crash => assert_whole("", "crashes");
    to_a_quick_exit => assert_whole("", "skips_exit_handlers");
    to_an_exec => assert_whole("", "becomes_another_program");
    to_a_kill_after_the_count => assert_whole("--count 3", "is_killed_with_its_group");
    to_a_kill_after_the_last_number => assert_whole("-n 1-2", "is_killed");
    to_a_kill_under_last => assert_whole("--last 2", "is_killed");
}

#[test]
fn without_the_launcher_a_kill_is_told_from_an_exit() {
    let sandbox = Sandbox::new();
    without_launcher(&sandbox, "whole", &ending("returns")).exits(0);
    assert_eq!(losses(&sandbox, "whole"), json!([]));

    let killed = ending("is_killed_after_its_child_exits");
    without_launcher(&sandbox, "cut", &killed).exits(KILLED);
    assert_eq!(losses(&sandbox, "cut"), json!([["killed", {"0": "3-"}]]));
}

#[test]
fn a_journal_that_is_cut_off_is_a_loss() {
    let sandbox = Sandbox::new();
    without_launcher(&sandbox, "b", &ending("returns")).exits(0);
    sandbox.write("b/spool/volume-0-0/journal", "");
    assert_eq!(losses(&sandbox, "b"), json!([["damaged", {"0": "0-2"}]]));
}

#[test]
fn a_copy_of_a_running_capture_never_passes_as_whole() {
    let sandbox = Sandbox::new();
    let capture = start_paused(&sandbox);
    let copies = "cp -r b with_spool; cp -r b without; rm -r without/spool";
    sandbox.shell(copies).exits(0);
    sandbox.clreplay("pack b -o packed.zip").exits(0);
    sandbox.write("go", "");
    capture.finish().exits(0);

    let later = json!({"0": "3-"});
    assert_eq!(losses(&sandbox, "with_spool"), json!([["killed", later]]));
    for copy in ["without", "packed.zip"] {
        assert_eq!(losses(&sandbox, copy), json!([["unfinished", later]]));
    }
    assert_eq!(losses(&sandbox, "b"), json!([]));
}

#[test]
fn diff_does_not_pass_over_a_build_that_failed_in_one_capture() {
    let sandbox = Sandbox::new();
    sandbox.capture("-o good", &ending("returns")).exits(0);
    let failing = ending("gives_up_after_a_build");
    sandbox.capture("-o bad", &failing).exits(1);
    let compared = sandbox.clreplay("diff good bad");
    compared.exits(125).says("only in B: 1 failed build");
    sandbox.clreplay("diff bad bad").exits(0);
}
