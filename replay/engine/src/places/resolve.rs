//! Finds what a place names in a launch.
//!
//! Its root gives a [`Scope`], of which a first index takes some bytes. The further steps are taken
//! in the type of each part that lies there, and one after a pointer starts again where that leads.

use super::area::Part;
use super::error::PlaceError;
use super::inputs::{Address, POINTER_BYTES};
use super::map::MemoryMap;
use super::scope::{Excess, Scope};
use super::selected::{Home, Selected};
use super::syntax::{Place, Step, argument_named};
use crate::ranges;
use clreplay_format::types::{DataType, Kind};
use std::collections::BTreeSet;
use std::ops::Range;

/// The most pointers that one step of a place leads through.
const MAX_POINTERS: u64 = 1 << 16;

/// What a place means whose last field is a pointer in memory. A pointer in a by-value argument
/// always means what it leads to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LastPointer {
    /// The address itself.
    Itself,
    /// The memory that it leads to.
    Followed,
}

impl MemoryMap<'_> {
    /// Returns what a place names, which is never nothing.
    pub fn select(&self, place: &Place) -> Result<Vec<Selected>, PlaceError> {
        self.select_with(place, LastPointer::Itself, Excess::Refused)
    }

    /// Returns as much of a place as the launch has, which may be nothing.
    pub(crate) fn select_clipped(&self, place: &Place) -> Vec<Selected> {
        let found = self.select_with(place, LastPointer::Itself, Excess::Clipped);
        found.unwrap_or_default()
    }

    pub(crate) fn select_with(
        &self,
        place: &Place,
        last: LastPointer,
        excess: Excess,
    ) -> Result<Vec<Selected>, PlaceError> {
        let resolver = Resolver {
            map: self,
            last,
            excess,
        };
        if let Some((argument, steps)) = self.argument_of(place) {
            return resolver.in_argument(argument, place.offset, steps);
        }
        let allocation = place.allocation();
        let Some(allocation) = allocation.filter(|&it| it < self.launch.allocations.len()) else {
            let values = self.values.iter().map(|value| value.name.clone());
            return Err(PlaceError::NoSuchArgument {
                wanted: place.root.clone(),
                names: self.memory_names().into_iter().chain(values).collect(),
            });
        };
        let scope = Scope::of_allocation(self, allocation, place)?;
        resolver.in_scope(&scope, &place.steps)
    }

    /// Returns the argument that a place starts with, and the steps after it. A name in SPIR-V may
    /// have dots of its own, so the longest is taken.
    fn argument_of<'p>(&self, place: &'p Place) -> Option<(usize, &'p [Step])> {
        let named = |name: &str| argument_named(name, self.names.iter().map(String::as_str));
        let mut name = place.root.clone();
        let mut found = named(&name).map(|argument| (argument, &place.steps[..]));
        for (taken, step) in (1..).zip(&place.steps) {
            let Step::Field(field) = step else { break };
            name = format!("{name}.{field}");
            found = (named(&name).map(|argument| (argument, &place.steps[taken..]))).or(found);
        }
        found
    }
}

struct Resolver<'m, 'a> {
    map: &'m MemoryMap<'a>,
    last: LastPointer,
    excess: Excess,
}

type Found = Result<Vec<Selected>, PlaceError>;

impl Resolver<'_, '_> {
    fn in_argument(&self, argument: usize, offset: Option<u64>, steps: &[Step]) -> Found {
        let map = self.map;
        let is_its = |index: Option<usize>| index == Some(argument);
        if let Some(area) = map.areas.iter().position(|it| is_its(it.view.argument)) {
            return self.in_scope(&Scope::of_argument(map, area, offset)?, steps);
        }
        match map.values.iter().find(|it| is_its(it.view.argument)) {
            Some(value) => self.in_value(argument, value, offset, steps),
            None => Err(PlaceError::NoValues {
                name: map.names[argument].clone(),
                names: map.memory_names(),
            }),
        }
    }

    fn in_value(
        &self,
        argument: usize,
        value: &Part,
        offset: Option<u64>,
        steps: &[Step],
    ) -> Found {
        let scope = Scope::of_value(value, offset)?;
        let is_one_array = value.elements() == 1 && value.data_type.as_ref().is_some_and(is_array);
        let (positions, steps) = if is_one_array {
            (vec![scope.positions.clone()], steps)
        } else {
            scope.take_index(steps, self.excess)?
        };
        self.descend(selected(Home::Value(argument), value, positions), steps)
    }

    fn in_scope(&self, scope: &Scope, steps: &[Step]) -> Found {
        let (positions, rest) = scope.take_index(steps, self.excess)?;
        let mut results = Vec::new();
        for &area_index in &scope.areas {
            let area = &self.map.areas[area_index];
            for part_index in area.parts_in(&scope.positions) {
                let part = &area.parts[part_index];
                let within = clipped(&positions, &part.positions());
                if within.is_empty() {
                    continue;
                }
                let start = Selected {
                    area_and_part: Some((area_index, part_index)),
                    is_whole_area: steps.is_empty() && scope.is_all_of(area),
                    ..selected(Home::Allocation(area.view.allocation), part, within)
                };
                results.push(self.descend(start, rest));
            }
        }
        any_of(results).unwrap_or_else(|| Err(scope.emptiness()))
    }

    /// Takes the steps in the type of the items.
    fn descend(&self, mut selected: Selected, mut steps: &[Step]) -> Found {
        while let [step, rest @ ..] = steps {
            let kind = selected.data_type.as_ref().map(DataType::kind);
            match (kind, step) {
                (Some(Kind::Pointer { .. }), _) => return self.through(&selected, steps),
                (Some(Kind::Array { element, length }), Step::Indices(items)) => {
                    selected.enter_array(element, length, items, self.excess)?;
                }
                (Some(Kind::Array { element, length }), Step::Field(_)) => {
                    selected.enter_array(element, length, &[], self.excess)?;
                    continue;
                }
                (_, Step::Field(name)) => selected.enter_field(name)?,
                (_, Step::Indices(_)) => return Err(selected.not_an_array()),
            }
            steps = rest;
        }
        let is_in_value = matches!(selected.home, Home::Value(_));
        let is_field = !selected.path.is_empty();
        let is_followed = is_in_value || (self.last == LastPointer::Followed && is_field);
        if is_followed && selected.data_type.as_ref().is_some_and(is_pointer) {
            match self.through(&selected, &[]) {
                // A NULL can still be printed.
                Err(PlaceError::LeadsNowhere(_)) if self.last == LastPointer::Itself => {}
                followed => return followed,
            }
        }
        Ok(vec![selected])
    }

    /// Takes the steps in the memory that some pointers lead to.
    fn through(&self, pointers: &Selected, steps: &[Step]) -> Found {
        let label = &pointers.label;
        if pointers.count() > MAX_POINTERS {
            return Err(PlaceError::TooManyPointers {
                label: label.clone(),
                most: MAX_POINTERS,
            });
        }
        let mut targets: BTreeSet<Address> = BTreeSet::new();
        if pointers.data_type.as_ref().map(DataType::size) == Some(POINTER_BYTES) {
            let mut inputs = self.map.inputs.borrow_mut();
            for item in pointers.items() {
                targets.extend(inputs.follow(pointers.home, item.offset).ok().flatten());
            }
        }
        let scopes = targets.into_iter();
        let scopes = scopes.filter_map(|target| Scope::of_pointer(self.map, target, label));
        let results = scopes.map(|scope| self.in_scope(&scope, steps)).collect();
        any_of(results).unwrap_or_else(|| Err(PlaceError::LeadsNowhere(label.clone())))
    }
}

fn selected(home: Home, part: &Part, positions: Vec<Range<u64>>) -> Selected {
    Selected {
        home,
        data_type: part.data_type.clone(),
        label: part.name.clone(),
        part: part.clone(),
        area_and_part: None,
        positions,
        path: Vec::new(),
        is_whole_area: false,
    }
}

/// Returns all that was found, or else the first error. Parts differ in their types, so a field
/// need only be in one.
fn any_of(results: Vec<Found>) -> Option<Found> {
    if results.iter().all(Result::is_err) {
        return results.into_iter().next();
    }
    Some(Ok(results.into_iter().flatten().flatten().collect()))
}

/// Returns what sorted ranges have in common with another.
fn clipped(ranges: &[Range<u64>], bounds: &Range<u64>) -> Vec<Range<u64>> {
    let overlapping = ranges::overlapping(ranges, bounds).iter();
    let clipped = overlapping.map(|it| it.start.max(bounds.start)..it.end.min(bounds.end));
    clipped.filter(|it| !it.is_empty()).collect()
}

fn is_array(data_type: &DataType) -> bool {
    matches!(data_type.kind(), Kind::Array { .. })
}

fn is_pointer(data_type: &DataType) -> bool {
    matches!(data_type.kind(), Kind::Pointer { .. })
}
