//! `clreplay accept`

use super::support::{ERRATIC, NUDGE, SCALE, SCALE_STEP, each};
use crate::harness::{CLREPLAY, Driver, Sandbox};
use serde_json::{Value, json};

#[test]
fn accepting_leaves_what_a_new_capture_would_hold() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("src/scale.cl", SCALE.replace("* 2", "* 3"));
    sandbox.capture_steps("fresh", SCALE_STEP);
    sandbox
        .clreplay("accept b --source src")
        .exits(0)
        .says("accepted new outputs for 1 launch, and a new program");

    // The manifests name different processes.
    let without_manifest = |bundle| {
        let mut files = sandbox.snapshot(bundle);
        files.remove("/bundle.json");
        files
    };
    assert_eq!(without_manifest("b"), without_manifest("fresh"));
    sandbox
        .shell("rm -r src; clreplay verify b; clreplay b")
        .exits(0);
}

#[test]
fn only_the_selected_launches_change_and_the_rules_stay() {
    let sandbox = Sandbox::with_scale(2);
    sandbox.write("b/clreplay.toml", "# ours\n");
    sandbox.clreplay(&format!("accept b -n 1 {NUDGE}")).exits(0);
    sandbox.clreplay("b").exits(0).says("2 identical");

    // Without the nudge, only the launch that was left alone still passes.
    let report = sandbox.report("b --source src --options -w", 1);
    let verdicts = each(&report["launches"], "verdict");
    assert_eq!(verdicts, json!(["identical", "differs"]));
    assert_eq!(sandbox.read("b/clreplay.toml"), b"# ours\n");
}

#[test]
fn the_reference_names_the_device_that_it_came_from() {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox.switch_to(&[Driver::Rusticl]);
    sandbox.clreplay(&format!("accept b {NUDGE}")).exits(0);
    sandbox.clreplay("show b").exits(0).says("llvmpipe");
}

fn changes_nothing(command: &str, status: i32, words: &str) {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("erratic.cl", ERRATIC);
    let wild_write = SCALE.replace("count[i] =", "count[i + (1L << 44)] =");
    sandbox.write("crash.cl", wild_write);
    let before = sandbox.snapshot("b");
    sandbox.clreplay(command).exits(status).says(words);
    assert_eq!(sandbox.snapshot("b"), before);
}

test_cases! {
    mod a_bundle_is_not_changed_by;
    results_that_vary =>
        changes_nothing("accept b --source erratic.cl --repeat 2", 1, "disagrees with itself");
    a_single_run =>
        changes_nothing("accept b --source erratic.cl --repeat 1", 2, "must be at least 2");
    a_crash => changes_nothing("accept b --source crash.cl", 1, "CRASHED");
    a_failed_build => changes_nothing("accept b --add-options -DBIAS=nonsense", 1, "not changed");
    options_that_would_need_consent =>
        changes_nothing("accept b --add-options -fno-common", 2, "not changed: with these options");
    asking_for_help => changes_nothing("accept b --help", 0, "[default: 3]");
    the_same_results => changes_nothing("accept b --source src", 0, "nothing to accept");
    an_empty_selection => changes_nothing("accept b -k other", 125, "matches none");
    a_replay => changes_nothing("b --add-options -DCOUNT=1 --dump d", 1, "1 differs");
    a_benchmark => changes_nothing("bench b --sweep-options -DCOUNT=1", 1, "WRONG");
}

#[test]
fn a_zip_is_not_changed() {
    Sandbox::with_scale(1)
        .shell("python3 -m zipfile -c b.zip b; clreplay accept b.zip")
        .exits(2)
        .says("a zip cannot be changed");
}

#[test]
fn one_bad_launch_holds_back_the_whole_bundle_unless_it_is_expected() {
    let sandbox = Sandbox::with_scale_files();
    let other = "#if COUNT\n#error no\n#endif\nkernel void other(global int *x) { *x = 1; }";
    sandbox.write("other.cl", other);
    sandbox.capture_steps("b", &format!("{SCALE_STEP} + other.cl other '' 1 count"));
    let before = sandbox.snapshot("b");
    let accept = "accept b --add-options -DCOUNT=1";

    sandbox.clreplay(accept).exits(1);
    assert_eq!(sandbox.snapshot("b"), before);

    let rules = "[[rule]]\nkernel = 'other'\nexpect = 'build_failed'";
    sandbox.write("b/clreplay.toml", rules);
    sandbox
        .clreplay(accept)
        .exits(0)
        .says("left alone 1 launch");
    let other_launch = sandbox.read("b/launches/0-000001.json");
    assert_eq!(other_launch, before["/launches/0-000001.json"]);
}

/// Makes the bundle `new`, which is what `b` becomes when the nudge is accepted.
fn accept_in_a_copy(sandbox: &Sandbox) {
    sandbox
        .shell(&format!("cp -r b new; clreplay accept new {NUDGE}"))
        .exits(0);
}

#[test]
fn leftover_files_are_checked_before_they_are_used_and_synced_before_they_count() {
    let sandbox = Sandbox::with_scale(1);
    accept_in_a_copy(&sandbox);
    let old = sandbox.snapshot("b");
    let new = sandbox.snapshot("new");
    let added: Vec<_> = new.keys().filter(|name| !old.contains_key(*name)).collect();
    assert_eq!(added.len(), 3);

    // After a power cut: the chunk is empty, the recipe is whole, and the source is missing.
    for &name in &added {
        if name.ends_with(".zst") {
            sandbox.write(&format!("b{name}"), "");
        } else if !name.ends_with("source.cl") {
            sandbox.write(&format!("b{name}"), &new[name]);
        }
    }
    let strace = "strace -y -o calls -e trace=fsync,/^rename";
    sandbox
        .shell(&format!("{strace} {CLREPLAY} accept b {NUDGE}"))
        .exits(0);
    assert_eq!(sandbox.snapshot("b"), new);

    // The change counts from the moment at which the pending manifest gets its name.
    let calls = sandbox.read_to_string("calls");
    let (before_commit, _) = calls.split_once("b/pending/bundle.json\"").unwrap();
    for name in added {
        let end_of_fsync = format!("{name}>)");
        assert!(before_commit.contains(&end_of_fsync), "{name} in\n{calls}");
    }
}

#[test]
fn only_a_change_deletes_files_and_never_those_of_people() {
    let sandbox = Sandbox::with_scale(2);
    let launch = sandbox.json("b/launches/0-000000.json");
    let program = format!("b/programs/{}", launch["program"].as_str().unwrap());
    let peoples_files = [
        "b/programs/try.cl",
        "b/launches/NOTES.md",
        "b/chunks/00/list.txt",
        &format!("{program}/try.cl"),
    ];
    for file in peoples_files {
        sandbox.write(file, "mine");
    }
    sandbox.edit_json("b/bundle.json", |manifest| {
        manifest["kernels"][0]["launches"] = "0".into();
    });
    sandbox
        .clreplay("verify b")
        .exits(0)
        .says("does not list launches/0-000001.json, which");

    let before = sandbox.snapshot("b");
    sandbox
        .clreplay("accept b")
        .exits(0)
        .says("nothing to accept");
    assert_eq!(sandbox.snapshot("b"), before);

    sandbox.clreplay(&format!("accept b {NUDGE}")).exits(0);
    for file in peoples_files {
        assert_eq!(sandbox.read(file), b"mine", "{file}");
    }
    assert!(!sandbox.path(&format!("{program}/source.cl")).exists());
}

#[test]
fn a_damaged_launch_holds_back_the_bundle_even_if_it_is_not_selected() {
    let sandbox = Sandbox::with_scale(2);
    sandbox.write("b/launches/0-000001.json", "{");
    let before = sandbox.snapshot("b");
    sandbox
        .clreplay(&format!("accept b -n 0 {NUDGE}"))
        .exits(2)
        .says("not changed")
        .says("0-000001.json");
    assert_eq!(sandbox.snapshot("b"), before);
}

/// Returns the launches of a bundle, as `show` describes them.
fn launches(sandbox: &Sandbox, bundle: &str) -> Value {
    sandbox.report(&format!("show {bundle}"), 0)["launches"].clone()
}

/// Accepts the nudge in `killed`, a fresh copy of `b`. `strace` sends SIGKILL as the process enters
/// the `nth` system call that matches `calls`. Returns whether there were that many.
fn kill_accept_at(sandbox: &Sandbox, calls: &str, nth: u32) -> bool {
    sandbox.shell("rm -rf killed; cp -r b killed").exits(0);
    let strace = format!("strace -o /dev/null -e 'inject={calls}:signal=KILL:when={nth}'");
    let finished = sandbox.shell(&format!("{strace} {CLREPLAY} accept killed {NUDGE}; true"));
    if finished.status == 0 {
        return false;
    }
    finished.exits(137);
    true
}

#[test]
fn a_killed_accept_leaves_the_old_bundle_or_the_new() {
    let sandbox = Sandbox::with_scale(2);
    accept_in_a_copy(&sandbox);
    let old = launches(&sandbox, "b");
    let new = launches(&sandbox, "new");
    let mut times_old = 0;
    let mut times_new = 0;

    // Each step of the change is one of these calls. `strace` counts each call apart, so they
    // cannot share a pattern.
    for calls in ["/^rename$", "/^renameat", "/^unlink$"] {
        for nth in 1.. {
            if !kill_accept_at(&sandbox, calls, nth) {
                break;
            }
            let left = launches(&sandbox, "killed");
            let flags_to_finish = if left == old {
                times_old += 1;
                NUDGE
            } else {
                assert_eq!(left, new, "a mixture of old and new");
                times_new += 1;
                ""
            };
            sandbox.clreplay("verify killed").exits(0);

            // Another `accept` finishes the job and clears up. To save time, every third is tried.
            if nth % 3 == 1 {
                let finish = format!("accept killed {flags_to_finish}");
                sandbox.clreplay(&finish).exits(0);
                assert_eq!(launches(&sandbox, "killed"), new);
                let chunks = sandbox.files("killed/chunks");
                assert_eq!(chunks.len(), sandbox.files("new/chunks").len());
            }
        }
    }
    assert!(times_old >= 3, "{times_old}");
    assert!(times_new >= 3, "{times_new}");
}
