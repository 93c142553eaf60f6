//! What is found in small kernels, each of which has one habit of real ones.

use super::*;
use crate::preprocess::Files;
use std::ops::Range;

const UNUSED: (bool, bool) = (false, false);
const READ: (bool, bool) = (true, false);
const WRITTEN: (bool, bool) = (false, true);
const EITHER: (bool, bool) = (true, true);

/// Returns the kernel `k(global float *p, int n)` with this body, after some other code.
fn kernel_after(prelude: &str, body: &str) -> Kernel {
    let text = format!(
        "{prelude}\nkernel void k(global float *p, int n) {{\nint i = get_global_id(0);\n{body}\n}}"
    );
    let files = Files {
        text: text.as_bytes(),
        ..Files::default()
    };
    Unit::read(&files).kernel("k", 2).unwrap()
}

/// Returns whether a kernel may read `p`, and whether it may write it.
fn usage_after(prelude: &str, body: &str) -> (bool, bool) {
    let usage = kernel_after(prelude, body).parameters[0].usage;
    (usage.may_read, usage.may_write)
}

/// Returns what a launch surely does whose only work-item has the id 10.
fn touches_after(prelude: &str, body: &str, n: u64) -> Vec<Touch> {
    kernel_after(prelude, body).touches(&Launch {
        global: &[1],
        local: None,
        offset: Some(&[10]),
        arguments: &[Argument::Memory, Argument::Number(n)],
    })
}

/// Returns where the bytes start that such a launch surely writes.
fn starts_of_writes(body: &str, n: u64) -> Vec<Option<u64>> {
    let mut touches = touches_after("", body, n);
    touches.retain(|touch| touch.direction == Direction::Write);
    let start = |touch: Touch| touch.bytes.map(|bytes: Range<u64>| bytes.start);
    touches.into_iter().map(start).collect()
}

#[test]
fn a_pointer_is_followed_through_variables_casts_and_built_in_functions() {
    let cases = [
        ("", UNUSED),
        ("(void)p; n = sizeof(p[0]) + (p != 0);", UNUSED),
        ("{ float p[2]; p[0] = 1; }", UNUSED),
        ("float x = p[i] * 1.5e-3f - -*p;", READ),
        ("float4 x = vload4(i, p + 4);", READ),
        ("n = p[0] == 1 ? 2 : 3;", READ),
        ("p[i] = .5f;", WRITTEN),
        ("*(global float4 *)(p + i) = (float4)(1, 2, 3, 4);", WRITTEN),
        ("((global float2 *)p)[i].x = 0;", WRITTEN),
        (
            "global float *row = &p[i]; while (n--) *row++ = 0;",
            WRITTEN,
        ),
        (
            "switch (n) { case 1: default: vstore_half(0, i, p); }",
            WRITTEN,
        ),
        ("p[i] += 1;", EITHER),
        ("atomic_inc((global int *)p);", EITHER),
    ];
    for (body, expected) in cases {
        assert_eq!(usage_after("", body), expected, "{body}");
    }
}

#[test]
fn a_pointer_that_is_lost_sight_of_may_be_used_in_any_way() {
    let bodies = [
        "unknown(p);",
        "ulong address = (ulong)p;",
        "global float *all[] = {p};",
        "global float *q = p, **r = &q;",
        "global float *q = 0; for (;;) { if (q) *q = 1; q = p; }",
        "((global float4 *)p)[0][1] = 1;",
        "struct S { float a[2]; }; unknown(((global struct S *)p)->a);",
        "asm(\"\" : : \"l\"(p));",
        "void (^block)(void) = ^{ p[0] = 1; };",
    ];
    for body in bodies {
        assert_eq!(usage_after("", body), EITHER, "{body}");
    }
}

#[test]
fn a_pointer_is_followed_into_the_sources_own_functions() {
    let prelude =
        "typedef float real; static inline real at(global real *a, int i) { return a[i]; }";
    assert_eq!(usage_after(prelude, "at(p, i);"), READ);
    assert_eq!(
        touches_after(prelude, "at(p, i);", 0)[0].bytes,
        Some(40..44)
    );
}

#[test]
fn what_depends_on_the_device_is_possible_and_not_sure() {
    let body = "#ifdef cl_khr_fp64\np[i] = 1;\n#else\nn = p[i];\n#endif";
    assert_eq!(usage_after("", body), EITHER);
    assert_eq!(touches_after("", body, 0), []);
}

#[test]
fn a_launchs_arguments_decide_its_way() {
    assert_eq!(starts_of_writes("if (i < n) p[i] = 0;", 11), [Some(40)]);
    assert_eq!(starts_of_writes("if (i < n) p[i] = 0;", 10), []);
    assert_eq!(
        starts_of_writes("if (!n) return; p[mad24(n, 2, i)] = 0;", 3),
        [Some(64)]
    );
    assert_eq!(starts_of_writes("if (!n) return; p[i] = 0;", 0), []);
    let in_loop = "for (int k = 0; k < n; ++k) p[k] = 0;";
    assert_eq!(starts_of_writes(in_loop, 2), [Some(0), Some(4)]);
    assert_eq!(starts_of_writes(in_loop, 0), []);
}

#[test]
fn a_flag_rules_a_read_out_for_all_work_items_unless_it_may_change() {
    let may_read = |body, n| {
        let arguments = [Argument::Memory, Argument::Number(n)];
        kernel_after("", body).usages_with(&arguments).unwrap()[0].may_read
    };
    let optional = "if (i < 100) for (int k = 0; k < i; k++) i += n ? p[k] : 0;";
    assert!(may_read(optional, 1));
    assert!(!may_read(optional, 0));
    assert!(may_read("if (i) n = 1; if (n) i = p[0];", 0));
    assert!(may_read(
        "int m = 0; while (i) { if (m) i = p[0]; if (n) m = 1; n = 1; }",
        0
    ));
    assert!(may_read("again: if (n) i = p[0]; n = 1; goto again;", 0));
}

#[test]
fn nothing_is_sure_behind_a_condition_that_is_not_known() {
    let bodies = [
        "if (p[0] > 0) p[i] = 0;",
        "if (p[0] > 0) return; p[i] = 0;",
        "p[0] > 0 && (p[i] = 0);",
        "for (;;) { if (p[0] > 0) break; p[i] = 0; }",
        "uint below = i - 11; if (below < 100) p[i] = 0;",
        "uchar narrow = i * 256; if (narrow) p[i] = 0;",
        "int k = 1; unknown(&k); if (k) p[i] = 0;",
        "int k = 1; while (p[0] > 0) k = 0; if (k) p[i] = 0;",
        "goto end; p[i] = 0; end:;",
    ];
    for body in bodies {
        assert_eq!(starts_of_writes(body, 0), [], "{body}");
    }
}

#[test]
fn a_long_loop_does_not_hide_what_follows_it() {
    let body = "int k; for (k = 0; k < n; k++) if (p[k]) break; p[i] = 0; p[k] = 0;";
    assert_eq!(starts_of_writes(body, 1_000_000), [Some(40), None]);
}

#[test]
fn a_read_is_before_the_writes_unless_one_or_a_barrier_may_come_first() {
    let is_first = |body| {
        let touches = touches_after("", body, 0);
        let read = touches.iter().find(|it| it.direction == Direction::Read);
        read.unwrap().is_before_writes
    };
    assert!(is_first("p[i] += 1;"));
    assert!(!is_first("p[i] = 0; n = p[i];"));
    assert!(!is_first("if (i == 0) p[0] = 0; barrier(1); n = p[0];"));
}

#[test]
fn code_that_nests_without_end_is_given_up() {
    let brackets = format!("n = {}1{};", "(".repeat(5000), ")".repeat(5000));
    assert!(!kernel_after("", &brackets).is_understood);
    let recursion = "void f(global float *a) { f(a); f(a); }";
    assert!(!kernel_after(recursion, "f(p);").is_understood);
}
