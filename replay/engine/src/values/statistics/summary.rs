//! The least, greatest and mean of some values of one scalar type, and counts of the special ones.

use super::sum::Sum;
use bytemuck::Pod;
use clreplay_format::element::Scalar;
use std::ops::{AddAssign, RangeInclusive};

/// What some values of one scalar type come to. Each lane of a vector is a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// The type of the values.
    pub scalar: Scalar,
    /// How many values there are.
    pub count: u64,
    /// How many are zero, of either sign.
    pub zeros: u64,
    /// How many are NaN.
    pub nans: u64,
    /// How many are infinite, of either sign.
    pub infinities: u64,
    /// The ranks of the least and the greatest finite value. An integer's rank is its value, and
    /// [`FloatFormat::rank`] gives a float's.
    ranks: Option<(i128, i128)>,
    /// The sum of the finite values. Its unit is the least positive value of the type.
    sum: Sum,
}

impl Summary {
    /// Sums up `count` zeros.
    pub(super) fn of_zeros(scalar: Scalar, count: u64) -> Summary {
        Summary {
            scalar,
            count,
            zeros: count,
            nans: 0,
            infinities: 0,
            ranks: (count > 0).then_some((0, 0)),
            sum: Sum::default(),
        }
    }

    /// Sums up the values that fill some runs of bytes. There must be fewer than 2^31.
    pub(super) fn of<'a>(scalar: Scalar, runs: impl Iterator<Item = &'a [u8]>) -> Summary {
        let mut summary = Summary::of_zeros(scalar, 0);
        // Each type gets a loop of its own, since this is where the time goes.
        match scalar {
            Scalar::Char => summary.take_integers::<_, i64>(runs, i8::MIN..=i8::MAX),
            Scalar::Uchar => summary.take_integers::<_, i64>(runs, u8::MIN..=u8::MAX),
            Scalar::Short => summary.take_integers::<_, i64>(runs, i16::MIN..=i16::MAX),
            Scalar::Ushort => summary.take_integers::<_, i64>(runs, u16::MIN..=u16::MAX),
            Scalar::Int => summary.take_integers::<_, i64>(runs, i32::MIN..=i32::MAX),
            Scalar::Uint => summary.take_integers::<_, i64>(runs, u32::MIN..=u32::MAX),
            Scalar::Long => summary.take_integers::<_, i128>(runs, i64::MIN..=i64::MAX),
            Scalar::Ulong => summary.take_integers::<_, i128>(runs, u64::MIN..=u64::MAX),
            Scalar::Half => summary.take_floats::<u16>(runs, HALF),
            Scalar::Float => summary.take_floats::<u32>(runs, FLOAT),
            Scalar::Double => summary.take_floats::<u64>(runs, DOUBLE),
        }
        summary
    }

    /// Takes in further values of the same type.
    pub(super) fn add(&mut self, other: &Summary) {
        self.count += other.count;
        self.zeros += other.zeros;
        self.nans += other.nans;
        self.infinities += other.infinities;
        self.sum.add(&other.sum);
        let both = self.ranks.into_iter().chain(other.ranks);
        self.ranks = both.reduce(|ours, theirs| (ours.0.min(theirs.0), ours.1.max(theirs.1)));
    }

    /// Returns the bits of the least finite value, if there is one.
    pub fn least(&self) -> Option<u64> {
        self.ranks.map(|(least, _)| self.bits_of(least))
    }

    /// Returns the bits of the greatest finite value, if there is one.
    pub fn greatest(&self) -> Option<u64> {
        self.ranks.map(|(_, greatest)| self.bits_of(greatest))
    }

    /// Returns the mean of the finite values, if there is one. Only the result is rounded.
    pub fn mean(&self) -> Option<f64> {
        let finite = self.finite();
        let unit_exponent = FloatFormat::of(self.scalar).map_or(0, FloatFormat::least_exponent);
        (finite > 0).then(|| self.sum.mean(finite, unit_exponent))
    }

    fn finite(&self) -> u64 {
        self.count - self.nans - self.infinities
    }

    fn bits_of(&self, rank: i128) -> u64 {
        match FloatFormat::of(self.scalar) {
            Some(format) => format.bits_of(rank as i64),
            None => rank as u64 & (u64::MAX >> (u64::BITS as usize - 8 * self.scalar.size())),
        }
    }

    /// Fills an empty summary with integers of a type that has this range. They add up as `Wide`.
    fn take_integers<'a, T, Wide>(
        &mut self,
        runs: impl Iterator<Item = &'a [u8]>,
        range: RangeInclusive<T>,
    ) where
        T: Pod + Ord + Into<Wide> + Into<i128>,
        Wide: Default + AddAssign + Into<i128>,
    {
        // Plain loops over local variables let the compiler take many values at a time.
        let (mut greatest, mut least) = range.into_inner();
        let mut zeros = 0;
        let mut sum = Wide::default();
        for run in runs {
            self.count += (run.len() / size_of::<T>()) as u64;
            for value in values_in::<T>(run) {
                least = least.min(value);
                greatest = greatest.max(value);
                zeros += u32::from(value == T::zeroed());
                sum += value.into();
            }
        }
        self.zeros = zeros.into();
        self.ranks = (self.count > 0).then(|| (least.into(), greatest.into()));
        self.sum.add_shifted(sum.into(), 0);
    }

    /// Fills an empty summary with floats of the size of `Bits`. Inlining fixes `format`.
    #[inline(always)]
    fn take_floats<'a, Bits: Pod + Into<u64>>(
        &mut self,
        runs: impl Iterator<Item = &'a [u8]>,
        format: FloatFormat,
    ) {
        // Values with the same exponent add up exactly, as integers.
        let mut sums_by_shift = vec![0; format.finite_exponents()];
        let mut least = i64::MAX;
        let mut greatest = i64::MIN;
        let mut zeros = 0;
        for run in runs {
            self.count += (run.len() / size_of::<Bits>()) as u64;
            for bits in values_in::<Bits>(run).map(Into::into) {
                let magnitude = bits & !format.sign_bit();
                if magnitude >= format.infinity() {
                    self.infinities += u64::from(magnitude == format.infinity());
                    self.nans += u64::from(magnitude > format.infinity());
                    continue;
                }
                zeros += u64::from(magnitude == 0);
                let rank = format.rank(bits);
                least = least.min(rank);
                greatest = greatest.max(rank);
                let (units, shift) = format.split(magnitude);
                sums_by_shift[shift] += i128::from(if rank < 0 { -units } else { units });
            }
        }

        self.zeros = zeros;
        self.ranks = (self.finite() > 0).then_some((least.into(), greatest.into()));
        let sums = sums_by_shift.into_iter().enumerate();
        for (shift, units) in sums.filter(|&(_, units)| units != 0) {
            self.sum.add_shifted(units, shift);
        }
    }
}

/// Returns the values that fill some bytes, which need not be aligned.
fn values_in<T: Pod>(bytes: &[u8]) -> impl Iterator<Item = T> {
    let values = bytes.chunks_exact(size_of::<T>());
    values.map(bytemuck::pod_read_unaligned)
}

/// The widths of the parts of a float, which lie below its sign.
#[derive(Clone, Copy)]
struct FloatFormat {
    exponent_bits: u32,
    fraction_bits: u32,
}

const HALF: FloatFormat = FloatFormat {
    exponent_bits: 5,
    fraction_bits: 10,
};
const FLOAT: FloatFormat = FloatFormat {
    exponent_bits: 8,
    fraction_bits: 23,
};
const DOUBLE: FloatFormat = FloatFormat {
    exponent_bits: 11,
    fraction_bits: 52,
};

impl FloatFormat {
    fn of(scalar: Scalar) -> Option<FloatFormat> {
        match scalar {
            Scalar::Half => Some(HALF),
            Scalar::Float => Some(FLOAT),
            Scalar::Double => Some(DOUBLE),
            _ => None,
        }
    }

    fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// Returns how many exponents finite values have. The one after them marks the other values.
    fn finite_exponents(self) -> usize {
        (1 << self.exponent_bits) - 1
    }

    /// Returns the bits of positive infinity. Those of finite magnitudes are below them.
    fn infinity(self) -> u64 {
        (self.finite_exponents() as u64) << self.fraction_bits
    }

    /// Returns the power of two that is the least positive value.
    fn least_exponent(self) -> i32 {
        let bias = (1 << (self.exponent_bits - 1)) - 1;
        1 - bias - self.fraction_bits as i32
    }

    /// Returns a number that sorts as the value does, with −0 just below +0.
    fn rank(self, bits: u64) -> i64 {
        let magnitude = (bits & !self.sign_bit()) as i64;
        if bits & self.sign_bit() == 0 {
            magnitude
        } else {
            !magnitude
        }
    }

    /// Undoes [`FloatFormat::rank`].
    fn bits_of(self, rank: i64) -> u64 {
        if rank < 0 {
            !rank as u64 | self.sign_bit()
        } else {
            rank as u64
        }
    }

    /// Returns a finite magnitude as a number of least values, and how far that must be shifted to
    /// the left.
    fn split(self, magnitude: u64) -> (i64, usize) {
        // The two lowest exponents have the same step. Taking the shift from a higher one leaves
        // the 1 that stands before its fraction.
        let shift = (magnitude >> self.fraction_bits).saturating_sub(1);
        let units = magnitude - (shift << self.fraction_bits);
        (units as i64, shift as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn summary<T: Pod>(scalar: Scalar, values: &[T]) -> Summary {
        Summary::of(scalar, [bytemuck::cast_slice(values)].into_iter())
    }

    fn extremes(summary: &Summary) -> [String; 2] {
        [summary.least(), summary.greatest()].map(|bits| summary.scalar.show(bits.unwrap()))
    }

    #[test]
    fn values_that_are_not_finite_are_counted_and_otherwise_left_out() {
        let values = [f32::NAN, -0.0, 0.0, f32::NEG_INFINITY, -1.5, 7.5, -f32::NAN];
        let found = summary(Scalar::Float, &values);
        let counts = [found.count, found.zeros, found.nans, found.infinities];
        assert_eq!(counts, [7, 2, 2, 1]);
        assert_eq!(extremes(&found), ["-1.5", "7.5"]);
        assert_eq!(found.mean(), Some(1.5));
    }

    #[test]
    fn without_a_finite_value_there_is_no_least_and_no_mean() {
        let found = summary(Scalar::Double, &[f64::NAN, f64::INFINITY]);
        assert_eq!((found.least(), found.mean()), (None, None));
    }

    #[test]
    fn integers_of_64_bits_are_exact() {
        let unsigned = summary(Scalar::Ulong, &[u64::MAX, u64::MAX - 1]);
        assert_eq!(
            extremes(&unsigned),
            ["18446744073709551614", "18446744073709551615"]
        );
        let signed = summary(Scalar::Long, &[i64::MAX, i64::MIN]);
        assert_eq!(signed.least(), Some(i64::MIN as u64));
        assert_eq!(signed.mean(), Some(-0.5));
    }

    #[test]
    fn a_mean_neither_overflows_nor_loses_small_terms() {
        let mean = |values: &[f64]| summary(Scalar::Double, values).mean().unwrap();
        assert_eq!(mean(&[f64::MAX; 5]), f64::MAX);
        assert_eq!(mean(&[1e300, 1e-300, -1e300, 1e-300]), 5e-301);
        assert_eq!(mean(&[5e-324; 3]), 5e-324);
    }

    #[test]
    fn each_finite_half_is_its_own_mean_and_extreme() {
        for bits in (0..=u16::MAX).step_by(7) {
            let value = half::f16::from_bits(bits);
            let found = summary(Scalar::Half, &[bits]);
            assert_eq!(found.mean(), value.is_finite().then(|| value.to_f64()));
            assert_eq!(found.least(), value.is_finite().then_some(bits.into()));
        }
    }

    proptest! {
        #[test]
        fn parts_add_up_to_the_whole(head: Vec<f32>, tail: Vec<f32>) {
            let mut added = summary(Scalar::Float, &head);
            added.add(&summary(Scalar::Float, &tail));
            prop_assert_eq!(added, summary(Scalar::Float, &[head, tail].concat()));
        }
    }
}
