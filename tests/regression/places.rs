//! Structs, pools and memory behind pointers: how each command compares them, and how a user names
//! them.

use super::each;
use crate::harness::{Sandbox, app};
use serde_json::json;

/// `bodies` has padding after each `kind`, and `pool` holds 16 floats and then 16 ints.
const BODIES: &str = "
typedef struct { char kind; float mass; int cell; } Body;
kernel void advance(global Body *bodies, global uchar *pool) {
    int i = get_global_id(0);
    bodies[i].kind = 1;
    bodies[i].mass = i == 5 ? MASS : 1.0f;
    bodies[i].cell = i == 9 ? CELL : 0;
    ((global char *)&bodies[i])[1] = PADDING;
    ((global float *)pool)[i] = VALUE;
    ((global int *)pool)[16 + i] = COUNT;
}
kernel void other(global uchar *out) { out[0] = 1; }
";
const RECORDED: &str = "-DMASS=1.5f -DCELL=7 -DPADDING=0 -DVALUE=1.5f -DCOUNT=7";
const NEXT_FLOAT: &str = "1.5000001f";

fn capture_bodies(sandbox: &Sandbox, bundle: &str, options: &str) {
    let steps = format!("k.cl advance '{options}' 16 bodies pool + k.cl other '{options}' 1 out");
    sandbox.capture_steps(bundle, &steps);
}

/// Returns a sandbox whose bundle `b` has a launch of each kernel of [`BODIES`].
fn with_bodies() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", BODIES);
    sandbox.write("bodies", [0; 16 * 12]);
    sandbox.write("pool", [0; 128]);
    sandbox.write("out", [0; 4]);
    capture_bodies(&sandbox, "b", RECORDED);
    sandbox
}

/// Returns the options that give one macro another value.
fn options_with(name: &str, value: &str) -> String {
    let definition = format!("-D{name}=");
    let others = RECORDED
        .split(' ')
        .filter(|it| !it.starts_with(&definition));
    format!("{} {definition}{value}", Vec::from_iter(others).join(" "))
}

/// Returns the flags that replay the first launch with another value of one macro.
fn changing(name: &str, value: &str) -> String {
    format!("-n 0 --options '{}'", options_with(name, value))
}

#[test]
fn a_difference_names_its_field_and_its_json_still_counts_bytes() {
    let sandbox = with_bodies();
    let line = format!("b {}", changing("MASS", NEXT_FLOAT));
    sandbox
        .clreplay(&format!("{line} --html page.html"))
        .exits(1)
        .says("bodies.mass (float, 16 elements): 1 differs")
        .says("bodies[5].mass  expected 1.5  got 1.5000001")
        .says("--ulp 1 ");
    assert!(
        sandbox
            .read_to_string("page.html")
            .contains("bodies[5].mass")
    );

    let report = sandbox.report(&format!("{line} --ulp 1"), 0);
    let found = &report["launches"][0]["differences"][0];
    assert_eq!(
        (&found["type"], &found["elements"]),
        (&json!(null), &json!(192))
    );
    assert_eq!(each(&found["first"], "index"), json!([5 * 12 + 4]));
    assert_eq!(found["data_type"], "Body");
    let mass = &found["fields"][0];
    assert_eq!(
        (&mass["name"], &mass["type"]),
        (&json!("bodies.mass"), &json!("float"))
    );
    assert_eq!(each(&mass["first"], "place"), json!(["bodies[5].mass"]));
}

#[test]
fn a_tolerance_for_floats_does_not_reach_an_integer_field() {
    with_bodies()
        .clreplay(&format!("b {} --abs 9", changing("CELL", "8")))
        .exits(1)
        .says("bodies[9].cell  expected 7  got 8");
}

#[test]
fn the_padding_of_a_declared_struct_is_skipped() {
    let verdicts = with_bodies().verdicts(&format!("b {}", changing("PADDING", "9")), 0);
    assert_eq!(verdicts, [(0, "identical".into())]);
}

#[test]
fn ranges_of_a_pool_take_types_of_their_own() {
    let sandbox = with_bodies();
    let types = "--type 'pool[0-63]=float' --type 'pool[64-]=int' --abs 9";
    let floats = format!("b {} {types}", changing("VALUE", "2.0f"));
    sandbox.clreplay(&floats).exits(0);
    sandbox
        .clreplay(&format!("b {} {types}", changing("COUNT", "8")))
        .exits(1)
        .says("pool+64[0]  expected 7  got 8");
}

#[test]
fn diff_bench_and_diagnose_go_by_fields() {
    let sandbox = with_bodies();
    capture_bodies(&sandbox, "c", &options_with("MASS", NEXT_FLOAT));
    sandbox.clreplay("diff b c").exits(1).says("bodies[5].mass");
    sandbox.clreplay("diff b c --ulp 1").exits(0);

    let nudged = changing("MASS", NEXT_FLOAT);
    sandbox
        .clreplay(&format!("bench b {nudged} --ulp 1"))
        .exits(0);
    sandbox
        .clreplay(&format!("diagnose b {nudged}"))
        .says("rounding");
}

#[test]
fn a_place_that_fits_no_launch_is_an_error_that_lists_what_there_is() {
    let sandbox = with_bodies();
    for (stated, listing) in [
        ("bodys.mass=float", "there are bodies, pool, out"),
        ("bodies.mas=float", "there are kind, mass, cell"),
        ("pool[64-128]=float", "it has 128, numbered 0-127"),
        ("pool=Bodi", "Body"),
    ] {
        for command in ["run b", "diff b b", "accept b"] {
            let line = format!("{command} --type '{stated}'");
            sandbox.clreplay(&line).exits(2).says(listing);
        }
    }
    sandbox.write(
        "b/clreplay.toml",
        "[[rule]]\nargument = 'bodies.mas'\nulp = 1",
    );
    for command in ["run b", "verify b"] {
        sandbox
            .clreplay(command)
            .exits(2)
            .says("line 1 of b/clreplay.toml");
    }
}

#[test]
fn a_type_must_fit_a_launch_that_is_selected() {
    with_bodies()
        .clreplay("b -k other --type bodies.cell=uint")
        .exits(2)
        .says("there is no `bodies`; there is out");
}

#[test]
fn a_rule_still_fits_a_kernel_that_other_source_lacks() {
    let sandbox = with_bodies();
    let rules =
        "[[rule]]\nargument = 'bodies.mass'\nulp = 1\n[[rule]]\nargument = 'pool'\nint_abs = 1";
    sandbox.write("b/clreplay.toml", rules);
    sandbox.write("other.cl", BODIES.lines().last().unwrap());
    let report = sandbox.report("b -k other --source other.cl", 0);
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn a_type_need_only_fit_one_bundle_of_a_suite() {
    let sandbox = with_bodies();
    sandbox.capture_steps("c", &format!("k.cl other '{RECORDED}' 1 out"));
    for command in ["run", "accept"] {
        let line = format!("{command} c b --type bodies.cell=uint");
        sandbox.clreplay(&line).exits(0);
    }
}

#[test]
fn a_packed_launch_is_not_held_to_a_rule_for_one_that_is_left_out() {
    let sandbox = with_bodies();
    let rules =
        "[[rule]]\nargument = 'bodies.mass'\nulp = 1\n[[rule]]\nargument = 'out[0]'\nint_abs = 1";
    sandbox.write("b/clreplay.toml", rules);
    for launch in [0, 1] {
        sandbox
            .clreplay(&format!("pack b -n {launch} -o {launch}.zip"))
            .exits(0);
    }
    sandbox.clreplay("1.zip").exits(0);
    let nudged = changing("MASS", NEXT_FLOAT);
    sandbox.clreplay(&format!("0.zip {nudged}")).exits(0);
}

/// Asserts that a tolerance reaches the floats that a case of `reached.c` writes, and not the ints.
fn assert_typed_through_pointers(case: &str, wrong_count: &str) {
    let sandbox = Sandbox::new();
    let capture = format!("capture -o b -- {} {case}", app("reached"));
    sandbox.clreplay(&capture).exits(0);
    let replay =
        |macros: &str| sandbox.clreplay(&format!("b --abs 9 --options '-cl-std=CL2.0 {macros}'"));
    replay("-DVALUE=2.0f -DCOUNT=7").exits(0).says("1 close");
    replay("-DVALUE=1.5f -DCOUNT=8").exits(1).says(wrong_count);
}

test_cases! {
    mod memory_takes_the_type_of_a_pointer_in;
    a_struct => assert_typed_through_pointers("arrays", "memory1+1024[0]  expected 7  got 8");
    a_ring => assert_typed_through_pointers("ring", "memory2[0].count  expected 7  got 8");
}
