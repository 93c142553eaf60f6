//! The ways in which the library gets into an application: as a layer, as the shim for the
//! loader, and by variables that the user sets without the launcher.

use super::{saved, scene};
use crate::harness::{Finished, Sandbox, compile};
use std::fs;
use std::path::Path;

/// Asserts that this way in reaches an application that is linked to the loader, and ones that open
/// it by either name. Each launch must be recorded once, and the dynamic linker must not complain.
#[track_caller]
fn assert_records_once(via: &str) {
    let sandbox = Sandbox::new();
    let dlopen_user = compile("dlopen_user", &["-ldl"]);
    let applications = [
        scene("sequence 1"),
        format!("{dlopen_user} libOpenCL.so.1"),
        format!("{dlopen_user} libOpenCL.so"),
    ];
    for application in applications {
        let captured = sandbox.capture(&format!("-f -o b --via {via}"), &application);
        let said = captured.exits(0).says("saved 1 launch ").stderr;
        assert!(
            said.lines().all(|line| line.starts_with("clreplay: ")),
            "{said}"
        );
    }
}

test_cases! {
    mod linked_and_dlopen_users_are_recorded_once;
    by_default => assert_records_once("auto");
    through_the_layer => assert_records_once("layer");
    through_the_shim => assert_records_once("shim");
}

/// Returns the system's loader, altered so that it finds no layer's entry point.
pub(super) fn loader_without_layers(sandbox: &Sandbox) -> Vec<u8> {
    let path = sandbox
        .run("cc", &["-print-file-name=libOpenCL.so.1"])
        .stdout;
    let original = fs::read(path.trim()).unwrap();
    let mut altered = original.clone();
    for start in memchr::memmem::find_iter(&original, b"clInitLayer") {
        altered[start] = b'x';
    }
    altered
}

#[test]
fn a_loader_without_layers_gets_the_shim_unasked() {
    let mut sandbox = Sandbox::new();
    sandbox.write("old/libOpenCL.so.1", loader_without_layers(&sandbox));
    sandbox.set("LD_LIBRARY_PATH", &sandbox.path("old").to_string_lossy());
    let application = scene("sequence 2");

    let as_layer = sandbox.capture("-o b --via layer", &application);
    as_layer.exits(125).says("--via shim");
    sandbox.capture("-o b", &application).exits(0);
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
}

/// The variable that loads the library as a layer, once `clreplay library lib` has written it.
const AS_LAYER: &str = "OPENCL_LAYERS=$PWD/lib/libclreplay.so";
/// The variable that loads it as the shim.
const AS_SHIM: &str = "LD_LIBRARY_PATH=$PWD/lib/shim";

/// Runs an application of four launches without the launcher, and asserts that it gets its result.
#[track_caller]
fn run_with_variables(sandbox: &Sandbox, variables: &str) -> Finished {
    sandbox.clreplay("library lib").exits(0);
    let ran = sandbox.shell(&format!("{variables} {}", scene("sequence 4")));
    assert_eq!(ran.stdout, "sum 42\n", "{ran}");
    ran.exits(0)
}

#[track_caller]
fn assert_captures_without_launcher(way_in: &str) {
    let sandbox = Sandbox::new();
    let settings = "CLREPLAY_OUTPUT=b CLREPLAY_KERNEL='add*' CLREPLAY_SKIP=1";
    let ran = run_with_variables(&sandbox, &format!("{way_in} {settings}"));
    assert_eq!(ran.stderr, "");
    // The first command that opens the bundle seals it.
    assert_eq!(saved(&sandbox, "b"), [1, 3]);
    assert!(!sandbox.path("b/spool").exists());
}

test_cases! {
    mod the_library_works_from_the_environment_alone;
    as_a_layer => assert_captures_without_launcher(AS_LAYER);
    as_the_shim => assert_captures_without_launcher(AS_SHIM);
    as_both_at_once => assert_captures_without_launcher(&format!("{AS_LAYER} {AS_SHIM}"));
}

#[test]
fn the_library_names_a_variable_that_it_cannot_read() {
    let variables = format!("{AS_LAYER} CLREPLAY_OUTPUT=b CLREPLAY_LAUNCH=9-2");
    run_with_variables(&Sandbox::new(), &variables).says("CLREPLAY_LAUNCH");
}

#[test]
fn the_library_does_not_write_into_a_sealed_bundle() {
    let sandbox = Sandbox::new();
    sandbox.capture("-o b", &scene("sequence 1")).exits(0);
    run_with_variables(&sandbox, &format!("{AS_LAYER} CLREPLAY_OUTPUT=b")).says("not empty");
}

#[test]
fn the_shim_is_silent_where_no_capture_is_asked_for() {
    assert_eq!(run_with_variables(&Sandbox::new(), AS_SHIM).stderr, "");
}

#[test]
fn one_copied_executable_captures_and_keeps_its_library_private() {
    let sandbox = Sandbox::new();
    sandbox
        .shell(r#"cp "$(command -v clreplay)" copy"#)
        .exits(0);
    // Anyone could rename a folder inside this one, and put another in its place.
    sandbox.shell("mkdir -m 777 open").exits(0);
    let describe_library_folder = r#"stat -c '%a %n' "${OPENCL_LAYERS%/*}" > folder"#;
    sandbox.write(
        "job",
        format!("{describe_library_folder}; {}", scene("sequence 1")),
    );
    sandbox
        .shell("TMPDIR=$PWD/open ./copy capture -o b -- sh job")
        .exits(0);

    let description = sandbox.read_to_string("folder");
    let (mode, folder) = description.trim().split_once(' ').unwrap();
    assert_eq!(mode, "700");
    assert!(!folder.contains("/open/"), "it was unpacked in {folder}");
    assert!(!Path::new(folder).exists(), "{folder} was left behind");
}
