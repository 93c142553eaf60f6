//! How far a value is from the expected one, and whether that is close enough.

use super::share::Share;
use clreplay_format::element::Scalar;

/// How far values may be from the expected ones. The default sets no limit, so that only the same
/// bits pass.
///
/// It has three parts: the limits for floats, of which any one is enough, the limit for integers,
/// and the share of elements that may be beyond those.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tolerance {
    /// The largest error of a float in units in the last place.
    pub ulp: Option<u64>,
    /// The largest absolute error of a float.
    pub abs: Option<f64>,
    /// The largest error of a float as a fraction of the expected value.
    pub rel: Option<f64>,
    /// The largest error of a float as a fraction of the largest finite magnitude that is expected
    /// in its argument or field.
    pub scaled: Option<f64>,
    /// The largest error of an integer.
    pub int_abs: Option<u64>,
    /// How many elements may be beyond the limits, as a share of those that the launch changed.
    pub outliers: Option<Share>,
}

impl Tolerance {
    /// Returns whether no limit is set.
    pub fn is_exact(&self) -> bool {
        *self == Tolerance::default()
    }

    /// Returns the name and the value of each limit that is set, as a rule spells them.
    #[doc(hidden)]
    pub fn written_limits(&self) -> Vec<(&'static str, String)> {
        // The pattern names every field, so that a new limit cannot be left out.
        let Tolerance {
            ulp,
            abs,
            rel,
            scaled,
            int_abs,
            outliers,
        } = self;
        let mut limits = Vec::new();
        limits.extend(ulp.map(|limit| ("ulp", limit.to_string())));
        limits.extend(abs.map(|limit| ("abs", format!("{limit:?}"))));
        limits.extend(rel.map(|limit| ("rel", format!("{limit:?}"))));
        limits.extend(scaled.map(|limit| ("scaled", format!("{limit:?}"))));
        limits.extend(int_abs.map(|limit| ("int_abs", limit.to_string())));
        limits.extend(outliers.map(|share| ("outliers", format!("\"{share}\""))));
        limits
    }

    /// Returns whether some limit for floats is set.
    pub(crate) fn has_float_limit(&self) -> bool {
        self.ulp.is_some() || self.abs.is_some() || self.rel.is_some() || self.scaled.is_some()
    }

    /// Returns what holds after a `later` rule, which replaces each of the three parts that it
    /// sets.
    pub(crate) fn overridden_by(self, later: Tolerance) -> Tolerance {
        // A float need only meet one limit, so a stricter rule has no effect unless it replaces
        // all of them.
        let for_floats = if later.has_float_limit() { later } else { self };
        Tolerance {
            int_abs: later.int_abs.or(self.int_abs),
            outliers: later.outliers.or(self.outliers),
            ..for_floats
        }
    }

    /// Returns the larger of each limit, which accepts all that either tolerance does.
    pub(crate) fn widened_by(self, other: Tolerance) -> Tolerance {
        let larger = |own: Option<f64>, others| own.into_iter().chain(others).reduce(f64::max);
        Tolerance {
            ulp: self.ulp.max(other.ulp),
            abs: larger(self.abs, other.abs),
            rel: larger(self.rel, other.rel),
            scaled: larger(self.scaled, other.scaled),
            int_abs: self.int_abs.max(other.int_abs),
            outliers: self.outliers.max(other.outliers),
        }
    }

    /// Returns only the limits for each value of the type `scalar`.
    pub(crate) fn for_values_of(self, scalar: Scalar) -> Tolerance {
        if scalar.is_float() {
            return Tolerance {
                int_abs: None,
                outliers: None,
                ..self
            };
        }
        Tolerance {
            int_abs: self.int_abs,
            ..Tolerance::default()
        }
    }

    /// Returns the tolerance with `abs` widened to what `scaled` allows, where the largest expected
    /// magnitude is this.
    pub(crate) fn at_magnitude(self, magnitude: f64) -> Tolerance {
        let Some(scaled) = self.scaled else {
            return self;
        };
        let limit = (scaled * magnitude).min(f64::MAX);
        Tolerance {
            abs: Some(self.abs.map_or(limit, |abs| abs.max(limit))),
            ..self
        }
    }

    /// Returns whether two values of the type `scalar` pass, although their bits differ. `scaled`
    /// counts only through [`Tolerance::at_magnitude`].
    pub(crate) fn accepts(&self, scalar: Scalar, mismatch: Mismatch) -> bool {
        match mismatch {
            // Drivers differ in the sign and the payload of a NaN.
            Mismatch::BothNan => self.has_float_limit(),
            Mismatch::NotFinite => false,
            // An integer may be an index or a count, where a small error is as wrong as any. So a
            // limit that is meant for floats does not reach it.
            Mismatch::Finite(distance) if !scalar.is_float() => {
                self.int_abs.is_some_and(|limit| distance.ulp <= limit)
            }
            Mismatch::Finite(distance) => {
                self.ulp.is_some_and(|limit| distance.ulp <= limit)
                    || self.abs.is_some_and(|limit| distance.abs <= limit)
                    || self.rel.is_some_and(|limit| distance.rel <= limit)
            }
        }
    }
}

/// How two values with different bits stand to each other.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mismatch {
    /// Both are finite.
    Finite(Distance),
    /// Both are NaNs.
    BothNan,
    /// A NaN or an infinity stands against something else.
    NotFinite,
}

impl Mismatch {
    /// Measures two values of the type `scalar`, which are given by their bits.
    #[inline]
    pub fn between(scalar: Scalar, expected_bits: u64, actual_bits: u64) -> Mismatch {
        let expected = scalar.value(expected_bits);
        let actual = scalar.value(actual_bits);
        if expected.is_nan() && actual.is_nan() {
            return Mismatch::BothNan;
        }
        if !expected.is_finite() || !actual.is_finite() {
            return Mismatch::NotFinite;
        }

        let ulp = scalar.steps(expected_bits, actual_bits);
        // Two 64-bit integers can round to the same double, so their steps are what counts.
        let abs = if scalar.is_float() {
            (expected - actual).abs()
        } else {
            ulp as f64
        };
        // Between +0 and -0, the division would give a NaN.
        let rel = if abs == 0.0 {
            0.0
        } else {
            abs / expected.abs()
        };
        Mismatch::Finite(Distance { ulp, abs, rel })
    }
}

/// How far apart two finite values are, by each measure that a [`Tolerance`] can limit.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Distance {
    /// The error in units in the last place, or in units for integers.
    pub ulp: u64,
    /// The absolute error.
    pub abs: f64,
    /// The error as a fraction of the expected value. It is infinite where zero was expected.
    pub rel: f64,
}

impl Distance {
    /// Returns the larger of two distances, by each measure on its own.
    pub fn max(self, other: Distance) -> Distance {
        Distance {
            ulp: self.ulp.max(other.ulp),
            abs: self.abs.max(other.abs),
            rel: self.rel.max(other.rel),
        }
    }
}
