//! The limits for integers and for sums that cancel, and the rules that are suggested for a run.

use super::NUDGE;
use super::support::with_suite;
use crate::harness::Sandbox;

/// Flags that make every `count` 9 in place of 7.
const MISCOUNT: &str = "--add-options -DCOUNT=9";
/// Flags that make every element of `out` 5% too large.
const FIVE_PERCENT: &str = "--add-options '-DBIAS=in[i]*0.1f'";

#[test]
fn the_advised_limit_for_integers_accepts_and_a_smaller_one_does_not() {
    let sandbox = Sandbox::with_scale(1);
    let replay = |flags: &str| sandbox.clreplay(&format!("b {MISCOUNT} {flags}"));
    replay("--abs 9")
        .exits(1)
        .says("--int-abs 2 would accept this");
    replay("--int-abs 2").exits(0);
    replay("--int-abs 1").exits(1);
}

#[test]
fn the_advised_scaled_limit_accepts_and_a_smaller_one_does_not() {
    let sandbox = Sandbox::with_scale(1);
    let replay = |flags: &str| sandbox.clreplay(&format!("b {NUDGE} {flags}"));
    // The error is 2^-15, and the largest value 128.
    replay("").exits(1).says("as would --scaled 2.4e-7");
    replay("--scaled 2.4e-7").exits(0);
    replay("--scaled 2.3e-7").exits(1);
}

#[test]
fn floats_and_integers_that_both_differ_need_a_flag_each() {
    let sandbox = Sandbox::with_scale(1);
    let both = "b --add-options '-DCOUNT=9 -DBIAS=(i==3)*0x1p-15f'";
    sandbox
        .clreplay(both)
        .exits(1)
        .says("together with --int-abs 2, --ulp 32 or");
    sandbox.write("b/clreplay.toml", "[[rule]]\nint_abs = 2");
    sandbox.clreplay(&format!("{both} --ulp 32")).exits(0);
}

#[test]
fn a_report_says_how_many_outliers_it_forgave() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("b/clreplay.toml", "[[rule]]\noutliers = '5%'");
    sandbox
        .clreplay(&format!("b {NUDGE}"))
        .exits(0)
        .says("2 outliers forgiven, of 3 allowed");
    sandbox.write("b/clreplay.toml", "[[rule]]\noutliers = 0.05");
    sandbox
        .clreplay("b")
        .exits(2)
        .says("line 2: expected a percentage in quotes");
}

#[test]
fn suggested_rules_accept_their_run_and_not_an_error_of_five_percent() {
    let sandbox = Sandbox::with_scale(3);
    sandbox
        .clreplay(&format!("b {NUDGE} -j 2 --suggest-rules b/clreplay.toml"))
        .exits(1)
        .says("wrote 1 new rule to b/clreplay.toml");
    sandbox.clreplay(&format!("b {NUDGE}")).exits(0);
    sandbox.clreplay(&format!("b {FIVE_PERCENT}")).exits(1);
}

#[test]
fn an_error_that_is_too_large_is_told_on_the_terminal_and_in_the_rules() {
    let sandbox = Sandbox::with_scale(1);
    let run = sandbox
        .clreplay(&format!("b {FIVE_PERCENT} --suggest-rules -"))
        .exits(1);
    assert!(run.stderr.contains("too large to be rounding"));
    assert!(run.stdout.contains("too large to be rounding"));
    sandbox.write("b/clreplay.toml", run.stdout);
    sandbox.clreplay(&format!("b {FIVE_PERCENT}")).exits(1);
}

#[test]
fn one_file_of_rules_serves_a_suite() {
    let sandbox = with_suite();
    sandbox
        .clreplay(&format!("suite {NUDGE} --suggest-rules c/clreplay.toml"))
        .exits(1);
    sandbox.clreplay(&format!("c {NUDGE}")).exits(0);
}

#[test]
fn suggesting_rules_loses_nothing_that_a_user_wrote() {
    const OWN: &str = "[[rule]] # Mine.\nint_abs = 2\n";
    let sandbox = with_suite();
    let suggest = |line: &str| sandbox.clreplay(&format!("{line} {NUDGE}"));
    sandbox.write("notes", "mine");
    suggest("c --suggest-rules notes")
        .exits(1)
        .says("kept as notes.1");
    assert_eq!(sandbox.read_to_string("notes.1"), "mine");

    sandbox.write("c/clreplay.toml", OWN);
    suggest("suite --suggest-rules c/clreplay.toml")
        .exits(2)
        .says("name another file");
    suggest("c --suggest-rules c/bundle.json").exits(2);
    suggest("c --suggest-rules c/clreplay.toml").exits(1);
    assert!(sandbox.read_to_string("c/clreplay.toml").starts_with(OWN));
    suggest("c").exits(0);
}

#[test]
fn diff_applies_the_limits_as_a_replay_does() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("out", [0; 256]);
    sandbox.write("count", [0; 256]);
    let options = "'-DCOUNT=9 -DBIAS=(i==3)*0x1p-15f'";
    sandbox.capture_steps(
        "c",
        &format!("src/scale.cl scale {options} 64 in out count"),
    );
    let diff = |flags: &str| sandbox.clreplay(&format!("diff b c {flags}"));
    diff("--int-abs 2 --scaled 2.4e-7").exits(0);
    diff("--int-abs 1 --scaled 2.4e-7").exits(1);
    diff("--int-abs 2 --scaled 2.3e-7").exits(1);
    sandbox.write("b/clreplay.toml", "[[rule]]\noutliers = '2%'");
    diff("--int-abs 2").exits(0);
}

#[test]
fn a_rule_is_suggested_for_the_one_field_that_differs() {
    const BODIES: &str = "
typedef struct { float mass; float charge; } body;
kernel void weigh(global body *bodies) {
    bodies[get_global_id(0)] = (body){ MASS, CHARGE };
}
";
    let sandbox = Sandbox::new();
    sandbox.write("weigh.cl", BODIES);
    sandbox.write("bodies", [0; 64]);
    sandbox.capture_steps("b", "weigh.cl weigh '-DMASS=1 -DCHARGE=1' 8 bodies");
    let replay = |charge: &str, flags: &str| {
        let options = format!("-DMASS=0x1.000002p0f -DCHARGE={charge}");
        sandbox.clreplay(&format!("b --options '{options}' {flags}"))
    };
    replay("1", "--suggest-rules b/clreplay.toml").exits(1);
    let rules = sandbox.read_to_string("b/clreplay.toml");
    assert!(rules.ends_with("argument = \"bodies.mass\"\nulp = 2\n"));
    replay("1", "").exits(0);
    replay("0x1.000002p0f", "").exits(1);
}
