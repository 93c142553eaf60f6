//! What a tolerance comes to for one region, given the values that are expected there.
//!
//! Two limits are relative to a whole region. `scaled` goes by its largest magnitude, and
//! `outliers` by how many of its elements the launch changed. Both are worked out before anything is
//! compared, and neither depends on the values that are being judged.

use super::state::{MemoryState, PairReader};
use super::tally::Tally;
use crate::plan::Region;
use crate::rules::{Check, Tolerance};
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;
use rayon::prelude::*;

/// The limits of one region, with none left that depends on its contents.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Allowance {
    /// The limits as the rules state them.
    pub stated: Tolerance,
    /// The limits for each value. Its `abs` takes in `scaled`.
    pub tolerance: Tolerance,
    /// How many elements may be beyond those limits, if the rules allow a share.
    pub outliers: Option<u64>,
    /// The largest expected magnitude, if `scaled` has needed it.
    pub magnitude: Option<f64>,
}

impl Allowance {
    /// Works out the allowance of a region. It reads memory only for `scaled` and `outliers`.
    pub(crate) fn of(
        launch: &Launch,
        region: &Region,
        expected: MemoryState,
    ) -> Result<Allowance, Error> {
        let magnitude = || largest_magnitude(launch, region, expected);
        Allowance::with_magnitude(launch, region, expected, magnitude)
    }

    /// Does what [`Allowance::of`] does, for a caller that has a quicker way to the magnitude.
    pub(super) fn with_magnitude(
        launch: &Launch,
        region: &Region,
        expected: MemoryState,
        magnitude: impl FnOnce() -> Result<f64, Error>,
    ) -> Result<Allowance, Error> {
        let tolerance = region.check.tolerance;
        let is_scaled = tolerance.scaled.is_some() && region.check.holds_floats();
        let magnitude = is_scaled.then(magnitude).transpose()?;
        let outliers = match tolerance.outliers {
            Some(share) => Some(share.of(changed_elements(launch, region, expected)?)),
            None => None,
        };
        Ok(Allowance {
            stated: tolerance,
            tolerance: magnitude.map_or(tolerance, |it| tolerance.at_magnitude(it)),
            outliers,
            magnitude,
        })
    }

    /// Returns the region with these limits in place of its own.
    pub(super) fn apply_to(&self, region: &Region) -> Region {
        let mut region = region.clone();
        region.check.tolerance = self.tolerance;
        region
    }

    /// Returns whether these are few enough to be outliers. A NaN or an infinity is never one.
    pub(super) fn forgives(&self, refused: Refused) -> bool {
        refused.not_finite == 0 && refused.elements <= self.outliers.unwrap_or(0)
    }
}

/// The elements that the limits for each value refuse.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Refused {
    pub elements: u64,
    /// How many of them have a NaN or an infinity against something else.
    pub not_finite: u64,
}

impl Refused {
    pub fn in_tally(tally: &Tally) -> Refused {
        Refused {
            elements: tally.beyond_tolerance,
            not_finite: tally.not_finite,
        }
    }

    pub fn add(&mut self, more: Refused) {
        self.elements += more.elements;
        self.not_finite += more.not_finite;
    }
}

/// Returns the largest finite magnitude among a region's expected values.
pub(super) fn largest_magnitude(
    launch: &Launch,
    Region { view, check, .. }: &Region,
    expected: MemoryState,
) -> Result<f64, Error> {
    let windows: Vec<_> = view
        .windows(check.element_size())
        .filter(|(_, bytes)| !expected.is_zero(view.allocation, bytes))
        .collect();
    windows
        .into_par_iter()
        .map_init(
            || (expected.reader(launch, view.allocation), Vec::new()),
            |(reader, values), (first_index, bytes)| {
                reader.read(bytes, values)?;
                Ok(largest_magnitude_among(check, first_index, values))
            },
        )
        .try_reduce(|| 0.0, |one, other| Ok(f64::max(one, other)))
}

/// Returns the largest finite magnitude in whole elements, of which the first has the number
/// `first_index`. Ignored elements and fourth lanes may hold anything, so they do not count.
pub(super) fn largest_magnitude_among(check: &Check, first_index: u64, values: &[u8]) -> f64 {
    let Some(element) = check.element else {
        return 0.0;
    };
    let scalar = element.scalar;
    let mut largest = 0.0;
    for (index, bytes) in (first_index..).zip(values.chunks_exact(element.size())) {
        for lane in bytes.chunks_exact(scalar.size()).take(element.lanes.into()) {
            let magnitude = scalar.value(scalar.bits(lane)).abs();
            if magnitude > largest && magnitude.is_finite() && !check.ignores(index) {
                largest = magnitude;
            }
        }
    }
    largest
}

/// Counts the elements whose expected value is not their input, but for the ignored ones.
///
/// An argument may be a pool of which the launch writes little. A share of all its elements could
/// then be more than the whole output.
fn changed_elements(
    launch: &Launch,
    Region { view, check, .. }: &Region,
    expected: MemoryState,
) -> Result<u64, Error> {
    let inputs = launch.inputs();
    let before = MemoryState {
        chunks: expected.chunks,
        contents: &inputs,
    };
    let windows: Vec<_> = view
        .windows(check.element_size())
        .filter(|(_, bytes)| !before.has_same_chunks(&expected, view.allocation, bytes))
        .collect();
    windows
        .into_par_iter()
        .map_init(
            || PairReader::new(launch, view.allocation, before, expected),
            |reader, (first_index, bytes)| {
                let (before, after) = reader.read(bytes)?;
                Ok(changed_among(check, first_index, before, after))
            },
        )
        .sum()
}

fn changed_among(check: &Check, first_index: u64, before: &[u8], after: &[u8]) -> u64 {
    let element = check.compared_element();
    let lanes = ..element.scalar.size() * usize::from(element.lanes);
    let size = element.size();
    let elements = (first_index..).zip(before.chunks_exact(size).zip(after.chunks_exact(size)));
    let changed = elements
        .filter(|&(index, (before, after))| before[lanes] != after[lanes] && !check.ignores(index));
    changed.count() as u64
}
