//! Compares how two launches were set up: everything but the contents of their memory.

use super::origin::{InputDifference, Origin, OriginKind};
use super::report::Note;
use crate::input::Input;
use crate::places::Padding;
use crate::plan;
use crate::rules::Check;
use clreplay_format::bundle;
use clreplay_format::image::ImageShape;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{Allocation, Storage};

/// Returns whether the same bytes mean the same in both launches: their allocations match in size
/// and shape, and their arguments see the same parts. Addresses are the driver's choice.
pub(super) fn has_same_layout([first, second]: &[Launch; 2]) -> bool {
    let forms = first.allocations.iter().map(size_and_shape);
    forms.eq(second.allocations.iter().map(size_and_shape))
        && memory_arguments(first).eq(memory_arguments(second))
}

fn size_and_shape(allocation: &Allocation) -> (u64, Option<&ImageShape>) {
    match &allocation.storage {
        Storage::Image { shape } => (allocation.size, Some(shape)),
        Storage::Buffer | Storage::Addressed { .. } => (allocation.size, None),
    }
}

/// Returns the value of each argument that leads to memory, and `None` for each other one.
fn memory_arguments(launch: &Launch) -> impl Iterator<Item = Option<&Value>> {
    launch.arguments.iter().map(|argument| {
        let is_memory = argument.value.memory_range(&launch.allocations).is_some();
        is_memory.then_some(&argument.value)
    })
}

/// Returns the arguments that were set to different values.
pub(super) fn changed_values(
    [first, second]: &[Launch; 2],
    checks: &[Check],
) -> Vec<InputDifference> {
    let arguments = first.arguments.iter().zip(&second.arguments);
    let changes = arguments
        .zip(checks)
        .filter_map(|((first, second), check)| {
            let differing = match (&first.value, &second.value) {
                // Applications fit local memory to the local size, and that to the device.
                (Value::Local { .. }, Value::Local { .. }) => return None,
                (first, second) if first == second => return None,
                (Value::Bytes { bytes: first }, Value::Bytes { bytes: second })
                    if first.len() == second.len() =>
                {
                    Some(differing_bytes([first, second], check)).filter(|it| !it.is_empty())?
                }
                _ => Vec::new(),
            };
            Some(InputDifference {
                name: check.name.clone(),
                start: differing.first().copied().unwrap_or(0),
                end: differing.last().map_or(0, |last| last + 1),
                bytes: Some(differing.len() as u64),
                changed: Some(false),
                origin: Origin::of_kind(OriginKind::Argument),
            })
        });
    changes.collect()
}

/// Returns where two values of one size differ. Their padding does not count, which hosts leave
/// unset.
fn differing_bytes([first, second]: [&[u8]; 2], check: &Check) -> Vec<u64> {
    let size = first.len() as u64;
    let mut is_counted = vec![true; first.len()];
    let data_type = check.data_type.as_ref().filter(|it| it.size() == size);
    let data_type = data_type.filter(|_| check.padding != Padding::Compared);
    for leaf in data_type.map(plan::padding_of).unwrap_or_default() {
        for start in (0..leaf.occurrences()).map(|it| leaf.offset_of(it) as usize) {
            is_counted[start..][..leaf.size as usize].fill(false);
        }
    }
    let differs = |&byte: &usize| is_counted[byte] && first[byte] != second[byte];
    (0..first.len())
        .filter(differs)
        .map(|it| it as u64)
        .collect()
}

/// Returns whether both launches ran the same work-items, however those were grouped.
pub(super) fn has_same_work_items([first, second]: &[Launch; 2]) -> bool {
    first.work.global == second.work.global && global_offset(first) == global_offset(second)
}

/// Returns the global offset, unless it is all zeros, which is the same as having none.
fn global_offset(launch: &Launch) -> Option<&[u64]> {
    let offset = launch.work.offset.as_deref()?;
    offset.iter().any(|&start| start > 0).then_some(offset)
}

/// Returns what may explain different outputs, although it does not count as a different input.
pub(super) fn notes([first, second]: &[Launch; 2]) -> Vec<Note> {
    let doubts = first.doubts.iter().chain(&second.doubts);
    let mut notes: Vec<Note> = doubts.cloned().map(Note::Doubt).collect();
    if first.work.local != second.work.local {
        notes.push(Note::LocalSizes([first.work.clone(), second.work.clone()]));
    }
    if first.program != second.program {
        let keys = [first.program.clone(), second.program.clone()];
        notes.push(Note::Programs(keys));
    }
    notes
}

/// Returns a note if the launches' programs were built with different options.
pub(super) fn note_on_options(
    inputs: [&Input; 2],
    pair: &[Launch; 2],
) -> Result<Option<Note>, bundle::Error> {
    if pair[0].program == pair[1].program {
        return Ok(None);
    }
    let options_of = |side: usize| -> Result<String, bundle::Error> {
        let program = inputs[side].bundle.program(&pair[side].program)?;
        Ok(program.options.unwrap_or_default())
    };
    let options = [options_of(0)?, options_of(1)?];
    Ok((options[0] != options[1]).then_some(Note::BuildOptions(options)))
}
