//! The map of one launch's memory.

use super::area::{Area, Part};
use super::extents::{self, Extents};
use super::inputs::Inputs;
use super::pointers;
use super::typing::Typing;
use clreplay_format::bundle::{ChunkSource, Reader};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::view::View;
use std::cell::RefCell;

/// Which type each byte of a launch's memory has, and what it is called.
pub struct MemoryMap<'a> {
    pub(super) launch: &'a Launch,
    /// What reports call each argument.
    pub(super) names: Vec<String>,
    pub(super) areas: Vec<Area>,
    /// The indices of the areas in each allocation.
    pub(super) areas_by_allocation: Vec<Vec<usize>>,
    /// The arguments that are passed by value. Their views count bytes of the value.
    pub(super) values: Vec<Part>,
    pub(super) extents: Extents,
    pub(super) inputs: RefCell<Inputs<'a>>,
}

impl<'a> MemoryMap<'a> {
    /// Maps a launch, given the name and the type of each argument. `chunks` holds its inputs, and
    /// is read only where a type has pointers in it. Memory that cannot be read gives no types.
    ///
    /// # Panics
    ///
    /// If `arguments` lacks one of the launch's memory arguments.
    pub(crate) fn new(
        launch: &'a Launch,
        arguments: Vec<(String, Typing)>,
        chunks: &'a dyn ChunkSource,
    ) -> MemoryMap<'a> {
        let mut areas = Area::all_of(launch, &arguments);
        for area in areas.iter_mut().filter(|area| !area.is_stated) {
            if writes_past_elements(launch, area, chunks) {
                area.keep_first_element();
            }
        }
        let values = values_of(launch, &arguments);
        let mut inputs = Inputs::new(launch, chunks);
        let mut extents = Extents::new();
        if inputs.has_addresses() {
            extents = extents::of(launch, pointers::find(launch, &areas, &values, &mut inputs));
        }

        let mut areas_by_allocation = vec![Vec::new(); launch.allocations.len()];
        for (index, area) in areas.iter_mut().enumerate() {
            areas_by_allocation[area.view.allocation].push(index);
            let is_pointer =
                |it: usize| matches!(launch.arguments[it].value, Value::Pointer { .. });
            if !area.is_stated && area.view.argument.is_none_or(is_pointer) {
                extents::apply(&extents, area);
            }
        }
        MemoryMap {
            launch,
            names: arguments.into_iter().map(|(name, _)| name).collect(),
            areas,
            areas_by_allocation,
            values,
            extents,
            inputs: RefCell::new(inputs),
        }
    }

    /// Returns an area for each memory argument, and then those that no argument sees.
    pub fn areas(&self) -> &[Area] {
        &self.areas
    }

    /// Returns the areas, without the means to find a place.
    pub fn into_areas(self) -> Vec<Area> {
        self.areas
    }

    /// Returns the arguments that are passed by value. Their views count bytes of the value.
    pub fn values(&self) -> &[Part] {
        &self.values
    }

    /// Returns the names of all that is compared, for a message.
    pub(crate) fn memory_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for area in &self.areas {
            names.push(area.name.clone());
            let parts = area.parts.iter().filter(|part| part.first_index == 0);
            let others = parts.filter(|part| part.name != area.name && part.data_type.is_some());
            names.extend(others.map(|part| part.name.clone()));
        }
        names
    }
}

/// Returns whether the launch changed the bytes at the end of a buffer that fill no struct. That
/// shows the struct to be a header, which other data follows.
fn writes_past_elements(launch: &Launch, area: &Area, chunks: &dyn ChunkSource) -> bool {
    let value = area.view.argument.map(|it| &launch.arguments[it].value);
    let allocation = &launch.allocations[area.view.allocation];
    let (Some(Value::Buffer { .. }), [elements, rest], Some(after)) =
        (value, &area.parts[..], &allocation.after)
    else {
        return false;
    };
    if elements.elements() == 1 || allocation.before == *after {
        return false;
    }
    let [before, after] = [&allocation.before, after].map(|contents| {
        let mut bytes = Vec::new();
        let read = Reader::new(chunks, allocation, contents).read(rest.positions(), &mut bytes);
        read.ok().map(|()| bytes)
    });
    before != after
}

/// Returns a part for each by-value argument. A type of another size than the value is not its own.
fn values_of(launch: &Launch, arguments: &[(String, Typing)]) -> Vec<Part> {
    let mut values = Vec::new();
    for (index, (argument, (name, typing))) in launch.arguments.iter().zip(arguments).enumerate() {
        let Value::Bytes { bytes } = &argument.value else {
            continue;
        };
        let size = bytes.len() as u64;
        let data_type = typing.data_type.clone();
        values.push(Part {
            name: name.clone(),
            first_index: 0,
            view: View::linear(Some(index), 0, 0..size),
            data_type: data_type.filter(|it| size > 0 && size.is_multiple_of(it.size())),
            padding: typing.padding,
        });
    }
    values
}
