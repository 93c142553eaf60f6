//! How far a value is from the expected one, and whether that is close enough.

use clreplay_format::element::Scalar;

/// How far a float may be from the expected value. It passes if it is within any one of the limits
/// that are set. The default sets none, so that only the same bits pass.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tolerance {
    /// The largest error in units in the last place.
    pub ulp: Option<u64>,
    /// The largest absolute error.
    pub abs: Option<f64>,
    /// The largest error as a fraction of the expected value.
    pub rel: Option<f64>,
}

impl Tolerance {
    /// Returns whether no limit is set.
    pub fn is_exact(&self) -> bool {
        *self == Tolerance::default()
    }

    /// Returns the name and the value of each limit that is set, as its flag and its key spell
    /// them.
    #[doc(hidden)]
    pub fn written_limits(&self) -> Vec<(&'static str, String)> {
        // The pattern names every field, so that a new limit cannot be left out.
        let Tolerance { ulp, abs, rel } = self;
        let mut limits = Vec::new();
        limits.extend(ulp.map(|limit| ("ulp", limit.to_string())));
        limits.extend(abs.map(|limit| ("abs", limit.to_string())));
        limits.extend(rel.map(|limit| ("rel", limit.to_string())));
        limits
    }

    /// Returns whether two values of the type `scalar` pass, although their bits differ.
    pub(crate) fn accepts(&self, scalar: Scalar, mismatch: Mismatch) -> bool {
        match mismatch {
            // Drivers differ in the sign and the payload of a NaN, which any tolerance forgives.
            Mismatch::BothNan => !self.is_exact(),
            Mismatch::NotFinite => false,
            // An integer may be an index or a count, where a small error is as wrong as any.
            Mismatch::Finite(_) if !scalar.is_float() => false,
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
