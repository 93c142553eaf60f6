//! Goes through the bytes of a run, a rectangle or a box in order, without listing its rows.

use clreplay_format::commands::{Extent, Stride};
use std::iter;
use std::ops::Range;

/// Returns the runs of an extent's bytes that lie within a range, in order.
pub fn runs_within(extent: &Extent, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let runs = iter::successors(run_from(extent, range.start), |run| {
        run_from(extent, run.end)
    });
    runs.take_while(move |run| run.start < range.end)
        .map(move |run| run.start..run.end.min(range.end))
}

/// Returns the first run of an extent that ends after `offset`, without any part before that.
pub fn run_from(extent: &Extent, offset: u64) -> Option<Range<u64>> {
    run_among(extent.offset, extent.size, &extent.strides, offset)
}

fn run_among(start: u64, size: u64, strides: &[Stride], offset: u64) -> Option<Range<u64>> {
    let Some((outermost, inner)) = strides.split_last() else {
        let run = start.max(offset)..start.checked_add(size)?;
        return (!run.is_empty()).then_some(run);
    };
    let nearest = offset.saturating_sub(start).checked_div(outermost.pitch)?;
    (nearest..outermost.count).take(2).find_map(|index| {
        let start = start.checked_add(index.checked_mul(outermost.pitch)?)?;
        run_among(start, size, inner, offset)
    })
}
