//! `clreplay bench`

use super::{SCALE, each};
use crate::harness::Sandbox;
use serde_json::{Value, json};

fn variants(report: &Value) -> &Vec<Value> {
    report["launches"][0]["variants"].as_array().unwrap()
}

#[test]
fn the_figures_are_those_of_the_samples() {
    let report = Sandbox::with_scale(1).report("bench b --repeat 5", 0);
    let [only] = &variants(&report)[..] else {
        panic!("{report}")
    };
    let mut samples: Vec<_> = only["samples"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it.as_f64().unwrap())
        .collect();
    samples.sort_by(f64::total_cmp);
    assert!(samples.len() == 5 && samples[0] > 0.0);
    assert_eq!(
        ["min", "median", "max"].map(|name| &only["timing"][name]),
        [samples[0], samples[2], samples[4]]
    );
    assert!((only["timing"]["spread"].as_f64().unwrap() - (samples[3] - samples[1])).abs() < 1e-12);
}

#[test]
fn every_combination_is_run_and_wrong_ones_are_not_ranked() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("sum.cl", SCALE.replace("in[i] * 2", "in[i] + in[i]"));
    let report = sandbox.report(
        "bench b --repeat 2 --sweep-local 16 --sweep-options -DCOUNT=1 --sweep-source sum.cl",
        1,
    );
    let all = &report["launches"][0]["variants"];
    assert_eq!(
        each(all, "rank"),
        json!([1, 2, 3, 4, null, null, null, null])
    );
    let (right, wrong) = variants(&report).split_at(4);
    assert!(
        right
            .iter()
            .map(|it| it["timing"]["median"].as_f64())
            .is_sorted()
    );
    assert!(
        wrong
            .iter()
            .all(|it| it["options"] == "-DCOUNT=1" && it["verdict"] == "differs")
    );
    let distinct: std::collections::HashSet<_> = right
        .iter()
        .map(|it| format!("{} {}", it["local"], it["source"]))
        .collect();
    assert_eq!(distinct.len(), 4);
}

#[test]
fn the_swept_local_size_reaches_the_kernel() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        "k.cl",
        "kernel void k(global int *x) { x[get_global_id(0)] = get_local_size(0) < 64; }",
    );
    sandbox.capture_steps("c", "k.cl k '' 64/16 out");
    let report = sandbox.report("bench c --repeat 1 --sweep-local all,7", 1);
    let mut found: Vec<_> = variants(&report)
        .iter()
        .map(|it| {
            (
                it["local"][0].as_u64().unwrap(),
                it["verdict"].as_str().unwrap(),
            )
        })
        .collect();
    found.sort();
    assert_eq!(
        found,
        [
            (7, "unsupported"),
            (16, "identical"),
            (32, "identical"),
            (64, "differs")
        ]
    );
    let refused = variants(&report)
        .iter()
        .find_map(|it| it["reason"].as_str())
        .unwrap();
    assert!(refused.ends_with("sweep another local size"), "{refused}");
    sandbox
        .clreplay("bench c --sweep-local 4x4")
        .exits(2)
        .says("so many dimensions");
    sandbox
        .clreplay("bench c --sweep-local 0")
        .exits(2)
        .says("is not a size");
}
