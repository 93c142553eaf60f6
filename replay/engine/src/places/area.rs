//! The areas of a launch's memory, and the parts of one type that each consists of.
//!
//! **Every byte of every allocation lies in at least one area.** A byte that several arguments see
//! lies in an area of each.
//!
//! A *position* is an offset in the allocation, counted as if an image's rows had no gaps between
//! them.

use super::syntax::MEMORY;
use super::typing::{Padding, Typing, is_element};
use crate::ranges;
use clreplay_format::element::Element;
use clreplay_format::launch::{Launch, Value};
use clreplay_format::types::{DataType, Kind};
use clreplay_format::view::View;
use std::ops::Range;

/// The memory of one argument, or some that no argument sees.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Area {
    /// The argument's name, or else one such as `memory1` or `memory1+64`.
    pub name: String,
    /// Where it lies. Each row is a whole number of `element`s.
    pub view: View,
    /// The unit in which rules and reports count it, or `None` for bytes.
    pub element: Option<Element>,
    /// Its parts, in order and without gaps. Most areas have one.
    pub parts: Vec<Part>,
    /// The type that an index after its name counts, or `None` for bytes.
    pub(super) data_type: Option<DataType>,
    padding: Padding,
    /// Whether the user gave a type to all of it.
    pub(super) is_stated: bool,
}

/// Elements of one type that follow each other.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// The place that its elements are numbered from: `bodies`, `pool+4096` or `arg0.field1`.
    /// Where a range has another type, the parts on both sides of it have one name.
    pub name: String,
    /// The number of its first element.
    pub first_index: u64,
    /// Where it lies. Each row is a whole number of elements.
    pub view: View,
    /// The type of its elements, or `None` for bytes.
    pub data_type: Option<DataType>,
    /// What becomes of the padding in them.
    pub padding: Padding,
}

/// Returns the positions of a view's bytes.
pub(super) fn positions(view: &View) -> Range<u64> {
    view.offset..view.offset + view.bytes()
}

impl Part {
    /// Returns the bytes in one element.
    pub fn element_size(&self) -> u64 {
        self.data_type.as_ref().map_or(1, DataType::size)
    }

    /// Returns how many elements it has.
    pub fn elements(&self) -> u64 {
        self.view.bytes() / self.element_size()
    }

    pub(crate) fn positions(&self) -> Range<u64> {
        positions(&self.view)
    }
}

impl Area {
    /// Returns an area for each memory argument, and then areas for the bytes that those leave out.
    pub(super) fn all_of(launch: &Launch, arguments: &[(String, Typing)]) -> Vec<Area> {
        let mut areas = Vec::new();
        let mut covered = vec![Vec::new(); launch.allocations.len()];
        for view in View::of_arguments(launch) {
            let argument = view.argument.expect("it is the view of an argument");
            let (name, typing) = &arguments[argument];
            let view = whole_elements(launch, argument, view, typing.element);
            covered[view.allocation].extend(view.ranges());
            areas.push(Area::new(name.clone(), view, typing));
        }
        for (allocation, covered) in covered.into_iter().enumerate() {
            let whole = 0..launch.allocations[allocation].size;
            for bytes in ranges::subtract(whole, covered) {
                areas.push(Area::of_unseen(launch, allocation, bytes));
            }
        }
        areas
    }

    /// Returns an area for bytes that no argument sees.
    pub(super) fn of_unseen(launch: &Launch, allocation: usize, bytes: Range<u64>) -> Area {
        let name = if bytes == (0..launch.allocations[allocation].size) {
            format!("{MEMORY}{allocation}")
        } else {
            format!("{MEMORY}{allocation}+{}", bytes.start)
        };
        let view = View::linear(None, allocation, bytes);
        Area::new(name, view, &Typing::default())
    }

    fn new(name: String, view: View, typing: &Typing) -> Area {
        let mut area = Area {
            name,
            view,
            element: None,
            parts: Vec::new(),
            data_type: None,
            padding: typing.padding,
            is_stated: false,
        };
        area.set_type(typing);
        area
    }

    /// Gives all of it one type.
    pub(super) fn set_type(&mut self, typing: &Typing) {
        self.element = typing.element;
        self.data_type.clone_from(&typing.data_type);
        self.padding = typing.padding;
        self.is_stated = typing.is_stated;
        let whole = Part {
            name: self.name.clone(),
            first_index: 0,
            view: self.view.clone(),
            data_type: typing.data_type.clone(),
            padding: typing.padding,
        };
        self.parts = self.with_leftover(whole);
    }

    /// Leaves all but its first element without a type.
    pub(super) fn keep_first_element(&mut self) {
        let bytes = self.positions();
        self.put(self.untyped(bytes.start + self.parts[0].element_size()..bytes.end));
    }

    /// Returns the type that it has as a whole.
    pub(crate) fn typing(&self) -> Typing {
        Typing {
            element: self.element,
            data_type: self.data_type.clone(),
            padding: self.padding,
            is_stated: self.is_stated,
        }
    }

    /// Returns whether `element` tells all that is known of it.
    pub(crate) fn is_plain(&self) -> bool {
        let [part] = &self.parts[..] else {
            return false;
        };
        let Some(data_type) = &part.data_type else {
            return self.data_type.is_none();
        };
        is_element(data_type, self.element) && part.padding == self.padding
    }

    pub(crate) fn positions(&self) -> Range<u64> {
        positions(&self.view)
    }

    /// Returns the name of what starts at a position, such as `pool+4096`.
    pub(super) fn name_at(&self, position: u64) -> String {
        match self.view.argument {
            Some(_) => format!("{}+{}", self.name, position - self.view.offset),
            None => format!("{MEMORY}{}+{position}", self.view.allocation),
        }
    }

    /// Returns the indices of the parts that hold some of these positions.
    pub(super) fn parts_in(&self, positions: &Range<u64>) -> Range<usize> {
        let parts = &self.parts;
        let start = parts.partition_point(|part| part.positions().end <= positions.start);
        let end = parts.partition_point(|part| part.view.offset < positions.end);
        start..end.max(start)
    }

    /// Returns a part that is named by where it starts.
    pub(super) fn part_at(
        &self,
        bytes: Range<u64>,
        data_type: Option<DataType>,
        padding: Padding,
    ) -> Part {
        Part {
            name: self.name_at(bytes.start),
            first_index: 0,
            view: View::linear(self.view.argument, self.view.allocation, bytes),
            data_type,
            padding,
        }
    }

    /// Puts a part in the place of whatever lay in its bytes. The area must not be an image.
    pub(super) fn put(&mut self, new: Part) {
        let bytes = new.positions();
        let replaced = self.parts_in(&bytes);
        let overlapped = &self.parts[replaced.clone()];
        let (Some(first), Some(last)) = (overlapped.first(), overlapped.last()) else {
            return;
        };
        let mut parts = self.remainder(first, first.view.offset..bytes.start);
        parts.extend(self.with_leftover(new));
        parts.extend(self.remainder(last, bytes.end..last.positions().end));
        self.parts.splice(replaced, parts);
    }

    /// Returns what is left of a part in some of its bytes. Where those cut an element, what is
    /// left of that has no type.
    fn remainder(&self, part: &Part, bytes: Range<u64>) -> Vec<Part> {
        let size = part.element_size();
        let skipped = (bytes.start - part.view.offset).div_ceil(size);
        let start = (part.view.offset + skipped * size).min(bytes.end);
        let rest = self.part_at(start..bytes.end, part.data_type.clone(), part.padding);
        let mut parts = vec![self.untyped(bytes.start..start)];
        parts.extend(self.with_leftover(self.named_as(part, rest)));
        parts.retain(|part| part.view.bytes() > 0);
        parts
    }

    /// Returns some elements of a part under the name and the numbers that they have there. An
    /// offset names only the part that starts at it, so the others keep their own.
    pub(super) fn named_as(&self, whole: &Part, mut elements: Part) -> Part {
        if whole.name != self.name_at(whole.view.offset) {
            let skipped = (elements.view.offset - whole.view.offset) / whole.element_size();
            elements.name.clone_from(&whole.name);
            elements.first_index = whole.first_index + skipped;
        }
        elements
    }

    /// Returns the elements that a part has room for, and then any bytes that they leave.
    fn with_leftover(&self, mut part: Part) -> Vec<Part> {
        let bytes = part.positions();
        let Some(data_type) = &part.data_type else {
            return vec![part];
        };
        let typed = typed_bytes(data_type, part.view.bytes());
        if typed == part.view.bytes() {
            return vec![part];
        }
        let leftover = self.untyped(bytes.start + typed..bytes.end);
        if typed == 0 {
            return vec![leftover];
        }
        let elements = bytes.start..bytes.start + typed;
        part.view = View::linear(self.view.argument, self.view.allocation, elements);
        vec![part, leftover]
    }

    fn untyped(&self, bytes: Range<u64>) -> Part {
        self.part_at(bytes, None, Padding::Compared)
    }
}

/// Returns how many of so many bytes are taken for elements of a type.
fn typed_bytes(data_type: &DataType, bytes: u64) -> u64 {
    let size = data_type.size();
    let whole = bytes - bytes % size;
    // What follows a struct with a flexible array is that array, and not another struct. Older code
    // gives such an array one element.
    match length_of_last_array(data_type) {
        Some(0) => whole.min(size),
        Some(1) if whole < bytes => whole.min(size),
        _ => whole,
    }
}

/// Returns the length of the array that a struct ends with.
fn length_of_last_array(data_type: &DataType) -> Option<u64> {
    let Kind::Struct(members) = data_type.kind() else {
        return None;
    };
    let last = &members.last()?.of_type;
    match last.kind() {
        Kind::Array { length, .. } => Some(length),
        _ => length_of_last_array(last),
    }
}

/// Cuts an argument's view down to the whole elements that it sees.
fn whole_elements(
    launch: &Launch,
    argument: usize,
    mut view: View,
    element: Option<Element>,
) -> View {
    // A pointer has no size. If several point into one pool, the memory from the next one on has
    // that pointer's type, and this one's tolerance must not reach it.
    if let Value::Pointer { .. } = launch.arguments[argument].value
        && let Some(next) = next_pointer(launch, &view)
    {
        view.row_bytes = next - view.offset;
    }
    view.row_bytes -= view.row_bytes % element.map_or(1, Element::size) as u64;
    view
}

/// Returns the offset of the first pointer argument that leads further into the same allocation.
fn next_pointer(launch: &Launch, view: &View) -> Option<u64> {
    launch
        .arguments
        .iter()
        .filter_map(|argument| match argument.value {
            Value::Pointer { allocation, offset } if allocation == view.allocation => Some(offset),
            _ => None,
        })
        .filter(|&offset| offset > view.offset)
        .min()
}
