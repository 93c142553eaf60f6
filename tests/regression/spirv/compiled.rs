//! Modules as a compiler makes them.

use super::{compile, describe, parameter_types};
use crate::harness::Sandbox;

/// A kernel that takes bytes, and uses each argument as something else.
const CASTS: &str = "
typedef struct { float position[3]; float mass; } Body;
typedef union { float number; int bits[3]; } Either;
global float *choose(global uchar *a, global uchar *b, int i) {
    return (global float *)(i % 2 ? a : b);
}
kernel void k(global uchar *even, global uchar *odd, global uchar *bodies, global uchar *vectors,
              global uchar *halves, global uchar *mixed, global Either *either, Body by_value) {
    size_t i = get_global_id(0);
    for (global float *next = choose(even, odd, i); *next > 0; next++) *next = by_value.mass;
    ((global Body *)bodies)[i].mass = vload4(i, (global const float *)vectors).y;
    vstore_half(either[i].number, i, (global half *)halves);
    ((global float *)mixed)[i + 1] = 0.5f;
    atomic_inc((global int *)mixed);
}";

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn casts_are_seen_through_without_optimisation() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", CASTS);
    let types = parameter_types(&compile(&sandbox, "-O0"), &[]);
    let types: Vec<String> = types.iter().flatten().map(describe).collect();
    let body = "Body{0: float[3], 12: float}/16";
    let bodies = &format!("{body}*");
    assert_eq!(
        types,
        [
            "float*",
            "float*",
            bodies,
            "float*",
            "half*",
            "void*",
            "12 bytes*",
            body
        ]
    );
}
