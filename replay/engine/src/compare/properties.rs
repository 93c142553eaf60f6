//! Checks the comparison against a calculation that shares no code with it.
//!
//! The calculation decodes floats from their bits as IEEE 754 defines them, and applies the
//! manual's definition of each tolerance. It must not call `Scalar`'s or `Tolerance`'s methods.

use super::tally::Tally;
use crate::rules::{Check, Tolerance};
use clreplay_format::element::{Element, Scalar};
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// How many lanes each case has, over all its elements.
const LANES_IN_A_CASE: usize = 16;
/// How many of the first differing elements a report lists.
const LISTED: usize = 8;

/// The bits of one lane in both states.
#[derive(Clone, Copy, Debug)]
struct Lane {
    expected: u64,
    actual: u64,
}

/// A binary floating-point format, by the widths of its fields.
#[derive(Clone, Copy, Debug)]
struct Format {
    scalar: Scalar,
    exponent_bits: u32,
    fraction_bits: u32,
}

const FORMATS: [Format; 3] = [
    Format {
        scalar: Scalar::Half,
        exponent_bits: 5,
        fraction_bits: 10,
    },
    Format {
        scalar: Scalar::Float,
        exponent_bits: 8,
        fraction_bits: 23,
    },
    Format {
        scalar: Scalar::Double,
        exponent_bits: 11,
        fraction_bits: 52,
    },
];

impl Format {
    fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn value(self, bits: u64) -> f64 {
        let max_exponent = (1 << self.exponent_bits) - 1;
        let bias = max_exponent / 2;
        let one = 1u64 << self.fraction_bits;
        let exponent = (bits / one) as i32 & max_exponent;
        let fraction = (bits % one) as f64 / one as f64;
        let magnitude = match exponent {
            0 => fraction * 2f64.powi(1 - bias),
            _ if exponent < max_exponent => (1.0 + fraction) * 2f64.powi(exponent - bias),
            _ if fraction == 0.0 => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits >= self.sign_bit() {
            -magnitude
        } else {
            magnitude
        }
    }

    /// Counts the steps between a lane's two values, through zero if their signs differ.
    fn ulp(self, lane: Lane) -> u64 {
        let sign_bit = self.sign_bit();
        let expected_steps = lane.expected % sign_bit;
        let actual_steps = lane.actual % sign_bit;
        if lane.expected / sign_bit == lane.actual / sign_bit {
            expected_steps.abs_diff(actual_steps)
        } else {
            expected_steps + actual_steps
        }
    }

    /// Generates mostly the edges: zeros, subnormals, the largest numbers, infinities and NaNs.
    fn any_bits(self) -> impl Strategy<Value = u64> {
        let least_normal = 1u64 << self.fraction_bits;
        let infinity = self.sign_bit() - least_normal;
        let magnitude = prop_oneof![
            0..3u64,
            least_normal - 2..least_normal + 2,
            infinity - 2..infinity + 3,
            0..self.sign_bit()
        ];
        (magnitude, any::<bool>())
            .prop_map(move |(bits, negative)| bits + u64::from(negative) * self.sign_bit())
    }

    /// Generates lanes whose two values are equal, near each other, or unrelated.
    fn any_lane(self) -> impl Strategy<Value = Lane> {
        let equal = self.any_bits().prop_map(|bits| (bits, bits));
        let near = (self.any_bits(), 0..8u64).prop_map(|(bits, flip)| (bits, bits ^ flip));
        let unrelated = (self.any_bits(), self.any_bits());
        prop_oneof![equal, near, unrelated].prop_map(|(expected, actual)| Lane { expected, actual })
    }
}

fn any_format_with_lanes() -> impl Strategy<Value = (Format, Vec<Lane>)> {
    select(&FORMATS[..]).prop_flat_map(|format| {
        let lanes = prop::collection::vec(format.any_lane(), LANES_IN_A_CASE);
        (Just(format), lanes)
    })
}

fn any_tolerance() -> impl Strategy<Value = Tolerance> {
    let ulp = prop::option::of(prop_oneof![0..8u64, Just(u64::MAX)]);
    let limit = || prop::option::of(select(vec![0.0, 1e-40, 1e-7, 1e-3, 1.0, f64::MAX]));
    (ulp, limit(), limit()).prop_map(|(ulp, abs, rel)| Tolerance {
        ulp,
        abs,
        rel,
        ..Tolerance::default()
    })
}

/// What the definitions say that a tally must hold.
#[derive(Default)]
struct Calculated {
    differing: Vec<u64>,
    failing: Vec<u64>,
    max_abs: f64,
    max_rel: f64,
    max_ulp: u64,
}

impl Calculated {
    /// Adds a lane of the element with this number.
    fn add(&mut self, format: Format, tolerance: Tolerance, index: u64, lane: Lane) {
        if lane.expected == lane.actual {
            return;
        }
        let expected = format.value(lane.expected);
        let actual = format.value(lane.actual);
        let passes = if expected.is_finite() && actual.is_finite() {
            let ulp = format.ulp(lane);
            let abs = expected.max(actual) - expected.min(actual);
            let rel = if expected == actual {
                0.0
            } else {
                (abs / expected).abs()
            };
            self.max_ulp = self.max_ulp.max(ulp);
            self.max_abs = self.max_abs.max(abs);
            self.max_rel = self.max_rel.max(rel);
            // `None` is less than any `Some`, so a limit that is not set lets nothing pass.
            tolerance.ulp >= Some(ulp) || tolerance.abs >= Some(abs) || tolerance.rel >= Some(rel)
        } else {
            expected.is_nan() && actual.is_nan() && tolerance != Tolerance::default()
        };

        if !self.differing.contains(&index) {
            self.differing.push(index);
        }
        if !passes && !self.failing.contains(&index) {
            self.failing.push(index);
        }
    }

    /// Returns the elements from which samples must be taken.
    fn reported(&self) -> &[u64] {
        if self.failing.is_empty() {
            &self.differing
        } else {
            &self.failing
        }
    }
}

/// Runs the real comparison, in two parts that are joined as those of two threads are.
fn tally(check: &Check, lanes: &[Lane], cut: Index) -> Tally {
    let element = check.element.unwrap();
    let mut expected = Vec::new();
    let mut actual = Vec::new();
    for lane in lanes {
        expected.extend(&lane.expected.to_le_bytes()[..element.scalar.size()]);
        actual.extend(&lane.actual.to_le_bytes()[..element.scalar.size()]);
    }
    let cut_index = cut.index(expected.len() / element.size() + 1);
    let cut = cut_index * element.size();
    let earlier = Tally::of(check, 0, &expected[..cut], &actual[..cut]);
    let later = Tally::of(check, cut_index as u64, &expected[cut..], &actual[cut..]);
    earlier.followed_by(later)
}

fn check_of(scalar: Scalar, lanes: u8, tolerance: Tolerance) -> Check {
    let element = Element {
        scalar,
        lanes,
        packed: false,
    };
    Check {
        element: Some(element),
        tolerance,
        ..Check::default()
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn floats_are_tallied_as_the_definitions_say(
        (format, lanes) in any_format_with_lanes(),
        width in select(vec![1u8, 2, 3, 4, 16]),
        tolerance in any_tolerance(),
        ignored in 0..24u64,
        cut: Index,
    ) {
        let mut calculated = Calculated::default();
        // A 3-vector takes the room of four lanes, and the fourth does not count.
        let elements = lanes.chunks(usize::from(width).next_power_of_two());
        for (index, element) in (0..).zip(elements).filter(|(index, _)| *index != ignored) {
            for &lane in &element[..width.into()] {
                calculated.add(format, tolerance, index, lane);
            }
        }

        let mut check = check_of(format.scalar, width, tolerance);
        check.ignore.push([ignored].into_iter().collect());
        let found = tally(&check, &lanes, cut);

        prop_assert_eq!(found.differing, calculated.differing.len() as u64);
        prop_assert_eq!(found.beyond_tolerance, calculated.failing.len() as u64);
        prop_assert_eq!(found.max_abs, calculated.max_abs);
        prop_assert_eq!(found.max_rel, calculated.max_rel);
        prop_assert_eq!(found.max_ulp, calculated.max_ulp);
        let reported = calculated.reported();
        let listed: Vec<u64> = found.first.iter().map(|sample| sample.index).collect();
        prop_assert_eq!(listed, &reported[..reported.len().min(LISTED)]);
        match found.worst {
            Some(worst) => prop_assert!(reported.contains(&worst.index)),
            None => prop_assert!(reported.is_empty()),
        }
    }

    #[test]
    fn integers_are_held_to_their_own_limit_alone(
        expected: i64,
        error in prop_oneof![-4..4i64, any::<i64>()],
        int_abs in prop::option::of(prop_oneof![0..4u64, any::<u64>()]),
        tolerance in any_tolerance(),
        cut: Index,
    ) {
        let actual = expected.wrapping_add(error);
        let tolerance = Tolerance { int_abs, ..tolerance };
        let lane = Lane { expected: expected as u64, actual: actual as u64 };
        for (scalar, distance) in [
            (Scalar::Long, expected.abs_diff(actual)),
            (Scalar::Ulong, (expected as u64).abs_diff(actual as u64)),
            (Scalar::Int, (expected as i32).abs_diff(actual as i32).into()),
            (Scalar::Char, (expected as i8).abs_diff(actual as i8).into()),
        ] {
            let found = tally(&check_of(scalar, 1, tolerance), &[lane], cut);
            prop_assert_eq!(found.beyond_tolerance, u64::from(distance > int_abs.unwrap_or(0)));
            prop_assert_eq!(found.max_ulp, distance);
        }
    }
}
