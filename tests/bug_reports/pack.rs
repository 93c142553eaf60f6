use super::{captured, captured_on, unzip};
use crate::harness::{Driver, Sandbox, app, wait_for};
use rustix::process::{Signal, kill_process};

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
    let count = |ending: &str| {
        files
            .iter()
            .filter(|(name, _)| name.ends_with(ending))
            .count()
    };
    assert_eq!(
        [count("program.json"), count(".zst"), count("clreplay.toml")],
        [1, 2, 1]
    );
    std::fs::remove_dir_all(sandbox.path("bundle")).unwrap();
    assert_eq!(sandbox.verdicts("bug.zip", 0), [(0, "identical".into())]);
    for command in [
        "verify bug.zip",
        "show bug.zip",
        "export bug.zip -o c",
        "pack bug.zip -o again.zip",
    ] {
        sandbox.clreplay(command).exits(0);
    }
    assert_eq!(sandbox.read("again.zip"), sandbox.read("bug.zip"));
}

#[test]
fn anonymize_leaves_no_path_or_command_line_and_the_zip_still_builds() {
    let sandbox = captured("private_paths");
    let root = sandbox
        .path("")
        .parent()
        .unwrap()
        .file_name()
        .unwrap()
        .to_string_lossy()
        .into_owned();
    let secrets = [
        root.as_str(),
        "secret project",
        "secret-include",
        "secret-elsewhere",
        "/var/",
        "private_paths",
    ];
    let told = |zip: &str| {
        let files = unzip(&sandbox, zip);
        let text: String = files
            .iter()
            .map(|(name, bytes)| format!("{name}{}", String::from_utf8_lossy(bytes)))
            .collect();
        secrets
            .into_iter()
            .filter(|secret| text.contains(secret))
            .collect::<Vec<_>>()
    };
    sandbox
        .clreplay("pack bundle -o open.zip")
        .exits(0)
        .says("secret-include/c.h");
    assert_eq!(told("open.zip"), secrets);
    sandbox
        .clreplay("pack bundle --anonymize -o closed.zip")
        .exits(0);
    assert_eq!(told("closed.zip"), [""; 0]);
    sandbox
        .shell("rm -r secret*; clreplay closed.zip; clreplay export bundle -o c; cd c; cc main.c -lOpenCL; ./a.out")
        .exits(0)
        .says("neutral names");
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
    let whole = sandbox.read(chunk);
    sandbox.write(chunk, "junk");
    sandbox
        .clreplay("pack bundle -o taken.zip --force")
        .exits(2)
        .says("damaged chunk");
    assert_eq!(sandbox.read("taken.zip"), b"mine");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 2);
    sandbox.write(chunk, whole);
    sandbox
        .shell("clreplay pack bundle -o taken.zip --force; clreplay verify taken.zip")
        .exits(0);
}

#[test]
fn a_large_zip_gets_a_warning_and_an_interrupted_command_leaves_none() {
    let mut sandbox = Sandbox::new();
    sandbox.set("MIB", "32");
    let sandbox = captured_on(sandbox, "needle_by_value");
    // It is killed once this many of its files exist, and last when the zip itself has been begun.
    for point in [1, 7, 19, 30, usize::MAX] {
        let folder = format!("out{point}");
        let started = sandbox.start_clreplay(&format!("pack bundle -o {folder}/bug.zip"));
        wait_for("files", || {
            let files = sandbox.files(&folder);
            files.len() >= point || files.iter().any(|file| file.ends_with("zip"))
        });
        kill_process(started.pid(), Signal::KILL).unwrap();
        started.finish();
        if sandbox.path(&folder).join("bug.zip").exists() {
            sandbox
                .clreplay(&format!("verify {folder}/bug.zip"))
                .exits(0);
        }
    }
    for command in ["pack", "export"] {
        let started = sandbox.start_clreplay(&format!("{command} bundle -o {command}/out"));
        wait_for("files", || !sandbox.files(command).is_empty());
        kill_process(started.pid(), Signal::INT).unwrap();
        let (status, left) = (
            started.finish().status,
            std::fs::read_dir(sandbox.path(command)).unwrap(),
        );
        let left: Vec<_> = left.map(|entry| entry.unwrap().file_name()).collect();
        assert!(
            status == 130 && left.is_empty() || status == 0 && left == ["out"],
            "{status}: {left:?}"
        );
    }
    let started = sandbox.start(
        "nohup",
        &[
            crate::harness::CLREPLAY,
            "export",
            "bundle",
            "-o",
            "nohup/out",
        ],
    );
    wait_for("files", || !sandbox.files("nohup").is_empty());
    kill_process(started.pid(), Signal::HUP).unwrap();
    started.finish().exits(0);
    sandbox
        .clreplay("pack bundle -o out7/bug.zip --force")
        .exits(0)
        .says("25 MB");
}

#[test]
#[ignore = "needs Intel's CPU runtime from conda-forge"]
fn the_launches_that_set_program_scope_variables_come_along() {
    let sandbox = Sandbox::on(&[Driver::Intel]);
    sandbox
        .clreplay(&format!(
            "capture -o bundle -- {} program_scope_variable",
            app("faults")
        ))
        .exits(0);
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
