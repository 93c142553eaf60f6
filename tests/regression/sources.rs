//! `--source`, with a file and with a project's folder.

use super::{SCALE, each};
use crate::harness::{Sandbox, repository};
use serde_json::json;

const FILL: &str = "#include \"util/value.h\"\nkernel void fill(global int *out) { out[get_global_id(0)] = VALUE; }\n";

/// The bundles `src/tests/{scale,fill}`, inside the project that they test.
fn project() -> Sandbox {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("src/kernels/fill.cl", FILL);
    sandbox.write(
        "src/include/util/value.h",
        "#include \"base.h\"\n#define VALUE (BASE + 1)\n",
    );
    sandbox.write("src/include/util/base.h", "#define BASE 4\n");
    sandbox.write(
        "src/other/base.h",
        "#error another header of the same name\n",
    );
    sandbox
        .shell("mkdir src/tests; mv b src/tests/scale")
        .exits(0);
    sandbox.capture_steps(
        "src/tests/fill",
        "src/kernels/fill.cl fill '-I src/include' 64 out",
    );
    sandbox.shell("mv src checkout").exits(0);
    sandbox
}

const SUITE: &str = "checkout/tests --source checkout";

#[test]
fn a_folder_supplies_each_kernels_file_and_headers() {
    let sandbox = project();
    let report = sandbox.report(SUITE, 0);
    let used = json!([
        [
            "checkout/kernels/fill.cl",
            "checkout/include/util/value.h",
            "checkout/include/util/base.h"
        ],
        ["checkout/scale.cl"]
    ]);
    assert_eq!(each(&report["launches"], "sources"), used);
    sandbox.write("checkout/include/util/base.h", "#define BASE 5\n");
    assert_eq!(
        each(&sandbox.report(SUITE, 1)["launches"], "verdict"),
        json!(["differs", "identical"])
    );
    sandbox.write("checkout/scale.cl", SCALE.replace("* 2", "* 3"));
    assert_eq!(
        each(&sandbox.report(SUITE, 1)["launches"], "verdict"),
        json!(["differs", "differs"])
    );
}

#[test]
fn a_new_header_is_found_and_a_deleted_one_is_missed() {
    let sandbox = project();
    sandbox.write("checkout/include/extra.h", "#define EXTRA 2\n");
    sandbox.write(
        "checkout/kernels/fill.cl",
        format!(
            "#include \"extra.h\"\n{}",
            FILL.replace("VALUE", "VALUE + EXTRA")
        ),
    );
    sandbox.clreplay(SUITE).exits(1).says("expected 5  got 7");
    sandbox
        .shell("rm checkout/include/util/base.h checkout/other/base.h")
        .exits(0);
    sandbox.clreplay(SUITE).exits(1).says("1 build_failed");
}

#[test]
fn the_old_source_is_never_tested_in_place_of_a_missing_kernel() {
    let sandbox = project();
    sandbox.write(
        "checkout/scale.cl",
        SCALE.replace("void scale", "void renamed"),
    );
    sandbox
        .clreplay(&format!("{SUITE} --allow-unjudged"))
        .exits(2)
        .says("no file in checkout defines the kernel scale");
    sandbox
        .clreplay("checkout/tests/scale --source checkout/tests")
        .exits(2);
}

#[test]
fn a_stale_copy_is_not_taken_for_the_edited_file() {
    let sandbox = project();
    sandbox.write("checkout/build/scale.cl", SCALE);
    sandbox.clreplay(SUITE).exits(0);
    for edited in [
        SCALE.replace("* 2", "* 3"),
        "kernel void scale(global float *a, global float *b, global int *c) {}".into(),
    ] {
        sandbox.write("checkout/scale.cl", edited);
        sandbox
            .clreplay(SUITE)
            .exits(2)
            .says("cannot tell which of checkout/build/scale.cl, checkout/scale.cl");
    }
}

/// The bundle `fill`, whose one header was `src/include/util/value.h`.
fn with_one_header() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("out", [0; 256]);
    sandbox.write("src/fill.cl", FILL);
    sandbox.write("src/include/util/value.h", "#define VALUE 5\n");
    sandbox.capture_steps("fill", "src/fill.cl fill '-I src/include' 64 out");
    sandbox
}

#[test]
fn a_header_that_has_gone_from_the_project_is_missed_and_a_foreign_one_is_not() {
    let sandbox = with_one_header();
    sandbox
        .shell("rm -r src/include; mkdir moved; cp -r src moved; cp -r src kernels")
        .exits(0);
    for line in [
        "clreplay fill --source $PWD/src",
        "cd moved; clreplay ../fill --source src",
    ] {
        sandbox.shell(line).exits(1).says("value.h has gone from");
    }
    sandbox
        .clreplay("fill --source kernels")
        .exits(0)
        .says("so the recorded one was used");
}

#[test]
fn a_typed_include_folder_wins_if_it_is_here() {
    let sandbox = with_one_header();
    sandbox.write("src/include/util/value.h", "#define VALUE 6\n");
    sandbox.write("other/util/value.h", "#define VALUE 7\n");
    sandbox
        .clreplay("fill --options '-I src/include'")
        .exits(1)
        .says("expected 5  got 6");
    sandbox
        .clreplay("fill --add-options -Iother")
        .exits(1)
        .says("expected 5  got 7");
    sandbox
        .shell("rm -r src; clreplay fill --options '-I src/include'")
        .exits(0);
}

#[test]
fn options_are_refused_for_a_program_that_is_not_compiled() {
    let (sandbox, binary) = (Sandbox::new(), repository("fixtures/format-1/binary"));
    for line in ["run --add-options -DX=1", "bench --sweep-options -DX=1"] {
        sandbox
            .clreplay(&format!("{line} '{}'", binary.display()))
            .exits(2)
            .says("build options cannot change");
    }
}

#[test]
fn a_kernel_that_the_main_text_only_includes_is_found() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("generated.cl", "#include \"scale.cl\"\n");
    sandbox.capture_steps("wrapped", "generated.cl scale -Isrc 64 in out count");
    sandbox
        .clreplay("wrapped --source src")
        .exits(0)
        .says("built as it is");
    sandbox.write("src/scale.cl", SCALE.replace("* 2", "* 3"));
    sandbox
        .clreplay("wrapped --source src")
        .exits(1)
        .says("expected 2.0  got 3.0");
}

#[test]
fn a_header_beside_a_source_file_wins_over_the_bundles() {
    let sandbox = project();
    sandbox.write("try/fill.cl", FILL);
    sandbox
        .clreplay("checkout/tests/fill --source try/fill.cl")
        .exits(0);
    sandbox.write(
        "try/util/value.h",
        "#include \"base.h\"\n#define VALUE (BASE + 5)\n",
    );
    sandbox
        .clreplay("checkout/tests/fill --source try/fill.cl")
        .exits(1)
        .says("expected 5  got 9");
}

#[test]
fn a_source_that_had_no_header_can_gain_one_above_its_folder() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("common/count.h", "#define COUNT 8\n");
    sandbox.write(
        "src/scale.cl",
        format!("#include \"../common/count.h\"\n{SCALE}"),
    );
    for source in ["src/scale.cl", "."] {
        sandbox
            .clreplay(&format!("b --source {source}"))
            .exits(1)
            .says("expected 7  got 8");
    }
    sandbox
        .shell("clreplay accept b --source .; rm -r src common; clreplay b")
        .exits(0);
}

#[test]
fn a_file_that_is_part_of_a_joined_source_gets_a_hint() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("joined.cl", format!("#define COUNT 3\n{SCALE}"));
    sandbox.capture_steps("joined", "joined.cl scale '' 64 in out count");
    sandbox
        .clreplay("joined --source src")
        .exits(1)
        .says("if the application puts several texts together");
}

#[test]
fn each_part_of_a_linked_program_is_found() {
    let sandbox = Sandbox::new();
    sandbox
        .clreplay(&format!(
            "capture -o b -- {} compiled_and_linked",
            crate::harness::app("cases")
        ))
        .exits(0);
    sandbox
        .shell("mkdir src; cp b/programs/*/*.cl src; cp b/programs/*/*scale.h src/scale.h")
        .exits(0);
    let launch = &sandbox.report("b --source src", 0)["launches"][0];
    assert_eq!(
        (
            launch["sources"].as_array().unwrap().len(),
            &launch["notes"]
        ),
        (3, &json!([]))
    );
    sandbox
        .shell("sed -i 's/return /return 1 + /' src/*.cl; clreplay b --source src")
        .exits(1)
        .says("1 differs");
}

#[test]
fn a_changed_signature_is_an_error_and_a_new_name_is_not() {
    let sandbox = Sandbox::with_scale(1);
    for (old, new, said) in [
        (
            "typedef float",
            "typedef int",
            "argument 0 was `real* in` (float), and is now `real* in` (int)",
        ),
        (
            "int *count)",
            "int *count, int n)",
            "it took 3 arguments, and now takes 4",
        ),
        (
            "global const real *in, global real *out",
            "global real *out, global const real *in",
            "argument 0 was",
        ),
    ] {
        sandbox.write("new.cl", SCALE.replace(old, new));
        sandbox
            .clreplay("b --source new.cl")
            .exits(2)
            .says("the signature of scale has changed")
            .says(said);
    }
    sandbox.write(
        "new.cl",
        SCALE.replace("count", "tally").replace("real", "number_t"),
    );
    sandbox.clreplay("b --source new.cl").exits(0);
}

#[test]
fn a_scalar_retyped_through_a_typedef_is_a_changed_signature() {
    let (sandbox, source) = (
        Sandbox::with_scale(1),
        "typedef float T; kernel void set(global float *x, T v) { *x = v; }",
    );
    sandbox.write("set.cl", source);
    sandbox.capture_steps("set", "set.cl set '' 1 out =0.0");
    sandbox.write("set.cl", source.replace("typedef float", "typedef int"));
    sandbox
        .clreplay("set --source set.cl")
        .exits(2)
        .says("argument 1 was `T v` (float)");
}
