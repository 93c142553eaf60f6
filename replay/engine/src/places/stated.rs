//! The types that a user states, and what stating one does to the map.

use super::area::Area;
use super::error::PlaceError;
use super::inputs::Address;
use super::map::MemoryMap;
use super::resolve::LastPointer;
use super::retype;
use super::scope::Excess;
use super::selected::Selected;
use super::syntax::Place;
use super::typing::{Padding, Typing};
use crate::ranges;
use clreplay_format::element::{Element, UnknownType};
use clreplay_format::launch::Launch;
use clreplay_format::signature::Signature;
use clreplay_format::types::{DataType, Types};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

/// The words that may stand before the name of a type.
const TAGS: [&str; 3] = ["struct ", "union ", "enum "];

/// A type as a user gives it.
#[derive(Clone, Debug, PartialEq)]
pub enum StatedType {
    /// One of OpenCL's scalars or vectors.
    Element(Element),
    /// A struct or a typedef of the program.
    Named(String),
}

impl StatedType {
    /// Returns the type, looking a name up in these tables.
    pub(crate) fn among(&self, tables: &[Arc<Types>]) -> Result<DataType, PlaceError> {
        let wanted = match self {
            StatedType::Element(element) => return Ok(DataType::of_element(*element)),
            StatedType::Named(wanted) => wanted,
        };
        let all = tables.iter().flat_map(|types| {
            (0..types.table.len()).map(|index| DataType::new(types.clone(), index))
        });
        let named: Vec<_> = all
            .filter(|it| it.size() > 0 && it.name().is_some())
            .collect();
        // A typedef and a struct's tag may be the same word for different types.
        let exact = named.iter().find(|it| it.name() == Some(wanted));
        let has_word = |it: &&DataType| it.name().map(without_tag) == Some(without_tag(wanted));
        let found = exact.or_else(|| named.iter().find(has_word));
        found.cloned().ok_or_else(|| {
            let names: BTreeSet<&str> = named.iter().filter_map(DataType::name).collect();
            PlaceError::NoSuchType {
                wanted: wanted.clone(),
                names: names.into_iter().map(String::from).collect(),
            }
        })
    }

    /// Returns the word that a program must have if it defines the type.
    pub(crate) fn own_word(&self) -> Option<&str> {
        match self {
            StatedType::Element(_) => None,
            StatedType::Named(name) => Some(without_tag(name)),
        }
    }
}

impl FromStr for StatedType {
    type Err = UnknownType;

    fn from_str(text: &str) -> Result<StatedType, UnknownType> {
        let word = without_tag(text);
        let starts_as_name = word.starts_with(|it: char| it.is_alphabetic() || it == '_');
        let is_name = starts_as_name && !word.ends_with(['*', ']']);
        match text.parse() {
            Ok(element) => Ok(StatedType::Element(element)),
            Err(_) if is_name => Ok(StatedType::Named(text.into())),
            Err(error) => Err(error),
        }
    }
}

fn without_tag(name: &str) -> &str {
    let word = TAGS.iter().find_map(|tag| name.strip_prefix(tag));
    word.unwrap_or(name).trim_start()
}

/// Returns the tables in which the types of a launch's program are named.
pub(crate) fn tables_of(launch: &Launch, signature: &Signature) -> Vec<Arc<Types>> {
    let of_parameters = signature.iter().filter_map(|it| it.data_type.as_ref());
    let of_parameters = of_parameters.map(|data_type| data_type.table_and_index().0);
    let mut tables: Vec<_> = of_parameters.chain(&launch.types).cloned().collect();
    tables.dedup_by(|one, other| Arc::ptr_eq(one, other));
    tables
}

impl MemoryMap<'_> {
    /// Gives a type to what a place names, in place of any that it has. After an error, the map is
    /// as it was.
    pub(crate) fn state(
        &mut self,
        place: &Place,
        data_type: &DataType,
        excess: Excess,
    ) -> Result<(), PlaceError> {
        let found = self.select_with(place, LastPointer::Followed, excess)?;
        let (ranges, fields): (Vec<_>, Vec<_>) = found.iter().partition(|it| it.path.is_empty());
        let mut retyped = Vec::new();
        for field in fields {
            refuse_image(field)?;
            retyped.push((field, retype::with_field(field, data_type)?));
        }
        let ranges = self.ranges_by_area(&ranges, data_type)?;

        for (field, whole) in retyped {
            self.retype_elements(field, whole);
        }
        for (area, stated) in ranges {
            if !place.ends_with_indices() {
                self.retype_extents(area, &stated.positions, data_type);
            }
            if stated.is_whole_area {
                self.retype_area(area, data_type);
                continue;
            }
            let area = &mut self.areas[area];
            for bytes in stated.positions {
                area.put(area.part_at(bytes, Some(data_type.clone()), Padding::Ignored));
            }
        }
        Ok(())
    }

    /// Gives an argument its own type again, which overrides those of its parts.
    pub(crate) fn restate_argument(&mut self, argument: usize, typing: &Typing) {
        let mut areas = self.areas.iter_mut();
        if let Some(area) = areas.find(|area| area.view.argument == Some(argument)) {
            area.set_type(typing);
        }
    }

    /// Joins what was found in each area, and fails unless some of it has room for the type.
    fn ranges_by_area(
        &self,
        found: &[&Selected],
        data_type: &DataType,
    ) -> Result<BTreeMap<usize, Stated>, PlaceError> {
        let mut by_area: BTreeMap<usize, Stated> = BTreeMap::new();
        for selected in found {
            refuse_image(selected)?;
            let stated = by_area.entry(self.compared_area(selected)?.0).or_default();
            stated.positions.extend_from_slice(&selected.positions);
            stated.is_whole_area = selected.is_whole_area;
        }
        let mut longest = 0;
        for stated in by_area.values_mut() {
            stated.positions = ranges::merge(std::mem::take(&mut stated.positions));
            let lengths = stated.positions.iter().map(|it| it.end - it.start);
            longest = lengths.fold(longest, u64::max);
        }
        match found.first() {
            Some(first) if longest < data_type.size() => Err(PlaceError::TypeDoesNotFit {
                label: format!("that range of {}", first.label),
                bytes: longest,
                type_name: data_type.to_string(),
                size: data_type.size(),
            }),
            _ => Ok(by_area),
        }
    }

    /// Returns the indices of the area and the part of what was found, unless it is passed by
    /// value.
    pub(crate) fn compared_area(&self, selected: &Selected) -> Result<(usize, usize), PlaceError> {
        selected
            .area_and_part
            .ok_or_else(|| PlaceError::NotCompared {
                label: selected.label.clone(),
                names: self.memory_names(),
            })
    }

    /// Gives the elements that hold a field another type of the same size.
    fn retype_elements(&mut self, field: &Selected, whole: DataType) {
        let part = &field.part;
        let Some((area, _)) = field.area_and_part else {
            let values = self.values.iter_mut();
            for value in values.filter(|it| it.view.argument == part.view.argument) {
                value.data_type = Some(whole.clone());
            }
            return;
        };
        let area = &mut self.areas[area];
        let position = |element: u64| part.view.offset + element * whole.size();
        for elements in field.elements().ranges() {
            let bytes = position(elements.start)..position(elements.end);
            let new = area.part_at(bytes, Some(whole.clone()), part.padding);
            area.put(area.named_as(part, new));
        }
    }

    /// Makes an index after each pointer that leads to the start of these ranges count the type.
    fn retype_extents(&mut self, area: usize, ranges: &[Range<u64>], data_type: &DataType) {
        let allocation = self.areas[area].view.allocation;
        for bytes in ranges {
            let [start, end] =
                [bytes.start, bytes.end].map(|offset| Address { allocation, offset });
            for (_, extent) in self.extents.range_mut(start..end) {
                extent.data_type = Some(data_type.clone());
            }
        }
    }

    /// Gives a type to a whole area that no argument sees. As with an argument, a scalar or a
    /// vector becomes its unit, and bytes that fill no element become an area of their own.
    fn retype_area(&mut self, index: usize, data_type: &DataType) {
        let area = &mut self.areas[index];
        let element = data_type.element();
        let bytes = area.positions();
        area.view.row_bytes -= area.view.row_bytes % element.map_or(1, Element::size) as u64;
        area.set_type(&Typing {
            element,
            data_type: Some(data_type.clone()),
            padding: Padding::Ignored,
            is_stated: true,
        });
        let rest = area.positions().end..bytes.end;
        if !rest.is_empty() {
            let allocation = area.view.allocation;
            self.areas_by_allocation[allocation].push(self.areas.len());
            let rest = Area::of_unseen(self.launch, allocation, rest);
            self.areas.push(rest);
        }
    }
}

/// What a place names in one area.
#[derive(Default)]
struct Stated {
    positions: Vec<Range<u64>>,
    is_whole_area: bool,
}

fn refuse_image(selected: &Selected) -> Result<(), PlaceError> {
    match selected.part.view.shape {
        Some(_) => Err(PlaceError::TypeInImage(selected.part.name.clone())),
        None => Ok(()),
    }
}
