//! How far the type of each pointer reaches, and the parts that this makes of an area.
//!
//! Nothing records where an array ends, so it is taken to end at the next known pointer into its
//! allocation. Where that pointer may as well lead to a field of the array, no type is taken.

use super::area::Area;
use super::inputs::Address;
use super::pointers::Leads;
use super::typing::{Padding, is_same_type};
use clreplay_format::launch::Launch;
use clreplay_format::types::{DataType, Kind, LeafKind};
use std::collections::BTreeMap;
use std::ops::Range;

/// The memory that a pointer leads to.
#[derive(Clone, Debug)]
pub(super) struct Extent {
    pub bytes: Range<u64>,
    /// The type of its elements, or `None` for bytes.
    pub data_type: Option<DataType>,
    /// Whether pointers disagree on the type.
    is_disputed: bool,
    /// Whether it is a field of the element before it, and so no part of its own.
    is_field: bool,
    /// The place of the pointer, if that is in a by-value argument.
    path: Option<String>,
}

/// The extents of a launch, by where they start.
pub(super) type Extents = BTreeMap<Address, Extent>;

pub(super) fn of(launch: &Launch, leads: Leads) -> Extents {
    let mut extents = Extents::new();
    let mut open: Option<Address> = None;
    for (start, lead) in leads {
        let end = launch.allocations[start.allocation].size;
        let mut extent = Extent {
            bytes: start.offset..end,
            data_type: lead.data_type,
            is_disputed: lead.is_disputed,
            is_field: false,
            path: lead.path,
        };
        let open_here = open.filter(|it| it.allocation == start.allocation);
        if let Some(previous) = open_here.and_then(|it| extents.get_mut(&it)) {
            previous.end_at(&mut extent);
        }
        if !extent.is_field {
            open = Some(start);
        }
        extents.insert(start, extent);
    }
    extents
}

impl Extent {
    /// Ends it where the next starts, unless that is one of its fields.
    fn end_at(&mut self, next: &mut Extent) {
        let distance = next.bytes.start - self.bytes.start;
        if let Some(own) = &self.data_type {
            let is_in_first_element = distance < own.size();
            let theirs = next.data_type.as_ref();
            let may_be_field = theirs.is_none_or(|it| has_field_at(own, distance % own.size(), it));
            if is_in_first_element && may_be_field {
                let end = next.bytes.start + theirs.map_or(1, DataType::size);
                next.bytes.end = next.bytes.end.min(end);
                next.is_field = true;
                return;
            }
            if may_be_field && !is_all_one_scalar(own) {
                next.data_type = None;
            } else if is_in_first_element {
                self.dispute();
                next.dispute();
            }
        }
        self.bytes.end = next.bytes.start;
    }

    fn dispute(&mut self) {
        self.data_type = None;
        self.is_disputed = true;
    }

    /// Returns whether it says something else of its bytes than the type of an argument does.
    fn contradicts(&self, area: &Area) -> bool {
        let distance = self.bytes.start - area.view.offset;
        match (&self.data_type, &area.data_type) {
            (Some(own), Some(theirs)) => {
                let is_element = is_same_type(own, theirs) && distance.is_multiple_of(own.size());
                !is_element && !has_field_at(theirs, distance % theirs.size(), own)
            }
            (Some(_), None) => true,
            (None, _) => self.is_disputed && distance > 0,
        }
    }

    /// Takes in the next extent, if that only goes on with the same elements, as in a list.
    fn absorb(&mut self, next: &Extent) -> bool {
        let length = self.bytes.end - self.bytes.start;
        let goes_on = match (&self.data_type, &next.data_type) {
            (Some(own), Some(theirs)) => {
                is_same_type(own, theirs) && length.is_multiple_of(own.size())
            }
            (own, theirs) => own.is_none() && theirs.is_none(),
        };
        let is_absorbed = goes_on && self.path.is_none() && next.path.is_none();
        if is_absorbed {
            self.bytes.end = next.bytes.end;
        }
        is_absorbed
    }
}

/// Gives the types of the extents to an area that no argument sees, or to that of a pointer.
pub(super) fn apply(extents: &Extents, area: &mut Area) {
    let bytes = area.positions();
    let allocation = area.view.allocation;
    let [start, end] = [bytes.start, bytes.end].map(|offset| Address { allocation, offset });
    let within = extents.range(start..end).map(|(_, extent)| extent);
    let within = within.filter(|extent| !extent.is_field);

    let mut joined: Vec<Extent> = Vec::new();
    for extent in within.skip_while(|extent| !extent.contradicts(area)) {
        if !joined.last_mut().is_some_and(|last| last.absorb(extent)) {
            joined.push(extent.clone());
        }
    }
    for extent in joined {
        let covered = extent.bytes.start..extent.bytes.end.min(bytes.end);
        let is_whole = covered == bytes;
        let mut part = area.part_at(covered, extent.data_type, Padding::Compared);
        if is_whole {
            area.data_type.clone_from(&part.data_type);
            part.name.clone_from(&area.name);
        }
        if let Some(path) = extent.path.filter(|_| area.view.argument.is_none()) {
            part.name = path;
        }
        area.put(part);
    }
}

/// Returns whether a member, an element or a lane of the `wanted` type starts at an offset in a
/// type.
fn has_field_at(whole: &DataType, offset: u64, wanted: &DataType) -> bool {
    let is_or_has = |part: &DataType, offset: u64| {
        (offset == 0 && is_same_type(part, wanted)) || has_field_at(part, offset, wanted)
    };
    match whole.kind() {
        Kind::Number(element) => wanted.element().is_some_and(|lane| {
            let is_lane = lane.scalar == element.scalar && lane.lanes < element.lanes;
            is_lane && offset.is_multiple_of(wanted.size())
        }),
        Kind::Array { element, .. } => is_or_has(&element, offset % element.size().max(1)),
        Kind::Struct(members) | Kind::Union(members) => members.iter().any(|member| {
            let bytes = member.offset..member.offset + member.of_type.size();
            bytes.contains(&offset) && is_or_has(&member.of_type, offset - member.offset)
        }),
        Kind::Pointer { .. } | Kind::Opaque => false,
    }
}

/// Returns whether every value in a type is of one scalar type.
fn is_all_one_scalar(data_type: &DataType) -> bool {
    let leaves = data_type.leaves();
    let mut scalars = leaves.iter().map(|leaf| match leaf.kind {
        LeafKind::Number(element) => Some(element.scalar),
        LeafKind::Pointer(_) | LeafKind::Opaque => None,
    });
    let first = scalars.next().flatten();
    first.is_some() && scalars.all(|scalar| scalar == first)
}
