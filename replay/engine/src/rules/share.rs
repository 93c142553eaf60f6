//! A share of some elements, as `outliers = "0.1%"` states one.

use super::error::InvalidRule;
use std::fmt;
use std::str::FromStr;

/// A share is counted in these parts of the whole, so that 10% of 30 is exactly 3.
const PARTS: u64 = 1_000_000_000_000;
/// How many of those parts make one percent.
const PARTS_IN_PERCENT: f64 = (PARTS / 100) as f64;

/// A part of a whole, from nothing to less than all. It parses from, and displays as, `0.1%`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share {
    parts: u64,
}

impl Share {
    /// Returns this share of `count` things, rounded down.
    pub fn of(self, count: u64) -> u64 {
        (u128::from(count) * u128::from(self.parts) / u128::from(PARTS)) as u64
    }

    /// Returns the share that is so many percent, if that is at least 0 and below 100.
    pub(crate) fn from_percent(percent: f64) -> Option<Share> {
        let parts = (percent * PARTS_IN_PERCENT).round();
        let is_share = (0.0..PARTS as f64).contains(&parts) && percent >= 0.0;
        is_share.then_some(Share {
            parts: parts as u64,
        })
    }
}

impl FromStr for Share {
    type Err = InvalidRule;

    fn from_str(text: &str) -> Result<Share, InvalidRule> {
        let number = text.strip_suffix('%').map(str::trim);
        let percent = number.and_then(|number| number.parse().ok());
        percent
            .and_then(Share::from_percent)
            .ok_or_else(|| InvalidRule::Share(text.into()))
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.parts as f64 / PARTS_IN_PERCENT)
    }
}

#[cfg(test)]
mod tests {
    use super::Share;

    fn share(text: &str) -> Share {
        text.parse().unwrap()
    }

    #[test]
    fn a_share_is_exact_and_rounds_down() {
        assert_eq!(share("0.7%").of(1000), 7);
        assert_eq!(share("0.7 %").of(999), 6);
        assert_eq!(share("50%").of(u64::MAX), u64::MAX / 2);
    }

    #[test]
    fn a_share_displays_as_it_was_written() {
        for text in ["0%", "0.00003%", "0.7%", "12%"] {
            assert_eq!(share(text).to_string(), text);
        }
    }

    #[test]
    fn only_a_percentage_below_100_is_a_share() {
        for text in ["0.1", "%", "-1%", "-1e-30%", "100%", "nan%", "inf%"] {
            assert!(text.parse::<Share>().is_err(), "{text}");
        }
    }
}
