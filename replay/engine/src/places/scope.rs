//! The memory that the root of a place stands for, and what a first index takes of it.

use super::area::{Area, Part};
use super::error::PlaceError;
use super::inputs::Address;
use super::map::MemoryMap;
use super::syntax::{Place, Step};
use clreplay_format::image::ImageShape;
use clreplay_format::select::Numbers;
use clreplay_format::types::DataType;
use std::ops::Range;

/// What messages call the coordinates of a pixel.
const AXES: [&str; 3] = ["column", "row", "slice"];

/// What becomes of a range of indices that ends past the last element.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Excess {
    /// It is an error.
    Refused,
    /// It takes the elements that there are, if any. That suits a rule for launches of many sizes.
    Clipped,
}

/// The memory that a name stands for.
pub(super) struct Scope {
    label: String,
    /// The indices of the areas that it may lie in.
    pub areas: Vec<usize>,
    pub positions: Range<u64>,
    /// The type that an index counts, or `None` for bytes.
    data_type: Option<DataType>,
    /// The shape, if it is an image.
    shape: Option<ImageShape>,
    /// Whether it is the name of an argument, and nothing more.
    is_argument: bool,
}

impl Scope {
    /// Returns the scope of `pool`, or of `pool+4096`.
    pub fn of_argument(
        map: &MemoryMap,
        area_index: usize,
        offset: Option<u64>,
    ) -> Result<Scope, PlaceError> {
        let area = &map.areas[area_index];
        let whole = Scope {
            label: area.name.clone(),
            areas: vec![area_index],
            positions: area.positions(),
            data_type: area.data_type.clone(),
            shape: area.view.shape.clone(),
            is_argument: true,
        };
        match offset {
            Some(offset) => whole.after(map, offset),
            None => Ok(whole),
        }
    }

    /// Returns the scope of `memory1`, which is the whole allocation, or of `memory1+4096`.
    pub fn of_allocation(
        map: &MemoryMap,
        allocation: usize,
        place: &Place,
    ) -> Result<Scope, PlaceError> {
        let positions = 0..map.launch.allocations[allocation].size;
        let areas = areas_without_gaps(map, allocation);
        let mut own = areas.iter().map(|&index| &map.areas[index]);
        let own = own.find(|area| area.name == place.root);
        let whole = Scope {
            label: place.root.clone(),
            positions,
            data_type: own.and_then(|area| area.data_type.clone()),
            areas,
            shape: None,
            is_argument: false,
        };
        let Some(offset) = place.offset else {
            return Ok(whole);
        };
        let mut scope = whole.after(map, offset)?;
        // A report gives this name to a whole area, which may have several parts.
        let mut areas = scope.areas.iter().map(|&index| &map.areas[index]);
        let named = areas.find(|area| area.name == scope.label);
        if let Some(area) = named.filter(|_| place.steps.is_empty()) {
            scope.positions = area.positions();
        }
        Ok(scope)
    }

    /// Returns the scope of a pointer that leads to `target`, unless that is an allocation's end.
    pub fn of_pointer(map: &MemoryMap, target: Address, label: &str) -> Option<Scope> {
        let size = map.launch.allocations[target.allocation].size;
        let whole = Scope {
            label: label.into(),
            areas: areas_without_gaps(map, target.allocation),
            positions: 0..size,
            data_type: None,
            shape: None,
            is_argument: false,
        };
        let mut scope = whole.after(map, target.offset).ok()?;
        scope.label = label.into();
        if let Some(extent) = map.extents.get(&target) {
            scope.positions = extent.bytes.clone();
            scope.data_type.clone_from(&extent.data_type);
        }
        Some(scope)
    }

    /// Returns the scope of a by-value argument.
    pub fn of_value(value: &Part, offset: Option<u64>) -> Result<Scope, PlaceError> {
        let mut scope = Scope {
            label: value.name.clone(),
            areas: Vec::new(),
            positions: value.positions(),
            data_type: value.data_type.clone(),
            shape: None,
            is_argument: true,
        };
        scope.positions.start = scope.position_after(offset.unwrap_or(0))?;
        Ok(scope)
    }

    /// Returns what lies so many bytes after its start, up to the end of the part there.
    fn after(mut self, map: &MemoryMap, offset: u64) -> Result<Scope, PlaceError> {
        let start = self.position_after(offset)?;
        let holds_start = |&index: &usize| map.areas[index].positions().contains(&start);
        self.areas.retain(holds_start);
        let Some(&first) = self.areas.first() else {
            return Err(self.emptiness());
        };
        let area = &map.areas[first];
        let part = &area.parts[area.parts_in(&(start..start + 1)).start];
        let is_at_element = (start - part.view.offset).is_multiple_of(part.element_size());
        Ok(Scope {
            label: format!("{}+{offset}", self.label),
            areas: self.areas,
            positions: start..part.positions().end,
            data_type: part.data_type.clone().filter(|_| is_at_element),
            shape: None,
            is_argument: false,
        })
    }

    fn position_after(&self, offset: u64) -> Result<u64, PlaceError> {
        existing(
            &[(offset..=offset).into()],
            self.bytes(),
            &self.label,
            "byte",
            Excess::Refused,
        )?;
        Ok(self.positions.start + offset)
    }

    fn bytes(&self) -> u64 {
        self.positions.end - self.positions.start
    }

    /// Returns whether it stands for a whole area. An argument's goes only by the argument's name.
    pub fn is_all_of(&self, area: &Area) -> bool {
        let theirs = area.positions();
        let covers = self.positions.start <= theirs.start && theirs.end <= self.positions.end;
        covers && (self.is_argument || area.view.argument.is_none())
    }

    /// Returns the error for a scope in which nothing lies.
    pub fn emptiness(&self) -> PlaceError {
        PlaceError::NoSuchIndex {
            label: self.label.clone(),
            unit: "element",
            index: 0,
            count: 0,
        }
    }

    /// Returns the positions that a first index takes, or else all, and the steps that remain.
    pub fn take_index<'s>(
        &self,
        steps: &'s [Step],
        excess: Excess,
    ) -> Result<(Vec<Range<u64>>, &'s [Step]), PlaceError> {
        let [Step::Indices(items), rest @ ..] = steps else {
            return Ok((vec![self.positions.clone()], steps));
        };
        let (size, unit) = match &self.data_type {
            Some(data_type) => (data_type.size(), "element"),
            None => (1, "byte"),
        };
        let (size, elements) = match &self.shape {
            Some(shape) if items.len() > 1 => {
                (shape.pixel_size, self.pixels(shape, items, excess)?)
            }
            _ => {
                let indices = existing(items, self.bytes() / size, &self.label, unit, excess)?;
                (size, indices.ranges().collect())
            }
        };
        let position = |element: u64| self.positions.start + element * size;
        let positions = elements
            .iter()
            .map(|it| position(it.start)..position(it.end));
        Ok((positions.collect(), rest))
    }

    /// Returns the numbers of the pixels with these coordinates, in order.
    fn pixels(
        &self,
        shape: &ImageShape,
        coordinates: &[Numbers],
        excess: Excess,
    ) -> Result<Vec<Range<u64>>, PlaceError> {
        if coordinates.len() > AXES.len() {
            return Err(PlaceError::NotAPixel(self.label.clone()));
        }
        let along = |axis: usize| {
            let given = coordinates.get(axis).cloned().unwrap_or((0..=0).into());
            existing(
                &[given],
                shape.region[axis],
                &self.label,
                AXES[axis],
                excess,
            )
        };
        let (columns, rows, slices) = (along(0)?, along(1)?, along(2)?);
        let [width, height, _] = shape.region;
        let mut pixels = Vec::new();
        for slice in slices.iter() {
            for row in rows.iter() {
                let first = (slice * height + row) * width;
                pixels.extend(columns.ranges().map(|it| first + it.start..first + it.end));
            }
        }
        Ok(pixels)
    }
}

/// Returns the areas of an allocation whose positions are offsets in it.
fn areas_without_gaps(map: &MemoryMap, allocation: usize) -> Vec<usize> {
    let areas = map.areas_by_allocation[allocation].iter().copied();
    areas.filter(|&it| map.areas[it].view.rows == 1).collect()
}

/// Returns the numbers that a list between brackets takes of `count` things. An empty list takes
/// all, and an open range the rest. It is an error if it takes none.
pub(super) fn existing(
    items: &[Numbers],
    count: u64,
    label: &str,
    unit: &'static str,
    excess: Excess,
) -> Result<Numbers, PlaceError> {
    let wanted = Numbers::union(items).unwrap_or_else(Numbers::all);
    let highest = match wanted.ranges().last() {
        Some(open) if open.end == u64::MAX => open.start,
        _ => wanted.last().unwrap_or(0),
    };
    let lowest = wanted.iter().next().unwrap_or(0);
    if lowest >= count || (highest >= count && excess == Excess::Refused) {
        return Err(PlaceError::NoSuchIndex {
            label: label.into(),
            unit,
            index: highest,
            count,
        });
    }
    Ok(wanted.intersection(&(0..=count - 1).into()))
}
