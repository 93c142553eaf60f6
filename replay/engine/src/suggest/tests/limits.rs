//! Which limits are suggested for which errors, and which errors get none.

use super::case::Case;
use crate::verdict::Status;
use clreplay_format::program::{Code, Source};
use proptest::prelude::*;

/// Returns the numbers from 1 to 1000.
fn ramp() -> Vec<f32> {
    (1..=1000).map(|number| number as f32).collect()
}

/// Returns numbers from 1e-10 to 1e10.
fn decades() -> Vec<f32> {
    (-10..=10).map(|power| 10_f32.powi(power)).collect()
}

fn mapped(values: &[f32], change: impl Fn(f32) -> f32) -> Vec<f32> {
    values.iter().copied().map(change).collect()
}

fn with(values: &[f32], index: usize, value: f32) -> Vec<f32> {
    let mut values = values.to_vec();
    values[index] = value;
    values
}

/// Returns the floats that have these bits, for memory that is stated to hold integers.
fn words<const N: usize>(words: [u32; N]) -> [f32; N] {
    words.map(f32::from_bits)
}

#[test]
fn a_run_that_passes_needs_no_rule() {
    assert_eq!(Case::new(&ramp(), &ramp()).limits(), "");
}

#[test]
fn errors_that_follow_the_values_get_a_relative_limit() {
    let nudged = mapped(&decades(), f32::next_up);
    assert_eq!(Case::new(&decades(), &nudged).limits(), "ulp = 2");
    let approximated = mapped(&decades(), |it| it * 1.000_204);
    let mut case = Case::new(&decades(), &approximated);
    assert_eq!(case.limits(), "rel = 0.00041");
}

#[test]
fn a_sum_that_cancels_gets_a_scaled_limit() {
    let expected = with(&ramp(), 0, 1e-6);
    let mut case = Case::new(&expected, &with(&expected, 0, -1e-4));
    assert_eq!(case.limits(), "scaled = 2.1e-7");
}

#[test]
fn a_flushed_denormal_does_not_loosen_the_limit_of_other_values() {
    let expected = with(&decades(), 0, 1e-39);
    let actual = with(&mapped(&expected, f32::next_up), 0, 0.0);
    let limits = Case::new(&expected, &actual).limits();
    assert_eq!(limits, "ulp = 2, scaled = 2.1e-49");
}

#[test]
fn a_marker_makes_no_error_seem_small() {
    let mut expected = vec![f32::MAX; 100];
    expected[..3].copy_from_slice(&[1e-6, 8.0, 8.0]);
    let mut cancelled = Case::new(&expected, &with(&expected, 0, -1e-6));
    assert_eq!(cancelled.limits(), "abs = 4e-6");
    let mut wrong = Case::new(&expected, &with(&expected, 1, 8.4));
    assert!(wrong.refusal().contains("too large to be rounding"));
}

#[test]
fn the_sign_of_a_zero_needs_the_least_limit() {
    assert_eq!(Case::new(&[0.0], &[-0.0]).limits(), "ulp = 0");
}

#[test]
fn an_integer_that_is_rounded_the_other_way_gets_no_margin() {
    let mut case = Case::new(&words([200]), &words([201])).with_type("data=uchar");
    assert_eq!(case.limits(), r#"type = "uchar", int_abs = 1"#);
}

#[test]
fn a_fixed_point_sum_gets_a_margin() {
    let sums = words([500_000_000]);
    let mut case = Case::new(&sums, &words([500_000_100])).with_type("data=int");
    assert_eq!(case.limits(), r#"type = "int", int_abs = 200"#);
}

#[test]
fn no_limit_is_suggested_that_would_leave_flags_unchecked() {
    let mut case = Case::new(&words([1, 1]), &words([1, 0])).with_type("data=int");
    assert!(case.refusal().contains("too large to be rounding"));
}

#[test]
fn an_error_of_five_percent_is_named_and_not_accepted() {
    let case = || Case::new(&ramp(), &mapped(&ramp(), |it| it * 1.05));
    assert_eq!(
        case().refusal(),
        "`data` of k in launch 0: the difference is too large to be rounding in up to 990 \
         elements, such as 11.549999 for 11.0"
    );
    assert_eq!(case().suggest().rules, 0);
    assert!(case().passes_uncommented());
}

#[test]
fn one_huge_result_excuses_noise_in_the_others_but_not_a_wrong_factor() {
    let expected = with(&ramp()[..64], 0, 1e6);
    let beside_it = |change: fn(f32) -> f32| with(&mapped(&expected, change), 0, 1e6);
    let mut noisy = Case::new(&expected, &beside_it(|it| it + 0.5));
    assert_eq!(noisy.limits(), "scaled = 1e-6");
    let mut wrong = Case::new(&expected, &beside_it(|it| it * 1.05));
    assert!(wrong.refusal().contains("too large to be rounding"));
}

#[test]
fn a_few_large_errors_are_left_to_the_user_to_call_outliers() {
    let actual = with(&mapped(&ramp(), f32::next_up), 500, 0.0);
    let case = || Case::new(&ramp(), &actual);
    assert!(
        case()
            .refusal()
            .contains("up to 1 element, such as 0.0 for 501.0")
    );
    let text = case().suggest().text;
    assert!(text.contains("\nulp = 2\n") && text.contains("\n# outliers = \"0.2%\"\n"));
    assert!(case().passes_uncommented());
}

#[test]
fn the_margin_stops_short_of_an_error_that_is_too_large() {
    let off_by = |factor: f32| mapped(&decades(), |it| it * factor);
    let mut case = Case::new(&decades(), &off_by(1.004)).and("k", &decades(), &off_by(1.007));
    assert!(case.refusal().contains("in launch 1"));
    assert_eq!(case.statuses(), [Status::Passed, Status::Failed]);
}

#[test]
fn a_new_nan_is_never_accepted() {
    let mut case = Case::new(&ramp(), &with(&ramp(), 3, f32::NAN));
    assert!(case.refusal().contains("a NaN or an infinity"));
}

#[test]
fn memory_of_unknown_type_is_named() {
    let mut case = Case::new(&[1.0], &[1.0_f32.next_up()]);
    case.bundle.last_launch_mut().arguments[0].type_name = Some("mystery*".into());
    let source = b"kernel void k(global mystery *data) {}".as_slice();
    case.bundle.program_mut().code = Code::Source(Source::new(source.into()));
    assert!(case.refusal().contains("unknown type"));
}

#[test]
fn a_crash_is_named() {
    assert!(Case::new(&[1.0], &[]).refusal().contains("`crashed`"));
}

#[test]
fn the_limits_cover_every_run_of_a_kernel_that_varies_with_a_wide_margin() {
    let off_by = |ulp: u32| [f32::from_bits(1.0_f32.to_bits() + ulp)];
    let case = Case::new(&[1.0], &off_by(1));
    let mut case = case.and_then(&off_by(7)).and_then(&off_by(0));
    assert_eq!(case.limits(), "ulp = 70");
}

#[test]
fn where_sums_of_both_signs_vary_any_of_them_may_cancel_next() {
    let expected = [1000.0, -1000.0, 0.001];
    let nudged = with(&expected, 0, 1000_f32.next_up());
    let mut case = Case::new(&expected, &expected).and_then(&nudged);
    assert_eq!(case.limits(), "scaled = 6.2e-7");
}

#[test]
fn a_program_with_atomics_gets_the_wide_margin_although_its_runs_agree() {
    let nudged = [1.0_f32.next_up()];
    let mut case = Case::new(&[1.0], &nudged).and_then(&nudged).with_atomics();
    assert_eq!(case.limits(), "ulp = 10");
}

#[test]
fn a_program_with_atomics_is_run_again_for_its_rules_and_not_for_its_verdict() {
    let mut case = Case::new(&[1.0], &[1.0]).with_atomics();
    case.outputs.extend([vec![1.0_f32.next_up()], Vec::new()]);
    case.options.surveys = true;
    assert!(case.passes());
    assert_eq!(case.limits(), "ulp = 10");
}

/// Generates the expected and the actual value of one float, which are mostly close.
fn any_pair() -> impl Strategy<Value = (f32, f32)> {
    let expected = prop_oneof![Just(0.0), -1e3_f32..1e3, -1e-38_f32..1e-38, -1e30_f32..1e30];
    let relative = prop_oneof![Just(0.0), -1e-6_f32..1e-6, -6e-3_f32..6e-3];
    let absolute = prop_oneof![3 => Just(0.0), 1 => -1e-4_f32..1e-4];
    (expected, relative, absolute).prop_map(|(it, rel, abs)| (it, it + it * rel + abs))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn rules_that_refuse_nothing_accept_the_run(
        first in prop::collection::vec(any_pair(), 1..8),
        second in prop::collection::vec(any_pair(), 1..8),
    ) {
        let [(expected, actual), second]: [(Vec<_>, Vec<_>); 2] =
            [first, second].map(|pairs| pairs.into_iter().unzip());
        let mut case = Case::new(&expected, &actual).and("k", &second.0, &second.1);
        let suggestion = case.suggest();
        prop_assert!(!suggestion.refusals.is_empty() || case.passes(), "{}", suggestion.text);
    }
}
