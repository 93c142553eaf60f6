//! Fewer work-items.

use super::{Reducer, Risk, memory, search};
use anyhow::Result;
use clreplay_format::launch::{Launch, Work};
use clreplay_format::memory::Storage;
use std::ops::Range;

/// A guess at how memory is shared out: in equal slices along the last dimension of the work. Trials test it.
pub struct Layout {
    dimension: usize,
    /// For each allocation, the bytes of one slice; 0 if it seems to be shared by all.
    slices: Vec<u64>,
}

impl Layout {
    pub fn of(launch: &Launch) -> Layout {
        let dimension = launch
            .work
            .global
            .iter()
            .rposition(|&size| size > 1)
            .unwrap_or(0);
        let items = if launch.id().build {
            1
        } else {
            span(&launch.work, dimension).end.max(1)
        };
        let slices = launch
            .allocations
            .iter()
            .map(|it| it.size.saturating_add(items / 2) / items);
        Layout {
            dimension,
            slices: slices.collect(),
        }
    }

    /// What these work-items, and `margin` more on each side, would use of an allocation.
    fn bytes(
        &self,
        launch: &Launch,
        allocation: usize,
        items: &Range<u64>,
        margin: u64,
    ) -> Option<Range<u64>> {
        let (slice, size) = (self.slices[allocation], launch.allocations[allocation].size);
        let [start, end] = [
            items.start.saturating_sub(margin),
            items.end.saturating_add(margin),
        ]
        .map(|it| it.saturating_mul(slice));
        Some(start..end.min(size)).filter(|bytes| !bytes.is_empty())
    }
}

fn span(work: &Work, dimension: usize) -> Range<u64> {
    let start = work.offset.as_ref().map_or(0, |offset| offset[dimension]);
    start..start.saturating_add(work.global[dimension])
}

fn group(work: &Work, dimension: usize) -> u64 {
    work.local
        .as_ref()
        .map_or(1, |local| local[dimension].max(1))
}

fn with_span(launch: &Launch, dimension: usize, items: Range<u64>) -> Launch {
    let mut launch = launch.clone();
    let work = &mut launch.work;
    work.global[dimension] = items.end - items.start;
    work.offset.get_or_insert(vec![0; work.global.len()])[dimension] = items.start;
    work.offset
        .take_if(|offset| offset.iter().all(|&start| start == 0));
    launch
}

/// Moves these work-items to the start, together with their share of memory, and drops the rest of both.
fn slide(reducer: &mut Reducer, layout: &Layout, items: Range<u64>, margin: u64) -> Result<bool> {
    // Elements that may differ are known by their numbers, which would change.
    if items.start > 0
        && reducer
            .checks
            .iter()
            .any(|(_, check)| !check.ignore.is_empty())
    {
        return Ok(false);
    }
    let old = reducer.launch();
    let mut launch = with_span(old, layout.dimension, 0..items.end - items.start);
    for index in (0..old.allocations.len())
        .filter(|&it| !matches!(old.allocations[it].storage, Storage::Image { .. }))
    {
        if let Some(bytes) = layout.bytes(
            old,
            index,
            &(items.start..items.end.saturating_add(margin)),
            0,
        ) {
            memory::cut(&mut launch, reducer.chunks(), index, bytes)?;
        }
    }
    reducer.attempt_launch(launch, Risk::Bounds)
}

/// Zeroes all that is far from these work-items' share of memory.
fn zero_around(reducer: &mut Reducer, layout: &Layout, items: &Range<u64>) -> Result<()> {
    for margin in [0, 16, 1 << 14] {
        let mut launch = reducer.launch().clone();
        for index in 0..launch.allocations.len() {
            if let Some(kept) = layout.bytes(&launch, index, items, margin) {
                let allocation = &mut launch.allocations[index];
                memory::clear(allocation, reducer.chunks(), 0..kept.start)?;
                memory::clear(allocation, reducer.chunks(), kept.end..allocation.size)?;
            }
        }
        if reducer.attempt_launch(launch, Risk::Values)? {
            break;
        }
    }
    Ok(())
}

/// Goes straight to where a wrong element lies, which saves a search while runs are at their slowest.
pub fn focus(reducer: &mut Reducer, layout: &Layout) -> Result<()> {
    let (work, dimension) = (reducer.launch().work.clone(), layout.dimension);
    let Some((index, elements)) = reducer.seen.place.filter(|_| !work.global.contains(&0)) else {
        return Ok(());
    };
    let (all, group) = (span(&work, dimension), group(&work, dimension));
    let each = elements.saturating_add(all.end / 2) / all.end;
    let item = index
        .checked_div(each)
        .unwrap_or(index)
        .clamp(all.start, all.end - 1);
    let start = item - (item - all.start) % group;
    let around = |groups: u64| {
        let reach = groups.saturating_mul(group);
        start.saturating_sub(reach).max(all.start)
            ..start
                .saturating_add(reach)
                .saturating_add(group)
                .min(all.end)
    };
    for items in [0, 64]
        .map(around)
        .into_iter()
        .filter(|items| *items != all)
    {
        if reducer.attempt_launch(
            with_span(reducer.launch(), dimension, items.clone()),
            Risk::Slight,
        )? {
            return zero_around(reducer, layout, &items);
        }
        // A kernel that counts by groups takes no notice of an offset.
        if slide(reducer, layout, items.clone(), 0)? || slide(reducer, layout, items, 16)? {
            return Ok(());
        }
    }
    zero_around(reducer, layout, &around(0))
}

pub fn shrink(reducer: &mut Reducer, layout: &Layout) -> Result<()> {
    let work = reducer.launch().work.clone();
    for dimension in (0..work.global.len()).rev() {
        search::narrow(span(&work, dimension), group(&work, dimension), |items| {
            reducer.attempt_launch(with_span(reducer.launch(), dimension, items), Risk::Slight)
        })?;
    }
    if work.global.is_empty() {
        return Ok(());
    }
    let items = span(&reducer.launch().work, layout.dimension);
    if items.start > 0
        && (slide(reducer, layout, items.clone(), 0)? || slide(reducer, layout, items.clone(), 16)?)
    {
        return Ok(());
    }
    // The work-items must stay where they are, but the memory after them need not.
    let mut launch = reducer.launch().clone();
    for index in 0..launch.allocations.len() {
        if let Some(bytes) = layout.bytes(&launch, index, &items, 0) {
            memory::cut(&mut launch, reducer.chunks(), index, 0..bytes.end)?;
        }
    }
    reducer.attempt_launch(launch, Risk::Bounds).map(drop)
}
