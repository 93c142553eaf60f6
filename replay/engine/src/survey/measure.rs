//! Reads one argument or field of one run, and sorts its errors by their size.
//!
//! An error is judged beside the other values of its argument, so the memory is read twice: for the
//! values, and then for the errors.

use super::errors::{Errors, Largest, Magnitudes};
use super::finding::{Excess, Finding, Subject};
use super::precision::{Precision, rounding_error};
use crate::compare::{Difference, MemoryState};
use crate::rules::{Distance, Mismatch};
use clreplay_format::bundle::Error;
use clreplay_format::element::{Element, Scalar};
use clreplay_format::launch::Launch;
use std::collections::BTreeMap;
use std::ops::Range;

const EVERYWHERE: Range<u64> = 0..u64::MAX;
/// A value of this magnitude that has no error is taken for a marker, such as `FLT_MAX` for a ray
/// that hits nothing. Any error would seem small beside it.
const LEAST_MARKER: f64 = 1e9;
/// `scaled` is not suggested if what it multiplies is this many times the largest result. That is
/// then a marker, or other data in a pool.
const MAX_SCALE_OVER_RESULTS: f64 = 16.0;

/// Returns what is wrong with one of [`Difference::by_field`], which is beyond its tolerance.
pub(super) fn finding(
    launch: &Launch,
    field: &Difference,
    expected: MemoryState,
    actual: MemoryState,
) -> Result<Finding, Error> {
    let mut finding = Finding {
        place: field.name.clone(),
        parts: field.narrower_places(),
        subject: subject(field),
        earlier: field.stated_tolerance,
        tolerable: None,
        excess: None,
        not_finite: field.tally.not_finite,
    };
    if !matches!(finding.subject, Subject::Numbers(_)) {
        return Ok(finding);
    }

    let results = Results::read(launch, field, expected, actual)?;
    let sorted = |rounding_error: f64| {
        let mut sorter = Sorter::new(field, &results, rounding_error);
        let states = [expected, actual];
        field.for_each_value(launch, states, EVERYWHERE, |[expected, actual]| {
            if expected != actual {
                sorter.add_element(expected, actual);
            }
        })?;
        Ok::<_, Error>(sorter)
    };
    let scalar = field.compared_element().scalar;
    let mut sorter = sorted(rounding_error(scalar, results.values.largest_magnitude()))?;
    if sorter.beside_largest.follow_the_values() {
        sorter = sorted(0.0)?;
    }

    let are_outliers = sorter.too_large <= field.allowed_outliers.unwrap_or(0);
    finding.excess = sorter
        .example
        .filter(|_| !are_outliers)
        .map(|example| Excess {
            errors: sorter.all,
            elements: sorter.too_large,
            fraction: sorter.too_large as f64 / results.changed as f64,
            example,
        });
    // Where many values are wrong, those that are off by little are so by chance.
    let is_mostly_right = finding.excess.as_ref().is_none_or(Excess::is_rare);
    if is_mostly_right && sorter.tolerable.count > 0 {
        finding.tolerable = Some(sorter.tolerable);
    }
    Ok(finding)
}

fn subject(field: &Difference) -> Subject {
    match field.element {
        Some(element) if field.is_float() || field.takes_int_abs() => {
            Subject::Numbers(element.scalar)
        }
        _ if field.is_of_unknown_type() => Subject::Unknown,
        _ => Subject::Exact,
    }
}

/// Returns the bits of each lane of an element.
fn lanes(element: Element, bytes: &[u8]) -> impl Iterator<Item = u64> {
    let lanes = bytes.chunks_exact(element.scalar.size());
    let bits = lanes.map(move |lane| element.scalar.bits(lane));
    bits.take(element.lanes.into())
}

/// Some expected values.
#[derive(Default)]
struct Values {
    magnitudes: Magnitudes,
    greatest: f64,
    least: f64,
}

impl Values {
    fn add(&mut self, value: f64) {
        self.magnitudes.add(value.abs());
        self.greatest = self.greatest.max(value);
        self.least = self.least.min(value);
    }

    fn largest_magnitude(&self) -> f64 {
        self.greatest.max(-self.least)
    }
}

/// The values that a launch is expected to have computed.
struct Results {
    values: Values,
    /// How many elements it changed.
    changed: u64,
}

impl Results {
    /// Takes the values that the launch changed, since the rest of a pool may hold anything. If it
    /// changed none, it may have repeated an earlier launch, and all are taken.
    fn read(
        launch: &Launch,
        field: &Difference,
        expected: MemoryState,
        actual: MemoryState,
    ) -> Result<Results, Error> {
        let element = field.compared_element();
        let inputs = launch.inputs();
        let before = MemoryState {
            contents: &inputs,
            ..expected
        };
        let mut written = Values::default();
        let mut all = Values::default();
        let mut changed = 0;
        let states = [before, expected, actual];
        field.for_each_value(launch, states, EVERYWHERE, |[before, expected, actual]| {
            let is_changed = !lanes(element, before).eq(lanes(element, expected));
            changed += u64::from(is_changed);
            for (bits, actual_bits) in lanes(element, expected).zip(lanes(element, actual)) {
                let value = element.scalar.value(bits);
                let has_error = bits != actual_bits;
                if !value.is_finite() || (value.abs() >= LEAST_MARKER && !has_error) {
                    continue;
                }
                if is_changed {
                    written.add(value);
                } else if changed == 0 {
                    all.add(value);
                }
            }
        })?;
        let values = if changed > 0 { written } else { all };
        Ok(Results { values, changed })
    }
}

/// The relative errors of the floats that are only tolerable beside a far larger result.
#[derive(Default)]
struct BesideLargest {
    count: u64,
    /// The least and the greatest of them.
    range: Option<[f64; 2]>,
}

impl BesideLargest {
    /// How many it takes for their agreement to be no chance.
    const ENOUGH: u64 = 8;
    /// How many times the least the greatest may be, for them to agree.
    const SPREAD: f64 = 1.25;

    fn add(&mut self, relative: f64) {
        let [least, greatest] = self.range.unwrap_or([relative; 2]);
        self.range = Some([least.min(relative), greatest.max(relative)]);
        self.count += 1;
    }

    /// Returns whether each value is off by the same share, as from a wrong factor. What larger
    /// terms leave when they cancel does not depend on the value.
    fn follow_the_values(&self) -> bool {
        // A value that has been flushed to zero is off by all of itself.
        let agree = |[least, greatest]: [f64; 2]| {
            greatest.is_finite() && greatest != 1.0 && greatest <= least * Self::SPREAD
        };
        self.count >= Self::ENOUGH && self.range.is_some_and(agree)
    }
}

/// Sorts the errors of one run.
struct Sorter<'a> {
    field: &'a Difference,
    scalar: Scalar,
    precision: Precision,
    /// What `scaled` multiplies, if that is to be suggested.
    scale: Option<f64>,
    /// The absolute error that rounding gives.
    rounding_error: f64,
    /// The absolute error that approximations give among the usual values.
    usual_error: f64,
    beside_largest: BesideLargest,
    all: Errors,
    tolerable: Errors,
    /// How many elements have an error that is not tolerable.
    too_large: u64,
    example: Option<[String; 2]>,
}

impl<'a> Sorter<'a> {
    fn new(field: &'a Difference, results: &Results, rounding_error: f64) -> Sorter<'a> {
        let values = &results.values;
        let scalar = field.compared_element().scalar;
        let precision = Precision::of(scalar);
        let largest = values.largest_magnitude();
        let is_of_results = |&scale: &f64| scale > 0.0 && scale / MAX_SCALE_OVER_RESULTS <= largest;
        let scale = field.max_expected.filter(is_of_results);
        let usual_error = precision.of_median * values.magnitudes.median();
        let ceiling = Distance {
            abs: rounding_error.max(usual_error),
            ..Distance::default()
        };
        let no_errors = Errors {
            classes: BTreeMap::new(),
            count: 0,
            ceiling: Largest::of(ceiling, scale),
            is_beyond_rounding: false,
            magnitudes: values.magnitudes.clone(),
            scaled_magnitudes: values.magnitudes.divided_by(scale.unwrap_or(1.0)),
            has_both_signs: values.least < 0.0 && values.greatest > 0.0,
        };
        Sorter {
            field,
            scalar,
            precision,
            scale,
            rounding_error,
            usual_error,
            beside_largest: BesideLargest::default(),
            all: no_errors.clone(),
            tolerable: no_errors,
            too_large: 0,
            example: None,
        }
    }

    fn add_element(&mut self, expected: &[u8], actual: &[u8]) {
        let element = self.field.compared_element();
        let mut is_too_large = false;
        for (expected, actual) in lanes(element, expected).zip(lanes(element, actual)) {
            if let Some(distance) = self.refused_distance(expected, actual) {
                is_too_large |= !self.add_error(distance);
            }
        }
        if is_too_large {
            self.too_large += 1;
            let show = || [expected, actual].map(|bytes| element.show(bytes));
            self.example.get_or_insert_with(show);
        }
    }

    /// Returns how far apart two lanes are, if the rules refuse that and a limit could accept it.
    fn refused_distance(&self, expected: u64, actual: u64) -> Option<Distance> {
        let mismatch = Mismatch::between(self.scalar, expected, actual);
        if expected == actual || self.field.tolerance().accepts(self.scalar, mismatch) {
            return None;
        }
        match mismatch {
            Mismatch::Finite(distance) => Some(distance),
            Mismatch::BothNan => Some(Distance::default()),
            Mismatch::NotFinite => None,
        }
    }

    /// Counts an error, and returns whether it is tolerable.
    fn add_error(&mut self, distance: Distance) -> bool {
        let error = Largest::of(distance, self.scale);
        let bound = self.precision.of_value;
        self.all.add(error, bound);
        let is_few_ulp = self.scalar.is_float() && error.ulp <= self.precision.rounding_ulp;
        let is_rounding = is_few_ulp || error.abs <= self.rounding_error;
        let is_tolerable = is_rounding || error.rel <= bound || error.abs <= self.all.ceiling.abs;
        if is_tolerable {
            self.tolerable.add(error, bound);
            self.tolerable.is_beyond_rounding |= !is_rounding;
        }
        let is_large_otherwise = error.rel > bound && error.abs > self.usual_error;
        if is_tolerable && is_large_otherwise && self.scalar.is_float() {
            self.beside_largest.add(error.rel);
        }
        is_tolerable
    }
}
