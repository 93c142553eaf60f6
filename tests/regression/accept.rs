//! `clreplay accept`

use super::{ERRATIC, NUDGE, SCALE, each};
use crate::harness::{CLREPLAY, Driver, Sandbox};
use serde_json::json;

#[test]
fn accepting_leaves_what_a_new_capture_would_hold() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("src/scale.cl", SCALE.replace("* 2", "* 3"));
    sandbox.capture_steps("fresh", "src/scale.cl scale '' 64 in out count");
    sandbox
        .clreplay("accept b --source src")
        .exits(0)
        .says("accepted new outputs for 1 launch, and a new program");
    // The manifests name different processes.
    let [accepted, fresh] = ["b", "fresh"].map(|bundle| {
        let mut files = sandbox.snapshot(bundle);
        files.remove("/bundle.json");
        files
    });
    assert_eq!(accepted, fresh);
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
    assert_eq!(
        each(
            &sandbox.report("b --source src --options -w", 1)["launches"],
            "verdict"
        ),
        json!(["identical", "differs"])
    );
    assert_eq!(sandbox.read("b/clreplay.toml"), b"# ours\n");
}

#[test]
fn the_reference_names_the_device_that_it_came_from() {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox
        .switch_to(&[Driver::Rusticl])
        .clreplay(&format!("accept b {NUDGE}"))
        .exits(0);
    sandbox.clreplay("show b").exits(0).says("llvmpipe");
}

#[test]
fn nothing_but_a_steady_new_result_changes_a_bundle() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("erratic.cl", ERRATIC);
    sandbox.write(
        "crash.cl",
        SCALE.replace("count[i] =", "count[i + (1L << 44)] ="),
    );
    let before = sandbox.snapshot("b");
    for (line, status, said) in [
        (
            "accept b --source erratic.cl --repeat 2",
            1,
            "disagrees with itself",
        ),
        (
            "accept b --source erratic.cl --repeat 1",
            2,
            "must be at least 2",
        ),
        ("accept b --source crash.cl", 1, "CRASHED"),
        ("accept b --add-options -DBIAS=nonsense", 1, "not changed"),
        (
            "accept b --add-options -fno-common",
            2,
            "not changed: with these options",
        ),
        ("accept b --help", 0, "[default: 3]"),
        ("accept b --source src", 0, "nothing to accept"),
        ("accept b -k other", 125, "matches none"),
        ("b --add-options -DCOUNT=1 --dump d", 1, "1 differs"),
        ("bench b --sweep-options -DCOUNT=1", 1, "WRONG"),
    ] {
        sandbox.clreplay(line).exits(status).says(said);
        assert_eq!(sandbox.snapshot("b"), before, "{line}");
    }
    sandbox
        .shell("python3 -m zipfile -c b.zip b; clreplay accept b.zip")
        .exits(2)
        .says("a zip cannot be changed");
}

#[test]
fn one_bad_launch_holds_back_the_whole_bundle_unless_it_is_expected() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        "other.cl",
        "#if COUNT\n#error no\n#endif\nkernel void other(global int *x) { *x = 1; }",
    );
    sandbox.capture_steps(
        "two",
        "src/scale.cl scale '' 64 in out count + other.cl other '' 1 count",
    );
    let before = sandbox.snapshot("two");
    sandbox
        .clreplay("accept two --add-options -DCOUNT=1")
        .exits(1);
    assert_eq!(sandbox.snapshot("two"), before);
    sandbox.write(
        "two/clreplay.toml",
        "[[rule]]\nkernel = 'other'\nexpect = 'build_failed'",
    );
    sandbox
        .clreplay("accept two --add-options -DCOUNT=1")
        .exits(0)
        .says("left alone 1 launch");
    assert_eq!(
        sandbox.read("two/launches/0-000001.json"),
        before["/launches/0-000001.json"]
    );
}

#[test]
fn leftover_files_are_checked_before_they_are_used_and_synced_before_they_count() {
    let sandbox = Sandbox::with_scale(1);
    sandbox
        .shell(&format!("cp -r b new; clreplay accept new {NUDGE}"))
        .exits(0);
    let (old, new) = (sandbox.snapshot("b"), sandbox.snapshot("new"));
    let added: Vec<_> = new.keys().filter(|name| !old.contains_key(*name)).collect();
    for name in added.iter().filter(|name| !name.ends_with("source.cl")) {
        sandbox.write(
            &format!("b{name}"),
            if name.ends_with(".zst") {
                &[][..]
            } else {
                &new[*name]
            },
        );
    }
    sandbox
        .shell(&format!(
            "strace -y -o calls -e trace=fsync,/^rename {CLREPLAY} accept b {NUDGE}"
        ))
        .exits(0);
    assert_eq!(sandbox.snapshot("b"), new);
    let calls = String::from_utf8(sandbox.read("calls")).unwrap();
    let (before, _) = calls.split_once("b/pending/bundle.json\"").unwrap();
    assert!(
        added.len() == 3
            && added
                .iter()
                .all(|name| before.contains(&format!("{name}>)"))),
        "{calls}"
    );
}

#[test]
fn only_a_change_deletes_files_and_never_those_of_people() {
    let sandbox = Sandbox::with_scale(2);
    let program = sandbox.json("b/launches/0-000000.json")["program"]
        .as_str()
        .unwrap()
        .to_owned();
    let theirs = [
        "programs/try.cl",
        "launches/NOTES.md",
        "chunks/00/list.txt",
        &format!("programs/{program}/try.cl"),
    ];
    theirs
        .iter()
        .for_each(|name| sandbox.write(&format!("b/{name}"), "mine"));
    sandbox.edit_json("b/bundle.json", |manifest| {
        manifest["kernels"][0]["launches"] = "0".into()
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
    assert!(
        theirs
            .iter()
            .all(|name| sandbox.read(&format!("b/{name}")) == b"mine")
    );
    assert!(
        !sandbox
            .path(&format!("b/programs/{program}/source.cl"))
            .exists()
    );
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

/// `strace` sends SIGKILL as the process enters its Nth rename or unlink, so every step of the change is reached.
#[test]
fn a_killed_accept_leaves_the_old_bundle_or_the_new() {
    let sandbox = Sandbox::with_scale(2);
    let launches = |bundle| sandbox.report(&format!("show {bundle}"), 0)["launches"].clone();
    sandbox
        .shell(&format!("cp -r b new; clreplay accept new {NUDGE}"))
        .exits(0);
    let (states, mut seen) = ([launches("b"), launches("new")], [0, 0]);
    for calls in ["/^rename", "/^unlink$"] {
        for nth in 1.. {
            let strace = format!("strace -o /dev/null -e 'inject={calls}:signal=KILL:when={nth}'");
            let run = sandbox.shell(&format!(
                "rm -rf k; cp -r b k; {strace} {CLREPLAY} accept k {NUDGE}; true"
            ));
            if run.status == 0 {
                break;
            }
            run.exits(137);
            let state = states
                .iter()
                .position(|state| *state == launches("k"))
                .expect("a mixture of old and new");
            seen[state] += 1;
            sandbox.clreplay("verify k").exits(0);
            if nth % 3 != 1 {
                continue;
            }
            sandbox
                .clreplay(&format!("accept k {}", [NUDGE, ""][state]))
                .exits(0);
            assert_eq!(launches("k"), states[1]);
            assert_eq!(
                sandbox.files("k/chunks").len(),
                sandbox.files("new/chunks").len()
            );
        }
    }
    assert!(seen[0] >= 3 && seen[1] >= 3, "{seen:?}");
}
