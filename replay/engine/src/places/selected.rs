//! What a place has been found to name, and the items in that.

use super::area::Part;
use clreplay_format::select::Numbers;
use clreplay_format::types::{DataType, Leaf, Step};
use std::fmt::Write;
use std::ops::Range;

/// The names of the lanes of a vector that has at most four.
const LANE_LETTERS: [&str; 4] = ["x", "y", "z", "w"];

/// What holds some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// The allocation with this index.
    Allocation(usize),
    /// The by-value argument with this index.
    Value(usize),
}

/// Items of one type that a place names, all in one [`Part`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selected {
    /// What holds them.
    pub home: Home,
    /// The type of each, or `None` for a byte.
    pub data_type: Option<DataType>,
    /// Their name without any index, such as `bodies.mass`.
    pub label: String,
    pub(crate) part: Part,
    /// The index of the part's area and its own in that, unless it is a by-value argument.
    pub(crate) area_and_part: Option<(usize, usize)>,
    /// The positions that the place leaves of the part, in order. They may cut an element.
    pub(crate) positions: Vec<Range<u64>>,
    /// The way from each of those elements to the items.
    pub(crate) path: Vec<Hop>,
    /// Whether the place names the whole area, and has no index.
    pub(crate) is_whole_area: bool,
}

/// One step from a type to a part of it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Hop {
    /// To a member, or to a lane of a vector.
    Member { name: String, offset: u64 },
    /// To some elements of an array. Each of them exists.
    Elements { indices: Numbers, stride: u64 },
}

/// One value that a place names. It may be a struct or an array.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Item {
    /// Its own place, such as `bodies[17].mass` or `image[3,4]`.
    pub name: String,
    /// The number of the element that it lies in.
    pub index: u64,
    /// For an image, the pixel's x, its y, and its z or layer.
    pub pixel: Option<[u64; 3]>,
    /// Where it starts in its allocation or value.
    pub offset: u64,
}

impl Selected {
    /// Returns how many items there are.
    pub fn count(&self) -> u64 {
        self.elements().count() * self.items_per_element()
    }

    /// Returns the items, in the order of memory.
    pub fn items(&self) -> impl Iterator<Item = Item> + '_ {
        let runs: Vec<Range<u64>> = self.elements().ranges().collect();
        let per_element = self.items_per_element();
        runs.into_iter()
            .flatten()
            .flat_map(move |element| (0..per_element).map(move |it| self.item(element, it)))
    }

    /// Returns the elements that hold some of its positions, counted from the part's first.
    pub(crate) fn elements(&self) -> Numbers {
        let size = self.part.element_size();
        let element_at = |position: u64| (position - self.part.view.offset) / size;
        let sets: Vec<Numbers> = (self.positions.iter())
            .map(|bytes| (element_at(bytes.start)..=element_at(bytes.end - 1)).into())
            .collect();
        Numbers::union(&sets).unwrap_or_default()
    }

    /// Returns whether another, which the same place names by other types, lies in the same bytes.
    pub(crate) fn has_bytes_of(&self, other: &Selected) -> bool {
        // Whole elements are the bytes at their positions, whatever their size.
        let sizes = |it: &Selected| {
            let item_size = it.data_type.as_ref().map(DataType::size);
            (!it.path.is_empty()).then_some((it.part.element_size(), item_size))
        };
        self.home == other.home
            && self.positions == other.positions
            && self.path == other.path
            && sizes(self) == sizes(other)
    }

    fn items_per_element(&self) -> u64 {
        let count = |hop: &Hop| match hop {
            Hop::Member { .. } => 1,
            Hop::Elements { indices, .. } => indices.count(),
        };
        self.path.iter().map(count).product()
    }

    fn item(&self, element: u64, within: u64) -> Item {
        let mut item = self.part.item(element);
        // A struct that is passed by value is no array.
        if matches!(self.home, Home::Value(_)) && self.part.elements() == 1 {
            item.name.clone_from(&self.part.name);
        }
        let mut per_index = self.items_per_element();
        for hop in &self.path {
            match hop {
                Hop::Member { name, offset } => {
                    let _ = write!(item.name, ".{name}");
                    item.offset += offset;
                }
                Hop::Elements { indices, stride } => {
                    per_index /= indices.count();
                    let index = nth(indices, within / per_index % indices.count());
                    let _ = write!(item.name, "[{index}]");
                    item.offset += index * stride;
                }
            }
        }
        item
    }
}

impl Part {
    /// Returns one of its elements, counted from its first.
    pub(crate) fn item(&self, element: u64) -> Item {
        let view = &self.view;
        let index = self.first_index + element;
        let offset = view.offset_of(element * self.element_size());

        let shape = view.shape.as_ref();
        let shape = shape.filter(|shape| shape.pixel_size == self.element_size());
        let pixel = shape.map(|shape| {
            let [width, height, _] = shape.region;
            [
                index % width,
                index / width % height,
                index / width / height,
            ]
        });
        let name = match pixel {
            Some([x, y, 0]) => format!("{}[{x},{y}]", self.name),
            Some([x, y, z]) => format!("{}[{x},{y},{z}]", self.name),
            None => format!("{}[{index}]", self.name),
        };
        Item {
            name,
            index,
            pixel,
            offset,
        }
    }
}

/// Returns the number that has so many others before it in a set.
fn nth(numbers: &Numbers, mut skipped: u64) -> u64 {
    for range in numbers.ranges() {
        if skipped < range.end - range.start {
            return range.start + skipped;
        }
        skipped -= range.end - range.start;
    }
    unreachable!("the set has that many numbers")
}

/// Returns the place of every occurrence of a leaf in the part with this name: `bodies.cells.mass`.
pub fn field_name(part_name: &str, leaf: &Leaf) -> String {
    let mut name = part_name.to_string();
    for step in &leaf.path {
        if let Step::Member(member) = step {
            let _ = write!(name, ".{member}");
        }
    }
    name
}

/// Returns what reports call a lane of a vector of so many: `x`, or `s0` among more than four.
pub(crate) fn lane_name(lane: u8, lanes: u8) -> String {
    if usize::from(lanes) <= LANE_LETTERS.len() {
        return LANE_LETTERS[usize::from(lane)].into();
    }
    format!("s{lane:x}")
}

/// Returns the lane that OpenCL C calls so, such as `y` or `s1`.
pub(super) fn lane_named(name: &str) -> Option<u8> {
    if let Some(lane) = LANE_LETTERS.iter().position(|&letter| letter == name) {
        return Some(lane as u8);
    }
    let digit = name.strip_prefix(['s', 'S']).filter(|it| it.len() == 1)?;
    u8::from_str_radix(digit, 16).ok()
}
