//! Where the padding of a type lies: in the bytes that belong to none of its values.

use crate::ranges;
use clreplay_format::types::{DataType, Kind, Leaf, LeafKind, Repeat, Step};
use std::ops::Range;

/// The most values in a union among which its padding is looked for.
const MAX_VALUES_IN_UNION: u64 = 1 << 12;

/// Returns the padding of a type as opaque leaves, each with the path of what it pads.
pub(crate) fn of(data_type: &DataType) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    find(data_type, 0, &mut Vec::new(), &mut leaves);
    leaves
}

/// Returns the bytes of one occurrence of a leaf that hold its value: all but a fourth lane.
pub(super) fn value_size(leaf: &Leaf) -> u64 {
    match leaf.kind {
        LeafKind::Number(element) => (element.scalar.size() * usize::from(element.lanes)) as u64,
        LeafKind::Pointer(_) | LeafKind::Opaque => leaf.size,
    }
}

fn find(part: &DataType, offset: u64, path: &mut Vec<Step>, found: &mut Vec<Leaf>) {
    if part.size() == 0 {
        return;
    }
    let mut enter = |step: Step, inner: &DataType, offset: u64| {
        path.push(step);
        find(inner, offset, path, found);
        path.pop();
    };
    let used = match part.kind() {
        Kind::Array { element, length } => {
            let stride = element.size();
            return enter(
                Step::Each(Repeat {
                    count: length,
                    stride,
                }),
                &element,
                offset,
            );
        }
        Kind::Struct(members) => {
            let mut used = Vec::new();
            for member in members {
                used.push(member.offset..member.offset + member.of_type.size());
                enter(
                    Step::Member(member.name),
                    &member.of_type,
                    offset + member.offset,
                );
            }
            used
        }
        _ => values_in(part),
    };
    for bytes in ranges::subtract(0..part.size(), used) {
        found.push(Leaf {
            path: path.clone(),
            offset: offset + bytes.start,
            size: bytes.end - bytes.start,
            kind: LeafKind::Opaque,
            is_in_union: false,
        });
    }
}

/// Returns the bytes that hold the values of a union, or of a type without parts. Where there are
/// too many to list, none is returned, so that all may be padding as well.
fn values_in(part: &DataType) -> Vec<Range<u64>> {
    let mut used = Vec::new();
    for leaf in part.leaves() {
        let size = value_size(&leaf);
        let innermost = leaf.repeats().next_back().filter(|it| it.stride == size);
        let adjacent = innermost.map_or(1, |repeat| repeat.count);
        if used.len() as u64 + leaf.occurrences() / adjacent > MAX_VALUES_IN_UNION {
            return Vec::new();
        }
        for occurrence in (0..leaf.occurrences()).step_by(adjacent as usize) {
            let start = leaf.offset_of(occurrence);
            used.push(start..start + adjacent * size);
        }
    }
    used
}
