//! The command that opens each page of the manual works. The tutorials have tests of their own.

use crate::harness::{Sandbox, app, code_blocks, repository};
use std::fs;

/// Runs a page's first block of commands, where `./app` is the example application.
fn first_commands_pass(mut sandbox: Sandbox, page: &str) {
    fs::copy(app("example"), sandbox.path("app")).unwrap();
    let home = sandbox.path("").display().to_string();
    sandbox.set("HOME", &home);
    let blocks = code_blocks(&format!("docs/{page}"), "sh");
    sandbox.shell(&blocks[0]).exits(0);
}

/// Returns a sandbox that holds a capture of the example application.
fn with_bundle(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let command = format!("capture -o {name} -- {}", app("example"));
    sandbox.clreplay(&command).exits(0);
    sandbox
}

/// Returns a sandbox with a bundle under `tests/kernels`, and its source under `src`.
fn with_project() -> Sandbox {
    let sandbox = with_bundle("tests/kernels/blur");
    let mut files = sandbox.files("tests/kernels/blur/programs").into_iter();
    let source = files.find(|file| file.ends_with("source.cl")).unwrap();
    sandbox.write("src/blur.cl", sandbox.read(&source));
    sandbox
}

test_cases! {
    mod the_first_commands_work_in;
    concepts => first_commands_pass(Sandbox::new(), "concepts.md");
    capture => first_commands_pass(Sandbox::new(), "capture.md");
    replay => first_commands_pass(with_bundle("bug"), "replay.md");
    types => first_commands_pass(with_bundle("bug"), "types.md");
    ci => first_commands_pass(with_project(), "ci.md");
    diff_and_bench => first_commands_pass(Sandbox::new(), "diff-and-bench.md");
    bug_reports => first_commands_pass(with_bundle("bug"), "bug-reports.md");
    tracing => first_commands_pass(Sandbox::new(), "tracing.md");
    hazards => first_commands_pass(Sandbox::new(), "hazards.md");
    intercept_layer => first_commands_pass(Sandbox::new(), "intercept-layer.md");
    support => first_commands_pass(Sandbox::new(), "support.md");
    format => first_commands_pass(Sandbox::new(), "format.md");
}

/// Returns the anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let title = heading.trim_start_matches('#').trim().to_lowercase();
    let kept = |c: &char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_');
    title
        .chars()
        .filter(kept)
        .collect::<String>()
        .replace(' ', "-")
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut pages = vec![repository("README.md")];
    for entry in fs::read_dir(repository("docs")).unwrap() {
        pages.push(entry.unwrap().path());
    }
    pages.retain(|page| page.extension().is_some_and(|end| end == "md"));

    let mut checked = 0;
    for page in &pages {
        let text = fs::read_to_string(page).unwrap();
        for after_label in text.split("](").skip(1) {
            let (link, _) = after_label.split_once(')').unwrap();
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            let target_text = fs::read_to_string(&target)
                .unwrap_or_else(|error| panic!("{page:?} links to {link}: {error}"));
            let mut headings = target_text.lines().filter(|line| line.starts_with('#'));
            let is_found = wanted.is_empty() || headings.any(|heading| anchor(heading) == wanted);
            assert!(
                is_found,
                "{page:?} links to {link}, which has no such heading"
            );
            checked += 1;
        }
    }
    assert!(checked > pages.len(), "the links were not found");
}
