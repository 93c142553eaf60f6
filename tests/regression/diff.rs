//! `clreplay diff`

use super::{SCALE, each, floats};
use crate::harness::{Sandbox, app};
use serde_json::json;

const CHURN: &str = "kernel void churn(global uint *x, int step) { int i = get_global_id(0); x[i] = x[i] * 33 + step; }";

#[test]
fn a_difference_planted_in_one_of_200_launches_is_found() {
    let mut sandbox = Sandbox::new();
    let step = |n| {
        format!(
            "{} churn '' 64 x ={n}",
            if n == 137 { "odd.cl" } else { "churn.cl" }
        )
    };
    let steps = (0..200).map(step).collect::<Vec<_>>().join(" + ");
    sandbox.write("x", [1; 256]);
    sandbox.write("churn.cl", CHURN);
    for (name, fault) in [("good", ""), ("bad", " + (i == 9)")] {
        sandbox.write("odd.cl", CHURN.replace("+ step", &format!("+ step{fault}")));
        sandbox.capture_steps(name, &steps);
        sandbox.capture_steps(&format!("{name}-hashes --hashes-only"), &steps);
    }
    let report = sandbox.report("diff good-hashes bad-hashes", 1);
    sandbox
        .shell(report["commands"][1].as_str().unwrap())
        .exits(0);
    sandbox.switch_to(&[]);
    for pair in [
        "good bad",
        "good-hashes bad-hashes",
        "good bad-hashes",
        "good-hashes bad",
        "good culprit-b",
    ] {
        let report = sandbox.report(&format!("diff {pair}"), 1);
        assert_eq!(
            (&report["culprit"]["numbers"], &report["culprit"]["outputs"]),
            (&json!([137, 137]), &json!(["x"])),
            "{pair}"
        );
        assert!(report["earlier"].is_null());
    }
    sandbox
        .clreplay("diff good bad")
        .says("x (uint, 64 elements): 1 differs, by at most 1")
        .says("[9]");
    sandbox
        .clreplay("diff good good-hashes")
        .exits(0)
        .says("200 launches compared; 200 with");
    sandbox.clreplay("diff good bad -n 0-136").exits(0);
    sandbox
        .clreplay("diff good bad-hashes --ulp 1")
        .exits(2)
        .says("hashes only");
}

#[test]
fn launches_are_matched_by_kernel_and_occurrence() {
    let (sandbox, scale) = (
        Sandbox::with_scale(2),
        "src/scale.cl scale '' 64 in out count",
    );
    sandbox.write("probe.cl", "kernel void probe() {}");
    sandbox.capture_steps(
        "longer",
        &format!("probe.cl probe '' 1 + {scale} + {scale}"),
    );
    sandbox
        .clreplay("diff b longer")
        .exits(125)
        .says("only in B: 1 launch (#0 probe)");
    sandbox.capture_steps(
        "wrong",
        &format!(
            "probe.cl probe '' 1 + {scale} + {}",
            scale.replace("''", "-DCOUNT=1")
        ),
    );
    assert_eq!(
        sandbox.report("diff b wrong", 1)["culprit"]["numbers"],
        json!([1, 2])
    );
    sandbox.clreplay("diff longer b -k probe").exits(125);
    sandbox.clreplay("diff b longer -k scale").exits(0);
    sandbox.clreplay("diff b longer -n 1").exits(0);
    sandbox.capture_steps("shorter", &format!("probe.cl probe '' 1 + {scale}"));
    sandbox
        .clreplay("diff shorter longer -k scale")
        .exits(125)
        .says("only in B: 1 launch (#2 scale)");
}

#[test]
fn outputs_that_differ_do_not_agree_because_they_were_there_before() {
    let (sandbox, step) = (
        Sandbox::with_scale(2),
        "src/scale.cl scale -DCOUNT=1 64 in out count",
    );
    sandbox.capture_steps("c", &format!("{step} + {step}"));
    let unjudged = &sandbox.report("diff b c -n 1", 125)["unjudged"];
    assert_eq!(
        each(unjudged, "reason"),
        json!(["count differed before the launch, and still does"])
    );
    sandbox.write(
        "b/clreplay.toml",
        "[[rule]]\nargument = 'count'\nignore = true",
    );
    sandbox.clreplay("diff b c -n 1").exits(0);
}

#[test]
fn other_inputs_are_not_blamed_on_the_kernel() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("out", [9; 256]);
    sandbox.capture_steps("uninitialised", "src/scale.cl scale '' 64 in out count");
    sandbox.clreplay("diff b uninitialised").exits(0);
    sandbox.write("in", floats([5.0; 64]));
    sandbox.capture_steps("other", "src/scale.cl scale '' 64 in out count");
    let report = sandbox.report("diff uninitialised other", 1);
    assert_eq!(
        (&report["culprit"], &report["earlier"]["inputs"]),
        (&json!(null), &json!(["in"]))
    );
    assert_eq!(report["earlier"]["outputs"], json!(["out"]));
}

#[test]
fn a_tolerance_passes_over_rounding_to_the_real_fault() {
    let sandbox = Sandbox::with_scale(2);
    let step = |options| format!("src/scale.cl scale '{options}' 64 in out count");
    sandbox.capture_steps(
        "c",
        &[step("-DBIAS=0x1p-15f"), step("-DBIAS=1")].join(" + "),
    );
    assert_eq!(sandbox.report("diff b c", 1)["culprit"]["occurrence"], 0);
    let culprit = &sandbox.report("diff b c --abs 1e-4 --type out=float", 1)["culprit"];
    assert_eq!(
        (
            &culprit["occurrence"],
            each(&culprit["differences"], "max_abs")
        ),
        (&json!(1), json!([1.0]))
    );
}

#[test]
fn a_launch_that_crashes_in_one_capture_is_the_culprit() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write(
        "src/scale.cl",
        SCALE.replace("count[i] =", "count[i + (1L << 44)] ="),
    );
    sandbox.clreplay(&format!(
        "capture -o c -- {} src/scale.cl scale '' 64 in out count",
        crate::harness::app("steps")
    ));
    sandbox
        .clreplay("diff b c")
        .exits(1)
        .says("it was not seen to end in B");
    sandbox.clreplay("diff c c").exits(125).says("not judged");
}

#[test]
fn pointers_are_compared_by_where_they_lead() {
    let sandbox = Sandbox::new();
    for case in ["svm_chain_and_written_pointer", "svm_begin_and_end"] {
        for name in ["a", "b"] {
            sandbox
                .clreplay(&format!(
                    "capture -f -o {name} -- {} {case}",
                    app("patterns")
                ))
                .exits(0);
        }
        let storage = |name| {
            sandbox.json(&format!("{name}/launches/0-000000.json"))["allocations"].to_string()
        };
        assert_ne!(
            storage("a"),
            storage("b"),
            "the addresses were not randomized"
        );
        sandbox
            .clreplay("diff a b")
            .exits(0)
            .says("1 with outputs that agree");
    }
}
