//! The layer, the stand-in, and the library without the launcher.

use super::saved;
use crate::harness::{Sandbox, app, compile};

#[test]
fn linked_and_dlopen_users_are_recorded_once_by_each_way_in() {
    let (sandbox, user) = (Sandbox::new(), compile("dlopen_user", &["-ldl"]));
    let commands = [
        format!("{} sequence 1", app("scenes")),
        format!("{user} libOpenCL.so.1"),
        format!("{user} libOpenCL.so"),
    ];
    for (via, command) in ["auto", "layer", "shim"]
        .iter()
        .flat_map(|via| commands.iter().map(move |command| (via, command)))
    {
        let said = sandbox
            .clreplay(&format!("capture -f -o b --via {via} -- {command}"))
            .exits(0)
            .says("saved 1 launch ")
            .stderr;
        assert!(
            said.lines().all(|line| line.starts_with("clreplay: ")),
            "{said}"
        );
    }
}

#[test]
fn a_loader_without_layers_gets_the_stand_in_unasked() {
    let (mut sandbox, scenes) = (Sandbox::new(), app("scenes"));
    let loader = sandbox
        .run("cc", &["-print-file-name=libOpenCL.so.1"])
        .stdout;
    let mut bytes = std::fs::read(loader.trim()).unwrap();
    for at in memchr::memmem::find_iter(&bytes.clone(), b"clInitLayer") {
        bytes[at] = b'x';
    }
    sandbox.write("old/libOpenCL.so.1", bytes);
    sandbox.set("LD_LIBRARY_PATH", &sandbox.path("old").to_string_lossy());
    sandbox
        .clreplay(&format!("capture -o b --via layer -- {scenes} sequence 2"))
        .exits(125)
        .says("--via shim");
    sandbox
        .clreplay(&format!("capture -o b -- {scenes} sequence 2"))
        .exits(0);
    assert_eq!(saved(&sandbox, "b"), [0, 1]);
}

#[test]
fn the_library_works_from_the_environment_alone() {
    let (sandbox, scenes) = (Sandbox::new(), app("scenes"));
    sandbox.clreplay("library lib").exits(0);
    let (layer, shim) = (
        "OPENCL_LAYERS=$PWD/lib/libclreplay.so",
        "LD_LIBRARY_PATH=$PWD/lib/shim",
    );
    for (index, way) in [layer, shim, &format!("{layer} {shim}")].iter().enumerate() {
        let ran = sandbox.shell(&format!(
            "{way} CLREPLAY_OUTPUT=b{index} CLREPLAY_KERNEL='add*' CLREPLAY_SKIP=1 {scenes} sequence 4"
        ));
        assert_eq!((&*ran.stdout, &*ran.stderr), ("sum 42\n", ""));
        assert_eq!(saved(&sandbox, &format!("b{index}")), [1, 3]);
        assert!(!sandbox.path(&format!("b{index}/spool")).exists());
    }
    sandbox
        .shell(&format!(
            "{layer} CLREPLAY_OUTPUT=c CLREPLAY_LAUNCH=9-2 {scenes} sequence 4"
        ))
        .exits(0)
        .says("CLREPLAY_LAUNCH")
        .says("sum 42");
    sandbox
        .shell(&format!("{layer} CLREPLAY_OUTPUT=b0 {scenes} sequence 4"))
        .exits(0)
        .says("not empty")
        .says("sum 42");
    assert_eq!(
        sandbox
            .shell(&format!("{shim} {scenes} sequence 4"))
            .exits(0)
            .stderr,
        ""
    );
}

#[test]
fn one_copied_executable_captures_and_keeps_its_library_private() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("cp \"$(command -v clreplay)\" copy; mkdir -m 777 open")
        .exits(0);
    let script = format!(
        "stat -c '%a %n' \"${{OPENCL_LAYERS%/*}}\" > folder; {} sequence 1",
        app("scenes")
    );
    sandbox.write("job", script);
    sandbox
        .shell("TMPDIR=$PWD/open ./copy capture -o b -- sh job")
        .exits(0);
    let said = String::from_utf8(sandbox.read("folder")).unwrap();
    let (mode, folder) = said.trim().split_once(' ').unwrap();
    // Anyone could rename a folder inside `open`, and put another in its place.
    assert!(
        mode == "700" && !folder.contains("/open/") && !std::path::Path::new(folder).exists(),
        "{said}"
    );
}
