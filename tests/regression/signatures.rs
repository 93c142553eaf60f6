//! Other source must take the arguments that were recorded.

use super::support::SCALE;
use crate::harness::Sandbox;

/// Replays with a source in which `old` has become `new`.
fn refuses_change(old: &str, new: &str, words: &str) {
    let sandbox = Sandbox::with_scale(1);
    sandbox.write("new.cl", SCALE.replace(old, new));
    sandbox
        .clreplay("b --source new.cl")
        .exits(2)
        .says("the signature of scale has changed")
        .says(words);
}

test_cases! {
    mod the_signature_has_changed_if;
    a_buffer_is_retyped_through_a_typedef => refuses_change(
        "typedef float",
        "typedef int",
        "argument 0 was `real* in` (float), and is now `real* in` (int)",
    );
    an_argument_is_added =>
        refuses_change("int *count)", "int *count, int n)", "it took 3 arguments, and now takes 4");
    arguments_of_one_type_change_places => refuses_change(
        "global const real *in, global real *out",
        "global real *out, global const real *in",
        "argument 0 was",
    );
}

#[test]
fn a_scalar_retyped_through_a_typedef_is_a_changed_signature() {
    let sandbox = Sandbox::with_scale_files();
    let source = "typedef float T; kernel void set(global float *x, T v) { *x = v; }";
    sandbox.write("set.cl", source);
    sandbox.capture_steps("set", "set.cl set '' 1 out =0.0");
    sandbox.write("set.cl", source.replace("typedef float", "typedef int"));
    sandbox
        .clreplay("set --source set.cl")
        .exits(2)
        .says("argument 1 was `T v` (float)");
}

#[test]
fn a_new_name_for_an_argument_or_a_type_is_no_change() {
    let sandbox = Sandbox::with_scale(1);
    let renamed = SCALE.replace("count", "tally").replace("real", "number_t");
    sandbox.write("new.cl", renamed);
    sandbox.clreplay("b --source new.cl").exits(0);
}
