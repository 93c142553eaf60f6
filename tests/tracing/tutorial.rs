//! The debugging tutorial, run as it is written.

use crate::harness::{Sandbox, code_blocks, repository};
use std::os::unix::fs::symlink;

const PAGE: &str = "docs/debugging-tutorial.md";

/// The exit status of each step: a crash, two wrong results, and two successes.
const STATUSES: [i32; 5] = [139, 1, 1, 0, 0];

#[test]
fn the_tutorial_mends_its_application() {
    let sandbox = Sandbox::new();
    symlink(repository("fixtures"), sandbox.path("fixtures")).unwrap();
    let steps = code_blocks(PAGE, "sh");
    let outputs = code_blocks(PAGE, "text");
    assert_eq!(steps.len(), STATUSES.len());
    assert_eq!(outputs.len(), STATUSES.len());

    for (index, step) in steps.iter().enumerate() {
        let mut ran = sandbox.shell(step).exits(STATUSES[index]);
        // The page writes `...` for what varies, or is left out.
        for fragment in outputs[index].lines().flat_map(|line| line.split("...")) {
            ran = ran.says(fragment.trim());
        }
    }
}
