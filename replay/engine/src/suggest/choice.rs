//! Chooses the limits that accept some errors and as little else as can be.
//!
//! A float may get a relative limit (`ulp` or `rel`), an absolute one (`scaled` or `abs`), or one of
//! each. The best choice leaves the most bits checked, on average over the values that the launch
//! wrote.

use crate::rules::{Tolerance, rounded_up};
use crate::survey::{Errors, Largest, Precision, Variation};
use clreplay_format::element::Scalar;
use std::f64::consts::FRAC_1_SQRT_2;

/// Two limits are harder to read than one, so they must check this many bits more.
const BITS_FOR_TWO_LIMITS: f64 = 2.0;
/// `abs` does not follow the values from one launch to the next, as `scaled` does. So it must check
/// this many bits more.
const BITS_FOR_ABS: f64 = 2.0;
/// How many times the largest error a limit allows.
pub(super) const MARGIN: f64 = 2.0;
/// The same for a kernel that may vary, whose next run may be further off than any so far.
const WIDE_MARGIN: f64 = 10.0;

/// Whether the limits must stay within what a correct driver may do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bounds {
    /// They must. The margin ends there, so that it hides no error that is too large.
    Kept,
    /// The errors are beyond that themselves.
    Exceeded,
}

/// Returns the limits for some errors in values of the type `scalar`.
pub(super) fn limits(
    scalar: Scalar,
    errors: &Errors,
    variation: Variation,
    bounds: Bounds,
) -> Tolerance {
    let chooser = Chooser {
        errors,
        precision: Precision::of(scalar),
        variation,
        bounds,
    };
    if scalar.is_float() {
        return chooser.for_floats();
    }
    Tolerance {
        int_abs: Some(chooser.for_integers(scalar)),
        ..Tolerance::default()
    }
}

struct Chooser<'a> {
    errors: &'a Errors,
    precision: Precision,
    variation: Variation,
    bounds: Bounds,
}

impl Chooser<'_> {
    fn for_integers(&self, scalar: Scalar) -> u64 {
        let error = self.errors.largest().ulp;
        // A value that was rounded the other way is off by 1 on any driver. Only a sum of such
        // values is off by more in the next run.
        let may_be_sum = self.variation == Variation::Seen && scalar.size() >= size_of::<i32>();
        if error == 1 && !may_be_sum {
            return error;
        }
        error.max(self.with_margin(error as f64, self.errors.ceiling.abs) as u64)
    }

    fn for_floats(&self) -> Tolerance {
        let largest = self.errors.largest();
        // In a sum whose order varies, any value may be the next to cancel to almost nothing.
        let may_cancel_anywhere = self.variation == Variation::Seen && self.errors.has_both_signs;
        let mut candidates = Vec::new();
        if may_cancel_anywhere && largest.abs <= self.errors.ceiling.abs {
            candidates = self.absolute_limits(largest);
        }
        if candidates.is_empty() {
            candidates = self.all_candidates();
        }
        let looseness = |it: &Tolerance| self.unchecked_bits(it);
        let tightest =
            (candidates.into_iter()).min_by(|a, b| looseness(a).total_cmp(&looseness(b)));
        // Only an error that overflows a double leaves no other choice.
        tightest.unwrap_or(Tolerance {
            ulp: Some(largest.ulp),
            ..Tolerance::default()
        })
    }

    /// Returns every way to give the first classes of errors a relative limit, and the rest an
    /// absolute one.
    fn all_candidates(&self) -> Vec<Tolerance> {
        let classes: Vec<Largest> = self.errors.classes.values().copied().collect();
        let largest_of = |classes: &[Largest]| classes.iter().copied().reduce(Largest::max);
        let no_limit = || vec![Tolerance::default()];
        let mut candidates = Vec::new();
        for cut in 0..=classes.len() {
            let (first, rest) = classes.split_at(cut);
            let relative = largest_of(first).map_or_else(no_limit, |it| self.relative_limits(it));
            let absolute = largest_of(rest).map_or_else(no_limit, |it| self.absolute_limits(it));
            for relative in relative {
                candidates.extend(absolute.iter().map(|&it| relative.widened_by(it)));
            }
        }
        candidates
    }

    /// Returns the `ulp` and the `rel` that accept an error, as far as there are such.
    fn relative_limits(&self, error: Largest) -> Vec<Tolerance> {
        let Precision {
            epsilon, of_value, ..
        } = self.precision;
        let ulp_ceiling = of_value / epsilon;
        let is_unbounded = self.bounds == Bounds::Exceeded;
        let mut limits = Vec::new();
        if is_unbounded || error.ulp as f64 <= ulp_ceiling {
            let limit = self.with_margin(error.ulp as f64, ulp_ceiling) as u64;
            limits.push(Tolerance {
                ulp: Some(limit.max(error.ulp)),
                ..Tolerance::default()
            });
        }
        if is_unbounded || error.rel <= of_value {
            let rel = rounded_up(self.with_margin(error.rel, of_value));
            limits.extend(rel.map(|_| Tolerance {
                rel,
                ..Tolerance::default()
            }));
        }
        limits
    }

    /// Returns the `scaled` and the `abs` that accept an error, as far as there are such.
    fn absolute_limits(&self, error: Largest) -> Vec<Tolerance> {
        let ceiling = self.errors.ceiling;
        let exact = Tolerance::default();
        let scaled = rounded_up(self.with_margin(error.scaled, ceiling.scaled));
        let abs = rounded_up(self.with_margin(error.abs, ceiling.abs));
        let limits = [Tolerance { scaled, ..exact }, Tolerance { abs, ..exact }];
        limits.into_iter().filter(|it| !it.is_exact()).collect()
    }

    fn with_margin(&self, error: f64, ceiling: f64) -> f64 {
        let limit = match self.variation {
            Variation::Steady => error * MARGIN,
            Variation::Suspected | Variation::Seen => error * WIDE_MARGIN,
        };
        match self.bounds {
            Bounds::Kept => limit.min(ceiling).max(error),
            Bounds::Exceeded => limit,
        }
    }

    /// Returns how many of a value's last bits the limits leave unchecked, on average, with the
    /// handicaps of the less welcome limits.
    fn unchecked_bits(&self, limits: &Tolerance) -> f64 {
        let errors = self.errors;
        // A unit in the last place is between a half and the whole of `epsilon` times the value.
        let unit = self.precision.epsilon * FRAC_1_SQRT_2;
        let relative = limits.ulp.map(|ulp| ulp as f64 * unit).or(limits.rel);
        let absolute = limits.scaled.or(limits.abs);
        let magnitudes = match limits.scaled {
            Some(_) => &errors.scaled_magnitudes,
            None => &errors.magnitudes,
        };
        let mut bits = magnitudes.mean_of(|magnitude| {
            let allowed = f64::max(relative.unwrap_or(0.0), absolute.unwrap_or(0.0) / magnitude);
            (allowed / unit).max(1.0).log2()
        });
        if relative.is_some() && absolute.is_some() {
            bits += BITS_FOR_TWO_LIMITS;
        }
        if limits.abs.is_some() {
            bits += BITS_FOR_ABS;
        }
        bits
    }
}
