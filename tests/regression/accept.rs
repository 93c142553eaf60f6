//! `clreplay accept`

use super::{ERRATIC, NUDGE, SCALE, each};
use crate::harness::{CLREPLAY, Driver, Sandbox};
use serde_json::json;

#[test]
fn accepting_leaves_what_a_new_capture_would_hold() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("src/scale.cl", SCALE.replace("* 2", "* 3"));
    sandbox.capture_steps("fresh", "src/scale.cl scale '' 64 in out count");
    sandbox.clreplay("accept b --source src").exits(0).says("accepted new outputs for 1 launch, and a new program");
    // The manifests name different processes.
    let [accepted, fresh] = ["b", "fresh"].map(|bundle| {
        let mut files = sandbox.snapshot(bundle);
        files.remove("/bundle.json");
        files
    });
    assert_eq!(accepted, fresh);
    sandbox.shell("rm -r src; clreplay verify b; clreplay b").exits(0);
}

#[test]
fn only_the_selected_launches_change_and_the_rules_stay() {
    let sandbox = Sandbox::with_scale(2);
    sandbox.write("b/clreplay.toml", "# ours\n");
    sandbox.clreplay(&format!("accept b -n 1 {NUDGE}")).exits(0);
    sandbox.clreplay("b").exits(0).says("2 identical");
    assert_eq!(
        each(&sandbox.report("b --source src --options -w", 1)["launches"], "verdict"),
        json!(["identical", "differs"])
    );
    assert_eq!(sandbox.read("b/clreplay.toml"), b"# ours\n");
}

#[test]
fn the_reference_names_the_device_that_it_came_from() {
    let mut sandbox = Sandbox::with_scale(1);
    sandbox.switch_to(&[Driver::Rusticl]).clreplay(&format!("accept b {NUDGE}")).exits(0);
    sandbox.clreplay("show b").exits(0).says("llvmpipe");
}

#[test]
fn nothing_but_a_steady_new_result_changes_a_bundle() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("erratic.cl", ERRATIC);
    sandbox.write("crash.cl", SCALE.replace("count[i] =", "count[i + (1L << 44)] ="));
    let before = sandbox.snapshot("b");
    for (line, status, said) in [
        ("accept b --source erratic.cl --repeat 1", 1, "disagrees with itself"),
        ("accept b --source crash.cl", 1, "CRASHED"),
        ("accept b --add-options -DBIAS=nonsense", 1, "not changed"),
        ("accept b --source src", 0, "nothing to accept"),
        ("accept b -k other", 125, "matches none"),
        ("b --add-options -DCOUNT=1 --dump d", 1, "1 differs"),
        ("bench b --sweep-options -DCOUNT=1", 1, "WRONG"),
    ] {
        sandbox.clreplay(line).exits(status).says(said);
        assert_eq!(sandbox.snapshot("b"), before, "{line}");
    }
    sandbox.shell("python3 -m zipfile -c b.zip b; clreplay accept b.zip").exits(2).says("a zip cannot be changed");
}

#[test]
fn one_bad_launch_holds_back_the_whole_bundle_unless_it_is_expected() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("other.cl", "#if COUNT\n#error no\n#endif\nkernel void other(global int *x) { *x = 1; }");
    sandbox.capture_steps("two", "src/scale.cl scale '' 64 in out count + other.cl other '' 1 count");
    let before = sandbox.snapshot("two");
    sandbox.clreplay("accept two --add-options -DCOUNT=1").exits(1);
    assert_eq!(sandbox.snapshot("two"), before);
    sandbox.write("two/clreplay.toml", "[[rule]]\nkernel = 'other'\nexpect = 'build_failed'");
    sandbox.clreplay("accept two --add-options -DCOUNT=1").exits(0).says("left alone 1 launch");
    assert_eq!(sandbox.read("two/launches/0-000001.json"), before["/launches/0-000001.json"]);
}

/// `strace` sends SIGKILL as the process enters its Nth rename or unlink, so every step of the change is reached.
#[test]
fn a_killed_accept_leaves_the_old_bundle_or_the_new() {
    let sandbox = Sandbox::with_scale(2);
    let launches = |bundle| sandbox.report(&format!("show {bundle}"), 0)["launches"].clone();
    sandbox.shell(&format!("cp -r b new; clreplay accept new {NUDGE}")).exits(0);
    let (states, mut seen) = ([launches("b"), launches("new")], [0, 0]);
    for calls in ["/^rename", "/^unlink$"] {
        for nth in 1.. {
            let strace = format!("strace -o /dev/null -e 'inject={calls}:signal=KILL:when={nth}'");
            let run = sandbox.shell(&format!("rm -rf k; cp -r b k; {strace} {CLREPLAY} accept k {NUDGE}; true"));
            if run.status == 0 {
                break;
            }
            run.exits(137);
            let state = states.iter().position(|state| *state == launches("k")).expect("a mixture of old and new");
            seen[state] += 1;
            sandbox.clreplay("verify k").exits(0);
            if nth % 3 != 1 {
                continue;
            }
            sandbox.clreplay(&format!("accept k {}", [NUDGE, ""][state])).exits(0);
            assert_eq!(launches("k"), states[1]);
            assert_eq!(sandbox.files("k/chunks").len(), sandbox.files("new/chunks").len());
        }
    }
    assert!(seen[0] >= 3 && seen[1] >= 3, "{seen:?}");
}
