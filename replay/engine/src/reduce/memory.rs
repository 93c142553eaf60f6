//! Less memory, and more zeros in it.

use super::{Reducer, Risk, search};
use crate::memory::Chunks;
use anyhow::Result;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{Allocation, CHUNK, Storage};
use std::ops::Range;

/// The largest element, a `double16`.
const TRIM_UNIT: u64 = 128;
const ZERO_UNIT: u64 = 16;

pub fn clear(allocation: &mut Allocation, chunks: Chunks, range: Range<u64>) -> Result<()> {
    for chunk in range.start as usize / CHUNK..(range.end as usize).div_ceil(CHUNK) {
        let (start, length) = ((chunk * CHUNK) as u64, allocation.chunk_len(chunk));
        let part =
            range.start.saturating_sub(start) as usize..length.min((range.end - start) as usize);
        if part.len() == length || allocation.before[chunk].is_none() {
            allocation.before[chunk] = None;
            continue;
        }
        let mut bytes = vec![0; length];
        chunks.chunk(allocation.before[chunk], &mut bytes)?;
        bytes[part].fill(0);
        allocation.before[chunk] = chunks.keep(&bytes)?;
    }
    Ok(())
}

/// Leaves only `kept` of an allocation, unless that would cut into an image.
pub fn cut(launch: &mut Launch, chunks: Chunks, index: usize, kept: Range<u64>) -> Result<()> {
    let splits_image = |value: &Value| {
        let view = value
            .view(&launch.allocations)
            .filter(|_| matches!(value, Value::Image { .. }));
        view.is_some_and(|(it, bytes)| {
            it == index && (bytes.start < kept.start || bytes.end > kept.end)
        })
    };
    let old = &launch.allocations[index];
    if matches!(old.storage, Storage::Image { .. })
        || launch.arguments.iter().any(|it| splits_image(&it.value))
    {
        return Ok(());
    }
    let (mut reader, mut bytes) = (chunks.reader(old, &old.before), Vec::new());
    let chunk = |start: u64| {
        let end = kept.end.min(start + CHUNK as u64);
        if start.is_multiple_of(CHUNK as u64) && end - start == CHUNK as u64 {
            return Ok(old.before[start as usize / CHUNK]);
        }
        reader.read(start..end, &mut bytes)?;
        chunks.keep(&bytes)
    };
    let before = kept
        .clone()
        .step_by(CHUNK)
        .map(chunk)
        .collect::<Result<_>>()?;
    let allocation = &mut launch.allocations[index];
    (allocation.before, allocation.size) = (before, kept.end - kept.start);
    if let Storage::Addressed { address, .. } = &mut allocation.storage {
        *address += kept.start;
    }
    let moved = |at: u64| at.clamp(kept.start, kept.end) - kept.start;
    for argument in &mut launch.arguments {
        match &mut argument.value {
            Value::Buffer {
                allocation,
                offset,
                size,
            } if *allocation == index => {
                (*offset, *size) = (moved(*offset), moved(*offset + *size) - moved(*offset));
            }
            Value::Pointer { allocation, offset }
            | Value::Image {
                allocation, offset, ..
            } if *allocation == index => {
                *offset = moved(*offset);
            }
            _ => {}
        }
    }
    Ok(())
}

fn largest_first(launch: &Launch) -> Vec<usize> {
    let mut order: Vec<_> = (0..launch.allocations.len()).collect();
    order.sort_by_key(|&index| std::cmp::Reverse(launch.allocations[index].size));
    order
}

pub fn trim(reducer: &mut Reducer) -> Result<()> {
    for index in largest_first(reducer.launch()) {
        let size = reducer.launch().allocations[index].size;
        let mut keep = |kept: Range<u64>| {
            let mut launch = reducer.launch().clone();
            let size = launch.allocations[index].size;
            // Without its start, the rest would move, and the kernel would see other data.
            if kept.start > 0 || kept.end >= size {
                return Ok(false);
            }
            cut(&mut launch, reducer.chunks(), index, kept)?;
            Ok(launch.allocations[index].size < size
                && reducer.attempt_launch(launch, Risk::Bounds)?)
        };
        if !keep(0..TRIM_UNIT)? {
            search::narrow(0..size, TRIM_UNIT, keep)?;
        }
    }
    Ok(())
}

pub fn zero(reducer: &mut Reducer) -> Result<()> {
    for index in largest_first(reducer.launch()) {
        // Where many small pieces are needed, finding out just which would take long and save little.
        let goes_on = |pieces, size| pieces <= if size > 4096 { 128 } else { 8 };
        search::thin(
            0..reducer.launch().allocations[index].size,
            ZERO_UNIT,
            goes_on,
            |range| {
                let mut launch = reducer.launch().clone();
                clear(&mut launch.allocations[index], reducer.chunks(), range)?;
                reducer.attempt_launch(launch, Risk::Values)
            },
        )?;
    }
    Ok(())
}
