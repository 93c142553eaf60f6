//! What a launch takes some bytes for: the way from an offset back to a name and a type.

use crate::places::{Area, Part, lane_name};
use clreplay_format::types::{DataType, Kind};
use std::ops::Range;

/// An element, or a member or a lane of one.
struct Found {
    name: String,
    /// Where it lies in its allocation.
    bytes: Range<u64>,
}

/// Returns the place of the least value that holds these bytes of an allocation, such as
/// `bodies[17].mass`. If no element holds them all, it is that of the first.
pub(crate) fn name_of(areas: &[Area], allocation: usize, bytes: &Range<u64>) -> Option<String> {
    Some(least_around(areas, allocation, bytes)?.name)
}

/// Returns the bytes of the scalar that one byte of an allocation belongs to. A byte of unknown
/// type stands alone.
pub(crate) fn scalar_at(areas: &[Area], allocation: usize, byte: u64) -> Range<u64> {
    let alone = byte..byte + 1;
    least_around(areas, allocation, &alone).map_or(alone, |found| found.bytes)
}

fn least_around(areas: &[Area], allocation: usize, wanted: &Range<u64>) -> Option<Found> {
    let mut in_allocation = areas.iter().filter(|it| it.view.allocation == allocation);
    let (part, element) = in_allocation.find_map(|area| element_at(area, wanted.start))?;
    let item = part.item(element);
    let mut found = Found {
        name: item.name,
        bytes: item.offset..item.offset + part.element_size(),
    };

    let mut data_type = part.data_type.clone();
    while let Some(outer) = data_type
        && let Some(inner) = Inner::at(&outer, wanted.start - found.bytes.start)
        && found.bytes.start + inner.bytes.end >= wanted.end
    {
        found.name += &inner.suffix;
        found.bytes = found.bytes.start + inner.bytes.start..found.bytes.start + inner.bytes.end;
        data_type = inner.data_type;
    }
    Some(found)
}

/// Returns the part of an area that holds a byte of its allocation, and the element of that part.
fn element_at(area: &Area, byte: u64) -> Option<(&Part, u64)> {
    let view = &area.view;
    let distance = byte.checked_sub(view.offset)?;
    if distance.checked_rem(view.row_pitch)? >= view.row_bytes {
        return None;
    }
    let position = view.offset + view.packed_offset_of(byte);
    let before = (area.parts).partition_point(|part| part.positions().end <= position);
    let part = area.parts.get(before)?;
    Some((part, (position - part.view.offset) / part.element_size()))
}

/// A member, an element or a lane of some type.
struct Inner {
    /// What it adds to a name, such as `.mass` or `[3]`.
    suffix: String,
    /// Where it lies in the type.
    bytes: Range<u64>,
    /// Its own type, unless it is a lane or padding.
    data_type: Option<DataType>,
}

impl Inner {
    /// Returns the one that holds a byte of a type, if that has parts. Of a union it is the first.
    fn at(outer: &DataType, byte: u64) -> Option<Inner> {
        let (suffix, start, size, data_type) = match outer.kind() {
            Kind::Number(vector) if vector.lanes > 1 => {
                let size = vector.scalar.size() as u64;
                let lane = u8::try_from(byte / size).ok()?;
                let suffix = format!(".{}", lane_name(lane, vector.lanes));
                (suffix, u64::from(lane) * size, size, None)
            }
            Kind::Array { element, .. } => {
                let size = element.size();
                let index = byte.checked_div(size)?;
                (format!("[{index}]"), index * size, size, Some(element))
            }
            Kind::Struct(members) | Kind::Union(members) => {
                let mut members = members.into_iter();
                match members.find(|it| (it.offset..it.offset + it.of_type.size()).contains(&byte))
                {
                    Some(it) => {
                        let size = it.of_type.size();
                        (format!(".{}", it.name), it.offset, size, Some(it.of_type))
                    }
                    None => (String::new(), byte, 1, None),
                }
            }
            Kind::Opaque => (String::new(), byte, 1, None),
            Kind::Number(_) | Kind::Pointer { .. } => return None,
        };
        Some(Inner {
            suffix,
            bytes: start..start + size,
            data_type,
        })
    }
}
