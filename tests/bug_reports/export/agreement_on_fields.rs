//! `run` and both exports end with the same status on structs, pools and memory behind pointers.

use super::agreement::{FAILED, PASSED, assert_all_exit, capture_kernel_on};
use crate::bug_reports::edit_launch;
use crate::harness::{Finished, Sandbox};

/// A float that is 2 ULP larger in the replay, where `V` is 1, than in the capture.
const NUDGED: &str = "(1 + V * 0x1p-22f)";
/// The address that a pool is given, so that the pointers in it can be written beforehand.
const POOL_ADDRESS: u64 = 0x7000_0000_0000;

/// The types of the kernel's argument.
const TYPES: &str = "
typedef struct { char kind; float mass; int cell; } Body;
typedef struct { short id; struct { float3 at; half weights[3]; } cells[2]; } Grid;
typedef struct __attribute__((packed)) { char tag; double value; } Packed;
typedef struct { union { float real; int whole; } value; } Either;
typedef struct Node { global struct Node *next; global float *values; } Node;
typedef struct { global float *data; } Head;
";

/// A kernel with one argument, `out`, and the rules of its bundle.
struct Case {
    sandbox: Sandbox,
}

/// Captures a statement on memory that starts as `bytes`. `argument` is `memory` for a buffer, and
/// `@memory` for SVM.
fn capture(element_type: &str, argument: &str, bytes: &[u8], statement: &str) -> Case {
    let source = format!("{TYPES}kernel void k(global {element_type} *out) {{ {statement}; }}");
    let sandbox = capture_kernel_on(&source, argument, bytes);
    Case { sandbox }
}

fn in_buffer(element_type: &str, statement: &str) -> Case {
    capture(element_type, "memory", &[0; 240], statement)
}

/// Captures a statement on SVM of 4,800 bytes, which holds a pointer to each `target` at its
/// `place`.
fn in_pool(
    element_type: &str,
    pointers: impl IntoIterator<Item = (usize, usize)>,
    statement: &str,
) -> Case {
    let mut bytes = vec![0; 4800];
    for (place, target) in pointers {
        bytes[place..][..8].copy_from_slice(&(POOL_ADDRESS + target as u64).to_le_bytes());
    }
    let case = capture(element_type, "@memory", &bytes, statement);
    edit_launch(&case.sandbox, |launch| {
        launch["allocations"][0]["storage"]["address"] = POOL_ADDRESS.into();
    });
    case
}

impl Case {
    /// Asserts the status under a rule for each of these bodies, in which `;` ends a line. Returns
    /// the runs of the exports.
    #[track_caller]
    fn exits(&self, rules: &[&str], status: i32) -> [Finished; 2] {
        let table = |body: &&str| format!("[[rule]]\n{}\n", body.replace(';', "\n"));
        let rules: String = rules.iter().map(table).collect();
        self.sandbox.write("bundle/clreplay.toml", rules);
        self.sandbox.shell("rm -rf c python").exits(0);
        assert_all_exit(&self.sandbox, "--options -DV=1", status)
    }

    #[track_caller]
    fn passes(&self, rules: &[&str]) {
        self.exits(rules, PASSED);
    }

    /// Asserts a failure in which both exports name `place`.
    #[track_caller]
    fn fails_at(&self, rules: &[&str], place: &str) {
        for finished in self.exits(rules, FAILED) {
            finished.says(place);
        }
    }
}

#[test]
fn each_field_of_a_struct_has_the_limits_of_its_type() {
    let case = in_buffer("Body", &format!("out[17].mass = {NUDGED}; out[3].cell = V"));
    case.fails_at(&["ulp = 1; int_abs = 1"], "out[17].mass  expected");
    case.fails_at(&["ulp = 2"], "out.cell: 1 of 20 elements differ");
    case.passes(&["ulp = 2", "argument = 'out.cell'; int_abs = 1"]);
}

#[test]
fn a_value_in_nested_arrays_is_named_and_ignored_by_each_index() {
    let weights = "((global ushort *)out[2].cells[1].weights)";
    let case = in_buffer("Grid", &format!("{weights}[2] = V"));
    let ignoring = |index| format!("argument = 'out.cells[1].weights[{index}]'; ignore = true");
    case.fails_at(&[&ignoring(1)], "out[2].cells[1].weights[2]  expected");
    case.passes(&[&ignoring(2)]);
}

#[test]
fn a_field_of_a_packed_struct_need_not_be_aligned() {
    let case = in_buffer("Packed", "out[2].value = 1 + V * 0x1p-51");
    case.fails_at(&["ulp = 1"], "out[2].value  expected");
    case.passes(&["ulp = 2"]);
}

#[test]
fn padding_is_skipped_in_a_buffer_and_compared_behind_a_pointer() {
    let statement = "((global char *)out)[14] = V";
    in_buffer("Body", statement).passes(&[]);
    in_pool("Body", [], statement).fails_at(&["int_abs = 1"], "padding of out[1]");
}

#[test]
fn a_union_must_pass_as_each_of_its_members() {
    let case = in_buffer("Either", &format!("out[1].value.real = {NUDGED}"));
    case.fails_at(&["ulp = 2"], "out[1].value.whole");
    case.passes(&["ulp = 2; int_abs = 2"]);
}

#[test]
fn outliers_are_counted_over_all_the_spans_of_one_field() {
    let statement = "for (int i = 0; i < 20; i++) out[i].mass = 1 + V * (i == 2 || i == 15)";
    let case = in_buffer("Body", statement);
    let in_two_spans = "argument = 'out[5-14].mass'; ignore = true";
    case.fails_at(&["outliers = '19%'", in_two_spans], "2 of 10 elements");
    case.passes(&["outliers = '20%'", in_two_spans]);
}

#[test]
fn a_type_for_a_range_of_a_pool_ends_with_that_range() {
    let case = in_buffer("uchar", &format!("((global float *)out)[20] = {NUDGED}"));
    let typing = |last| format!("argument = 'out[64-{last}]'; type = 'float'");
    case.fails_at(&["ulp = 2", &typing(79)], "out[80]");
    case.passes(&["ulp = 2", &typing(83)]);
}

#[test]
fn memory_behind_a_stored_pointer_has_that_pointers_type() {
    let statement = format!("((global float *)out)[5] = {NUDGED}");
    let case = in_pool("Head", [(0, 8)], &statement);
    case.fails_at(&["ulp = 1"], "[3]  expected");
    case.passes(&["ulp = 2"]);
}

#[test]
fn a_long_linked_list_is_compared_from_a_file() {
    // Each node is followed by its two floats.
    const STRIDE: usize = 24;
    let pointers_of = |node: usize| {
        let start = node * STRIDE;
        [(start, start + STRIDE), (start + 8, start + 16)]
    };
    let pointers = (0..199).flat_map(pointers_of);
    let statement = format!("((global float *)out)[6 * 150 + 5] = {NUDGED}");
    let case = in_pool("Node", pointers, &statement);
    case.fails_at(&["ulp = 1"], "out+3616[1]  expected");
    case.passes(&["ulp = 2"]);
    let program = case.sandbox.read_to_string("c/main.c");
    assert!(!program.contains("compare("), "{program}");
    assert!(program.contains("compare_listed("), "{program}");
}
