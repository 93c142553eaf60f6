//! A launch's verdict does not depend on what was replayed before it.

use crate::harness::{Sandbox, app};
use serde_json::json;

/// It does not build, since it computes in half precision without enabling `cl_khr_fp16`.
const NEEDS_FP16: &str = "kernel void k(global half *p) { half x = p[0]; p[1] = x * x; }";

/// Returns a sandbox with two bundles of one failed build, which differ only in the driver that
/// they were captured on. In `own` that is this one, so the program is at fault. In `other` it is
/// not, so the device may simply lack the extension.
fn with_one_program_from_two_drivers() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", NEEDS_FP16);
    sandbox.clreplay(&format!(
        "capture -o own -- {} k.cl k '' 64 out",
        app("steps")
    ));
    sandbox.shell("cp -r own other").exits(0);
    sandbox.edit_json("other/builds/0-000000.json", |launch| {
        launch["device"]["driver"] = json!("other");
    });
    sandbox
}

fn assert_verdicts(bundles: &str, expected: [&str; 2]) {
    let sandbox = with_one_program_from_two_drivers();
    let verdicts = sandbox.verdicts(&format!("{bundles} --allow-unjudged"), 1);
    assert_eq!(verdicts, expected.map(|verdict| (0, verdict.to_owned())));
}

#[test]
fn a_failed_build_is_not_excused_because_another_drivers_bundle_came_first() {
    assert_verdicts("other own", ["unsupported", "build_failed"]);
}

#[test]
fn another_drivers_bundle_is_not_blamed_because_a_failed_build_came_first() {
    assert_verdicts("own other", ["build_failed", "unsupported"]);
}
