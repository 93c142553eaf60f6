//! The values that `--when` looks for, and the loops that find them.
//!
//! Below its sign, a float's bits grow with its magnitude, go on to infinity, and end with the
//! NaNs. So each condition is one range of those bits, and the loops need only integers.

use super::error::ParseError;
use crate::element::Scalar;
use crate::text;
use std::fmt;
use std::str::FromStr;

/// How many bytes are tested without a branch, which lets the compiler use vector instructions.
const BLOCK_BYTES: usize = 1024;

/// A kind of floating-point value that a launch may write. No integer is of any kind.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Condition {
    /// Any NaN.
    Nan,
    /// An infinity of either sign.
    Infinite,
    /// A value whose magnitude is greater than this. An infinity is one, and a NaN is not.
    Over(f64),
}

impl Condition {
    /// Words such a value, as in `a NaN`.
    pub fn noun(self) -> String {
        match self {
            Condition::Nan => "a NaN".into(),
            Condition::Infinite => "an infinity".into(),
            Condition::Over(limit) => format!("a float of magnitude over {limit:?}"),
        }
    }

    /// Words why it selects nothing, when so many launches were watched and so many hits skipped.
    #[doc(hidden)]
    pub fn why_nothing(self, watched: u64, skipped: u64) -> String {
        let (watched, value) = (text::count(watched, "launch"), self.noun());
        match skipped {
            0 => format!("--when watched {watched}, and saw none write {value}"),
            _ => format!("--when saw {skipped} of {watched} write {value}, and --skip leaves none"),
        }
    }

    /// Returns the test for values of a type, unless that is an integer.
    #[doc(hidden)]
    pub fn matcher(self, scalar: Scalar) -> Option<Matcher> {
        let infinity = match scalar {
            Scalar::Half => half::f16::INFINITY.to_bits().into(),
            Scalar::Float => f32::INFINITY.to_bits().into(),
            Scalar::Double => f64::INFINITY.to_bits(),
            _ => return None,
        };
        let below_sign = (1 << (8 * scalar.size() - 1)) - 1;
        let (least, greatest) = match self {
            Condition::Nan => (infinity + 1, below_sign),
            Condition::Infinite => (infinity, infinity),
            Condition::Over(limit) => (least_over(limit, scalar, infinity), infinity),
        };
        Some(Matcher {
            size: scalar.size(),
            below_sign,
            least,
            span: greatest - least,
            are_all_equal: self == Condition::Nan,
        })
    }
}

/// Returns the bits of the least value of a type that is greater than `limit`.
fn least_over(limit: f64, scalar: Scalar, infinity: u64) -> u64 {
    let mut candidates = 0..infinity;
    while !candidates.is_empty() {
        let middle = candidates.start.midpoint(candidates.end);
        if scalar.value(middle) > limit {
            candidates.end = middle;
        } else {
            candidates.start = middle + 1;
        }
    }
    candidates.start
}

impl FromStr for Condition {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Condition, ParseError> {
        let word = text.to_lowercase();
        let limit = word.strip_prefix("over=").map(str::parse::<f64>);
        match (word.as_str(), limit) {
            ("nan", _) => Ok(Condition::Nan),
            ("inf", _) => Ok(Condition::Infinite),
            (_, Some(Ok(limit))) if limit.is_finite() && limit >= 0.0 => Ok(Condition::Over(limit)),
            _ => Err(ParseError::NotACondition(text.into())),
        }
    }
}

/// Writes the condition as `--when` takes it.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Condition::Nan => f.write_str("nan"),
            Condition::Infinite => f.write_str("inf"),
            Condition::Over(limit) => write!(f, "over={limit:?}"),
        }
    }
}

/// The test of a [`Condition`] on values of one type. It takes them as little-endian bytes, and
/// passes over any bytes at the end that fill no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matcher {
    size: usize,
    /// The mask of a value's bits without its sign.
    below_sign: u64,
    /// The least of those that match.
    least: u64,
    /// The distance from there to the greatest.
    span: u64,
    /// Whether a change from one matching value to another is no change, as between two NaNs.
    are_all_equal: bool,
}

/// Some values that match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matches {
    /// Where the first starts, in bytes.
    pub first: usize,
    /// How many there are.
    pub count: u64,
}

/// Calls a method of a matcher with the size of its values as a constant.
macro_rules! by_size {
    ($matcher:ident.$method:ident($($argument:expr),*)) => {
        match $matcher.size {
            2 => $matcher.$method::<2>($($argument),*),
            4 => $matcher.$method::<4>($($argument),*),
            _ => $matcher.$method::<8>($($argument),*),
        }
    };
}

impl Matcher {
    /// Returns where the first value that matches starts.
    pub fn find(&self, values: &[u8]) -> Option<usize> {
        by_size!(self.find_sized(values))
    }

    /// Returns the values of `after` that match, and that were not at their places in `before`.
    pub fn find_new(&self, before: &[u8], after: &[u8]) -> Option<Matches> {
        by_size!(self.find_new_sized(before, after))
    }

    fn find_sized<const SIZE: usize>(&self, values: &[u8]) -> Option<usize> {
        let blocks = values.chunks(BLOCK_BYTES).enumerate();
        let mut suspects = blocks.filter(|(_, block)| self.may_hold_match(block));
        suspects.find_map(|(index, block)| {
            let (block, _) = block.as_chunks::<SIZE>();
            Some(index * BLOCK_BYTES + block.iter().position(|it| self.matches(it))? * SIZE)
        })
    }

    /// Returns false only if every value is below the least that matches. It takes a word of values
    /// at a time: adding what that least lacks to the sign bit carries any other value into its
    /// sign.
    fn may_hold_match(&self, values: &[u8]) -> bool {
        let one_in_each = u64::MAX / (2 * self.below_sign + 1);
        let below_signs = self.below_sign * one_in_each;
        let addends = (self.below_sign + 1 - self.least) * one_in_each;
        let (words, rest) = values.as_chunks();
        let sum = |&word| (u64::from_le_bytes(word) & below_signs) + addends;
        let sums = words.iter().map(sum).fold(0, |all, sum| all | sum);
        sums & !below_signs != 0 || !rest.is_empty()
    }

    fn find_new_sized<const SIZE: usize>(&self, before: &[u8], after: &[u8]) -> Option<Matches> {
        let is_new = |&(old, new): &(&[u8; SIZE], &[u8; SIZE])| {
            let was_there = (old == new) | (self.are_all_equal & self.matches(old));
            self.matches(new) & !was_there
        };
        let pairs = before.as_chunks().0.iter().zip(after.as_chunks().0);
        let count = pairs.clone().filter(is_new).count() as u64;
        if count == 0 {
            return None;
        }
        let first = pairs.take_while(|pair| !is_new(pair)).count() * SIZE;
        Some(Matches { first, count })
    }

    #[inline(always)]
    fn matches<const SIZE: usize>(&self, value: &[u8; SIZE]) -> bool {
        let mut word = [0; size_of::<u64>()];
        word[..SIZE].copy_from_slice(value);
        (u64::from_le_bytes(word) & self.below_sign).wrapping_sub(self.least) <= self.span
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(condition: &str, scalar: Scalar, bits: u64) -> bool {
        let matcher = condition.parse::<Condition>().unwrap().matcher(scalar);
        let value = &bits.to_le_bytes()[..scalar.size()];
        let find = |bytes: &[u8]| matcher?.find(bytes);
        let alone = find(value);
        // The same value in the last lane of a word.
        let zeros = 2 * size_of::<u64>() - scalar.size();
        let after_zeros = find(&[&vec![0; zeros], value].concat());
        assert_eq!(after_zeros, alone.map(|_| zeros));
        alone.is_some()
    }

    fn assert_matches_by_value(scalar: Scalar, bits: u64) {
        let value = scalar.value(bits);
        assert_eq!(matches("nan", scalar, bits), value.is_nan());
        assert_eq!(matches("inf", scalar, bits), value.is_infinite());
        for limit in [0.0, 0.1, 1000.0, 1e300] {
            let is_over = matches(&format!("over={limit}"), scalar, bits);
            assert_eq!(is_over, value.abs() > limit, "{value} over {limit}");
        }
    }

    #[test]
    fn every_half_matches_as_its_value_says() {
        for bits in 0..=u16::MAX {
            assert_matches_by_value(Scalar::Half, bits.into());
        }
    }

    #[test]
    fn floats_and_doubles_match_as_their_values_say_on_both_sides_of_each_border() {
        for border in [0.0, 0.1, -1000.0, 1e300, f64::INFINITY, -f64::NAN] {
            for step in [-1, 0, 1] {
                let float = (border as f32).to_bits().wrapping_add_signed(step);
                assert_matches_by_value(Scalar::Float, float.into());
                let double = border.to_bits().wrapping_add_signed(step.into());
                assert_matches_by_value(Scalar::Double, double);
            }
        }
    }

    #[test]
    fn no_integer_matches() {
        assert!(!matches("nan", Scalar::Uint, f32::NAN.to_bits().into()));
        assert!(!matches("over=1", Scalar::Int, 2));
    }

    #[test]
    fn an_infinity_is_found_in_a_later_block_than_a_nan() {
        let mut values = [1.0_f32; BLOCK_BYTES];
        (values[0], values[700]) = (f32::NAN, f32::INFINITY);
        let bytes = values.map(f32::to_le_bytes).concat();
        let matcher = Condition::Infinite.matcher(Scalar::Float).unwrap();
        assert_eq!(matcher.find(&bytes), Some(700 * size_of::<f32>()));
    }

    fn find_new(condition: Condition, before: &[f32], after: &[f32]) -> Option<(usize, u64)> {
        let [before, after] = [before, after]
            .map(|values| Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes())));
        let matcher = condition.matcher(Scalar::Float).unwrap();
        let found = matcher.find_new(&before, &after)?;
        Some((found.first, found.count))
    }

    #[test]
    fn a_nan_in_the_place_of_any_other_is_not_new() {
        let before = [f32::NAN, f32::NAN, 1.0, 1.0];
        let after = [f32::NAN, -f32::NAN, f32::NAN, f32::NAN];
        assert_eq!(find_new(Condition::Nan, &before, &after), Some((8, 2)));
    }

    #[test]
    fn a_large_value_is_new_if_it_has_changed() {
        let found = find_new(Condition::Over(5.0), &[9.0, 9.0], &[9.0, 10.0]);
        assert_eq!(found, Some((4, 1)));
    }

    #[test]
    fn a_condition_is_read_as_it_is_written() {
        for text in ["nan", "inf", "over=1e30", "over=0.5"] {
            assert_eq!(text.parse::<Condition>().unwrap().to_string(), text);
        }
        for text in ["", "over", "over=", "over=-1", "over=nan", "over=inf"] {
            assert!(text.parse::<Condition>().is_err(), "{text}");
        }
    }
}
