//! The words for an argument's value, such as `buffer of 4.00 KiB, changed`.

use crate::ui;
use clreplay_engine::internal::compare::Change;
use clreplay_format::enums;
use clreplay_format::launch::{Launch, Value, sizes};
use clreplay_format::signature::{Parameter, Space};

/// A value of unknown type is shown in hex, in groups of this many bytes.
const BYTES_PER_GROUP: usize = 4;
const SHOWN_GROUPS: usize = 8;

/// Describes the value of one of a launch's arguments.
pub fn describe(launch: &Launch, value: &Value, parameter: &Parameter, change: Change) -> String {
    let mut text = kind_and_size(launch, value, parameter);
    let Some((index, bytes)) = value.memory_range(&launch.allocations) else {
        return text;
    };

    // Its place matters if another argument, or a pointer, can lead to the same memory.
    let allocation = &launch.allocations[index];
    let has_address = allocation.storage.address().is_some();
    if has_address || count_leading_to(launch, index) > 1 {
        let offset = match value {
            Value::Pointer { offset, .. } => *offset,
            _ => bytes.start,
        };
        text += &format!(", at memory{index}+{offset}");
    }
    text + match change {
        Change::No => "",
        Change::Perhaps => ", perhaps changed",
        Change::Yes => ", changed",
    }
}

/// Returns how many of a launch's arguments lead to the allocation with this index.
pub fn count_leading_to(launch: &Launch, allocation: usize) -> usize {
    let arguments = launch.arguments.iter();
    arguments
        .filter_map(|argument| argument.value.memory_range(&launch.allocations))
        .filter(|(index, _)| *index == allocation)
        .count()
}

fn kind_and_size(launch: &Launch, value: &Value, parameter: &Parameter) -> String {
    match value {
        Value::Bytes { bytes } => match parameter.element {
            Some(element) if element.size() == bytes.len() => element.show(bytes),
            _ => in_hex(bytes),
        },
        Value::Local { size } => format!("{} of local memory", ui::size(*size)),
        // The application sets both by the same call.
        Value::Null if parameter.space == Space::Local => "8 B of local memory".into(),
        Value::Null => "NULL".into(),
        Value::Buffer { size, .. } => format!("buffer of {}", ui::size(*size)),
        Value::Pointer { allocation, .. } => {
            let size = launch.allocations[*allocation].size;
            format!("pointer into {}", ui::size(size))
        }
        Value::Image { shape, .. } => {
            let region = sizes(&shape.region);
            let size = region.trim_end_matches("x1");
            format!("image of {size} ({})", shape.format_name())
        }
        Value::Sampler {
            normalized,
            addressing,
            filter,
        } => {
            let negation = if *normalized { "" } else { "not " };
            let addressing = addressing_name(*addressing);
            let filter = filter_name(*filter);
            format!("sampler ({negation}normalized, {addressing}, {filter})")
        }
        Value::Missing => "not recorded".into(),
    }
}

fn in_hex(bytes: &[u8]) -> String {
    let groups = bytes.chunks(BYTES_PER_GROUP).map(|group| {
        let digits = group.iter().map(|byte| format!("{byte:02x}"));
        ui::join(digits, "")
    });
    let groups = ui::join_truncated(groups, SHOWN_GROUPS);
    format!("{}: {groups}", ui::count(bytes.len(), "byte"))
}

fn addressing_name(mode: u32) -> &'static str {
    match enums::name(mode.into()) {
        Some("CL_ADDRESS_NONE") => "no addressing",
        Some("CL_ADDRESS_CLAMP_TO_EDGE") => "clamp to edge",
        Some("CL_ADDRESS_CLAMP") => "clamp",
        Some("CL_ADDRESS_REPEAT") => "repeat",
        Some("CL_ADDRESS_MIRRORED_REPEAT") => "mirrored repeat",
        _ => "unknown",
    }
}

fn filter_name(mode: u32) -> &'static str {
    match enums::name(mode.into()) {
        Some("CL_FILTER_NEAREST") => "nearest",
        Some("CL_FILTER_LINEAR") => "linear",
        _ => "unknown",
    }
}
