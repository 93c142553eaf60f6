//! Checks the comparison against a calculation that shares no code with it.

use super::element::{Element, Scalar};
use super::{Check, Tally, Tolerance};
use proptest::prelude::*;

/// A float format by its widths, decoded as IEEE 754 defines it.
#[derive(Clone, Copy, Debug)]
struct Format {
    scalar: Scalar,
    exponent: u32,
    fraction: u32,
}

const FORMATS: [Format; 3] = [
    Format {
        scalar: Scalar::Half,
        exponent: 5,
        fraction: 10,
    },
    Format {
        scalar: Scalar::Float,
        exponent: 8,
        fraction: 23,
    },
    Format {
        scalar: Scalar::Double,
        exponent: 11,
        fraction: 52,
    },
];

impl Format {
    fn sign(self) -> u64 {
        1 << (self.exponent + self.fraction)
    }

    fn value(self, bits: u64) -> f64 {
        let (top, one) = ((1 << self.exponent) - 1, 1u64 << self.fraction);
        let (exponent, fraction) = ((bits / one) as i32 & top, (bits % one) as f64 / one as f64);
        let magnitude = match exponent {
            0 => fraction * 2f64.powi(1 - top / 2),
            _ if exponent < top => (1.0 + fraction) * 2f64.powi(exponent - top / 2),
            _ if fraction == 0.0 => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits >= self.sign() {
            -magnitude
        } else {
            magnitude
        }
    }

    /// Steps are counted through zero where the signs differ.
    fn ulp(self, a: u64, b: u64) -> u64 {
        let (x, y) = (a % self.sign(), b % self.sign());
        if a / self.sign() == b / self.sign() {
            x.abs_diff(y)
        } else {
            x + y
        }
    }

    /// Mostly the edges: zeros, subnormals, the largest numbers, infinities and NaNs.
    fn bits(self) -> impl Strategy<Value = u64> {
        let (normal, infinity) = (1u64 << self.fraction, self.sign() - (1 << self.fraction));
        let magnitude = prop_oneof![
            0..3u64,
            normal - 2..normal + 2,
            infinity - 2..infinity + 3,
            0..self.sign()
        ];
        (magnitude, any::<bool>())
            .prop_map(move |(bits, negative)| bits + u64::from(negative) * self.sign())
    }

    fn pair(self) -> impl Strategy<Value = (u64, u64)> {
        let near = (self.bits(), 0..8u64).prop_map(|(bits, flip)| (bits, bits ^ flip));
        prop_oneof![
            self.bits().prop_map(|bits| (bits, bits)),
            near,
            (self.bits(), self.bits())
        ]
    }
}

fn tolerance() -> impl Strategy<Value = Tolerance> {
    let limit = || {
        prop::option::of(prop::sample::select(vec![
            0.0,
            1e-40,
            1e-7,
            1e-3,
            1.0,
            f64::MAX,
        ]))
    };
    (
        prop::option::of(prop_oneof![0..8u64, Just(u64::MAX)]),
        limit(),
        limit(),
    )
        .prop_map(|(ulp, abs, rel)| Tolerance { ulp, abs, rel })
}

/// Compares in two parts, as threads do.
fn tally(check: &Check, pairs: &[(u64, u64)], cut: prop::sample::Index) -> Tally {
    let element = check.element.unwrap();
    let pack = |side: fn(&(u64, u64)) -> u64| -> Vec<u8> {
        pairs
            .iter()
            .flat_map(|pair| {
                side(pair)
                    .to_le_bytes()
                    .into_iter()
                    .take(element.scalar.size())
            })
            .collect()
    };
    let (expected, actual) = (pack(|pair| pair.0), pack(|pair| pair.1));
    let index = cut.index(expected.len() / element.size() + 1);
    let (at, mut first, mut second) = (index * element.size(), Tally::default(), Tally::default());
    first.add(check, 0, &expected[..at], &actual[..at]);
    second.add(check, index as u64, &expected[at..], &actual[at..]);
    first.then(second)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn floats_are_tallied_as_the_definitions_say(
        (format, pairs) in prop::sample::select(&FORMATS[..]).prop_flat_map(|it| (Just(it), prop::collection::vec(it.pair(), 16))),
        lanes in prop::sample::select(vec![1, 2, 3, 4, 16]),
        tolerance in tolerance(),
        ignored in 0..24u64,
        cut: prop::sample::Index,
    ) {
        let element = Element { scalar: format.scalar, lanes, packed: false };
        let check = Check { element: Some(element), tolerance, ignore: vec![[ignored].into_iter().collect()], ..Check::default() };
        let found = tally(&check, &pairs, cut);

        let (mut differing, mut failing, mut largest) = (Vec::new(), Vec::new(), (0f64, 0f64, 0));
        for (index, element) in (0..).zip(pairs.chunks(usize::from(lanes).next_power_of_two())).filter(|it| it.0 != ignored) {
            for &(a, b) in element[..lanes.into()].iter().filter(|(a, b)| a != b) {
                let (x, y) = (format.value(a), format.value(b));
                let passes = if x.is_finite() && y.is_finite() {
                    let (abs, ulp) = (x.max(y) - x.min(y), format.ulp(a, b));
                    let rel = if x == y { 0.0 } else { (abs / x).abs() };
                    largest = (largest.0.max(abs), largest.1.max(rel), largest.2.max(ulp));
                    tolerance.ulp >= Some(ulp) || tolerance.abs >= Some(abs) || tolerance.rel >= Some(rel)
                } else {
                    x.is_nan() && y.is_nan() && tolerance != Tolerance::default()
                };
                differing.push(index);
                failing.extend((!passes).then_some(index));
            }
        }
        differing.dedup();
        failing.dedup();
        prop_assert_eq!((found.differing, found.beyond_tolerance), (differing.len() as u64, failing.len() as u64));
        prop_assert_eq!((found.max_abs, found.max_rel, found.max_ulp), largest);
        let shown = if failing.is_empty() { differing } else { failing };
        prop_assert_eq!(found.first.iter().map(|it| it.index).collect::<Vec<_>>(), &shown[..shown.len().min(8)]);
        prop_assert!(found.worst.map_or(shown.is_empty(), |worst| shown.contains(&worst.index)));
    }

    #[test]
    fn integers_are_exact_under_any_tolerance(a: i64, b: i64, tolerance in tolerance(), cut: prop::sample::Index) {
        for (scalar, distance) in [
            (Scalar::Long, a.abs_diff(b)),
            (Scalar::Ulong, (a as u64).abs_diff(b as u64)),
            (Scalar::Int, (a as i32).abs_diff(b as i32).into()),
            (Scalar::Char, (a as i8).abs_diff(b as i8).into()),
        ] {
            let check = Check { element: Some(Element { scalar, ..Element::BYTE }), tolerance, ..Check::default() };
            let found = tally(&check, &[(a as u64, b as u64)], cut);
            prop_assert_eq!((found.beyond_tolerance, found.max_ulp), (u64::from(distance > 0), distance));
        }
    }
}
