//! The commands in the regression tutorial work, and print what the page shows.

use crate::harness::{Sandbox, code_blocks};

const PAGE: &str = "docs/regression-tutorial.md";

/// Returns a sandbox in which git can commit, whatever the machine's settings.
fn with_git() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        sandbox.set(&format!("GIT_{role}_NAME"), "Tester");
        sandbox.set(&format!("GIT_{role}_EMAIL"), "tester@example.org");
    }
    sandbox
}

#[test]
fn the_tutorial_prints_what_it_says() {
    let script = code_blocks(PAGE, "sh").concat();
    let output = with_git().shell(&script).exits(0).stdout;
    let shown = code_blocks(PAGE, "text").concat();
    assert!(shown.contains("DIFFERS"));

    // On the page, `...` stands for a device or a time. All else must come in order.
    let pieces = shown.lines().flat_map(|line| line.split("..."));
    let mut unread = output.as_str();
    for piece in pieces.map(str::trim) {
        let Some((_, rest)) = unread.split_once(piece) else {
            panic!("`{piece}` is not in its place in\n{output}");
        };
        unread = rest;
    }
}
