//! How far two correct drivers may disagree on a value of each type.
//!
//! OpenCL lets a compiler fuse, reorder and approximate the operations on floats, and integers are
//! often made from floats. "Suggested rules" in the manual states these bounds.

use clreplay_format::element::Scalar;

/// The errors that are usual for one type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Precision {
    /// The distance from 1 to the next value. Integers have that of the `float`s that they may be
    /// made from.
    pub epsilon: f64,
    /// How many units in the last place rounding gives. Errors add up over a kernel's operations, so
    /// this is more than OpenCL allows for any one of them.
    pub rounding_ulp: u64,
    /// The error that approximate functions and long sums give, as a fraction of a float. No
    /// integer is held to such a bound, since a large one may be an index.
    pub of_value: f64,
    /// The same as a fraction of the usual magnitude among an argument's values. A value near zero
    /// keeps the error of the terms that have cancelled in it.
    pub of_median: f64,
}

const HALF: Precision = Precision {
    epsilon: half::f16::EPSILON.to_f64_const(),
    // A half has too few bits for 64 units to be a small error.
    rounding_ulp: 4,
    of_value: 1e-2,
    of_median: 1e-2,
};

const FLOAT: Precision = Precision {
    epsilon: f32::EPSILON as f64,
    rounding_ulp: 64,
    // OpenCL allows a `half_` function an error of 1e-3, and a kernel may use a few.
    of_value: 5e-3,
    of_median: 1e-3,
};

const DOUBLE: Precision = Precision {
    epsilon: f64::EPSILON,
    rounding_ulp: 64,
    // A part of the work may be done in floats.
    of_value: 1e-5,
    of_median: 1e-6,
};

const INTEGER: Precision = Precision {
    of_value: 0.0,
    ..FLOAT
};

const BYTE: Precision = Precision {
    // That is 2 in a pixel of middle grey, which has been rounded twice.
    of_median: 2e-2,
    ..INTEGER
};

/// An error of 1 is rounding only among integers that reach this. Smaller ones may be flags or
/// labels, of which it would leave nothing to check.
const LEAST_ROUNDED_INTEGER: f64 = 32.0;

impl Precision {
    pub fn of(scalar: Scalar) -> Precision {
        match scalar {
            Scalar::Half => HALF,
            Scalar::Float => FLOAT,
            Scalar::Double => DOUBLE,
            Scalar::Char | Scalar::Uchar => BYTE,
            Scalar::Short | Scalar::Ushort => INTEGER,
            Scalar::Int | Scalar::Uint | Scalar::Long | Scalar::Ulong => INTEGER,
        }
    }

    /// Returns the error that rounding leaves in terms of this magnitude.
    pub fn rounding_error(&self, magnitude: f64) -> f64 {
        self.rounding_ulp as f64 * self.epsilon * magnitude
    }
}

/// Returns the absolute error that rounding gives among values of which the largest has this
/// magnitude.
pub(super) fn rounding_error(scalar: Scalar, largest: f64) -> f64 {
    let error = Precision::of(scalar).rounding_error(largest);
    if !scalar.is_float() && largest >= LEAST_ROUNDED_INTEGER {
        return error.max(1.0);
    }
    error
}
