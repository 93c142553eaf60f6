//! `clreplay bench`

use super::support::{SCALE, each};
use crate::harness::Sandbox;
use serde_json::{Value, json};
use std::collections::HashSet;

/// Returns the variants of the report's first launch.
fn variants(report: &Value) -> &[Value] {
    report["launches"][0]["variants"].as_array().unwrap()
}

#[test]
fn the_figures_are_those_of_the_samples() {
    let report = Sandbox::with_scale(1).report("bench b --repeat 5", 0);
    let [variant] = variants(&report) else {
        panic!("expected one variant in {report}");
    };
    let mut samples: Vec<f64> = serde_json::from_value(variant["samples"].clone()).unwrap();
    samples.sort_by(f64::total_cmp);
    assert_eq!(samples.len(), 5);
    assert!(samples[0] > 0.0);

    let timing = &variant["timing"];
    assert_eq!(timing["min"], samples[0]);
    assert_eq!(timing["median"], samples[2]);
    assert_eq!(timing["max"], samples[4]);
    let interquartile_range = samples[3] - samples[1];
    assert!((timing["spread"].as_f64().unwrap() - interquartile_range).abs() < 1e-12);
}

#[test]
fn every_combination_is_run_and_wrong_ones_are_not_ranked() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("sum.cl", SCALE.replace("in[i] * 2", "in[i] + in[i]"));
    // Each sweep doubles the variants. Only the options make the outputs wrong.
    let sweeps = "--sweep-local 16 --sweep-options -DCOUNT=1 --sweep-source sum.cl";
    let report = sandbox.report(&format!("bench b --repeat 2 {sweeps}"), 1);
    let ranks = each(&report["launches"][0]["variants"], "rank");
    assert_eq!(ranks, json!([1, 2, 3, 4, null, null, null, null]));

    let (right, wrong) = variants(&report).split_at(4);
    assert!(right.is_sorted_by_key(|variant| variant["timing"]["median"].as_f64()));
    let combinations: HashSet<_> = right
        .iter()
        .map(|variant| (&variant["local"], &variant["source"]))
        .collect();
    assert_eq!(combinations.len(), 4);
    for variant in wrong {
        assert_eq!(variant["options"], "-DCOUNT=1");
        assert_eq!(variant["verdict"], "differs");
    }
}

/// Returns a sandbox whose bundle `b` has 64 work-items in groups of 16, and gives other outputs
/// only in one group of 64.
fn with_groups_of_16() -> Sandbox {
    let sandbox = Sandbox::with_scale_files();
    let source = "kernel void k(global int *x) { x[get_global_id(0)] = get_local_size(0) < 64; }";
    sandbox.write("k.cl", source);
    sandbox.capture_steps("b", "k.cl k '' 64/16 out");
    sandbox
}

#[test]
fn the_swept_local_size_reaches_the_kernel() {
    let report = with_groups_of_16().report("bench b --repeat 1 --sweep-local all,7", 1);
    let mut verdicts = Vec::new();
    for variant in variants(&report) {
        let local_size = variant["local"][0].as_u64().unwrap();
        verdicts.push((local_size, variant["verdict"].as_str().unwrap()));
    }
    verdicts.sort();
    let expected = [
        (7, "unsupported"),
        (16, "identical"),
        (32, "identical"),
        (64, "differs"),
    ];
    assert_eq!(verdicts, expected);

    let mut all = variants(&report).iter();
    let reason = all.find_map(|variant| variant["reason"].as_str()).unwrap();
    assert!(reason.ends_with("sweep another local size"), "{reason}");
}

fn refuses_to_sweep(local_size: &str, words: &str) {
    with_groups_of_16()
        .clreplay(&format!("bench b --sweep-local {local_size}"))
        .exits(2)
        .says(words);
}

test_cases! {
    mod a_swept_local_size_is_refused_if;
    it_has_other_dimensions => refuses_to_sweep("4x4", "so many dimensions");
    it_is_zero => refuses_to_sweep("0", "is not a size");
}
