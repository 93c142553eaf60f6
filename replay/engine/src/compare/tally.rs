//! Counts the elements that differ, and keeps a few of them as examples.

use super::element_error::ElementError;
use crate::rules::{Check, Padding};
use clreplay_format::element::Element;
use serde::Serialize;

/// How many of the first differing elements are kept.
const MAX_SAMPLES: usize = 8;
/// Most of a buffer is usually equal, so this many elements at a time are first compared as bytes.
pub(super) const BATCH_ELEMENTS: usize = 256;

/// One element that differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sample {
    /// The element's number, counted from the start of the argument.
    pub index: u64,
    /// For an image, the pixel's x, its y, and its z or layer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixel: Option<[u64; 3]>,
    /// For a value of a field, its place, such as `bodies[17].mass`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// The expected value, such as `1.5` or `(1, 2, 3)`.
    pub expected: String,
    /// The actual value.
    pub actual: String,
    /// For a value of a field, where it lies in its allocation.
    #[serde(skip)]
    pub(super) offset: Option<u64>,
}

impl Sample {
    pub(super) fn of(element: Element, index: u64, expected: &[u8], actual: &[u8]) -> Sample {
        Sample {
            index,
            pixel: None,
            place: None,
            offset: None,
            expected: element.show(expected),
            actual: element.show(actual),
        }
    }
}

/// A summary of how the elements of one region differ. Its fields are those of the JSON report.
///
/// The counts are of elements. The largest errors are over the lanes where both values are finite.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// How many have other bits than expected, and are not ignored.
    pub differing: u64,
    /// How many of `differing` the tolerance refuses.
    pub beyond_tolerance: u64,
    /// How many of `differing` are beyond the limits, but few enough to pass as outliers. They are
    /// not among `beyond_tolerance`.
    pub outliers: u64,
    /// How many of `differing` have a NaN or an infinity against something else.
    pub not_finite: u64,
    /// How many of `differing` differ only in the sign of a zero, or the sign or payload of a NaN.
    pub only_in_bits: u64,
    /// How many differ where the user said that they may. They are not among `differing`.
    pub ignored: u64,
    /// How many of `differing` and `ignored` are 3-vectors that differ in their fourth lane alone.
    pub in_padding: u64,
    /// The largest absolute error.
    pub max_abs: f64,
    /// The largest relative error. Where zero was expected it is infinite, and `null` in JSON.
    pub max_rel: f64,
    /// The largest error in units in the last place, or in units for integers.
    pub max_ulp: u64,
    /// The first few that are beyond the tolerance, or if none is, the first few that differ.
    pub first: Vec<Sample>,
    /// The first with a NaN or an infinity, or else the one with the largest absolute error. Like
    /// `first`, it is beyond the tolerance if any element is.
    pub worst: Option<Sample>,
    /// The severity of `worst`.
    #[serde(skip)]
    worst_severity: f64,
}

impl Tally {
    /// Compares whole elements, of which the first has the number `first_index`.
    pub(super) fn of(check: &Check, first_index: u64, expected: &[u8], actual: &[u8]) -> Tally {
        let size = check.element_size();
        let batch_bytes = size * BATCH_ELEMENTS;
        let batches = expected.chunks(batch_bytes).zip(actual.chunks(batch_bytes));
        let batch_starts = (first_index..).step_by(BATCH_ELEMENTS);

        let mut tally = Tally::default();
        for (batch_start, (expected, actual)) in batch_starts.zip(batches) {
            if expected == actual {
                continue;
            }
            let elements = expected.chunks_exact(size).zip(actual.chunks_exact(size));
            for (index, (expected, actual)) in (batch_start..).zip(elements) {
                tally.add_element(check, index, expected, actual);
            }
        }
        tally
    }

    /// Returns the tally of these elements followed by `later` ones.
    pub(super) fn followed_by(mut self, mut later: Tally) -> Tally {
        match (self.beyond_tolerance, later.beyond_tolerance) {
            (0, 1..) => self.forget_samples(),
            (1.., 0) => later.forget_samples(),
            _ => {}
        }
        self.differing += later.differing;
        self.beyond_tolerance += later.beyond_tolerance;
        self.not_finite += later.not_finite;
        self.only_in_bits += later.only_in_bits;
        self.ignored += later.ignored;
        self.in_padding += later.in_padding;
        self.max_abs = self.max_abs.max(later.max_abs);
        self.max_rel = self.max_rel.max(later.max_rel);
        self.max_ulp = self.max_ulp.max(later.max_ulp);

        self.first.extend(later.first);
        // The runs of one field may lie between each other.
        self.first.sort_by_key(|sample| sample.offset);
        self.first.truncate(MAX_SAMPLES);
        if later.worst.is_some() && self.would_be_worst(later.worst_severity) {
            self.worst = later.worst;
            self.worst_severity = later.worst_severity;
        }
        self
    }

    /// Lets the elements that are beyond the tolerance pass as outliers. The samples stay theirs.
    pub(super) fn forgive_outliers(&mut self) {
        self.outliers = std::mem::take(&mut self.beyond_tolerance);
    }

    /// Returns every sample, so that the caller can say which pixel it is.
    pub(super) fn samples_mut(&mut self) -> impl Iterator<Item = &mut Sample> {
        self.first.iter_mut().chain(&mut self.worst)
    }

    fn add_element(&mut self, check: &Check, index: u64, expected: &[u8], actual: &[u8]) {
        if check.padding != Padding::Skipped && differs_only_in_padding(check, expected, actual) {
            self.in_padding += 1;
            if check.padding == Padding::Ignored {
                self.ignored += 1;
            }
        }
        let Some(error) = ElementError::measure(check, expected, actual) else {
            return;
        };
        if check.ignores(index) {
            self.ignored += 1;
            return;
        }
        let element = check.compared_element();
        self.add_error(&error, || Sample::of(element, index, expected, actual));
    }

    /// Counts an element that differs and is not ignored.
    pub(super) fn add_error(&mut self, error: &ElementError, make_sample: impl Fn() -> Sample) {
        // Samples that pass are of interest only as long as no element fails.
        let all_have_passed = self.beyond_tolerance == 0;
        if error.is_beyond_tolerance && all_have_passed {
            self.forget_samples();
        }
        if error.is_beyond_tolerance || all_have_passed {
            self.offer_sample(error.severity(), make_sample);
        }
        self.count(error);
    }

    fn count(&mut self, error: &ElementError) {
        self.differing += 1;
        self.beyond_tolerance += u64::from(error.is_beyond_tolerance);
        self.not_finite += u64::from(error.is_not_finite);
        self.only_in_bits += u64::from(error.is_only_in_bits());
        self.max_abs = self.max_abs.max(error.largest.abs);
        self.max_rel = self.max_rel.max(error.largest.rel);
        self.max_ulp = self.max_ulp.max(error.largest.ulp);
    }

    /// Keeps an element if it is among the first, or the worst so far. Formatting is slow, so the
    /// sample is made only then.
    fn offer_sample(&mut self, severity: f64, make_sample: impl Fn() -> Sample) {
        if self.first.len() < MAX_SAMPLES {
            self.first.push(make_sample());
        }
        if self.would_be_worst(severity) {
            self.worst = Some(make_sample());
            self.worst_severity = severity;
        }
    }

    fn would_be_worst(&self, severity: f64) -> bool {
        self.worst.is_none() || severity > self.worst_severity
    }

    fn forget_samples(&mut self) {
        self.first.clear();
        self.worst = None;
    }
}

/// Returns whether two elements are 3-vectors that differ in their fourth lane and in no other.
fn differs_only_in_padding(check: &Check, expected: &[u8], actual: &[u8]) -> bool {
    let Some(element) = check.element else {
        return false;
    };
    let lanes_end = element.scalar.size() * usize::from(element.lanes);
    expected[lanes_end..] != actual[lanes_end..] && expected[..lanes_end] == actual[..lanes_end]
}
