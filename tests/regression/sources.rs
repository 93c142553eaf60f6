//! `--source`, with a file and with a project's folder, and the headers that either leads to.

use super::support::{SCALE, each};
use crate::harness::{Sandbox, app, repository};
use serde_json::{Value, json};

/// A kernel that fills a buffer with a value from a header. As captured, the value is 5.
const FILL: &str = "#include \"util/value.h\"
kernel void fill(global int *out) { out[get_global_id(0)] = VALUE; }
";

/// Replays the suite of [`with_project`] against the project's files.
const SUITE: &str = "checkout/tests --source checkout";

/// Returns a sandbox with the project `checkout`, which holds the bundles `tests/fill` and
/// `tests/scale` that test it. When those were captured, the project's folder was `src`.
fn with_project() -> Sandbox {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("src/kernels/fill.cl", FILL);
    let value_h = "#include \"base.h\"\n#define VALUE (BASE + 1)\n";
    sandbox.write("src/include/util/value.h", value_h);
    sandbox.write("src/include/util/base.h", "#define BASE 4\n");
    let namesake = "#error another header of the same name\n";
    sandbox.write("src/other/base.h", namesake);
    sandbox
        .shell("mkdir src/tests; mv b src/tests/scale")
        .exits(0);
    let step = "src/kernels/fill.cl fill '-I src/include' 64 out";
    sandbox.capture_steps("src/tests/fill", step);
    sandbox.shell("mv src checkout").exits(0);
    sandbox
}

/// Returns the verdicts of `fill` and `scale`, of which one at least must fail.
fn verdicts_of_failing_suite(sandbox: &Sandbox) -> Value {
    each(&sandbox.report(SUITE, 1)["launches"], "verdict")
}

#[test]
fn a_folder_supplies_each_kernels_file_and_headers() {
    let sandbox = with_project();
    let used_by_fill = [
        "checkout/kernels/fill.cl",
        "checkout/include/util/value.h",
        "checkout/include/util/base.h",
    ];
    let used = each(&sandbox.report(SUITE, 0)["launches"], "sources");
    assert_eq!(used, json!([used_by_fill, ["checkout/scale.cl"]]));

    sandbox.write("checkout/include/util/base.h", "#define BASE 5\n");
    let verdicts = verdicts_of_failing_suite(&sandbox);
    assert_eq!(verdicts, json!(["differs", "identical"]));

    sandbox.write("checkout/scale.cl", SCALE.replace("* 2", "* 3"));
    let verdicts = verdicts_of_failing_suite(&sandbox);
    assert_eq!(verdicts, json!(["differs", "differs"]));
}

#[test]
fn a_new_header_is_found_and_a_deleted_one_is_missed() {
    let sandbox = with_project();
    sandbox.write("checkout/include/extra.h", "#define EXTRA 2\n");
    let with_extra = FILL.replace("VALUE", "VALUE + EXTRA");
    let with_extra = format!("#include \"extra.h\"\n{with_extra}");
    sandbox.write("checkout/kernels/fill.cl", with_extra);
    sandbox.clreplay(SUITE).exits(1).says("expected 5  got 7");

    sandbox
        .shell("rm checkout/include/util/base.h checkout/other/base.h")
        .exits(0);
    sandbox.clreplay(SUITE).exits(1).says("1 build_failed");
}

#[test]
fn the_recorded_source_is_never_tested_in_place_of_a_missing_kernel() {
    let sandbox = with_project();
    let renamed = SCALE.replace("void scale", "void renamed");
    sandbox.write("checkout/scale.cl", renamed);
    sandbox
        .clreplay(&format!("{SUITE} --allow-unjudged"))
        .exits(2)
        .says("no file in checkout defines the kernel scale");
}

#[test]
fn the_source_inside_a_bundle_is_not_taken_for_the_projects() {
    with_project()
        .clreplay("checkout/tests/scale --source checkout/tests")
        .exits(2);
}

fn cannot_tell_from_a_stale_copy(edited: &str) {
    let sandbox = with_project();
    sandbox.write("checkout/build/scale.cl", SCALE);
    // While the two are the same, it does not matter which is taken.
    sandbox.clreplay(SUITE).exits(0);
    sandbox.write("checkout/scale.cl", edited);
    sandbox
        .clreplay(SUITE)
        .exits(2)
        .says("cannot tell which of checkout/build/scale.cl, checkout/scale.cl");
}

test_cases! {
    mod a_stale_copy_is_not_taken_for;
    an_edited_file => cannot_tell_from_a_stale_copy(&SCALE.replace("* 2", "* 3"));
    a_rewritten_file => cannot_tell_from_a_stale_copy(
        "kernel void scale(global float *a, global float *b, global int *c) {}",
    );
}

/// Returns a sandbox with the bundle `fill`, whose one header is `src/include/util/value.h`.
fn with_one_header() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("out", [0; 256]);
    sandbox.write("src/fill.cl", FILL);
    sandbox.write("src/include/util/value.h", "#define VALUE 5\n");
    sandbox.capture_steps("fill", "src/fill.cl fill '-I src/include' 64 out");
    sandbox
}

fn after_deleting_the_header(script: &str, status: i32, words: &str) {
    with_one_header()
        .shell(&format!("rm -r src/include; {script}"))
        .exits(status)
        .says(words);
}

test_cases! {
    mod a_header_that_has_gone;
    is_missed_in_the_project => after_deleting_the_header(
        "clreplay fill --source $PWD/src",
        1,
        "value.h has gone from",
    );
    is_missed_in_a_copy_of_the_project => after_deleting_the_header(
        "mkdir moved; cp -r src moved; cd moved; clreplay ../fill --source src",
        1,
        "value.h has gone from",
    );
    is_not_missed_in_a_folder_that_never_had_it => after_deleting_the_header(
        "cp -r src kernels; clreplay fill --source kernels",
        0,
        "so the recorded one was used",
    );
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

fn refuses_options_for_a_binary(command: &str) {
    let binary = repository("fixtures/format-1/binary");
    Sandbox::new()
        .clreplay(&format!("{command} '{}'", binary.display()))
        .exits(2)
        .says("build options cannot change");
}

test_cases! {
    mod options_are_refused_for_a_program_that_is_not_compiled;
    by_run => refuses_options_for_a_binary("run --add-options -DX=1");
    by_bench => refuses_options_for_a_binary("bench --sweep-options -DX=1");
}

#[test]
fn a_kernel_that_the_main_text_only_includes_is_found() {
    let sandbox = Sandbox::with_scale_files();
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
    let sandbox = with_project();
    let replay = "checkout/tests/fill --source try/fill.cl";
    sandbox.write("try/fill.cl", FILL);
    sandbox.clreplay(replay).exits(0);

    let value_h = "#include \"base.h\"\n#define VALUE (BASE + 5)\n";
    sandbox.write("try/util/value.h", value_h);
    sandbox.clreplay(replay).exits(1).says("expected 5  got 9");
}

#[test]
fn a_source_that_had_no_header_can_gain_one_above_its_folder() {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("common/count.h", "#define COUNT 8\n");
    let source = format!("#include \"../common/count.h\"\n{SCALE}");
    sandbox.write("src/scale.cl", source);
    for file_or_folder in ["src/scale.cl", "."] {
        sandbox
            .clreplay(&format!("b --source {file_or_folder}"))
            .exits(1)
            .says("expected 7  got 8");
    }
    // Once it is accepted, the header is part of the bundle.
    sandbox
        .shell("clreplay accept b --source .; rm -r src common; clreplay b")
        .exits(0);
}

#[test]
fn a_file_that_is_part_of_a_joined_source_gets_a_hint() {
    let sandbox = Sandbox::with_scale_files();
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
    let cases = app("cases");
    sandbox
        .clreplay(&format!("capture -o b -- {cases} compiled_and_linked"))
        .exits(0);
    sandbox
        .shell("mkdir src; cp b/programs/*/*.cl src; cp b/programs/*/*scale.h src/scale.h")
        .exits(0);
    let launch = &sandbox.report("b --source src", 0)["launches"][0];
    assert_eq!(launch["sources"].as_array().unwrap().len(), 3);
    assert_eq!(launch["notes"], json!([]));

    sandbox
        .shell("sed -i 's/return /return 1 + /' src/*.cl; clreplay b --source src")
        .exits(1)
        .says("1 differs");
}
