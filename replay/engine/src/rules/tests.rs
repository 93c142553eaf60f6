//! What several rules add up to, and which of them have no effect.

use super::{Checks, Rules};
use crate::input::Input;
use crate::testing::TestBundle;
use clreplay_format::launch::Device;
use clreplay_format::signature::{Parameter, Space};

/// Makes a bundle with one launch of `k(global float *data)`, and a rule for each of these bodies.
fn bundle_with(rules: &[&str]) -> TestBundle {
    let mut bundle = TestBundle::new(&Device::default());
    bundle.launch("k", &[1.0], &[2.0]);
    let tables: Vec<_> = rules.iter().map(|it| format!("[[rule]]\n{it}")).collect();
    bundle.rules(&tables.join("\n"));
    bundle
}

fn rules_of(input: &Input) -> Rules {
    Rules::read(&input.bundle, "b".as_ref()).unwrap()
}

/// Returns the checks of a launch of `k` whose parameters have these names.
fn checks(rules: &[&str], names: &[&str]) -> Checks {
    let mut bundle = bundle_with(rules);
    let input = bundle.open();
    let id = input.bundle.manifest.entries()[0].id;
    let mut launch = input.bundle.launch(id).unwrap();
    launch.arguments = vec![launch.arguments[0].clone(); names.len()];
    let parameter = |name: &&str| Parameter::new(name.to_string(), "float*", Space::Global);
    let signature = names.iter().map(parameter).collect();
    rules_of(&input).checks_for(&launch, &launch.device, &signature)
}

/// Returns which of the elements 0 to 3 of `data` may differ.
fn ignored(rules: &[&str]) -> Vec<u64> {
    let check = &checks(rules, &["data"])[0];
    (0..4).filter(|&index| check.ignores(index)).collect()
}

/// Returns why each idle rule is idle.
fn idleness(rules: &[&str]) -> Vec<String> {
    let mut bundle = bundle_with(rules);
    let input = bundle.open();
    let rules = rules_of(&input);
    let idle = rules.idle(&input.bundle, |it| it.matches_as_recorded(&input.bundle));
    idle.iter().map(|(_, why)| why.to_string()).collect()
}

const IGNORE_ALL: &str = "argument = 'data'\nignore = true";
const IGNORE_TWO: &str = "argument = 'data'\nignore = '1-2'";

#[test]
fn a_later_false_cancels_ignoring_everything_or_a_range() {
    let cancel = "kernel = 'k'\nargument = 'data'\nignore = false";
    assert!(ignored(&[IGNORE_ALL, cancel]).is_empty());
    assert!(ignored(&[IGNORE_TWO, cancel]).is_empty());
}

#[test]
fn false_needs_no_argument() {
    assert!(ignored(&[IGNORE_ALL, "kernel = 'k'\nignore = false"]).is_empty());
}

#[test]
fn false_for_another_kernel_or_before_the_rule_cancels_nothing() {
    let elsewhere = "kernel = 'other'\nignore = false";
    assert_eq!(ignored(&[IGNORE_TWO, elsewhere]), [1, 2]);
    assert_eq!(ignored(&["ignore = false", IGNORE_TWO]), [1, 2]);
}

#[test]
fn ranges_add_up_from_the_last_false_on() {
    let last = "argument = 'data'\nignore = 3";
    assert_eq!(ignored(&[IGNORE_TWO, last]), [1, 2, 3]);
    assert!(idleness(&[IGNORE_TWO, last]).is_empty());
    assert_eq!(ignored(&[IGNORE_TWO, "ignore = false", last]), [3]);
}

#[test]
fn a_range_after_ignoring_everything_is_idle() {
    let why = &idleness(&[IGNORE_ALL, IGNORE_TWO])[0];
    assert!(why.contains("line 1 of b/clreplay.toml ignores every element"));
    let cancel = "kernel = 'k'\nignore = false";
    assert!(idleness(&[IGNORE_ALL, cancel, IGNORE_TWO]).is_empty());
}

#[test]
fn a_later_rule_leaves_the_keys_that_it_does_not_set() {
    assert_eq!(ignored(&[IGNORE_TWO, "ulp = 1"]), [1, 2]);
}

#[test]
fn a_parameter_named_like_an_index_is_the_only_one_selected() {
    let rule = "argument = 'arg1'\nignore = true";
    let ignoring = |names| -> Vec<_> {
        let checks = checks(&[rule], names);
        checks.iter().map(|check| check.ignores(0)).collect()
    };
    assert_eq!(ignoring(&["arg1", "arg2"]), [true, false]);
    assert_eq!(ignoring(&["in", "out"]), [false, true]);
}

#[test]
fn a_rule_for_a_kernel_or_an_argument_that_is_not_there_is_idle() {
    assert_eq!(
        idleness(&["kernel = 'q'\nulp = 1", "argument = 'date'\nulp = 1"]),
        ["matches nothing in the bundle"; 2]
    );
}

#[test]
fn a_narrow_rule_before_a_wide_one_is_idle() {
    assert_eq!(
        idleness(&["kernel = 'k'\nulp = 1", "abs = 1"]),
        ["has no effect, since the rule at line 4 of b/clreplay.toml overrides it"]
    );
}

#[test]
fn a_rule_that_is_overridden_only_in_part_is_not_idle() {
    assert!(idleness(&["abs = 1", "kernel = 'k'\nulp = 1"]).is_empty());
    assert!(idleness(&["argument = 0\nulp = 1\nignore = 3", "abs = 1"]).is_empty());
}

#[test]
fn a_tolerance_for_integers_is_idle() {
    assert_eq!(
        idleness(&["argument = 0\ntype = 'int'", "argument = 0\nabs = 1"]),
        ["has no effect, since the limit for integers is `int_abs`"]
    );
}

#[test]
fn a_limit_for_integers_is_idle_for_floats() {
    assert_eq!(
        idleness(&["argument = 0\nint_abs = 1"]),
        ["has no effect, since `int_abs` does not reach floats"]
    );
    assert!(idleness(&["argument = 0\ntype = 'int'", "argument = 0\nint_abs = 1"]).is_empty());
}

#[test]
fn a_later_rule_replaces_only_the_parts_of_the_tolerance_that_it_sets() {
    let after = |later| {
        let first = "abs = 1\nscaled = 2\nint_abs = 3\noutliers = '4%'";
        let limits = checks(&[first, later], &["data"])[0]
            .tolerance
            .written_limits();
        let written = limits.iter().map(|(key, value)| format!("{key}={value}"));
        written.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(after("ulp = 0"), r#"ulp=0 int_abs=3 outliers="4%""#);
    assert_eq!(
        after("int_abs = 0"),
        r#"abs=1.0 scaled=2.0 int_abs=0 outliers="4%""#
    );
    assert_eq!(
        after("outliers = '0%'"),
        r#"abs=1.0 scaled=2.0 int_abs=3 outliers="0%""#
    );
    assert!(idleness(&["int_abs = 1", "ulp = 1"]).is_empty());
}
