//! Compares how two launches were set up: everything but the contents of their memory.

use super::report::Note;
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

/// Returns the indices of the arguments that were set to different values.
pub(super) fn changed_values([first, second]: &[Launch; 2]) -> impl Iterator<Item = usize> {
    let arguments = first.arguments.iter().zip(&second.arguments);
    arguments
        .enumerate()
        .filter(|(_, (first, second))| match (&first.value, &second.value) {
            // Applications fit local memory to the local size, and that to the device.
            (Value::Local { .. }, Value::Local { .. }) => false,
            (first, second) => first != second,
        })
        .map(|(index, _)| index)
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
