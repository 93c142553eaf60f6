//! `clreplay diff` where memory differs before a launch: padding, the host's data and addresses.

use crate::harness::{Sandbox, app};
use serde_json::json;

/// One run of a case of `two_runs.c`: its own number, the kernel's `VALUE`, and the capture's
/// flags.
type Run = (u32, u32, &'static str);

/// Returns a sandbox with the captures `a` and `b` of a case.
fn captured(case: &str, runs: [Run; 2]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    for (name, (number, value, flags)) in ["a", "b"].into_iter().zip(runs) {
        sandbox.set("OPTIONS", &format!("-DVALUE={value}"));
        let application = format!("{} {case} {number}", app("two_runs"));
        sandbox
            .capture(&format!("-o {name} {flags}"), &application)
            .exits(0);
    }
    sandbox
}

#[test]
fn the_edited_kernel_is_named_with_the_padding_that_differed_before_it() {
    let sandbox = captured("padded", [(1, 2, ""), (2, 3, "")]);
    let report = sandbox.report("diff a b", 1);
    assert!(report["culprit"].is_null());
    assert_eq!(report["earlier"]["kernel"], "edited");
    let origin = json!({"kind": "host", "by": "clCreateBuffer", "launch": 0, "capture": 0});
    let padding = json!([{
        "name": "out", "start": 512, "end": 1021, "bytes": 128, "changed": false, "origin": origin,
    }]);
    assert_eq!(report["earlier"]["input_differences"], padding);
    sandbox
        .clreplay("diff a b")
        .says("out, 128 of bytes 512-1020: from the host, by clCreateBuffer before #0")
        .says("Certain: the launch wrote different values")
        .says("Not certain: whether the kernel reads");
}

#[test]
fn padding_alone_makes_no_launch_differ_and_lets_none_pass() {
    let sandbox = captured("padded", [(1, 2, ""), (2, 2, "")]);
    let report = sandbox.report("diff a b", 125);
    assert!(report["earlier"].is_null());
}

fn assert_names_the_hosts_write(flags: [&'static str; 2]) {
    let sandbox = captured("host_data", [(1, 1, flags[0]), (2, 1, flags[1])]);
    assert_eq!(sandbox.report("diff a b", 1)["earlier"]["cause"], "host");
    sandbox
        .clreplay("diff a b")
        .says("from the host, by clEnqueueWriteBuffer before #1")
        .says("What the host gave differed first");
}

test_cases! {
    mod the_hosts_write_is_named;
    by_bytes => assert_names_the_hosts_write(["", ""]);
    by_hashes => assert_names_the_hosts_write(["--hashes-only"; 2]);
}

fn assert_pointers_agree(runs: [Run; 2]) {
    let sandbox = captured("pointers", runs);
    let storage = |name| {
        let launch = sandbox.json(&format!("{name}/launches/0-000000.json"));
        launch["allocations"][1]["storage"].clone()
    };
    assert_ne!(
        storage("a"),
        storage("b"),
        "the addresses were not randomized"
    );
    sandbox
        .clreplay("diff a b")
        .exits(0)
        .says("2 with outputs that agree");
}

test_cases! {
    mod hashes_go_by_where_pointers_lead;
    in_both_captures => assert_pointers_agree([(1, 1, "--hashes-only"); 2]);
    against_a_full_capture => assert_pointers_agree([(1, 1, ""), (1, 1, "--hashes-only")]);
    where_the_sealer_looks_at_values =>
        assert_pointers_agree([(1, 1, "--hashes-only"), (1, 1, "--hashes-only --when over=10")]);
    in_a_staged_launch => assert_pointers_agree([(1, 1, "--hashes-only"), (2, 1, "--hashes-only")]);
}

#[test]
fn a_pointer_to_another_allocation_has_another_hash() {
    let sandbox = captured(
        "pointers",
        [(1, 1, "--hashes-only"), (1, 2, "--hashes-only")],
    );
    assert_eq!(
        sandbox.report("diff a b", 1)["culprit"]["numbers"],
        json!([0, 0])
    );
}

#[test]
fn a_member_in_what_is_padding_in_the_other_capture_is_compared() {
    const KERNEL: &str = "
        typedef struct { float mass; char kind; MEMBER } Body;
        kernel void k(global Body *bodies) { bodies[0].mass = 1; STORE }";
    let sandbox = Sandbox::new();
    sandbox.write("bodies", [0; 64]);
    for (name, member, store) in [("a", "", ""), ("b", "char flag;", "bodies[0].flag = 3;")] {
        sandbox.write(
            "k.cl",
            KERNEL.replace("MEMBER", member).replace("STORE", store),
        );
        sandbox.capture_steps(name, "k.cl k '' 1 bodies");
    }
    sandbox.clreplay("diff a b").exits(1);
    sandbox.clreplay("diff b a").exits(1);

    let rule = "[[rule]]\nargument = 'bodies[1].mass'\nignore = true";
    sandbox.write("a/clreplay.toml", rule);
    sandbox
        .clreplay("diff a b")
        .exits(2)
        .says("names other values");
}
