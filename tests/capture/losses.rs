//! A bundle that lacks launches which were asked for says so for good, and passes only in part.

use super::{capture_ending, ending, saved, scene, start_paused, without_launcher};
use crate::harness::{CLREPLAY, Finished, Sandbox, wait_for};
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
    to_a_handled_signal_after_the_count => assert_whole("--count 3", "obeys_a_signal_to_its_group");
    to_a_kill_under_last => assert_whole("--last 2", "is_killed");
}

#[test]
fn a_signal_that_the_application_handles_is_a_loss() {
    let sandbox = Sandbox::new();
    let captured = capture_ending(&sandbox, "", "obeys_a_signal_to_its_group");
    captured.exits(0).says("told to end by SIGTERM");
    assert_eq!(losses(&sandbox, "b"), json!([["killed", {"0": "3-"}]]));
}

/// Captures into `b` a script that runs an application with this ending, and then `rest`.
fn capture_script(sandbox: &Sandbox, flags: &str, name: &str, rest: &str) -> Finished {
    sandbox.write("job", format!("{}\n{rest}", ending(name)));
    sandbox.capture(&format!("-o b {flags}"), "sh job")
}

#[track_caller]
fn assert_script_loses(flags: &str, name: &str, rest: &str, lost: Value) {
    let sandbox = Sandbox::new();
    capture_script(&sandbox, flags, name, rest);
    assert_eq!(losses(&sandbox, "b"), json!([["killed", lost]]));
}

test_cases! {
    mod a_script_loses;
    its_next_program_if_killed_with_the_launcher =>
        assert_script_loses("", "returns", "kill -KILL 0", json!({"1": "0-"}));
    a_named_process_that_never_started =>
        assert_script_loses("-p 0-1 --count 2", "returns", "kill -TERM 0", json!({"1": "0-"}));
    a_killed_worker_if_it_then_aborts =>
        assert_script_loses("", "is_killed", "kill -ABRT $$", json!({"0": "3-"}));
}

#[test]
fn a_killed_script_loses_nothing_if_its_one_selected_process_has_ended() {
    let sandbox = Sandbox::new();
    capture_script(&sandbox, "-p 0", "returns", "kill -KILL 0").exits(KILLED);
    assert_eq!(losses(&sandbox, "b"), json!([]));
}

#[test]
fn a_library_that_is_removed_is_noted() {
    let sandbox = Sandbox::new();
    let remove = r#"rm -r "$(dirname "$CLREPLAY_WARNINGS")""#;
    let sentence = "was removed while the application ran";
    let captured = capture_script(&sandbox, "", "returns", remove);
    captured.exits(0).says(sentence);
    sandbox.clreplay("b").exits(0).says(sentence);
}

#[test]
fn a_process_that_finds_the_library_removed_is_a_loss() {
    let sandbox = Sandbox::new();
    let remove = r#"rm "${OPENCL_LAYERS%%:*}""#;
    let job = format!("{}\n{remove}\n{}", ending("returns"), ending("pauses"));
    sandbox.write("job", job);
    let capture = sandbox.start(
        "sh",
        &["-c", &format!("{CLREPLAY} capture -o b -- sh job 2> said")],
    );
    wait_for("the warning", || {
        let is_said = || {
            sandbox
                .read_to_string("said")
                .contains("has loaded OpenCL after")
        };
        sandbox.path("said").exists() && is_said()
    });
    sandbox.write("go", "");
    capture.finish().exits(125);
    assert_eq!(losses(&sandbox, "b"), json!([["damaged", {"1": "0-"}]]));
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
