//! `run --chain` on real captures.

use super::history::captured;
use crate::harness::repository;

/// Returns the first of the chaotic map's 40 steps at which any of its 256 values is further than
/// `limit` from the exact run's, if each result is nudged by an ULP.
fn first_step_beyond(limit: f32) -> u64 {
    let start = |index: u16| (f32::from(index) + 0.5) / 259.0;
    let mut pairs: Vec<[f32; 2]> = (0..256).map(|index| [start(index); 2]).collect();
    let next = |x: f32| 3.9 * x * (1.0 - x);
    let is_beyond = |step: &u64| {
        if *step == 20 {
            pairs[7] = [0.5; 2];
        }
        for [exact, nudged] in &mut pairs {
            *exact = next(*exact);
            *nudged = next(*nudged).next_down();
        }
        pairs
            .iter()
            .any(|[exact, nudged]| (exact - nudged).abs() > limit)
    };
    (0..40).find(is_beyond).unwrap()
}

#[test]
fn launches_that_each_pass_diverge_as_a_chain() {
    let sandbox = captured("", "drift");
    sandbox.clreplay("b --options -DNUDGE --abs 1e-2").exits(0);
    sandbox
        .clreplay("b --chain -j 2")
        .exits(0)
        .says("40 identical");

    let reports = "--json r.json --junit r.xml --html r.html";
    let line = format!("b --chain --options -DNUDGE --abs 1e-2 {reports}");
    let beyond = first_step_beyond(1e-2);
    let headline = format!("first differs at #0, and first exceeds the tolerance at #{beyond}");
    let finished = sandbox.clreplay(&line).exits(1).says(&headline);
    assert!(finished.stdout.lines().count() < 40, "{finished}");
    assert_eq!(finished.stderr, "");

    let report = sandbox.json("r.json");
    assert_eq!(report["chains"][0]["first_beyond_tolerance"], beyond);
    assert_eq!(report["chains"][0]["growth"][0]["max_ulp"], 1);
    assert_eq!(report["launches"].as_array().unwrap().len(), 40);
    assert!(sandbox.read_to_string("r.xml").contains(&headline));
    assert!(sandbox.read_to_string("r.html").contains(&headline));

    // A later start leaves the error too few steps to grow in.
    let line = "b --chain -n 35- --options -DNUDGE --abs 1e-2";
    sandbox
        .clreplay(line)
        .exits(0)
        .says("stays within the tolerance");
}

#[test]
fn the_hosts_round_trip_is_not_redone_and_a_warning_says_so() {
    let sandbox = captured("-n 0-3", "round_trip");
    (sandbox
        .clreplay("b --chain --options -DNUDGE --ulp 1")
        .exits(0))
    .says("before launch 1 the host read results in which the chain differs")
    .says("it wrote values back");
    assert_eq!(sandbox.clreplay("b --chain").exits(0).stderr, "");
}

#[test]
fn an_error_passes_through_images_into_the_dump() {
    let sandbox = captured("", "pixels");
    sandbox
        .clreplay("b --chain --options -DNUDGE --ulp 1 --dump d")
        .exits(0);
    let seen = sandbox.read("d/1-look/arg1.bin");
    let pixel = |x: usize, y: usize| f32::from_ne_bytes(seen.as_chunks().0[16 * y + x]);
    assert_eq!([pixel(3, 2), pixel(9, 9)], [179_f32.next_down(), -1.0]);
}

#[test]
fn stored_pointers_and_the_hosts_silent_stores_survive_a_chain() {
    let sandbox = captured("", "cursor");
    sandbox.clreplay("b --chain").exits(0).says("4 identical");
    (sandbox
        .clreplay("b --chain --options -DNUDGE --ulp 4 --json r.json")
        .exits(0))
    .says("the host reads and writes with no call");
    let third = &sandbox.json("r.json")["launches"][2]["differences"][0]["fields"];
    assert_eq!(third.as_array().unwrap().len(), 1);
    assert_eq!(third[0]["max_ulp"], 3);
}

#[test]
fn what_is_no_chain_is_refused_with_the_reason() {
    let sandbox = captured("-n 0-3,6-7", "drift");
    (sandbox.clreplay("b --chain --allow-unjudged").exits(125))
        .says("launches 4-5 are missing from the bundle")
        .says("-n 0-3 stops before it");
    (sandbox.clreplay("b --chain -n 0,2").exits(2)).says("launch 1 is missing from the selection");
    sandbox.clreplay("b --chain --shard 1/2").exits(2);

    let format_1 = repository("fixtures/format-1/sequence");
    let line = format!("{} --chain", format_1.display());
    sandbox.clreplay(&line).exits(125).says("capture it again");
}

#[test]
fn accepted_outputs_do_not_lead_to_the_recorded_inputs() {
    let sandbox = captured("-n 0-3", "drift");
    sandbox.clreplay("accept b --options -DNUDGE").exits(0);
    (sandbox.clreplay("b --chain --options -DNUDGE").exits(125))
        .says("is not what earlier launches left there");
}
