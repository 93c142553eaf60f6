//! Runs `docs/regression-tutorial.md`.

use crate::harness::{Sandbox, code_blocks};

const PAGE: &str = "docs/regression-tutorial.md";

#[test]
fn the_tutorial_prints_what_it_says() {
    let mut sandbox = Sandbox::new();
    for role in ["AUTHOR", "COMMITTER"] {
        sandbox
            .set(&format!("GIT_{role}_NAME"), "Tester")
            .set(&format!("GIT_{role}_EMAIL"), "tester@example.org");
    }
    let output = sandbox
        .set("GIT_CONFIG_GLOBAL", "/dev/null")
        .shell(&code_blocks(PAGE, "sh").concat())
        .exits(0)
        .stdout;
    // The lines must come in order; `...` stands for a device or a time.
    let (mut rest, shown) = (output.as_str(), code_blocks(PAGE, "text").concat());
    assert!(shown.contains("DIFFERS"));
    for piece in shown
        .lines()
        .flat_map(|line| line.split("..."))
        .map(str::trim)
    {
        rest = rest
            .split_once(piece)
            .unwrap_or_else(|| panic!("`{piece}` is not in its place in\n{output}"))
            .1;
    }
}
