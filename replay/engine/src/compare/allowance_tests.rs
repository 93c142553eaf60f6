//! What `int_abs`, `scaled` and `outliers` let pass, from a rule's text to the verdict.

use super::scene::checked_differences;
use super::{Difference, MemoryState};
use crate::plan::samples::{float_image, image_with_pitch};
use crate::rules::Rules;
use crate::testing::TestBundle;
use clreplay_format::launch::{Device, Launch};
use clreplay_format::memory::CHUNK;
use clreplay_format::signature;

const FLOATS_IN_CHUNK: usize = CHUNK / size_of::<f32>();

/// A launch of `k(global float *data)`, and what a replay of it has left.
struct Run {
    bundle: TestBundle,
    launch: Launch,
    actual: Vec<f32>,
}

impl Run {
    /// Makes a launch that turns `before` into `expected`, and a replay that does the same.
    fn turning(before: &[f32], expected: &[f32]) -> Run {
        let mut bundle = TestBundle::new(&Device::default());
        let launch = bundle.launch("k", before, expected).clone();
        Run {
            bundle,
            launch,
            actual: expected.to_vec(),
        }
    }

    /// Makes a launch that writes `expected` over zeros.
    fn writing(expected: &[f32]) -> Run {
        Run::turning(&vec![0.0; expected.len()], expected)
    }

    fn with(mut self, index: usize, actual: f32) -> Run {
        self.actual[index] = actual;
        self
    }

    /// Compares under one rule for `data`, and holds the two comparisons that stop early to the same
    /// verdict.
    fn difference(&mut self, rule: &str) -> Difference {
        let launch = &self.launch;
        self.bundle
            .rules(&format!("[[rule]]\nargument = 0\n{rule}"));
        let actual = [self.bundle.contents(bytemuck::cast_slice(&self.actual))];
        let input = self.bundle.open();
        let rules = Rules::read(&input.bundle, "b".as_ref()).unwrap();
        let checks = rules.checks_for(launch, &launch.device, &signature::recorded(launch));
        let chunks = &input.chunks();
        let reference = launch.reference().unwrap();
        let states = [&reference[..], &actual].map(|contents| MemoryState { chunks, contents });

        let mut found = checked_differences(launch, states, &checks);
        assert_eq!(found.len(), 1, "the launch has one argument");
        found.remove(0)
    }

    fn passes(&mut self, rule: &str) -> bool {
        !self.difference(rule).is_beyond_tolerance()
    }
}

/// Returns a run whose one word holds other bits than expected.
fn word(expected: u32, actual: u32) -> Run {
    Run::writing(&[f32::from_bits(expected)]).with(0, f32::from_bits(actual))
}

#[test]
fn integers_may_differ_by_their_own_limit_alone() {
    assert!(word(93, 95).passes("type = 'uchar'\nint_abs = 2"));
    assert!(!word(93, 95).passes("type = 'uchar'\nint_abs = 1"));
    assert!(!word(93, 94).passes("type = 'uchar'\nulp = 9\nabs = 9\nrel = 9\nscaled = 9"));
}

#[test]
fn integers_do_not_wrap_around() {
    assert!(word(0, 255).passes("type = 'char'\nint_abs = 1"));
    assert!(!word(0, 255).passes("type = 'uchar'\nint_abs = 1"));
}

#[test]
fn the_limit_for_integers_forgives_nothing_of_floats() {
    let nan = f32::NAN.to_bits();
    for (expected, actual) in [(7, 8), (0, (-0.0_f32).to_bits()), (nan, nan + 1)] {
        assert!(!word(expected, actual).passes("int_abs = 9"));
    }
}

#[test]
fn no_limit_reaches_bytes_of_unknown_type() {
    let mut run = Run::writing(&[1.0; 100]).with(0, 1.0_f32.next_up());
    run.launch.arguments[0].type_name = None;
    assert!(!run.passes("int_abs = 1\noutliers = '50%'"));
}

#[test]
fn the_limit_for_integers_reaches_packed_channels_only_through_a_stated_type() {
    let mut shape = float_image(1, 1);
    shape.channel_type = opencl_sys::CL_UNORM_INT_101010;
    let mut run = word(1023, 1024);
    run.launch.arguments[0].value = image_with_pitch(shape, 4);
    assert!(!run.passes("int_abs = 1"));
    assert!(!run.difference("int_abs = 1").takes_int_abs());
    assert!(run.passes("type = 'uint'\nint_abs = 1"));
}

#[test]
fn scaled_goes_by_the_largest_finite_expected_magnitude() {
    let mut run = Run::writing(&[0.0, -8.0, f32::INFINITY, f32::NAN]).with(0, 1.0);
    assert!(run.passes("scaled = 0.125"));
    assert!(!run.passes("scaled = 0.124"));
    assert_eq!(run.difference("ulp = 0").max_expected, Some(8.0));
    assert!(!Run::writing(&[1.0]).with(0, 100.0).passes("scaled = 1"));
}

#[test]
fn scaled_finds_the_magnitude_in_a_chunk_that_is_equal() {
    let mut expected = vec![0.0; 2 * FLOATS_IN_CHUNK];
    expected[FLOATS_IN_CHUNK] = 8.0;
    assert!(
        Run::writing(&expected)
            .with(0, 1.0)
            .passes("scaled = 0.125")
    );
}

#[test]
fn neither_an_ignored_element_nor_a_fourth_lane_widens_scaled() {
    let mut run = Run::writing(&[0.0, 1.0, 1.0, 1e9]).with(0, 1.0);
    assert!(run.passes("scaled = 0.5"));
    assert!(!run.passes("scaled = 0.5\nignore = 3"));
    assert!(!run.passes("scaled = 0.5\ntype = 'float3'"));
}

#[test]
fn outliers_pass_up_to_their_share_and_are_counted() {
    let mut run = Run::writing(&[1.0; 200]).with(3, 5.0).with(7, 5.0);
    let forgiven = run.difference("outliers = '1%'");
    assert_eq!(forgiven.tally.outliers, 2);
    assert_eq!(forgiven.tally.beyond_tolerance, 0);
    let too_many = run.difference("outliers = '0.9%'");
    assert_eq!(too_many.allowed_outliers, Some(1));
    assert_eq!(too_many.tally.outliers, 0);
    assert_eq!(too_many.tally.beyond_tolerance, 2);
}

#[test]
fn an_element_within_the_limits_is_no_outlier() {
    let mut run = Run::writing(&[1.0; 100]).with(3, 5.0).with(7, 1.25);
    assert!(run.passes("abs = 0.25\noutliers = '1%'"));
    assert!(!run.passes("outliers = '1%'"));
}

#[test]
fn outliers_add_up_over_chunks() {
    let mut expected = vec![0.0; 2 * FLOATS_IN_CHUNK];
    expected[..100].fill(1.0);
    let mut run = Run::writing(&expected)
        .with(0, 5.0)
        .with(FLOATS_IN_CHUNK, 5.0);
    assert!(run.passes("outliers = '2%'"));
    assert!(!run.passes("outliers = '1%'"));
}

#[test]
fn a_small_output_cannot_hide_in_a_large_pool() {
    let before = [1.0; 10_000];
    let mut expected = before;
    expected[0] = 2.0;
    assert!(
        !Run::turning(&before, &expected)
            .with(0, 3.0)
            .passes("outliers = '10%'")
    );
}

#[test]
fn ignored_elements_do_not_add_to_the_share() {
    let mut run = Run::writing(&[1.0; 100]).with(0, 5.0);
    assert!(!run.passes("outliers = '1%'\nignore = 99"));
}

#[test]
fn a_nan_or_an_infinity_is_never_an_outlier() {
    for value in [f32::NAN, f32::INFINITY] {
        assert!(
            !Run::writing(&[1.0; 100])
                .with(0, value)
                .passes("outliers = '50%'")
        );
    }
}
