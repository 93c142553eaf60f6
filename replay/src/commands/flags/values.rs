//! Parsers of the numbers that flags take.

use std::ops::RangeInclusive;
use std::time::Duration;

/// The most that `--repeat` takes.
pub const MAX_RUNS: i64 = 1_000_000;
/// The durations that a flag takes, in seconds.
const SECONDS: RangeInclusive<f64> = 0.001..=1e9;

/// Parses a duration in seconds, which may have a fraction.
pub fn seconds(text: &str) -> Result<Duration, String> {
    match text.parse() {
        Ok(seconds) if SECONDS.contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!("`{text}` is not a positive number of seconds")),
    }
}

/// Parses a limit of a tolerance.
pub(super) fn limit(text: &str) -> Result<f64, String> {
    match text.parse::<f64>() {
        Ok(limit) if limit.is_finite() && limit >= 0.0 => Ok(limit),
        _ => Err(format!("`{text}` is not a finite number, 0 or above")),
    }
}
