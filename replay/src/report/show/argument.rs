//! The words for an argument's type and value, such as `real* (float)` and
//! `buffer of 4.00 KiB, changed`.

use super::value::{self, BYTES_PER_GROUP};
use crate::ui;
use clreplay_engine::internal::compare::Change;
use clreplay_engine::internal::places::{MemoryMap, Part};
use clreplay_engine::internal::values::Listing;
use clreplay_format::enums;
use clreplay_format::launch::{Launch, Value, sizes};
use clreplay_format::signature::{Parameter, Signature, Space};

/// How many groups of bytes are shown of a value of unknown type.
const SHOWN_GROUPS: usize = 8;
/// How many fields are shown of a struct that is passed by value.
const SHOWN_FIELDS: usize = 8;

/// A launch, with all that is said of its arguments.
pub struct Arguments<'a> {
    pub launch: &'a Launch,
    pub signature: &'a Signature,
    pub map: &'a MemoryMap<'a>,
    pub listing: Listing<'a>,
    /// Whether the launch changed each argument.
    pub changes: Vec<Change>,
}

impl Arguments<'_> {
    /// Returns a row for each argument: its index, name, type and value.
    pub(super) fn table(&self) -> String {
        let mut rows = Vec::new();
        for (index, parameter) in self.signature.iter().enumerate() {
            let value = &self.launch.arguments[index].value;
            let untyped = || describe(self.launch, value, parameter, self.changes[index]);
            rows.push(vec![
                format!("  {index}"),
                ui::escape(&parameter.name),
                ui::escape(self.type_name(index)),
                ui::escape(self.typed_value(index).unwrap_or_else(untyped)),
            ]);
        }
        ui::table(&rows)
    }

    /// Returns the part that an argument starts with, if it has memory or is passed by value.
    fn first_part(&self, argument: usize) -> Option<&Part> {
        let in_memory = self
            .map
            .areas()
            .iter()
            .filter_map(|area| area.parts.first());
        let mut parts = self.map.values().iter().chain(in_memory);
        parts.find(|part| part.view.argument == Some(argument))
    }

    /// Words an argument's type as it is declared, and as it is known where that tells more.
    fn type_name(&self, argument: usize) -> String {
        let parameter = &self.signature[argument];
        let declared = &parameter.type_name;
        let known = match self.first_part(argument) {
            Some(part) => part.data_type.as_ref(),
            None => parameter.data_type.as_ref(),
        };
        let value = &self.launch.arguments[argument].value;
        let Some(known) = known.filter(|_| !matches!(value, Value::Image { .. })) else {
            return declared.clone();
        };

        if declared.is_empty() {
            let is_by_value = matches!(value, Value::Bytes { .. });
            return format!("{known}{}", if is_by_value { "" } else { "*" });
        }
        let pointee = declared.strip_suffix('*').unwrap_or(declared);
        let is_same_number = known.element().is_some_and(|it| pointee.parse() == Ok(it));
        if is_same_number || pointee == known.to_string() {
            return declared.clone();
        }
        format!("{declared} ({known})")
    }

    /// Words a by-value argument whose type is known: `1.5`, or `{mass = 1.5, cell = 7}`.
    fn typed_value(&self, argument: usize) -> Option<String> {
        let mut values = self.map.values().iter();
        let part = values.find(|part| part.view.argument == Some(argument))?;
        let mut whole = None;
        let mut fields = Vec::new();
        self.listing.each_field(part, |name, value| {
            let value = value::describe(value);
            match name.trim_start_matches('.') {
                "" => whole = Some(value),
                name => fields.push(format!("{name} = {value}")),
            }
        });
        if fields.is_empty() {
            return whole;
        }
        Some(format!("{{{}}}", ui::join_truncated(fields, SHOWN_FIELDS)))
    }
}

/// Describes an argument that leads to memory, or has no typed value.
fn describe(launch: &Launch, value: &Value, parameter: &Parameter, change: Change) -> String {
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
        Value::Bytes { bytes } => in_hex(bytes),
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
    let groups = bytes.chunks(BYTES_PER_GROUP).map(value::in_hex);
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
