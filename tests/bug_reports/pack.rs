//! `clreplay pack`

use super::support::{captured, captured_on, unzip};
use crate::harness::{CLREPLAY, Driver, Sandbox, wait_for};
use rustix::process::{Signal, kill_process};
use std::ffi::OsString;
use std::fs;

/// Returns the names in a folder, hidden ones included.
fn names_in(sandbox: &Sandbox, folder: &str) -> Vec<OsString> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name()).collect()
}

#[test]
fn a_zip_holds_only_what_its_launches_need_and_replays_alone() {
    let sandbox = captured("two_programs");
    sandbox.write("bundle/clreplay.toml", "# Kept.\n");
    sandbox
        .clreplay("pack bundle -n 0 -o bug.zip")
        .exits(0)
        .says("its whole source")
        .says("faults two_programs");
    let files = unzip(&sandbox, "bug.zip");
    let count = |ending: &str| files.keys().filter(|name| name.ends_with(ending)).count();
    assert_eq!(count("program.json"), 1);
    assert_eq!(count(".zst"), 2);
    assert_eq!(count("clreplay.toml"), 1);

    fs::remove_dir_all(sandbox.path("bundle")).unwrap();
    assert_eq!(sandbox.verdicts("bug.zip", 0), [(0, "identical".into())]);
    sandbox.clreplay("verify bug.zip").exits(0);
    sandbox.clreplay("show bug.zip").exits(0);
    sandbox.clreplay("export bug.zip -o c").exits(0);
    sandbox.clreplay("pack bug.zip -o again.zip").exits(0);
    assert_eq!(sandbox.read("again.zip"), sandbox.read("bug.zip"));
}

/// Returns those of the secrets that stand anywhere in a zip, in a file or in its name.
fn secrets_in<'a>(sandbox: &Sandbox, zip: &str, secrets: &[&'a str]) -> Vec<&'a str> {
    let mut text = String::new();
    for (name, contents) in unzip(sandbox, zip) {
        text += &name;
        text += &String::from_utf8_lossy(&contents);
    }
    let secrets = secrets.iter().copied();
    secrets.filter(|secret| text.contains(secret)).collect()
}

#[test]
fn anonymize_leaves_no_path_or_command_line_and_the_zip_still_builds() {
    let sandbox = captured("private_paths");
    let working_dir = sandbox.path("");
    let sandbox_name = working_dir.parent().unwrap().file_name().unwrap();
    let secrets = [
        sandbox_name.to_str().unwrap(),
        "secret project",
        "secret-include",
        "secret-elsewhere",
        "/var/",
        "private_paths",
    ];

    sandbox
        .clreplay("pack bundle -o open.zip")
        .exits(0)
        .says("secret-include/c.h");
    assert_eq!(secrets_in(&sandbox, "open.zip", &secrets), secrets);

    sandbox
        .clreplay("pack bundle --anonymize -o closed.zip")
        .exits(0);
    let leaked = secrets_in(&sandbox, "closed.zip", &secrets);
    assert!(leaked.is_empty(), "{leaked:?}");

    sandbox.shell("rm -r secret*").exits(0);
    sandbox.clreplay("closed.zip").exits(0);
    sandbox
        .clreplay("export bundle -o c")
        .exits(0)
        .says("neutral names");
    sandbox.shell("cd c; cc main.c -lOpenCL; ./a.out").exits(0);
}

#[test]
fn anonymize_tells_a_division_from_a_path() {
    let sandbox = captured("divides_in_its_options");
    let listing = sandbox
        .clreplay("pack bundle --anonymize -o bug.zip")
        .exits(0)
        .says("(W /2/2)\" -DHALF=/W/2")
        .stdout;
    assert!(!listing.contains("secret"), "{listing}");
    sandbox.clreplay("bug.zip").exits(0);
}

#[test]
fn nothing_is_overwritten_unasked_or_written_from_a_damaged_bundle() {
    let sandbox = captured("healthy");
    sandbox.write("taken.zip", "mine");
    sandbox
        .clreplay("pack bundle -o taken.zip")
        .exits(2)
        .says("exists already");
    sandbox
        .clreplay("pack bundle -o taken.zip --force --dry-run")
        .exits(0)
        .says("To be shared");
    sandbox.clreplay("pack bundle -n 7 -o none.zip").exits(125);

    let chunk = &sandbox.files("bundle/chunks")[0];
    let intact = sandbox.read(chunk);
    sandbox.write(chunk, "junk");
    sandbox
        .clreplay("pack bundle -o taken.zip --force")
        .exits(2)
        .says("damaged chunk");

    // None of those commands has changed the file, or left anything beside it and the bundle.
    assert_eq!(sandbox.read("taken.zip"), b"mine");
    assert_eq!(names_in(&sandbox, "").len(), 2);

    sandbox.write(chunk, intact);
    sandbox
        .clreplay("pack bundle -o taken.zip --force")
        .exits(0);
    sandbox.clreplay("verify taken.zip").exits(0);
}

/// Returns a sandbox whose bundle is so large that a signal can arrive while it is being written.
fn with_a_large_bundle() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("MIB", "32");
    captured_on(sandbox, "needle_by_value")
}

/// Kills `pack` once it has written this many files, or has begun the zip itself.
fn kill_pack_after(sandbox: &Sandbox, file_count: usize, folder: &str) {
    let packing = sandbox.start_clreplay(&format!("pack bundle -o {folder}/bug.zip"));
    wait_for("files", || {
        let files = sandbox.files(folder);
        files.len() >= file_count || files.iter().any(|file| file.ends_with("zip"))
    });
    kill_process(packing.pid(), Signal::KILL).unwrap();
    packing.finish();
}

#[test]
fn a_killed_pack_leaves_a_whole_zip_or_none_and_a_large_zip_gets_a_warning() {
    let sandbox = with_a_large_bundle();
    for file_count in [1, 7, 19, 30, usize::MAX] {
        let folder = format!("out{file_count}");
        kill_pack_after(&sandbox, file_count, &folder);
        let zip = format!("{folder}/bug.zip");
        if sandbox.path(&zip).exists() {
            sandbox.clreplay(&format!("verify {zip}")).exits(0);
        }
    }
    // What a killed `pack` has left behind is not in the way of the next.
    sandbox
        .clreplay("pack bundle -o out7/bug.zip --force")
        .exits(0)
        .says("25 MB");
}

fn leaves_all_or_nothing_on_ctrl_c(command: &str) {
    let sandbox = with_a_large_bundle();
    let writing = sandbox.start_clreplay(&format!("{command} bundle -o folder/out"));
    wait_for("files", || !sandbox.files("folder").is_empty());
    kill_process(writing.pid(), Signal::INT).unwrap();
    let status = writing.finish().status;
    let left = names_in(&sandbox, "folder");
    match status {
        130 => assert!(left.is_empty(), "{left:?}"),
        // It had finished when the signal came.
        0 => assert_eq!(left, ["out"]),
        _ => panic!("it exited with {status}, and left {left:?}"),
    }
}

test_cases! {
    mod ctrl_c_leaves_a_whole_output_or_none;
    of_pack => leaves_all_or_nothing_on_ctrl_c("pack");
    of_export => leaves_all_or_nothing_on_ctrl_c("export");
}

#[test]
fn a_hangup_does_not_stop_a_command_that_runs_under_nohup() {
    let sandbox = with_a_large_bundle();
    let command = [CLREPLAY, "export", "bundle", "-o", "folder/out"];
    let writing = sandbox.start("nohup", &command);
    wait_for("files", || !sandbox.files("folder").is_empty());
    kill_process(writing.pid(), Signal::HUP).unwrap();
    writing.finish().exits(0);
}

#[test]
#[ignore = "needs Intel's CPU runtime from conda-forge"]
fn the_launches_that_set_program_scope_variables_come_along() {
    let sandbox = captured_on(Sandbox::on(&[Driver::Intel]), "program_scope_variable");
    sandbox
        .clreplay("pack bundle -n 1 -o bug.zip")
        .exits(0)
        .says("1 earlier launch");
    assert_eq!(
        sandbox.verdicts("bug.zip", 0),
        [(0, "identical".into()), (1, "identical".into())]
    );
    sandbox
        .shell("clreplay export bundle -n 2 -o c; cd c; cc main.c -lOpenCL; ./a.out")
        .exits(0)
        .says("launch 0");
}
