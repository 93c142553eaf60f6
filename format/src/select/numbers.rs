//! Sets of numbers, as people type them and as a bundle's index stores them.

use super::error::ParseError;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

/// The last number of a range that has no end, such as `50-`.
const ENDLESS: u64 = u64::MAX;

/// A set of numbers, written `3,10-19,50-`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Numbers {
    /// They are sorted, and no two overlap or touch.
    spans: Vec<Span>,
}

/// The numbers from `first` to `last`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    first: u64,
    last: u64,
}

impl Numbers {
    /// Returns the set of every number.
    pub fn all() -> Numbers {
        Numbers::from(0..=ENDLESS)
    }

    /// Returns whether the set holds no number.
    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    /// Returns whether the set holds `number`.
    #[inline]
    pub fn contains(&self, number: u64) -> bool {
        let place = self.spans.partition_point(|span| span.last < number);
        self.spans
            .get(place)
            .is_some_and(|span| span.first <= number)
    }

    /// Adds a number to the set.
    pub fn insert(&mut self, number: u64) {
        self.add(Span {
            first: number,
            last: number,
        });
    }

    /// Adds a span, and merges it with those that it overlaps or touches.
    fn add(&mut self, mut new: Span) {
        let spans = &mut self.spans;
        let start = spans.partition_point(|span| span.last.saturating_add(1) < new.first);
        let end = spans.partition_point(|span| span.first <= new.last.saturating_add(1));
        for touched in &spans[start..end] {
            new.first = new.first.min(touched.first);
            new.last = new.last.max(touched.last);
        }
        spans.splice(start..end, [new]);
    }

    /// Returns the highest number, which is `u64::MAX` if the set has no end.
    pub fn last(&self) -> Option<u64> {
        self.spans.last().map(|span| span.last)
    }

    /// Returns how many numbers the set holds, or `u64::MAX` if there are more.
    pub fn count(&self) -> u64 {
        self.spans
            .iter()
            .map(|span| (span.last - span.first).saturating_add(1))
            .fold(0, u64::saturating_add)
    }

    /// Returns each number, in order.
    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.spans.iter().flat_map(|span| span.first..=span.last)
    }

    /// Returns each run of consecutive numbers, in order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.spans
            .iter()
            .map(|span| span.first..span.last.saturating_add(1))
    }

    /// Returns the numbers of all the sets, or `None` if there is no set.
    pub fn union(sets: &[Numbers]) -> Option<Numbers> {
        let (first, others) = sets.split_first()?;
        let mut union = first.clone();
        for &span in others.iter().flat_map(|set| &set.spans) {
            union.add(span);
        }
        Some(union)
    }

    /// Returns the numbers that both sets hold.
    pub fn intersection(&self, other: &Numbers) -> Numbers {
        let mut spans = Vec::new();
        for ours in &self.spans {
            let start = other.spans.partition_point(|span| span.last < ours.first);
            let end = other.spans.partition_point(|span| span.first <= ours.last);
            spans.extend(other.spans[start..end].iter().map(|theirs| Span {
                first: ours.first.max(theirs.first),
                last: ours.last.min(theirs.last),
            }));
        }
        Numbers { spans }
    }

    /// Returns the numbers of this set that `other` does not hold.
    pub fn without(&self, other: &Numbers) -> Numbers {
        self.intersection(&other.complement())
    }

    /// Returns the numbers that the set does not hold.
    fn complement(&self) -> Numbers {
        let mut spans = Vec::new();
        let mut first = 0;
        for span in &self.spans {
            if span.first > first {
                let last = span.first - 1;
                spans.push(Span { first, last });
            }
            if span.last == ENDLESS {
                return Numbers { spans };
            }
            first = span.last + 1;
        }
        let last = ENDLESS;
        spans.push(Span { first, last });
        Numbers { spans }
    }
}

impl From<RangeInclusive<u64>> for Numbers {
    /// Makes the set of a range. One that ends with `u64::MAX` has no end.
    fn from(range: RangeInclusive<u64>) -> Numbers {
        let mut set = Numbers::default();
        if !range.is_empty() {
            let (first, last) = range.into_inner();
            set.add(Span { first, last });
        }
        set
    }
}

impl FromIterator<u64> for Numbers {
    fn from_iter<I: IntoIterator<Item = u64>>(numbers: I) -> Self {
        let mut set = Numbers::default();
        for number in numbers {
            set.insert(number);
        }
        set
    }
}

impl FromStr for Span {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Span, ParseError> {
        let number = |digits: &str| {
            let parsed = digits.trim().parse();
            parsed.map_err(|_| ParseError::NotANumber(text.into()))
        };
        let (first, last) = match text.split_once('-') {
            Some((first, "")) => (number(first)?, ENDLESS),
            Some((first, last)) => (number(first)?, number(last)?),
            None => (number(text)?, number(text)?),
        };
        if first > last {
            return Err(ParseError::Backwards(text.into()));
        }
        Ok(Span { first, last })
    }
}

impl FromStr for Numbers {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parts = text.split(',').map(|part| part.trim().parse());
        let mut spans: Vec<Span> = parts.collect::<Result<_, _>>()?;
        // In order, each span is added at the end, so a long list takes linear time.
        spans.sort_unstable();
        let mut set = Numbers::default();
        for span in spans {
            set.add(span);
        }
        Ok(set)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Span { first, last } = *self;
        if first == last {
            write!(f, "{first}")
        } else if last == ENDLESS {
            write!(f, "{first}-")
        } else {
            write!(f, "{first}-{last}")
        }
    }
}

impl fmt::Display for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::text::join(&self.spans, ","))
    }
}

impl From<Numbers> for String {
    fn from(numbers: Numbers) -> String {
        numbers.to_string()
    }
}

impl TryFrom<String> for Numbers {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        text.parse()
    }
}
