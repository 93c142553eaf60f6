//! Compares elements, and sums up how they differ.

use super::element::Element;
use clreplay_format::select::Numbers;
use serde::Serialize;

/// How many of the first differing elements are kept.
const SAMPLES: usize = 8;

/// A float passes if it is within any one of the limits that are set.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub ulp: Option<u64>,
    pub abs: Option<f64>,
    /// As a fraction of the expected value.
    pub rel: Option<f64>,
}

/// What a difference in the fourth lane of a 3-vector means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Padding {
    /// Nothing: the kernel gives the type, and a buffer its extent.
    #[default]
    Skipped,
    /// It is padding on the user's word.
    Ignored,
    /// It may be other data, since nothing says where a pointer's elements end.
    Compared,
}

/// How one argument is compared.
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// `None` compares bytes.
    pub element: Option<Element>,
    pub tolerance: Tolerance,
    /// Elements that may differ.
    pub ignore: Vec<Numbers>,
    pub padding: Padding,
}

impl Check {
    /// The element, with the lanes that are compared.
    fn compared(&self) -> Element {
        match self.element.unwrap_or(Element::BYTE) {
            it @ Element {
                lanes: 3,
                packed: false,
                ..
            } if self.padding == Padding::Compared => Element { lanes: 4, ..it },
            element => element,
        }
    }

    pub fn ignores(&self, index: u64) -> bool {
        self.ignore.iter().any(|numbers| numbers.contains(index))
    }
}

/// How one element differs. The errors are the largest among its finite lanes.
#[derive(Clone, Copy, Default)]
pub struct Error {
    pub beyond: bool,
    pub not_finite: bool,
    pub abs: f64,
    pub rel: f64,
    pub ulp: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sample {
    pub index: u64,
    /// For an image: x, y and z or layer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixel: Option<[u64; 3]>,
    pub expected: String,
    pub actual: String,
}

/// Counts are of elements; the largest errors are over the lanes where both values are finite.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub differing: u64,
    pub beyond_tolerance: u64,
    /// Where a NaN or an infinity stands against something else.
    pub not_finite: u64,
    /// Elements that differ where the user said that they may. They are not among `differing`.
    pub ignored: u64,
    /// Among `differing` and `ignored`, the 3-vectors that differ in their fourth lane alone.
    pub in_padding: u64,
    pub max_abs: f64,
    /// Infinite, and `null` in JSON, where zero was expected.
    pub max_rel: f64,
    pub max_ulp: u64,
    /// Where any element is beyond the tolerance, this and `worst` hold only those.
    pub first: Vec<Sample>,
    /// The element with a NaN or an infinity, or else the one with the largest absolute error.
    pub worst: Option<Sample>,
    #[serde(skip)]
    worst_error: f64,
}

impl Tally {
    /// Adds whole elements, of which the first has the number `index`.
    pub fn add(&mut self, check: &Check, index: u64, expected: &[u8], actual: &[u8]) {
        let element = check.compared();
        // Most of a buffer is usually equal, and whole blocks are quick to tell.
        let block = element.size() * 256;
        for (at, (expected, actual)) in (0..)
            .zip(expected.chunks(block).zip(actual.chunks(block)))
            .filter(|(_, (a, b))| a != b)
        {
            let pairs = expected
                .chunks_exact(element.size())
                .zip(actual.chunks_exact(element.size()));
            (index + at * 256..)
                .zip(pairs)
                .for_each(|(index, (expected, actual))| {
                    self.add_element(check, element, index, expected, actual)
                });
        }
    }

    /// How far one element is from another; `None` if their lanes have the same bits.
    pub fn measure(check: &Check, expected: &[u8], actual: &[u8]) -> Option<Error> {
        let (Element { scalar, lanes, .. }, Tolerance { ulp, abs, rel }) =
            (check.compared(), check.tolerance);
        let lanes = (0..usize::from(lanes)).map(|lane| {
            [expected, actual].map(|bytes| scalar.bits(&bytes[lane * scalar.size()..]))
        });
        let mut found = None;
        for [expected, actual] in lanes.filter(|[expected, actual]| expected != actual) {
            let all: &mut Error = found.get_or_insert_default();
            let (want, got) = (scalar.value(expected), scalar.value(actual));
            if want.is_nan() && got.is_nan() {
                // Drivers differ in the sign and payload of a NaN, which any tolerance forgives.
                all.beyond |= check.tolerance == Tolerance::default();
            } else if !want.is_finite() || !got.is_finite() {
                (all.beyond, all.not_finite) = (true, true);
            } else {
                let steps = scalar.steps(expected, actual);
                let error = if scalar.is_float() {
                    (want - got).abs()
                } else {
                    steps as f64
                };
                let relative = if error == 0.0 {
                    0.0
                } else {
                    error / want.abs()
                };
                let within = ulp.is_some_and(|most| steps <= most)
                    || abs.is_some_and(|most| error <= most)
                    || rel.is_some_and(|most| relative <= most);
                all.beyond |= !(scalar.is_float() && within);
                (all.abs, all.rel, all.ulp) = (
                    all.abs.max(error),
                    all.rel.max(relative),
                    all.ulp.max(steps),
                );
            }
        }
        found
    }

    fn add_element(
        &mut self,
        check: &Check,
        element: Element,
        index: u64,
        expected: &[u8],
        actual: &[u8],
    ) {
        let used = check
            .element
            .map_or(1, |it| it.scalar.size() * usize::from(it.lanes));
        if check.padding != Padding::Skipped
            && expected[used..] != actual[used..]
            && expected[..used] == actual[..used]
        {
            self.in_padding += 1;
            self.ignored += u64::from(check.padding == Padding::Ignored);
        }
        let Some(Error {
            beyond,
            not_finite,
            abs,
            rel,
            ulp,
        }) = Tally::measure(check, expected, actual)
        else {
            return;
        };
        if check.ignores(index) {
            self.ignored += 1;
            return;
        }
        if beyond && self.beyond_tolerance == 0 {
            (self.first, self.worst) = (Vec::new(), None);
        }
        self.differing += 1;
        self.beyond_tolerance += u64::from(beyond);
        self.not_finite += u64::from(not_finite);
        (self.max_abs, self.max_rel, self.max_ulp) = (
            self.max_abs.max(abs),
            self.max_rel.max(rel),
            self.max_ulp.max(ulp),
        );
        if !beyond && self.beyond_tolerance > 0 {
            return;
        }
        let sample = || Sample {
            index,
            pixel: None,
            expected: element.show(expected),
            actual: element.show(actual),
        };
        if self.first.len() < SAMPLES {
            self.first.push(sample());
        }
        let error = if not_finite {
            f64::INFINITY
        } else {
            abs.min(f64::MAX)
        };
        if self.worst.is_none() || error > self.worst_error {
            (self.worst, self.worst_error) = (Some(sample()), error);
        }
    }

    /// The tally of these elements followed by `later` ones.
    pub fn then(mut self, mut later: Tally) -> Tally {
        match (self.beyond_tolerance, later.beyond_tolerance) {
            (0, 1..) => (self.first, self.worst) = (Vec::new(), None),
            (1.., 0) => (later.first, later.worst) = (Vec::new(), None),
            _ => {}
        }
        self.differing += later.differing;
        self.beyond_tolerance += later.beyond_tolerance;
        self.not_finite += later.not_finite;
        self.ignored += later.ignored;
        self.in_padding += later.in_padding;
        self.max_abs = self.max_abs.max(later.max_abs);
        self.max_rel = self.max_rel.max(later.max_rel);
        self.max_ulp = self.max_ulp.max(later.max_ulp);
        self.first.extend(later.first);
        self.first.truncate(SAMPLES);
        if later.worst.is_some() && (self.worst.is_none() || later.worst_error > self.worst_error) {
            (self.worst, self.worst_error) = (later.worst, later.worst_error);
        }
        self
    }
}
