//! How one element, which is a scalar or a vector, differs from the expected one.

use crate::rules::{Check, Distance, Mismatch};

/// How an element differs, taken over all its lanes.
#[derive(Clone, Copy, Default)]
pub(super) struct ElementError {
    /// Whether the tolerance refuses some lane.
    pub is_beyond_tolerance: bool,
    /// Whether a NaN or an infinity stands against something else in some lane.
    pub is_not_finite: bool,
    /// The largest distance among the lanes where both values are finite.
    pub largest: Distance,
}

impl ElementError {
    /// Measures the bytes of one element. Returns `None` if all the lanes that `check` compares
    /// have the same bits.
    pub fn measure(check: &Check, expected: &[u8], actual: &[u8]) -> Option<ElementError> {
        let element = check.compared_element();
        let scalar = element.scalar;
        let mut found = None;
        for lane in 0..usize::from(element.lanes) {
            let start = lane * scalar.size();
            let expected_bits = scalar.bits(&expected[start..]);
            let actual_bits = scalar.bits(&actual[start..]);
            if expected_bits == actual_bits {
                continue;
            }
            let mismatch = Mismatch::between(scalar, expected_bits, actual_bits);
            let error: &mut ElementError = found.get_or_insert_default();
            error.is_beyond_tolerance |= !check.tolerance.accepts(scalar, mismatch);
            match mismatch {
                Mismatch::Finite(distance) => error.largest = error.largest.max(distance),
                Mismatch::NotFinite => error.is_not_finite = true,
                Mismatch::BothNan => {}
            }
        }
        found
    }

    /// Returns whether each lane that differs has two zeros or two NaNs, and so no distance.
    pub fn is_only_in_bits(&self) -> bool {
        !self.is_not_finite && self.largest.ulp == 0
    }

    /// Returns a number that is greater for a worse error. A NaN or an infinity is worse than any
    /// distance, even one that has itself overflowed to infinity.
    pub fn severity(&self) -> f64 {
        if self.is_not_finite {
            f64::INFINITY
        } else {
            self.largest.abs.min(f64::MAX)
        }
    }
}
