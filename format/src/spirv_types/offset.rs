//! Offsets of which only a part is known before a kernel runs.

/// A number of bytes that is `start` plus any multiple of `stride`. With no stride it is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Offset {
    /// If there is a stride, it is less than that, and not negative.
    start: i64,
    stride: u64,
}

impl Offset {
    pub const ZERO: Offset = Offset::exactly(0);
    /// The offset of which nothing is known.
    pub const ANY: Offset = Offset::multiple_of(1);

    pub const fn exactly(start: i64) -> Offset {
        Offset { start, stride: 0 }
    }

    /// Returns the offset of a part of a type, whose size is far below `i64::MAX`.
    pub const fn within_type(start: u64) -> Offset {
        Offset::exactly(start as i64)
    }

    pub const fn multiple_of(stride: u64) -> Offset {
        Offset { start: 0, stride }
    }

    /// Reduces the start by the stride. Nothing is known of an offset that no memory is large
    /// enough for.
    fn new(start: i128, stride: u128) -> Offset {
        let Ok(stride) = i64::try_from(stride) else {
            return Offset::ANY;
        };
        let start = start.checked_rem_euclid(stride.into()).unwrap_or(start);
        i64::try_from(start).map_or(Offset::ANY, |start| Offset {
            start,
            stride: stride.unsigned_abs(),
        })
    }

    pub fn stride(self) -> u64 {
        self.stride
    }

    /// Returns its value, if that is known.
    pub fn exact(self) -> Option<i64> {
        (self.stride == 0).then_some(self.start)
    }

    pub fn plus(self, other: Offset) -> Offset {
        let start = i128::from(self.start) + i128::from(other.start);
        Offset::new(start, gcd(self.stride, other.stride).into())
    }

    pub fn minus(self, other: Offset) -> Offset {
        self.plus(other.times(-1))
    }

    pub fn times(self, factor: i64) -> Offset {
        let start = i128::from(self.start) * i128::from(factor);
        let stride = u128::from(self.stride) * u128::from(factor.unsigned_abs());
        Offset::new(start, stride)
    }

    /// Divides by a positive number. Nothing is known of a result that may have been rounded.
    pub fn over(self, divisor: i64) -> Offset {
        let stride = self.stride / divisor.unsigned_abs();
        let quotient = Offset::new((self.start / divisor).into(), stride.into());
        if quotient.times(divisor) == self {
            quotient
        } else {
            Offset::ANY
        }
    }

    /// Returns the narrowest offset that stands for all that either does.
    pub fn or(self, other: Offset) -> Offset {
        let distance = self.start.abs_diff(other.start);
        let stride = gcd(gcd(self.stride, other.stride), distance);
        Offset::new(self.start.into(), stride.into())
    }

    /// Returns whether `size` bytes here can share a byte with `other_size` bytes at `other`.
    pub fn may_overlap(self, size: u64, other: Offset, other_size: u64) -> bool {
        let Offset { start, stride } = other.minus(self);
        match u64::try_from(start) {
            Ok(ahead) => ahead < size || (stride != 0 && stride - ahead < other_size),
            Err(_) => start.unsigned_abs() < other_size,
        }
    }

    pub fn may_equal(self, other: Offset) -> bool {
        self.may_overlap(1, other, 1)
    }

    /// Returns the places that it can have within an element of `size` bytes, which is not 0.
    pub fn places_within(self, size: u64) -> impl Iterator<Item = u64> {
        let Offset { start, stride } = self.plus(Offset::multiple_of(size));
        (start.unsigned_abs()..size).step_by(stride as usize)
    }
}

/// Returns the greatest common divisor. Every number divides 0.
pub(super) fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
