//! `show --print` and `show --stats`, which need no device.

use super::support::SCALE_STEP;
use super::{each, floats};
use crate::harness::{Finished, Sandbox};
use serde_json::json;

/// A kernel that sets element 1 of arrays of several types to values that JSON has no number for.
const EXTREMES: &str = "
kernel void extremes(global float *real, global ulong *big, global half *small, float step) {
    real[1] = NAN;
    real[2] = -INFINITY;
    big[1] = ULONG_MAX;
    vstore_half(step, 1, small);
}";

/// Captures the launches that `steps` describes as `b`, and then takes the drivers away.
fn captured(mut sandbox: Sandbox, steps: &str) -> Sandbox {
    sandbox.capture_steps("b", steps);
    sandbox.switch_to(&[]);
    sandbox
}

fn with_extremes() -> Sandbox {
    let sandbox = Sandbox::with_scale_files();
    sandbox.write("k.cl", EXTREMES);
    sandbox.write("real", floats([0.5, 1.0, 2.0, 0.0]));
    sandbox.write("big", [0; 16]);
    sandbox.write("small", [0; 4]);
    let steps = format!("k.cl extremes '' 1 real big small =1.5 + {SCALE_STEP}");
    captured(sandbox, &steps)
}

/// Returns the lines of standard output, each with one space between its words.
pub(super) fn lines(finished: Finished) -> Vec<String> {
    let words = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    finished.exits(0).stdout.lines().map(words).collect()
}

#[test]
fn values_are_printed_before_and_after_for_the_launches_that_have_them() {
    let sandbox = with_extremes();
    let shown = sandbox.clreplay("show b --print real[0,2] --print small[1] --print step");
    assert_eq!(shown.stderr, "");
    assert_eq!(
        lines(shown),
        [
            "#0 extremes global 1",
            "place before after",
            "real[0] 0.5 0.5",
            "real[2] 2.0 -inf changed",
            "small[1] 0.0 1.5 changed",
            "step 1.5",
        ]
    );
}

#[test]
fn statistics_leave_out_what_is_not_finite_and_count_it() {
    let shown = lines(with_extremes().clreplay("show b --stats"));
    for line in [
        "place type values when least greatest mean zeros NaNs infinities",
        "real float 4 before 0.0 2.0 0.875 1 0 0",
        "real float 4 after 0.0 0.5 0.25 1 1 1",
        "big ulong 2 after 0 18446744073709551615 9.223372e18 1 - -",
        "count int 64 after 7 7 7.0 0 - -",
    ] {
        assert!(shown.contains(&line.into()), "{line} is not in {shown:#?}");
    }
}

#[test]
fn json_keeps_every_value_exactly_and_only_adds_keys() {
    let sandbox = with_extremes();
    let mut report = sandbox.report("show b --stats --print real[0-2] --print big", 0);
    let launch = &report["launches"][0];
    let after = each(&launch["values"], "after");
    assert!(after[1].as_str().unwrap().starts_with("NaN(0x7f"));
    assert_eq!(
        after,
        json!([0.5, after[1], "-inf", 0, "18446744073709551615"])
    );
    assert_eq!(
        launch["statistics"][0]["after"],
        json!({"least": 0.0, "greatest": 0.5, "mean": 0.25, "zeros": 1, "nans": 1, "infinities": 1})
    );
    assert_eq!(report["launches"][1]["values"], json!([]));

    for launch in report["launches"].as_array_mut().unwrap() {
        let keys = launch.as_object_mut().unwrap();
        keys.retain(|key, _| key != "values" && key != "statistics");
    }
    assert_eq!(report, sandbox.report("show b", 0));
}

#[test]
fn a_place_that_no_launch_has_is_an_error_that_lists_what_there_is() {
    let sandbox = with_extremes();
    let refused = |flags: &str| {
        let finished = sandbox.clreplay(&format!("show b --print real {flags}"));
        assert_eq!(finished.stdout, "");
        finished.exits(2)
    };
    refused("--print speed")
        .says("real, big, small, step")
        .says("in, out, count");
    refused("--print count[64]").says("0-63");
    refused("--print real.mass").says("no field `mass`");
}

#[test]
fn a_stated_type_holds_whether_a_rule_or_the_flag_states_it() {
    let sandbox = with_extremes();
    let rule = "[[rule]]\nargument = 'big'\ntype = 'int2'";
    sandbox.write("b/clreplay.toml", rule);
    sandbox.clreplay("show b").exits(0).says("ulong* (int2)");
    let shown = |flags: &str| lines(sandbox.clreplay(&format!("show b --print big[1] {flags}")));
    assert_eq!(shown("")[2], "big[1] (0, 0) (-1, -1) changed");
    assert_eq!(shown("--type big=long")[2], "big[1] 0 -1 changed");

    let by_value = sandbox.clreplay("show b --type step=uint").exits(0);
    assert_eq!(by_value.says("1069547520").stderr, "");
    let misspelt = sandbox.clreplay("show b --type stop=uint").exits(0);
    misspelt
        .says("has no effect")
        .says("real, big, small, step");
}

#[test]
fn an_image_is_printed_by_pixel() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(read_only image2d_t picture) {}");
    sandbox.write("pixels", Vec::from_iter(0..24));
    let sandbox = captured(sandbox, "k.cl k '' 1 pixels:3x2:10b5:10d2");
    assert_eq!(
        lines(sandbox.clreplay("show b --print picture[1-2,1]"))[2..],
        [
            "picture[1,1] (16, 17, 18, 19) (16, 17, 18, 19)",
            "picture[2,1] (20, 21, 22, 23) (20, 21, 22, 23)",
        ]
    );
}

#[test]
fn a_bundle_of_hashes_has_no_values_but_those_of_its_arguments() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(global int *out, int n) { *out = n; }",
    );
    sandbox.write("out", [0; 4]);
    sandbox.capture_steps("b --hashes-only", "k.cl k '' 1 out =7");
    for flags in ["--stats", "--print out"] {
        let shown = sandbox.clreplay(&format!("show b {flags}"));
        shown.exits(2).says("holds hashes only");
    }
    assert_eq!(lines(sandbox.clreplay("show b --print n"))[2], "n 7");
}

#[test]
fn every_launch_of_a_long_run_has_its_statistics() {
    let shown = lines(Sandbox::with_scale(41).clreplay("show b --stats"));
    assert_eq!(shown.iter().filter(|it| it.starts_with('#')).count(), 41);
}

#[test]
fn printing_ends_with_its_reader_and_fails_on_a_full_disk() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global uchar *pool) {}");
    sandbox.write("pool", vec![0; 64 << 20]);
    // To print all of these launches would take longer than a test may.
    let sandbox = captured(sandbox, &["k.cl k '' 1 pool"; 8].join(" + "));
    for flags in ["", "--json -"] {
        let command = format!("clreplay show b --print pool {flags}");
        let script = format!("set -o pipefail; {command} | head -n 1000");
        sandbox.shell(&script).exits(0).says("pool[9]");
        let script = format!("{command} > /dev/full");
        sandbox.shell(&script).exits(2).says("cannot write");
    }
}
