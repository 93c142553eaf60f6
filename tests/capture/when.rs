//! `--when` and `--before`, beside an application and on a bundle.

use super::{SEGFAULT, saved, scene, without_launcher};
use crate::harness::{Sandbox, app, wait_for};
use clreplay_wire::spool;

/// The most that the folder may take for launches of 1 MiB. That is both states of the last launch,
/// of the next, and of the two that may wait for the sealer, with the journal and the hits.
const MOST_FOLDER_BYTES: u64 = 10 << 20;

/// Returns the command line of a case of `fixtures/apps/goes_bad.c`, whose launches 5 and 9 write a
/// NaN.
fn goes_bad(case: &str) -> String {
    format!("{} {case}", app("goes_bad"))
}

/// Returns a sandbox with all the launches of a case in the bundle `all`.
fn with_whole_capture(case: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.capture("-o all", &goes_bad(case)).exits(0);
    sandbox
}

/// Returns the numbers of the launches in the JSON that a command writes.
fn numbers(sandbox: &Sandbox, line: &str) -> Vec<u64> {
    let line = line.replace("JSON", "--json numbers.json");
    sandbox.clreplay(&line).exits(0);
    let report = sandbox.json("numbers.json");
    let launches = report["launches"].as_array().unwrap().iter();
    launches.map(|it| it["number"].as_u64().unwrap()).collect()
}

/// Asserts that a capture and a reader find the two launches, and name this place.
#[track_caller]
fn assert_found(case: &str, place: &str) {
    let sandbox = with_whole_capture(case);
    let change = format!("{place} goes from 5.0 to NaN");
    let captured = sandbox.capture("-o b --when nan", &goes_bad(case));
    captured.exits(0).says(&change);
    assert_eq!(saved(&sandbox, "b"), [5, 9]);
    let shown = sandbox.clreplay("show all --when nan");
    assert!(shown.exits(0).stdout.contains(&change));
    assert_eq!(saved(&sandbox, "all --when nan"), [5, 9]);
}

test_cases! {
    mod a_new_nan_is_found;
    among_integers_and_old_nans => assert_found("among_decoys", "out[3]");
    in_a_struct => assert_found("structs", "out[3].at[1]");
    in_halves => assert_found("halves", "out[3]");
    in_an_image => assert_found("image", "out[3,1].z");
    in_svm => assert_found("svm", "out[3]");
    in_a_staged_launch => assert_found("staged", "out[3]");
}

#[test]
fn memory_of_unknown_type_is_named_until_its_type_is_stated() {
    let sandbox = with_whole_capture("bytes");
    let unwatched = "out of target is not watched";
    let captured = sandbox.capture("-o b --when nan", &goes_bad("bytes"));
    let captured = captured.exits(125).says("watched 12 launches");
    assert_eq!(captured.stderr.matches(unwatched).count(), 1);
    let shown = sandbox.clreplay("show all --when nan");
    shown.exits(125).says(unwatched);

    let flags = "--when nan --type out=float";
    let captured = sandbox.capture(&format!("-o b {flags}"), &goes_bad("bytes"));
    assert!(!captured.exits(0).stderr.contains(unwatched));
    assert_eq!(saved(&sandbox, "b"), [5, 9]);
    assert_eq!(numbers(&sandbox, &format!("show all {flags} JSON")), [5, 9]);
}

#[test]
fn where_a_bundle_lacks_its_types_a_replay_asks_a_compiler_and_show_says_so() {
    let sandbox = Sandbox::new();
    without_launcher(&sandbox, "b", &goes_bad("structs")).exits(0);
    let shown = sandbox.clreplay("show b --when nan");
    shown.exits(125).says("out of target is not watched");
    assert_eq!(saved(&sandbox, "b --when nan"), [5, 9]);
}

#[test]
fn stop_ends_an_endless_application_with_the_hit_and_the_launches_before_it() {
    let sandbox = Sandbox::new();
    let flags = "-o b --when nan --skip 1 --count 1 --before 2 --stop";
    let captured = sandbox.capture(flags, &goes_bad("endless"));
    captured.exits(0).says("it was made here");
    assert_eq!(saved(&sandbox, "b"), [7, 8, 9]);
}

#[test]
fn before_goes_with_numbers_and_kernels() {
    let sandbox = Sandbox::new();
    let application = scene("sequence 12");
    let flags = "-o numbers -n 1,8 --before 2";
    sandbox.capture(flags, &application).exits(0);
    assert_eq!(saved(&sandbox, "numbers"), [0, 1, 6, 7, 8]);
    let flags = "-o kernels -k scale --last 1 --before 1";
    sandbox.capture(flags, &application).exits(0);
    assert_eq!(saved(&sandbox, "kernels"), [10, 11]);
}

#[test]
fn each_process_has_its_own_count() {
    let sandbox = Sandbox::new();
    let script = format!("sh -c '{0} & {0}; wait'", goes_bad("halves"));
    let flags = "-o b --when over=7.5 --count 1";
    sandbox.capture(flags, &script).exits(0);
    assert_eq!(saved(&sandbox, "b"), [7, 7]);
}

#[test]
fn a_crash_keeps_the_hits_and_names_the_launch_that_did_not_end() {
    let sandbox = Sandbox::new();
    let captured = sandbox.capture("-o b --when nan", &goes_bad("crashes"));
    let unwatched = "launch 7 (target) is not watched";
    captured.exits(SEGFAULT).says(unwatched);
    assert_eq!(saved(&sandbox, "b"), [5]);

    let captured = sandbox.capture("-o all", &goes_bad("crashes"));
    captured.exits(SEGFAULT);
    let replayed = sandbox.clreplay("all --when nan");
    replayed.exits(125).says(unwatched);
    assert_eq!(saved(&sandbox, "all --when nan --count 1"), [5]);
}

#[test]
fn a_capture_of_hashes_can_watch_and_its_bundle_cannot_be_searched() {
    let sandbox = Sandbox::new();
    let flags = "-o b --hashes-only --when nan";
    sandbox.capture(flags, &goes_bad("halves")).exits(0);
    assert_eq!(numbers(&sandbox, "show b JSON"), [5, 9]);
    assert!(sandbox.files("b/chunks").is_empty());
    let shown = sandbox.clreplay("show b --when nan");
    shown.exits(2).says("holds hashes only");
}

#[test]
fn list_and_trace_watch_too() {
    let sandbox = Sandbox::new();
    let application = goes_bad("halves");
    let line = format!("list --when nan JSON -- {application}");
    assert_eq!(numbers(&sandbox, &line), [5, 9]);
    sandbox
        .trace("--capture b --when nan", &application)
        .exits(0);
    assert_eq!(saved(&sandbox, "b"), [5, 9]);
    sandbox
        .trace("--dump-buffers d --when nan", &application)
        .exits(2);
}

#[test]
fn a_trigger_may_state_its_own_condition() {
    let sandbox = Sandbox::new();
    let flags = "-o b --on-demand --when nan --stop";
    let capture = sandbox.start_clreplay(&format!("capture {flags} -- {}", goes_bad("endless")));
    wait_for("the capture", || spool::exists(&sandbox.path("b")));
    sandbox.clreplay("trigger b --when over=20").exits(0);
    capture.finish().exits(0).says("magnitude over 20");
    assert!(matches!(saved(&sandbox, "b")[..], [number] if number >= 20));
}

#[test]
fn every_command_that_reads_a_bundle_takes_the_hits_and_passes_on_no_other() {
    let sandbox = with_whole_capture("halves");
    sandbox.capture("-o clean", &goes_bad("halves 5")).exits(0);
    for line in [
        "verify all",
        "pack all -o b.zip",
        "export all -o program",
        "bench all --repeat 1",
        "accept all",
        "diff all all",
        "history all out[3]",
    ] {
        let none = sandbox.clreplay(&format!("{line} --when inf"));
        none.exits(125).says("saw none write an infinity");
        let first = sandbox.clreplay(&format!("{line} --when nan --count 1"));
        first.exits(0).says("launch 5 (target) writes a NaN");
    }
    assert_eq!(saved(&sandbox, "b.zip"), [5]);
    let of_second = sandbox.clreplay("diff clean all --when nan");
    of_second.exits(125).says("all: launch 5 (target) writes");
}

#[test]
fn the_folder_stays_as_small_with_ten_times_the_launches() {
    let sandbox = Sandbox::new();
    for launches in [20, 200] {
        let application = goes_bad(&format!("measures_folder {launches}"));
        let captured = sandbox.capture("-f -o b --when nan", &application);
        let peak: u64 = captured.exits(0).stdout.trim().parse().unwrap();
        assert!(peak < MOST_FOLDER_BYTES, "{launches} launches took {peak}");
        assert_eq!(saved(&sandbox, "b"), [5, 9]);
    }
}

#[test]
fn without_its_launcher_the_application_stops_saving_and_the_bundle_has_a_loss() {
    let sandbox = Sandbox::new();
    sandbox.capture("-o b --when nan", &goes_bad("kills_launcher 50"));
    wait_for("the application to end", || {
        let status = spool::status(&sandbox.path("b")).unwrap();
        sandbox.path("done").exists() && !status.has_running_process
    });
    let peak: u64 = sandbox.read_to_string("peak").trim().parse().unwrap();
    assert!(peak < MOST_FOLDER_BYTES, "{peak}");
    sandbox.clreplay("b").exits(125).says("still choosing");
}

#[test]
fn the_library_alone_refuses_to_watch() {
    let sandbox = Sandbox::new();
    let application = format!("CLREPLAY_WHEN=nan {}", goes_bad("halves"));
    let finished = without_launcher(&sandbox, "b", &application);
    finished.exits(0).says("it needs the launcher");
    assert!(!sandbox.path("b").exists());
}
