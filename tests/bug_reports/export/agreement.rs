//! `run` and both exports end with the same status, which each case states.

use super::programs::{assert_both_exit, capture_case, export_both};
use crate::bug_reports::{captured, edit_launch};
use crate::harness::{Driver, Finished, Sandbox, app, repository};

pub(super) const PASSED: i32 = 0;
pub(super) const FAILED: i32 = 1;
const NOT_JUDGED: i32 = 125;

/// Asserts that a replay of `bundle` with these flags, and both its exports, end with `status`.
/// Returns the runs of the exports.
pub(super) fn assert_all_exit(sandbox: &Sandbox, flags: &str, status: i32) -> [Finished; 2] {
    sandbox
        .clreplay(&format!("run bundle {flags}"))
        .exits(status);
    export_both(sandbox, flags);
    assert_both_exit(sandbox, "", status)
}

/// Captures one work-item of the kernel `k`, built with `-DV=0`, on 72 bytes of zeros: a buffer if
/// the argument is `zeros`, and SVM if it is `@zeros`.
fn capture_kernel(source: &str, argument: &str) -> Sandbox {
    capture_kernel_on(source, &argument.replace("zeros", "memory"), &[0; 72])
}

/// Does the same on any bytes, which the argument calls `memory`.
pub(super) fn capture_kernel_on(source: &str, argument: &str, bytes: &[u8]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", source);
    sandbox.write("memory", bytes);
    let steps = format!("{} k.cl k -DV=0 1 {argument}", app("steps"));
    sandbox.capture("-o bundle", &steps).exits(0);
    sandbox
}

/// A kernel that writes one scalar into its argument `out`, and other bits when it is replayed.
struct Change {
    argument: &'static str,
    element_type: &'static str,
    /// An assignment, in which `V` is 0 in the capture and 1 in the replay.
    statement: String,
    rule: Option<&'static str>,
}

/// Returns a change to a buffer with such elements, which does nothing yet.
fn buffer_of(element_type: &'static str) -> Change {
    Change {
        argument: "zeros",
        element_type,
        statement: String::new(),
        rule: None,
    }
}

fn svm_of(element_type: &'static str) -> Change {
    Change {
        argument: "@zeros",
        ..buffer_of(element_type)
    }
}

impl Change {
    /// Sets the `scalar` with this index, counted from the start of the memory, to `value`.
    fn sets(mut self, scalar: &str, index: usize, value: &str) -> Change {
        self.statement = format!("((global {scalar} *)out)[{index}] = {value};");
        self
    }

    /// Sets each of the first ten floats to `value`, in which `i` is its index.
    fn sets_ten_floats(mut self, value: &str) -> Change {
        self.statement =
            format!("for (int i = 0; i < 10; i++) ((global float *)out)[i] = {value};");
        self
    }

    /// Makes the float with this index 1 in the capture, and 2 ULP more in the replay.
    fn nudges_float(self, index: usize) -> Change {
        self.sets("float", index, "1 + V * 0x1p-22f")
    }

    /// Gives the bundle a rule for `out`.
    fn under_rule(mut self, rule: &'static str) -> Change {
        self.rule = Some(rule);
        self
    }

    fn exits(self, flags: &str, status: i32) {
        let source = format!(
            "kernel void k(global {} *out) {{ {} }}",
            self.element_type, self.statement
        );
        let sandbox = capture_kernel(&source, self.argument);
        if let Some(rule) = self.rule {
            let rules = format!("[[rule]]\nargument = 'out'\n{rule}");
            sandbox.write("bundle/clreplay.toml", rules);
        }
        assert_all_exit(&sandbox, &format!("--options -DV=1 {flags}"), status);
    }
}

test_cases! {
    mod on_the_fourth_lane;
    of_a_buffer => buffer_of("float3").nudges_float(3).exits("", PASSED);
    of_a_pointer => svm_of("float3").nudges_float(3).exits("", FAILED);
    of_a_pointer_to_integers => svm_of("uchar3").sets("uchar", 7, "V").exits("", FAILED);
    of_a_pointer_within_a_tolerance => svm_of("float3").nudges_float(3).exits("--ulp 2", PASSED);
    of_a_pointer_whose_type_is_stated =>
        svm_of("float3").nudges_float(3).exits("--type out=float3", PASSED);
    of_scalars_that_are_stated_to_be_vectors =>
        buffer_of("float").nudges_float(3).exits("--type out=float3", PASSED);
    of_a_4_vector => buffer_of("float4").nudges_float(3).exits("", FAILED);
    but_not_on_the_third => buffer_of("float3").nudges_float(2).exits("", FAILED);
}

test_cases! {
    mod on_types;
    a_half_within_its_ulp =>
        buffer_of("half").sets("ushort", 1, "0x3c00 + 2 * V").exits("--ulp 2", PASSED);
    a_half_beyond_its_absolute_error =>
        buffer_of("half").sets("ushort", 1, "0x3c00 + 2 * V").exits("--abs 0.0019", FAILED);
    a_double_within_its_ulp =>
        buffer_of("double2").sets("double", 3, "1 + V * 0x1p-51").exits("--ulp 2", PASSED);
    a_double_beyond_its_ulp =>
        buffer_of("double2").sets("double", 3, "1 + V * 0x1p-51").exits("--ulp 1", FAILED);
    an_integer_under_any_tolerance =>
        buffer_of("long").sets("long", 1, "V").exits("--ulp 9 --abs 9 --rel 9", FAILED);
    an_unknown_type_under_any_tolerance =>
        buffer_of("void").nudges_float(0).exits("--abs 9", FAILED);
    // Four elements of 16 bytes leave 8 bytes over.
    bytes_after_the_last_whole_element =>
        buffer_of("float4").nudges_float(16).exits("--abs 9", FAILED);
}

/// Returns a change from the least `long` to the greatest, whose distance overflows a `long`.
fn across_all_longs() -> Change {
    buffer_of("long").sets("long", 1, "V ? LONG_MAX : LONG_MIN")
}

test_cases! {
    mod on_the_limit_for_integers;
    across_zero => buffer_of("char4").sets("char", 5, "V ? 1 : -1").exits("--int-abs 2", PASSED);
    just_beyond_it => buffer_of("char4").sets("char", 5, "V ? 1 : -1").exits("--int-abs 1", FAILED);
    with_no_wrapping_around =>
        buffer_of("uchar").sets("uchar", 5, "V ? 0 : 255").exits("--int-abs 254", FAILED);
    at_its_greatest => across_all_longs().exits("--int-abs 18446744073709551615", PASSED);
    just_below_its_greatest => across_all_longs().exits("--int-abs 18446744073709551614", FAILED);
    which_does_not_reach_the_two_zeros =>
        buffer_of("float").sets("uint", 0, "V * 0x80000000u").exits("--int-abs 9", FAILED);
    which_does_not_reach_an_unknown_type =>
        buffer_of("void").sets("uchar", 0, "V").exits("--int-abs 9", FAILED);
}

/// Returns a change of one float from 0 to 1, among others that are -1024.
fn small_among_large() -> Change {
    buffer_of("float").sets_ten_floats("i == 3 ? V : -1024")
}

test_cases! {
    mod on_the_scaled_limit;
    at_it => small_among_large().exits("--scaled 0.0009765625", PASSED);
    just_beyond_it => small_among_large().exits("--scaled 0.0009765624", FAILED);
    which_ignored_elements_do_not_widen =>
        small_among_large().under_rule("ignore = '0-2,4-'").exits("--scaled 0.5", FAILED);
}

/// Returns a change of two among the ten floats that the kernel writes, from 1 to `wrong`.
fn two_in_ten(wrong: &str) -> Change {
    buffer_of("float").sets_ten_floats(&format!("V && i % 5 == 0 ? {wrong} : 1"))
}

test_cases! {
    mod on_outliers;
    as_many_as_the_share => two_in_ten("7").under_rule("outliers = '20%'").exits("", PASSED);
    one_more => two_in_ten("7").under_rule("outliers = '19%'").exits("", FAILED);
    that_are_nans => two_in_ten("NAN").under_rule("outliers = '20%'").exits("", FAILED);
    that_are_infinite => two_in_ten("INFINITY").under_rule("outliers = '20%'").exits("", FAILED);
}

test_cases! {
    mod on_special_values;
    two_nans => buffer_of("float").sets("uint", 0, "0x7fc00000 + V").exits("", FAILED);
    two_nans_under_a_tolerance =>
        buffer_of("float").sets("uint", 0, "0x7fc00000 + V").exits("--ulp 0", PASSED);
    the_greatest_float_and_infinity =>
        buffer_of("float").sets("uint", 0, "0x7f7fffff + V").exits("--ulp 9", FAILED);
    the_two_zeros => buffer_of("float").sets("uint", 0, "V * 0x80000000u").exits("", FAILED);
    the_two_zeros_under_a_tolerance =>
        buffer_of("float").sets("uint", 0, "V * 0x80000000u").exits("--rel 0", PASSED);
    an_error_relative_to_minus_zero =>
        buffer_of("float").sets("uint", 0, "0x80000000u + V").exits("--rel 9", FAILED);
}

test_cases! {
    mod on_ignoring;
    the_element_that_differs =>
        buffer_of("float2").nudges_float(5).under_rule("ignore = 2").exits("", PASSED);
    every_other_element =>
        buffer_of("float2").nudges_float(5).under_rule("ignore = '0-1,3-'").exits("", FAILED);
}

#[test]
fn svm_that_lay_end_to_end_does_so_again() {
    let source = "kernel void k(global char *a, global char *b) { *b = V ? b - a == 72 : 1; }";
    let sandbox = capture_kernel(source, "@zeros @zeros");
    edit_launch(&sandbox, |launch| {
        launch["allocations"][0]["storage"]["address"] = 0x7000_0000_0000u64.into();
        launch["allocations"][1]["storage"]["address"] = (0x7000_0000_0000u64 + 72).into();
    });
    assert_all_exit(&sandbox, "--options -DV=1", PASSED);
}

#[test]
fn a_1d_image_passes() {
    let sandbox = Sandbox::new();
    let application = format!("{} image_1d", app("patterns"));
    sandbox.capture("-o bundle", &application).exits(0);
    assert_all_exit(&sandbox, "", PASSED);
}

/// Asserts the status of a division that is replaced by a multiplication with the reciprocal.
fn assert_rounding_exits(tolerance: &str, status: i32) {
    let flags = format!("--options -DRECIPROCAL {tolerance}");
    assert_all_exit(&captured("rounding"), &flags, status);
}

test_cases! {
    mod on_rounding;
    with_no_tolerance => assert_rounding_exits("", FAILED);
    with_too_few_ulp => assert_rounding_exits("--ulp 0", FAILED);
    with_enough_ulp => assert_rounding_exits("--ulp 2", PASSED);
    with_too_small_a_fraction => assert_rounding_exits("--rel 1e-9", FAILED);
    with_a_large_enough_fraction => assert_rounding_exits("--rel 1e-6", PASSED);
    with_a_large_enough_absolute_error => assert_rounding_exits("--abs 200", PASSED);
}

#[test]
fn an_address_that_the_kernel_stores_in_an_image_is_no_difference() {
    let source = "kernel void k(global int *shared, write_only image2d_t out) {
        write_imageui(out, (int2)(0, 0), (uint4)(as_uint2((ulong)shared), 0, 0));
    }";
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", source);
    sandbox.write("zeros", [0; 16]);
    sandbox.write("pixel", [0; 16]);
    // The image's format is CL_RGBA of CL_UNSIGNED_INT32.
    let steps = format!("{} k.cl k '' 1 @zeros pixel:1x1:10b5:10dc", app("steps"));
    sandbox.capture("-o bundle", &steps).exits(0);

    assert_all_exit(&sandbox, "", PASSED);
}

/// Asserts the status on rusticl, which has no SVM and no doubles, of a capture from PoCL.
fn assert_exits_on_rusticl(mut sandbox: Sandbox, flags: &str, status: i32) {
    sandbox.switch_to(&[Driver::Rusticl]);
    assert_all_exit(&sandbox, flags, status);
}

fn with_case(case: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    capture_case(&sandbox, case);
    sandbox
}

/// Returns a capture whose program is a device binary from another driver than rusticl.
fn with_binary() -> Sandbox {
    let sandbox = Sandbox::new();
    let frozen = repository("fixtures/format-1/binary");
    let copy = format!("cp -r '{}' bundle", frozen.display());
    sandbox.shell(&copy).exits(0);
    sandbox
}

/// Returns a capture whose work-groups are larger than any device allows.
fn with_huge_work_groups() -> Sandbox {
    let sandbox = capture_kernel(WRITES_AN_INT, "zeros");
    edit_launch(&sandbox, |launch| {
        launch["work"]["global"] = [1 << 20].into();
        launch["work"]["local"] = [1 << 20].into();
    });
    sandbox
}

const WRITES_AN_INT: &str = "kernel void k(global int *out) { *out = V + 1; }";
const WRITES_A_DOUBLE: &str = "kernel void k(global double *out) { *out = V + 1; }";

test_cases! {
    mod on_a_device_that_lacks;
    svm_for_a_pointer_into_an_allocation =>
        assert_exits_on_rusticl(with_case("svm_interior_pointer"), "", NOT_JUDGED);
    svm_where_a_buffer_will_do =>
        assert_exits_on_rusticl(capture_kernel(WRITES_AN_INT, "@zeros"), "", PASSED);
    doubles => assert_exits_on_rusticl(capture_kernel(WRITES_A_DOUBLE, "zeros"), "", NOT_JUDGED);
    doubles_and_is_chosen_for_the_export =>
        assert_exits_on_rusticl(capture_kernel(WRITES_A_DOUBLE, "zeros"), "-d 0", NOT_JUDGED);
    the_driver_of_a_binary =>
        assert_exits_on_rusticl(with_binary(), "", NOT_JUDGED);
    such_large_work_groups => assert_exits_on_rusticl(with_huge_work_groups(), "", NOT_JUDGED);
    nothing_but_the_source_is_wrong => assert_exits_on_rusticl(
        capture_kernel(WRITES_AN_INT, "zeros"),
        "--options -DV=nonsense",
        FAILED,
    );
}
