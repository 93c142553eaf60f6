//! `clreplay.toml`

use super::{NUDGE, each};
use crate::harness::{Sandbox, code_blocks};
use serde_json::json;

const FILE: &str = "b/clreplay.toml";

#[test]
fn a_tolerance_holds_only_where_its_rule_matches() {
    let sandbox = Sandbox::with_scale(2);
    for (selectors, verdicts) in [
        ("kernel = 'sc*'\nargument = 'out'", ["close", "close"]),
        ("launch = 1\nargument = 1", ["differs", "close"]),
        ("device = 'PoCL'\nlaunch = '0,5-'", ["close", "differs"]),
        ("device = 'NVIDIA'", ["differs", "differs"]),
        ("argument = 'in'", ["differs", "differs"]),
    ] {
        sandbox.write(FILE, format!("[[rule]]\n{selectors}\nulp = 32"));
        let report = sandbox.report(
            &format!("b {NUDGE}"),
            i32::from(verdicts.contains(&"differs")),
        );
        assert_eq!(
            each(&report["launches"], "verdict"),
            json!(verdicts),
            "{selectors}"
        );
        assert_eq!(report["warnings"], json!([]));
    }
}

#[test]
fn a_later_rule_and_then_a_flag_replace_the_whole_tolerance() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        FILE,
        "[[rule]]\nabs = 1\n[[rule]]\nargument = 'out'\nulp = 4",
    );
    sandbox
        .clreplay(&format!("b {NUDGE}"))
        .exits(1)
        .says("1 beyond the tolerance");
    sandbox.clreplay(&format!("b {NUDGE} --ulp 32")).exits(0);
}

#[test]
fn ignoring_covers_the_named_elements_and_no_others() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(FILE, "[[rule]]\nargument = 'out'\nignore = '0-39'");
    sandbox
        .clreplay(&format!("b {NUDGE}"))
        .exits(1)
        .says("[40]");
    sandbox.write(FILE, "[[rule]]\nargument = 'out'\nignore = '3,40'");
    sandbox
        .clreplay(&format!("b {NUDGE}"))
        .exits(0)
        .says("1 close")
        .says("2 differences ignored");
    sandbox.clreplay("b --add-options -DCOUNT=1").exits(1);
}

#[test]
fn only_the_expected_failure_passes() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        FILE,
        "[[rule]]\ndevice = 'portable'\nexpect = 'differs'\nreason = 'driver bug 12'",
    );
    sandbox
        .clreplay(&format!("b {NUDGE}"))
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
    sandbox.write(
        FILE,
        "[[rule]]\ndevice = 'another'\nexpect = ['differs', 'crashed']",
    );
    sandbox.clreplay(&format!("b {NUDGE}")).exits(1);
    sandbox.clreplay("b").exits(0);
}

#[test]
fn a_mistake_is_an_error_with_its_line() {
    let sandbox = Sandbox::with_scale(1);
    for (text, said) in [
        (
            "[[rule]]\nulp = 1\nulps = 4",
            "line 3: unknown field `ulps`",
        ),
        ("\n[[rules]]\nulp = 1", "line 2: unknown field `rules`"),
        (
            "[[rule]]\n\nabs = nan",
            "line 3: NaN is not a finite number",
        ),
        ("[[rule]]\nulp = -1", "line 2"),
        (
            "[[rule]]\nargument = 'out'\ntype = 'real'",
            "line 3: `real` is not an OpenCL type",
        ),
        (
            "[[rule]]\nargument = 'out'\nignore = '9-3'",
            "line 3: the range `9-3` runs backwards",
        ),
        (
            "[[rule]]\nexpect = 'error'",
            "line 2: `expect` takes a failure",
        ),
        ("[[rule]]\nexpect = 'fail'", "line 2: expected \"differs\""),
        (
            "[[rule]]\ndevice = ''\nulp = 1",
            "line 2: the value is empty",
        ),
        (
            "[[rule]]\nulp = 1\n[[rule]]\nkernel = 'scale'",
            "line 3: the rule sets none of",
        ),
        (
            "[[rule]]\nignore = true",
            "line 1: `type` and `ignore` need an `argument`",
        ),
    ] {
        sandbox.write(FILE, text);
        sandbox
            .clreplay("b")
            .exits(2)
            .says(&format!("{FILE}: {said}"));
    }
}

#[test]
fn a_rule_that_matches_nothing_gets_a_warning() {
    let sandbox = Sandbox::with_scale(2);
    sandbox.write(
        FILE,
        "[[rule]]\nkernel = 'scael'\nulp = 1\n[[rule]]\nargument = 'otu'\nulp = 1\n[[rule]]\nlaunch = 1\nulp = 1",
    );
    let warning = |line| format!("the rule at line {line} of {FILE} matches nothing in the bundle");
    assert_eq!(
        sandbox.report("b -n 0", 0)["warnings"],
        json!([warning(1), warning(4)])
    );
}

#[test]
fn the_file_is_read_as_windows_saves_it() {
    let (sandbox, text) = (
        Sandbox::with_scale(1),
        "\u{feff}# größer\r\n[[rule]]\r\nulp = 32\r\n",
    );
    let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    for bytes in [
        text.into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        b"# gr\xf6\xdfer\n[[rule]]\nulp = 32".to_vec(),
    ] {
        sandbox.write(FILE, bytes);
        sandbox
            .clreplay(&format!("b {NUDGE}"))
            .exits(0)
            .says("1 close");
    }
}

#[test]
fn the_manuals_example_is_valid() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(FILE, &code_blocks("docs/ci.md", "toml")[0]);
    sandbox.clreplay("b").exits(0);
}
