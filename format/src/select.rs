//! Choosing launches. Capture and replay apply the same rules.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::str::FromStr;

/// A set of numbers, written `3,10-19,50-`.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Numbers(Vec<(u64, u64)>);

impl Numbers {
    #[inline]
    pub fn contains(&self, number: u64) -> bool {
        self.0
            .get(self.0.partition_point(|range| range.1 < number))
            .is_some_and(|range| range.0 <= number)
    }

    pub fn insert(&mut self, number: u64) {
        self.add(number, number);
    }

    fn add(&mut self, first: u64, last: u64) {
        let from = self
            .0
            .partition_point(|range| range.1.saturating_add(1) < first);
        let to = self
            .0
            .partition_point(|range| range.0 <= last.saturating_add(1));
        let merged = self.0[from..to].iter().fold((first, last), |all, range| {
            (all.0.min(range.0), all.1.max(range.1))
        });
        self.0.splice(from..to, [merged]);
    }

    pub fn last(&self) -> Option<u64> {
        self.0.last().map(|range| range.1)
    }

    pub fn count(&self) -> u64 {
        self.0.iter().fold(0, |count, range| {
            count.saturating_add(range.1 - range.0).saturating_add(1)
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flat_map(|range| range.0..=range.1)
    }

    pub fn ranges(&self) -> impl Iterator<Item = std::ops::Range<u64>> {
        self.0
            .iter()
            .map(|range| range.0..range.1.saturating_add(1))
    }

    /// The numbers of all the sets, or `None` if there is no set.
    pub fn union(sets: &[Numbers]) -> Option<Numbers> {
        let mut all = sets.first()?.clone();
        sets[1..]
            .iter()
            .flat_map(|set| &set.0)
            .for_each(|range| all.add(range.0, range.1));
        Some(all)
    }
}

impl FromIterator<u64> for Numbers {
    fn from_iter<I: IntoIterator<Item = u64>>(numbers: I) -> Self {
        let mut set = Numbers::default();
        numbers.into_iter().for_each(|number| set.insert(number));
        set
    }
}

impl FromStr for Numbers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut ranges = Vec::new();
        for part in text.split(',').map(str::trim) {
            let number = |digits: &str| {
                digits
                    .trim()
                    .parse::<u64>()
                    .map_err(|_| format!("`{part}` is not a number or a range such as 10-19"))
            };
            let (first, last) = match part.split_once('-') {
                Some((first, "")) => (number(first)?, u64::MAX),
                Some((first, last)) => (number(first)?, number(last)?),
                None => (number(part)?, number(part)?),
            };
            if first > last {
                return Err(format!("the range `{part}` runs backwards"));
            }
            ranges.push((first, last));
        }
        ranges.sort_unstable();
        let mut set = Numbers::default();
        ranges
            .into_iter()
            .for_each(|(first, last)| set.add(first, last));
        Ok(set)
    }
}

impl fmt::Display for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, &(first, last)) in self.0.iter().enumerate() {
            write!(f, "{}{first}", if index > 0 { "," } else { "" })?;
            match last {
                _ if last == first => {}
                u64::MAX => write!(f, "-")?,
                _ => write!(f, "-{last}")?,
            }
        }
        Ok(())
    }
}

impl From<Numbers> for String {
    fn from(numbers: Numbers) -> String {
        numbers.to_string()
    }
}

impl TryFrom<String> for Numbers {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// A shell pattern for names: `*`, `?` and `[a-z]`.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(glob::Pattern);

impl Glob {
    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }
}

impl FromStr for Glob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        glob::Pattern::new(text)
            .map(Glob)
            .map_err(|error| format!("`{text}` is not a pattern: {}", error.msg))
    }
}

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The filters apply in the order of the fields, and to each process apart.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub processes: Option<Numbers>,
    pub ranks: Option<Numbers>,
    pub numbers: Option<Numbers>,
    /// Any of these; none means every kernel.
    pub kernels: Vec<Glob>,
    /// Only the first launch of each kernel of each program.
    pub unique: bool,
    pub skip: u64,
    pub count: Option<u64>,
}

impl Selection {
    pub fn takes_process(&self, index: u32, rank: Option<u64>) -> bool {
        self.processes
            .as_ref()
            .is_none_or(|set| set.contains(index.into()))
            && self
                .ranks
                .as_ref()
                .is_none_or(|set| rank.is_some_and(|rank| set.contains(rank)))
    }

    #[inline]
    pub fn takes_number(&self, number: u64) -> bool {
        self.numbers.as_ref().is_none_or(|set| set.contains(number))
    }

    pub fn takes_kernel(&self, name: &str) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|glob| glob.matches(name))
    }

    /// Whether `skip` and `count` take the launch that is number `place` among those that passed the other filters.
    pub fn takes_place(&self, place: u64) -> bool {
        place
            .checked_sub(self.skip)
            .is_some_and(|taken| self.count.is_none_or(|count| taken < count))
    }

    /// A filter to be shown launches in order, as process, rank, number, kernel and program.
    pub fn filter(&self) -> impl FnMut(u32, Option<u64>, u64, &str, &str) -> bool + Clone {
        let mut seen = HashSet::new();
        let mut places = HashMap::<u32, u64>::new();
        move |process, rank, number, kernel, program| {
            let passes = self.takes_process(process, rank)
                && self.takes_number(number)
                && self.takes_kernel(kernel);
            if !passes
                || self.unique && !seen.insert((process, kernel.to_owned(), program.to_owned()))
            {
                return false;
            }
            let place = places.entry(process).or_default();
            *place += 1;
            self.takes_place(*place - 1)
        }
    }
}
