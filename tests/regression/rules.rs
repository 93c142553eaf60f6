//! A bundle's `clreplay.toml`: tolerances, ignored elements and expected failures.

use super::support::warnings_but_idle;
use super::{NUDGE, each};
use crate::harness::{Finished, Sandbox, code_blocks};
use serde_json::json;

const FILE: &str = "b/clreplay.toml";

/// Returns a sandbox whose bundle `b` has this many launches, and these rules.
fn with_rules(launches: usize, rules: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::with_scale(launches);
    sandbox.write(FILE, rules);
    sandbox
}

/// Replays with elements 3 and 40 of `out` off by 32 ULP and by 4 ULP.
fn replay_nudged(sandbox: &Sandbox) -> Finished {
    sandbox.clreplay(&format!("b {NUDGE}"))
}

/// Asserts the verdicts of two nudged launches, under a rule with these selectors whose tolerance
/// would let both pass.
fn assert_selects(selectors: &str, verdicts: [&str; 2]) {
    let sandbox = with_rules(2, format!("[[rule]]\n{selectors}\nulp = 32"));
    let status = if verdicts.contains(&"differs") { 1 } else { 0 };
    let report = sandbox.report(&format!("b {NUDGE}"), status);
    assert_eq!(each(&report["launches"], "verdict"), json!(verdicts));
    assert_eq!(warnings_but_idle(&report), json!([]));
}

test_cases! {
    mod a_tolerance_holds_only;
    for_its_kernel_and_argument =>
        assert_selects("kernel = 'sc*'\nargument = 'out'", ["close", "close"]);
    for_its_launch => assert_selects("launch = 1\nargument = 1", ["differs", "close"]);
    for_its_device_and_launches =>
        assert_selects("device = 'PoCL'\nlaunch = '0,5-'", ["close", "differs"]);
    if_the_device_matches => assert_selects("device = 'NVIDIA'", ["differs", "differs"]);
    if_the_argument_matches => assert_selects("argument = 'in'", ["differs", "differs"]);
}

#[test]
fn a_later_rule_and_then_a_flag_replace_the_whole_tolerance() {
    let sandbox = with_rules(1, "[[rule]]\nabs = 1\n[[rule]]\nargument = 'out'\nulp = 4");
    replay_nudged(&sandbox)
        .exits(1)
        .says("1 beyond the tolerance");
    sandbox.clreplay(&format!("b {NUDGE} --ulp 32")).exits(0);
}

#[test]
fn ignoring_leaves_the_other_elements_compared() {
    let sandbox = with_rules(1, "[[rule]]\nargument = 'out'\nignore = '0-39'");
    replay_nudged(&sandbox).exits(1).says("[40]");
}

#[test]
fn ignoring_covers_the_named_elements_of_one_argument() {
    let sandbox = with_rules(1, "[[rule]]\nargument = 'out'\nignore = '3,40'");
    replay_nudged(&sandbox)
        .exits(0)
        .says("1 close")
        .says("2 differences ignored");
    sandbox.clreplay("b --add-options -DCOUNT=1").exits(1);
}

#[test]
fn only_the_expected_failure_passes() {
    let rule = "[[rule]]\ndevice = 'portable'\nexpect = 'differs'\nreason = 'driver bug 12'";
    let sandbox = with_rules(1, rule);
    replay_nudged(&sandbox)
        .exits(0)
        .says("1 differs as expected")
        .says("driver bug 12");
    sandbox
        .clreplay("b")
        .exits(1)
        .says("1 identical unexpectedly");
    sandbox
        .clreplay("b --add-options -DBIAS=nonsense")
        .exits(1)
        .says("1 build_failed");
}

#[test]
fn a_failure_that_is_expected_on_another_device_is_not_expected_here() {
    let rule = "[[rule]]\ndevice = 'another'\nexpect = ['differs', 'crashed']";
    let sandbox = with_rules(1, rule);
    replay_nudged(&sandbox).exits(1);
    sandbox.clreplay("b").exits(0);
}

/// Asserts that a rules file is bad input, and that `message` follows the file's name.
fn assert_refused(rules: impl AsRef<[u8]>, message: &str) {
    with_rules(1, rules)
        .clreplay("b")
        .exits(2)
        .says(&format!("{FILE}: {message}"));
}

test_cases! {
    mod an_error_names_the_line_of;
    an_unknown_key =>
        assert_refused("[[rule]]\nulp = 1\nulps = 4", "line 3: unknown field `ulps`");
    an_unknown_table => assert_refused("\n[[rules]]\nulp = 1", "line 2: unknown field `rules`");
    a_limit_that_is_no_number =>
        assert_refused("[[rule]]\n\nabs = nan", "line 3: NaN is not a finite number");
    a_negative_limit => assert_refused("[[rule]]\nulp = -1", "line 2");
    an_unknown_type => assert_refused(
        "[[rule]]\nargument = 'out'\ntype = 'flaot'",
        "line 3: `flaot` is not an OpenCL type",
    );
    a_backward_range => assert_refused(
        "[[rule]]\nargument = 'out'\nignore = '9-3'",
        "line 3: the range `9-3` runs backwards",
    );
    an_expected_verdict_that_is_no_failure =>
        assert_refused("[[rule]]\nexpect = 'error'", "line 2: `expect` takes a failure");
    an_unknown_verdict =>
        assert_refused("[[rule]]\nexpect = 'fail'", "line 2: expected \"differs\"");
    a_failure_expected_of_one_argument => assert_refused(
        "[[rule]]\nargument = 'out'\nexpect = 'differs'",
        "line 3: `expect` is about a whole launch",
    );
    an_empty_selector =>
        assert_refused("[[rule]]\ndevice = ''\nulp = 1", "line 2: the value is empty");
    a_rule_without_effect => assert_refused(
        "[[rule]]\nulp = 1\n[[rule]]\nkernel = 'scale'",
        "line 3: the rule sets none of",
    );
    ignoring_without_an_argument => assert_refused(
        "[[rule]]\nignore = true",
        "line 1: `type` and `ignore` need an `argument`",
    );
}

#[test]
fn a_rule_that_matches_nothing_gets_a_warning() {
    let rules = [
        "[[rule]]\nkernel = 'scael'\nulp = 1",
        "[[rule]]\nargument = 'otu'\nulp = 1",
        // The bundle has this launch, although the command below does not select it.
        "[[rule]]\nlaunch = 1\nulp = 1",
    ];
    let sandbox = with_rules(2, rules.join("\n"));
    let warning = |line| format!("the rule at line {line} of {FILE} matches nothing in the bundle");
    assert_eq!(
        sandbox.report("b -n 0", 0)["warnings"],
        json!([warning(1), warning(4)])
    );
}

/// A file as Notepad saves it, with a byte-order mark.
const FROM_WINDOWS: &str = "\u{feff}# größer\r\n[[rule]]\r\nulp = 32\r\n";

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// Asserts that the file is understood as a tolerance of 32 ULP.
fn assert_read(rules: impl AsRef<[u8]>) {
    replay_nudged(&with_rules(1, rules))
        .exits(0)
        .says("1 close");
}

test_cases! {
    mod the_file_is_read;
    as_utf8_with_a_mark => assert_read(FROM_WINDOWS);
    as_little_endian_utf16 => assert_read(utf16(FROM_WINDOWS, u16::to_le_bytes));
    as_big_endian_utf16 => assert_read(utf16(FROM_WINDOWS, u16::to_be_bytes));
    with_a_comment_in_latin_1 => assert_read(b"# gr\xf6\xdfer\n[[rule]]\nulp = 32");
    with_no_break_spaces => assert_read("[[rule]]\nulp\u{a0}=\u{a0}32");
}

#[test]
fn utf16_without_a_mark_is_refused_with_the_cause() {
    assert_refused(
        utf16("[[rule]]\nulp = 32", u16::to_le_bytes),
        "it holds NUL bytes, as UTF-16 without a byte-order mark does; save it as UTF-8",
    );
}

#[test]
fn the_manuals_example_is_valid() {
    let example = &code_blocks("docs/ci.md", "toml")[0];
    // A field or a range that no launch has would be an error.
    let source = "typedef struct { float energy; } Particle;
        kernel void k(global Particle *particles, global void *pool) { particles->energy = 1; }";
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", source);
    sandbox.write("memory", [0; 8192]);
    sandbox.capture_steps("b", "k.cl k '' 1 memory memory");
    sandbox.write(FILE, example);
    sandbox.clreplay("b").exits(0);
}
