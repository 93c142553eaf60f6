//! A folder of bundles as a test suite: finding them, selecting among them, and sharding.

use super::support::{each, junit_cases, warnings_but_idle, with_suite};
use crate::harness::{Sandbox, code_blocks};
use serde_json::{Value, json};

/// Replays, and returns the bundle and the number of each launch that was run.
fn launches_of(sandbox: &Sandbox, line: &str) -> Vec<Value> {
    let report = sandbox.report(line, 0);
    let launches = report["launches"].as_array().unwrap();
    launches
        .iter()
        .map(|launch| json!([launch["bundle"], launch["number"]]))
        .collect()
}

#[test]
fn shards_cover_a_suite_once_and_evenly() {
    let sandbox = with_suite();
    let shards = [1, 2, 3].map(|index| launches_of(&sandbox, &format!("suite --shard {index}/3")));
    assert_eq!(shards.each_ref().map(Vec::len), [2, 2, 1]);
    assert_eq!(shards.concat(), launches_of(&sandbox, "suite"));
}

#[test]
fn an_empty_shard_is_not_judged() {
    with_suite()
        .clreplay("suite --shard 9/9")
        .exits(125)
        .says("this shard is empty");
}

#[test]
fn shards_are_counted_from_one() {
    with_suite()
        .clreplay("suite --shard 0/3")
        .exits(2)
        .says("I from 1 to N");
}

#[test]
fn a_search_follows_links_once_and_names_what_it_cannot_use() {
    let sandbox = Sandbox::with_scale(1);
    // Two links to one folder, a loop, and the dangling link with which Emacs locks a file.
    let links = "mkdir suite far
                 mv b far
                 cd suite
                 ln -s ../far more
                 ln -s ../far same
                 ln -s . loop
                 ln -s no .#lock";
    sandbox.shell(links).exits(0);
    sandbox.write("suite/clreplay.toml", "[[rule]]\nulp = 1");
    let report = sandbox.report("suite", 0);
    assert_eq!(each(&report["launches"], "bundle"), json!(["suite/more/b"]));
    let warning = report["warnings"][0].as_str().unwrap();
    let names_the_rules = warning.starts_with("suite/clreplay.toml is not read");
    assert!(names_the_rules, "{warning}");

    sandbox
        .shell("ln -s ../gone suite/lost; clreplay suite")
        .exits(2)
        .says("a link to ../gone")
        .says("1 identical");
}

#[test]
fn a_bundle_is_not_taken_for_the_intercept_layers_folder_of_the_same_name() {
    Sandbox::with_scale(1)
        .shell("mkdir far; mv b far/Replay; clreplay show far")
        .exits(0)
        .says("far/Replay (format 2, 1 launch)");
}

#[test]
fn each_part_of_a_selection_that_matches_nothing_gets_a_warning() {
    let report = with_suite().report("suite -k scale,typo -n 2,3 -p 0", 0);
    let expected = json!(["-n 3 matches no launch", "-k typo matches no launch"]);
    assert_eq!(warnings_but_idle(&report), expected);
}

fn warns_of_a_typo(command: &str) {
    Sandbox::with_scale(2)
        .clreplay(&format!("{command} -k scale,typo"))
        .exits(0)
        .says("warning: -k typo matches no launch");
}

test_cases! {
    mod a_pattern_that_matches_nothing_gets_a_warning;
    from_verify => warns_of_a_typo("verify b");
    from_show => warns_of_a_typo("show b");
    from_diff => warns_of_a_typo("diff b b");
    from_accept => warns_of_a_typo("accept b");
    from_bench => warns_of_a_typo("bench b");
    from_pack => warns_of_a_typo("pack b --dry-run");
}

/// Returns the `clreplay` command in an example of a CI job, for the first of two shards.
fn command_of_first_shard(job: &str) -> String {
    let start = job.find("clreplay tests/kernels").unwrap();
    let command = job[start..].lines().next().unwrap();
    // GitHub substitutes the shard, and GitLab gives it in the environment.
    let command = command.replace("${{ matrix.shard }}", "1");
    format!("CI_NODE_INDEX=1 CI_NODE_TOTAL=2; {command}")
}

#[test]
fn the_ci_examples_run() {
    let sandbox = with_suite();
    sandbox
        .shell("mkdir tests; mv suite tests/kernels")
        .exits(0);
    let jobs = code_blocks("docs/ci.md", "yaml");
    assert!(!jobs.is_empty());
    for job in jobs {
        sandbox.shell("rm -f junit.xml").exits(0);
        sandbox.shell(&command_of_first_shard(&job)).exits(0);
        assert_eq!(junit_cases(&sandbox, "junit.xml").len(), 3);
    }
}
