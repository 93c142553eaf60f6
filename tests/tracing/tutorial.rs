//! The tutorials on debugging an application, run as they are written.

use crate::harness::{Sandbox, code_blocks, repository};
use std::os::unix::fs::symlink;

/// Runs each step of a page, which must end with its status and print what the page shows.
fn follow(page: &str, statuses: &[i32]) {
    let sandbox = Sandbox::new();
    symlink(repository("fixtures"), sandbox.path("fixtures")).unwrap();
    let steps = code_blocks(page, "sh");
    let outputs = code_blocks(page, "text");
    assert_eq!(steps.len(), statuses.len());
    assert_eq!(outputs.len(), statuses.len());

    for (index, step) in steps.iter().enumerate() {
        let mut ran = sandbox.shell(step).exits(statuses[index]);
        // The page writes `...` for what varies, or is left out.
        for fragment in outputs[index].lines().flat_map(|line| line.split("...")) {
            ran = ran.says(fragment.trim());
        }
    }
}

#[test]
fn the_tutorial_mends_its_application() {
    // A crash, two wrong results, and two successes.
    follow("docs/debugging-tutorial.md", &[139, 1, 1, 0, 0]);
}

#[test]
fn the_tutorial_leads_from_each_symptom_to_its_cause() {
    // A capture and a history, and then a difference and a hazard.
    follow("docs/finding-tutorial.md", &[0, 0, 1, 1]);
}
