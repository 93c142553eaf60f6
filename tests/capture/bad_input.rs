//! Each mistake gets one clear message and the right status, and loses nothing.

use super::{saved, scene};
use crate::harness::Sandbox;

/// The commands that read a bundle.
const READERS: [&str; 3] = ["run", "show", "verify"];

/// Returns a sandbox with the bundle `b`, of this many launches.
fn with_bundle(launches: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    let application = scene(&format!("sequence {launches}"));
    sandbox.capture("-o b", &application).exits(0);
    sandbox
}

#[track_caller]
fn assert_leaves_no_bundle(application: &str, status: i32, message: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("text", "");
    sandbox
        .capture("-o b", application)
        .exits(status)
        .says(message);
    assert!(!sandbox.path("b").exists());
}

test_cases! {
    mod no_bundle_is_left_by_an_application_that;
    is_missing => assert_leaves_no_bundle("./missing", 127, "cannot start ./missing");
    is_not_executable => assert_leaves_no_bundle("./text", 126, "cannot start ./text");
    never_calls_opencl => assert_leaves_no_bundle("true", 125, "no OpenCL call");
}

#[test]
fn an_empty_list_keeps_the_status_of_an_application_that_fails() {
    let listed = Sandbox::new().clreplay("list -- false");
    listed.exits(1).says("no OpenCL call");
}

#[test]
fn a_capture_that_matches_nothing_names_the_kernels_that_ran() {
    Sandbox::new()
        .capture("-o b -k blur", &scene("sequence 4"))
        .exits(125)
        .says("sum 42")
        .says("4 launches (0 to 3)")
        .says("add, add_twice, scale");
}

#[test]
fn a_reader_that_matches_nothing_names_the_kernels_in_the_bundle() {
    let sandbox = with_bundle(2);
    for command in READERS {
        let read = sandbox.clreplay(&format!("{command} b -n 7"));
        read.exits(125).says("add, add_twice");
    }
}

#[test]
fn a_range_that_runs_backwards_is_refused() {
    let captured = Sandbox::new().capture("-o b -n 5-2", "true");
    captured.exits(2).says("runs backwards");
}

#[test]
fn stop_is_refused_for_a_selection_without_an_end() {
    let captured = Sandbox::new().capture("-o b --stop -n 5-", "true");
    captured.exits(2).says("--stop needs a selection that ends");
}

#[test]
fn with_an_unwritable_folder_the_application_still_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    let captured = sandbox.capture("-o file/b", &scene("sequence 4"));
    assert_eq!(captured.stderr.lines().count(), 1, "{captured}");
    captured.exits(125).says("cannot write to").says("sum 42");
}

#[test]
fn a_capture_that_saves_nothing_spares_the_applications_files_in_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.capture("-o out", "touch out/result").exits(125);
    assert_eq!(sandbox.files("out"), ["out/result"]);
}

#[test]
fn force_does_not_replace_a_folder_that_is_no_bundle() {
    let sandbox = Sandbox::new();
    sandbox.write("thesis/chapter", "words");
    sandbox.write("thesis/bundle.json", "{}");
    let captured = sandbox.capture("-f -o thesis", &scene("sequence 1"));
    captured.exits(2).says("is not a bundle");
    assert_eq!(
        sandbox.files("thesis"),
        ["thesis/bundle.json", "thesis/chapter"]
    );
}

#[track_caller]
fn assert_nothing_is_left_set_aside(sandbox: &Sandbox) {
    let files = sandbox.files("");
    assert!(
        !files.iter().any(|file| file.contains("replaced")),
        "{files:?}"
    );
}

#[test]
fn a_bundle_is_not_replaced_unasked_or_for_nothing() {
    let sandbox = with_bundle(2);
    sandbox
        .capture("-o b", &scene("sequence 1"))
        .exits(2)
        .says("--force");
    sandbox.capture("-f -o b", "true").exits(125);
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
    assert_nothing_is_left_set_aside(&sandbox);
}

#[test]
fn force_replaces_a_bundle_and_keeps_its_rules() {
    let sandbox = with_bundle(2);
    sandbox.write("b/clreplay.toml", "# mine\n");
    sandbox.capture("-f -o b", &scene("sequence 1")).exits(0);
    assert_eq!(saved(&sandbox, "b"), [0]);
    assert_eq!(sandbox.read_to_string("b/clreplay.toml"), "# mine\n");
    assert_nothing_is_left_set_aside(&sandbox);
}

#[test]
fn without_a_driver_nothing_passes_but_bundles_can_be_read() {
    let mut sandbox = with_bundle(1);
    sandbox.switch_to(&[]);
    for line in ["b --allow-unjudged", "devices"] {
        sandbox.clreplay(line).exits(125).says("no OpenCL device");
    }
    let captured = sandbox.capture("-o c", &scene("sequence 1"));
    captured.exits(1).says("Is a driver installed");

    sandbox.clreplay("show b").exits(0).says("add");
    sandbox.clreplay("verify b").exits(0).says("intact");
}

#[track_caller]
fn assert_readers_refuse(path: &str, message: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("folder/notes.txt", "words");
    for command in READERS {
        let read = sandbox.clreplay(&format!("{command} {path}"));
        read.exits(2).says(message);
    }
}

test_cases! {
    mod readers_name_a_path_that;
    is_missing => assert_readers_refuse("missing", "missing: cannot open the bundle");
    is_a_folder_of_other_things => assert_readers_refuse("folder", "folder: not a bundle");
    is_a_text_file => assert_readers_refuse("folder/notes.txt", "notes.txt: not a bundle");
}
