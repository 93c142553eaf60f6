//! `clreplay history` on real captures. It needs no device.

use super::values::lines;
use crate::harness::{Sandbox, app, repository};
use serde_json::json;

/// Captures a case of `lineage.c` as `b`.
pub(super) fn captured(flags: &str, case: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let application = format!("{} {case}", app("lineage"));
    sandbox
        .capture(&format!("-o b {flags}"), &application)
        .exits(0);
    sandbox
}

/// Returns the steps of the first value of a history.
fn steps(sandbox: &Sandbox, line: &str) -> Vec<serde_json::Value> {
    sandbox
        .clreplay(&format!("history b {line} --json h.json"))
        .exits(0);
    let report = sandbox.json("h.json");
    report["values"][0]["steps"].as_array().unwrap().clone()
}

#[test]
fn a_value_is_followed_through_a_copy_and_many_launches_to_the_host() {
    let mut sandbox = captured("", "drift");
    sandbox.switch_to(&[]);
    assert_eq!(
        lines(sandbox.clreplay("history b -n 20 now[7]")),
        [
            "now[7] (float) is 0.5 after #20 target",
            "when writer place value",
            "before #20 clEnqueueWriteBuffer now[7] 0.5 from the host",
        ]
    );

    let short = lines(sandbox.clreplay("history b now[8]"));
    assert!(
        short[2].starts_with("before #39 clEnqueueCopyBuffer now[8] "),
        "{short:?}"
    );
    assert!(
        short[2].ends_with(" copied from next[8] of #38"),
        "{short:?}"
    );
    assert!(
        short.contains(&"... 25 more, which --all lists".into()),
        "{short:?}"
    );
    assert_eq!(
        short[short.len() - 1],
        "before #0 clCreateBuffer next[8] 0.0 from the host"
    );
    assert_eq!(
        lines(sandbox.clreplay("history b now[8] --all")).len(),
        2 + 41
    );

    let after_write = &steps(&sandbox, "-n 21 now[7]")[1];
    assert_eq!(after_write["launch"], 20);
    assert_eq!(after_write["value"].as_f64().unwrap() as f32, 3.9 / 4.0);
    let as_integer = steps(&sandbox, "-n 20 now[7] --type now=uint");
    assert_eq!(as_integer[0]["value"], 0.5_f32.to_bits());
}

#[test]
fn a_pixel_is_followed_through_images_to_a_buffer() {
    let sandbox = captured("", "pixels");
    let of_copied = steps(&sandbox, "picture[3,2]");
    let writers = of_copied.iter().map(|step| &step["by"]);
    let expected = [
        "clEnqueueCopyImage",
        "clEnqueueCopyBufferToImage",
        "number",
        "clCreateBuffer",
    ];
    assert!(writers.eq(expected.iter()), "{of_copied:#?}");
    assert_eq!(of_copied[2]["target"]["name"], "numbers[178]");
    assert_eq!(of_copied[2]["value"], 179.0);

    let of_background = &steps(&sandbox, "picture[9,9]")[0];
    assert_eq!(
        [&of_background["kind"], &of_background["value"]],
        [&json!("fill"), &json!(-1.0)]
    );
}

#[test]
fn fields_and_memory_behind_pointers_have_histories_with_the_hosts_silent_stores() {
    let sandbox = captured("", "cursor");
    let of_struct = lines(sandbox.clreplay("history b -n 1 cursor[0]"));
    assert!(of_struct.contains(&"#1 target cursor[0].at memory1+8 was memory1+4".into()));
    assert!(of_struct.contains(&"#1 target cursor[0].sum 18.0 was 17.0".into()));

    let of_term = steps(&sandbox, "-n 3 cursor.at[0]");
    let kinds = of_term.iter().map(|step| &step["kind"]);
    assert!(kinds.eq(["unchanged", "unexplained", "unchanged", "pointer"].iter()));
    (sandbox.clreplay("history b -n 3 cursor.at[0]"))
        .says("between #2 and #3")
        .says("was 1.0; no recorded command explains this change");
}

#[test]
fn it_says_where_the_record_ends() {
    let sandbox = captured("-n 2-3,6-7", "drift");
    (sandbox.clreplay("history b -n 3 next[0]").exits(0))
        .says("The record ends at #2, the first launch in the bundle");
    (sandbox.clreplay("history b next[0]").exits(0)).says("since #5 is missing from the bundle");

    let format_1 = repository("fixtures/format-1/sequence");
    let line = format!("history {} 0[0]", format_1.display());
    sandbox.clreplay(&line).exits(125).says("capture it again");
}

#[test]
fn a_place_that_the_launch_lacks_is_bad_usage() {
    let sandbox = captured("-n 0", "drift");
    sandbox
        .clreplay("history b then[0]")
        .exits(2)
        .says("now, next");
    sandbox
        .clreplay("history b now[256] --json h.json")
        .exits(2);
    assert_eq!(sandbox.json("h.json")["status"], 2);
}

#[test]
fn a_bundle_that_is_called_history_is_replayed_and_has_a_history() {
    let sandbox = captured("-n 0", "drift");
    sandbox.shell("cp -r b history").exits(0);
    sandbox
        .clreplay("history -n 0")
        .exits(0)
        .says("1 identical");
    sandbox.clreplay("history b").exits(0).says("2 identical");
    sandbox
        .clreplay("history history -n 0 now[0]")
        .exits(0)
        .says("from the host");
}
