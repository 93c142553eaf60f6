//! Types that macros, conditions, headers and options hide.

use super::{describe, stored_types};
use crate::harness::{Driver, Sandbox};

const KERNEL: &str = "kernel void k(global T *out) { *(global char *)out = 1; }";

/// Captures a kernel that takes a pointer to `T`, and returns what the bundle says of that type.
fn stored_in(sandbox: &Sandbox, source: &str, options: &str) -> String {
    sandbox.write("k.cl", source);
    sandbox.write("out", [0; 1024]);
    sandbox.capture_steps("b", &format!("k.cl k '{options}' 1 out"));
    describe(stored_types(sandbox, "b")[0].as_ref())
}

fn assert_stored(declarations: &str, expected: &str) {
    let source = format!("{declarations}\n{KERNEL}");
    assert_eq!(stored_in(&Sandbox::new(), &source, ""), expected);
}

test_cases! {
    mod a_capture_stores;
    a_struct_that_macros_make => assert_stored(
        "#define PAIR(t, n) struct { t n##_low, n##_high; }\ntypedef PAIR(short, x) T;",
        "4: .x_low short at 0, .x_high short at 2",
    );
    a_type_that_is_a_macro => assert_stored("#define T float2", "8: float2 at 0");
    enums_booleans_and_sizes => assert_stored(
        "typedef struct { enum { A, B } e; bool b; size_t n; signed char c; } T;",
        "24: .e uint at 0, .b uchar at 4, .n ulong at 8, .c char at 16",
    );
    pointers_with_their_targets => assert_stored(
        "typedef struct node { global struct node *next; global float *x; global void *v; } T;",
        "24: .next T* at 0, .x float* at 8, .v void* at 16",
    );
    an_anonymous_union => assert_stored(
        "typedef struct { char tag; union { int i; float f; }; } T;",
        "8: .tag char at 0, .field1.i int at 4, .field1.f float at 4",
    );
    the_packing_of_a_pragma => assert_stored(
        "#pragma pack(push, 2)\ntypedef struct { char c; int i; } T;\n#pragma pack(pop)",
        "6: .c char at 0, .i int at 2",
    );
    members_named_like_built_in_functions => assert_stored(
        "typedef struct { float step; int length; } T;",
        "8: .step float at 0, .length int at 4",
    );
    members_whose_names_become_macros => assert_stored(
        "typedef struct { int n; } T;\n#define n 7",
        "4: .n int at 0",
    );
    a_struct_after_a_body_whose_braces_a_macro_hides => assert_stored(
        "#define TWICE for (int i = 0; i < 2; i++) {\nvoid f(int n) {\nTWICE n++;\n}\n}\n\
         typedef struct { int n; } T;",
        "4: .n int at 0",
    );
    a_struct_beside_a_typedef_of_an_image => assert_stored(
        "typedef sampler_t how;\ntypedef struct { int n; } T;\nkernel void other(how h) {}",
        "4: .n int at 0",
    );
}

test_cases! {
    mod bytes_are_left;
    of_a_struct_that_heads_its_memory =>
        assert_stored("typedef struct { float scale; char data[1]; } T;", "bytes");
    of_a_struct_without_a_body => assert_stored("typedef struct hidden T;", "bytes");
    of_void => assert_stored("typedef void T;", "bytes");
    // The member `extra` is missed, and lies in what looks like padding.
    of_holes_where_a_condition_cannot_be_followed => assert_stored(
        "typedef struct { char c;\n#if __has_builtin(__builtin_offsetof)\nchar extra;\n#endif\nfloat f; } T;",
        "8: .c char at 0, .field1 bytes at 1, .f float at 4",
    );
}

/// Each driver has its own answer to the first condition, and all the same to the second.
const BY_DEVICE: &str = "
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#else
typedef float real;
#endif
typedef struct {
    char c;
#if __OPENCL_VERSION__ >= 110
    char extra;
#endif
    real r;
} T;";

fn assert_follows_device(driver: Driver, expected: &str) {
    let source = format!("{BY_DEVICE}\n{KERNEL}");
    assert_eq!(stored_in(&Sandbox::on(&[driver]), &source, ""), expected);
}

test_cases! {
    mod conditions_are_the_capturing_compilers;
    with_doubles =>
        assert_follows_device(Driver::Pocl, "16: .c char at 0, .extra char at 1, .r double at 8");
    without_doubles =>
        assert_follows_device(Driver::Rusticl, "8: .c char at 0, .extra char at 1, .r float at 4");
}

#[test]
fn a_header_as_windows_saves_it_and_strict_options_give_the_same_types() {
    let sandbox = Sandbox::new();
    let header = "\u{feff}#ifndef H\r\n#define H\r\n// caf\u{e9}\r\ntypedef struct { \\\r\n REAL x[N]; } T;\r\n#endif";
    sandbox.write("inc/types.h", header);
    let source = format!("\u{feff}#include \"types.h\"\r\n{KERNEL} // no end of line");
    let stored = stored_in(&sandbox, &source, "-Werror -I inc -DREAL=float -D N=3");
    assert_eq!(stored, "12: .x[] float at 0");
}

#[test]
fn an_atomic_is_the_number_that_it_holds() {
    let source = format!("typedef struct {{ atomic_int n; atomic_float f; }} T;\n{KERNEL}");
    let stored = stored_in(&Sandbox::new(), &source, "-cl-std=CL3.0");
    assert_eq!(stored, "8: .n int at 0, .f float at 4");
}
