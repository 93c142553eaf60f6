//! Exact sums, so that a mean neither overflows nor loses small terms, in whatever order its parts
//! are added.

use num_bigint::{BigInt, Sign};

/// The highest bits of a quotient that are worked out. A double holds fewer.
const QUOTIENT_BITS: u64 = 120;

/// A sum of multiples of one power of two, which is called its unit.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Sum(BigInt);

impl Sum {
    /// Adds `units` times 2 to the power of `shift`.
    pub fn add_shifted(&mut self, units: i128, shift: usize) {
        self.0 += BigInt::from(units) << shift;
    }

    /// Adds a sum that has the same unit.
    pub fn add(&mut self, other: &Sum) {
        self.0 += &other.0;
    }

    /// Returns the mean of its `count` terms, if its unit is 2 to the power of `unit_exponent`.
    pub fn mean(&self, count: u64, unit_exponent: i32) -> f64 {
        let wanted_bits = QUOTIENT_BITS + u64::from(count.ilog2());
        let excess_bits = self.0.bits() as i32 - wanted_bits as i32;
        let dividend = if excess_bits > 0 {
            self.0.magnitude() >> excess_bits
        } else {
            self.0.magnitude() << -excess_bits
        };
        let quotient = u128::try_from(dividend / count).expect("it has been scaled to fit");
        let magnitude = times_power_of_two(quotient as f64, excess_bits + unit_exponent);
        match self.0.sign() {
            Sign::Minus => -magnitude,
            Sign::NoSign | Sign::Plus => magnitude,
        }
    }
}

/// Multiplies in two steps, since the power itself may be beyond the range of a double.
fn times_power_of_two(number: f64, exponent: i32) -> f64 {
    let half = exponent / 2;
    number * 2f64.powi(half) * 2f64.powi(exponent - half)
}
