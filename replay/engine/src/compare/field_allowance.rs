//! What the tolerances come to for each field of a region that has a [`Layout`].

use super::allowance::{Allowance, largest_magnitude_among};
use super::field_windows::{self, Window};
use super::state::MemoryState;
use crate::plan::{Field, Layout, Region, Run};
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;
use rayon::prelude::*;

impl Allowance {
    /// Works out the allowance of each field, as [`Allowance::of`] does for a whole region.
    pub(crate) fn of_fields(
        launch: &Launch,
        region: &Region,
        layout: &Layout,
        expected: MemoryState,
    ) -> Result<Vec<Allowance>, Error> {
        let is_scaled = |field: &Field| field.check.tolerance.scaled.is_some();
        let magnitudes = largest_magnitudes(launch, region, layout, expected, is_scaled)?;
        let changed = changed_values(launch, region, layout, expected)?;
        let allowance = |(index, field): (usize, &Field)| {
            let tolerance = field.check.tolerance;
            let magnitude = is_scaled(field).then_some(magnitudes[index]);
            Allowance {
                stated: tolerance,
                tolerance: magnitude.map_or(tolerance, |it| tolerance.at_magnitude(it)),
                outliers: tolerance.outliers.map(|share| share.of(changed[index])),
                magnitude,
            }
        };
        Ok(layout.fields.iter().enumerate().map(allowance).collect())
    }
}

/// Returns the largest finite magnitude that is expected in each field that is wanted.
pub(super) fn largest_magnitudes(
    launch: &Launch,
    region: &Region,
    layout: &Layout,
    expected: MemoryState,
    is_wanted: impl Fn(&Field) -> bool + Sync,
) -> Result<Vec<f64>, Error> {
    let allocation = region.view.allocation;
    let is_measured = |run: &&Run| !run.is_ignored && is_wanted(&layout.fields[run.field]);
    let mut largest = vec![0.0_f64; layout.fields.len()];
    if !layout.fields.iter().any(&is_wanted) {
        return Ok(largest);
    }
    let mut windows = field_windows::of(region, layout);
    windows.retain(|it| it.runs(layout).any(|run| is_measured(&run)));
    windows.retain(|it| !expected.is_zero(allocation, &it.read));

    let measure = |window: &Window, read: [&[u8]; 1]| {
        let of_run = |run: &Run| {
            let check = &layout.fields[run.field].check;
            let mut largest = 0.0_f64;
            window.for_each_value(run, read, |_, [value]| {
                largest = largest.max(largest_magnitude_among(check, 0, value));
            });
            (run.field, largest)
        };
        window
            .runs(layout)
            .filter(is_measured)
            .map(of_run)
            .collect()
    };
    let found = field_windows::examine(launch, allocation, &windows, [expected], measure);
    let found: Vec<Vec<(usize, f64)>> = found.collect::<Result<_, _>>()?;
    for (field, magnitude) in found.into_iter().flatten() {
        largest[field] = largest[field].max(magnitude);
    }
    Ok(largest)
}

/// Counts the values that the launch changed in each field that may have outliers.
fn changed_values(
    launch: &Launch,
    region: &Region,
    layout: &Layout,
    expected: MemoryState,
) -> Result<Vec<u64>, Error> {
    let allocation = region.view.allocation;
    let has_share = |field: &Field| field.check.tolerance.outliers.is_some();
    let mut changed = vec![0; layout.fields.len()];
    if !layout.fields.iter().any(has_share) {
        return Ok(changed);
    }
    let inputs = launch.inputs();
    let before = MemoryState {
        chunks: expected.chunks,
        contents: &inputs,
    };
    let mut windows = field_windows::of(region, layout);
    windows.retain(|it| !before.has_same_chunks(&expected, allocation, &it.read));

    let count = |window: &Window, read: [&[u8]; 2]| {
        let of_run = |run: &Run| {
            let mut changed = 0;
            window.for_each_value(run, read, |offset, [before, after]| {
                changed += u64::from(before != after && window.counts(offset));
            });
            (run.field, changed)
        };
        let is_counted = |run: &&Run| !run.is_ignored && has_share(&layout.fields[run.field]);
        window.runs(layout).filter(is_counted).map(of_run).collect()
    };
    let found = field_windows::examine(launch, allocation, &windows, [before, expected], count);
    let found: Vec<Vec<(usize, u64)>> = found.collect::<Result<_, _>>()?;
    for (field, count) in found.into_iter().flatten() {
        changed[field] += count;
    }
    Ok(changed)
}
