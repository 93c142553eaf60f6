//! Each mistake gets one clear message and the right status, and loses nothing.

use super::saved;
use crate::harness::{Sandbox, app};

#[test]
fn an_application_that_cannot_start_or_never_calls_opencl_leaves_no_bundle() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "");
    sandbox
        .clreplay("capture -o b -- ./missing")
        .exits(127)
        .says("cannot start ./missing");
    sandbox
        .clreplay("capture -o b -- ./text")
        .exits(126)
        .says("cannot start ./text");
    sandbox
        .clreplay("capture -o b -- true")
        .exits(125)
        .says("no OpenCL call");
    sandbox
        .clreplay("list -- false")
        .exits(1)
        .says("no OpenCL call");
    assert!(!sandbox.path("b").exists());
}

#[test]
fn a_selection_that_matches_nothing_names_the_kernels_that_ran() {
    let sandbox = Sandbox::new();
    let captured = sandbox.clreplay(&format!(
        "capture -o b -k blur -- {} sequence 4",
        app("scenes")
    ));
    captured
        .exits(125)
        .says("sum 42")
        .says("4 launches (0 to 3)")
        .says("add, add_twice, scale");
    sandbox
        .clreplay("capture -o b -n 5-2 -- true")
        .exits(2)
        .says("runs backwards");
    sandbox
        .clreplay(&format!("capture -o b -- {} sequence 2", app("scenes")))
        .exits(0);
    for command in ["run", "show", "verify"] {
        sandbox
            .clreplay(&format!("{command} b -n 7"))
            .exits(125)
            .says("add, add_twice");
    }
}

#[test]
fn with_an_unwritable_folder_the_application_still_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    let captured = sandbox.clreplay(&format!(
        "capture -o file/b -- {} sequence 4",
        app("scenes")
    ));
    assert_eq!(
        captured
            .exits(125)
            .says("cannot write to")
            .says("sum 42")
            .stderr
            .lines()
            .count(),
        1
    );
}

#[test]
fn nothing_is_overwritten_unasked_or_for_nothing() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    sandbox.write("thesis/chapter", "words");
    sandbox.write("thesis/bundle.json", "{}");
    sandbox
        .clreplay("capture -o out -- touch out/result")
        .exits(125);
    assert_eq!(sandbox.files("out"), ["out/result"]);
    sandbox
        .clreplay(&format!("capture -f -o thesis -- {scenes} sequence 1"))
        .exits(2)
        .says("is not a bundle");
    assert_eq!(
        sandbox.files("thesis"),
        ["thesis/bundle.json", "thesis/chapter"]
    );
    sandbox
        .clreplay(&format!("capture -o b -- {scenes} sequence 2"))
        .exits(0);
    sandbox
        .clreplay(&format!("capture -o b -- {scenes} sequence 1"))
        .exits(2)
        .says("--force");
    sandbox.clreplay("capture -f -o b -- true").exits(125);
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
    sandbox.write("b/clreplay.toml", "# mine\n");
    sandbox
        .clreplay(&format!("capture -f -o b -- {scenes} sequence 1"))
        .exits(0);
    assert_eq!(
        (saved(&sandbox, "b"), sandbox.read("b/clreplay.toml")),
        (vec![0], b"# mine\n".into())
    );
    assert!(
        !sandbox
            .files("")
            .iter()
            .any(|file| file.contains("replaced"))
    );
}

#[test]
fn without_a_driver_nothing_passes_but_bundles_can_be_read() {
    let mut sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!("capture -o b -- {} sequence 1", app("scenes")))
        .exits(0);
    sandbox.switch_to(&[]);
    sandbox
        .clreplay("b --allow-unjudged")
        .exits(125)
        .says("no OpenCL device");
    sandbox
        .clreplay("devices")
        .exits(125)
        .says("no OpenCL device");
    sandbox
        .clreplay(&format!("capture -o c -- {} sequence 1", app("scenes")))
        .exits(1)
        .says("Is a driver installed");
    sandbox.clreplay("show b").exits(0).says("add");
    sandbox.clreplay("verify b").exits(0).says("intact");
}

#[test]
fn a_path_that_is_no_bundle_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/notes.txt", "words");
    for command in ["run", "show", "verify"] {
        sandbox
            .clreplay(&format!("{command} missing"))
            .exits(2)
            .says("missing: cannot open the bundle");
        sandbox
            .clreplay(&format!("{command} folder"))
            .exits(2)
            .says("folder: not a bundle");
        sandbox
            .clreplay(&format!("{command} folder/notes.txt"))
            .exits(2)
            .says("notes.txt: not a bundle");
    }
}
