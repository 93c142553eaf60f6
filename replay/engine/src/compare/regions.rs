//! Compares two states of a launch's memory, region by region.

use super::allowance::{Allowance, Refused, largest_magnitude};
use super::difference::Difference;
use super::field_allowance::largest_magnitudes;
use super::fields::{FieldComparison, Refusals};
use super::state::{MemoryState, PairReader};
use super::tally::Tally;
use crate::plan::{self, Field, Region};
use crate::rules::Checks;
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;
use rayon::prelude::*;
use std::ops::Range;

/// How many bytes of a failing region are read only to advise on `scaled`. Their hashes show them
/// to be equal, so the verdict does not need them.
const MAX_BYTES_READ_FOR_ADVICE: u64 = 16 << 20;

/// Returns how `actual` differs from `expected`. Nothing is returned for a region that is
/// identical, apart from what is certainly padding. The chunks of `expected` must include those of
/// the launch's inputs.
///
/// # Panics
///
/// If `checks` lacks a check for one of the launch's arguments, or a state is not of this launch.
pub fn differences(
    launch: &Launch,
    expected: MemoryState,
    actual: MemoryState,
    checks: &Checks,
) -> Result<Vec<Difference>, Error> {
    let mut differences = Vec::new();
    for region in unequal_regions(launch, [expected, actual], checks) {
        differences.extend(match region.layout() {
            Some(layout) => {
                FieldComparison::new(launch, &region, layout, [expected, actual])?.difference()?
            }
            None => difference_in(launch, &region, expected, actual)?,
        });
    }
    let is_failing_float = |it: &Difference| it.is_float() && it.is_beyond_tolerance();
    if differences
        .iter()
        .flat_map(Difference::by_field)
        .any(is_failing_float)
    {
        for difference in &mut differences {
            measure_for_advice(launch, difference, expected, actual)?;
        }
    }
    Ok(differences)
}

/// Returns the regions whose hashes do not show them to be equal in two states.
pub(super) fn unequal_regions(
    launch: &Launch,
    [expected, actual]: [MemoryState; 2],
    checks: &Checks,
) -> Vec<Region> {
    if expected.contents == actual.contents {
        return Vec::new();
    }
    let mut regions = plan::regions(launch, checks, expected.chunks);
    regions.retain(|Region { view, .. }| {
        let mut rows = view.ranges().filter(|row| !row.is_empty());
        rows.any(|row| !expected.has_same_chunks(&actual, view.allocation, &row))
    });
    regions
}

/// Fills in `max_expected` where the verdict has not needed it, unless that would read too much.
fn measure_for_advice(
    launch: &Launch,
    difference: &mut Difference,
    expected: MemoryState,
    actual: MemoryState,
) -> Result<(), Error> {
    let lacks_it = |it: &Difference| it.is_float() && it.max_expected.is_none();
    if !difference.by_field().iter().any(lacks_it) {
        return Ok(());
    }
    let region = difference.region();
    let windows = windows_to_read(&region, expected, actual);
    let read_bytes: u64 = windows.iter().map(|(_, it)| it.end - it.start).sum();
    if region.view.bytes() - read_bytes > MAX_BYTES_READ_FOR_ADVICE {
        return Ok(());
    }
    let Some(layout) = &difference.layout else {
        difference.max_expected = Some(largest_magnitude(launch, &region, expected)?);
        return Ok(());
    };
    let holds_floats = |field: &Field| field.check.holds_floats();
    let magnitudes = largest_magnitudes(launch, &region, layout, expected, holds_floats)?;
    for field in difference.fields.iter_mut().filter(|it| lacks_it(it)) {
        field.max_expected = field.field.map(|index| magnitudes[index]);
    }
    Ok(())
}

/// Returns how a region of one plain type differs, unless it is identical.
fn difference_in(
    launch: &Launch,
    region: &Region,
    expected: MemoryState,
    actual: MemoryState,
) -> Result<Option<Difference>, Error> {
    let windows = windows_to_read(region, expected, actual);
    let allowance = Allowance::of(launch, region, expected)?;
    let region = allowance.apply_to(region);
    let tally = tally_windows(launch, &region, windows, expected, actual)?;
    let differs = tally.differing > 0 || tally.ignored > 0;
    Ok(differs.then(|| Difference::of_region(&region).with_tally(tally, &allowance)))
}

/// Returns whether [`differences`] would find one that is beyond the tolerance. It reads no further
/// than to the first.
pub(crate) fn is_beyond_tolerance(
    launch: &Launch,
    expected: MemoryState,
    actual: MemoryState,
    checks: &Checks,
) -> Result<bool, Error> {
    for region in unequal_regions(launch, [expected, actual], checks) {
        let is_beyond = match region.layout() {
            Some(layout) => FieldComparison::new(launch, &region, layout, [expected, actual])?
                .finds_failure(&mut Refusals::new())?,
            None => is_plain_region_beyond(launch, &region, expected, actual)?,
        };
        if is_beyond {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_plain_region_beyond(
    launch: &Launch,
    region: &Region,
    expected: MemoryState,
    actual: MemoryState,
) -> Result<bool, Error> {
    let allowance = Allowance::of(launch, region, expected)?;
    let Region { view, check, .. } = allowance.apply_to(region);
    let mut reader = PairReader::new(launch, view.allocation, expected, actual);
    let mut refused = Refused::default();
    for (first_index, bytes) in windows_to_read(region, expected, actual) {
        let (expected, actual) = reader.read(bytes)?;
        let tally = Tally::of(&check, first_index, expected, actual);
        refused.add(Refused::in_tally(&tally));
        if !allowance.forgives(refused) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns the windows of a region whose hashes do not show them to be equal.
fn windows_to_read(
    Region { view, check, .. }: &Region,
    expected: MemoryState,
    actual: MemoryState,
) -> Vec<(u64, Range<u64>)> {
    view.windows(check.element_size())
        .filter(|(_, bytes)| !expected.has_same_chunks(&actual, view.allocation, bytes))
        .collect()
}

/// Compares these windows of a region, which are read and tallied in parallel.
fn tally_windows(
    launch: &Launch,
    Region { view, check, .. }: &Region,
    windows: Vec<(u64, Range<u64>)>,
    expected: MemoryState,
    actual: MemoryState,
) -> Result<Tally, Error> {
    windows
        .into_par_iter()
        .map_init(
            || PairReader::new(launch, view.allocation, expected, actual),
            |reader, (first_index, bytes)| {
                let (expected, actual) = reader.read(bytes)?;
                Ok(Tally::of(check, first_index, expected, actual))
            },
        )
        .try_reduce(Tally::default, |earlier, later| {
            Ok(earlier.followed_by(later))
        })
}
