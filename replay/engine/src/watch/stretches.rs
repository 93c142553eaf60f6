//! Divides a launch's memory into stretches that hold floats of one type, or may hold any.

use super::layout::{self, Content, Layouts, Runs};
use crate::places::{Area, MemoryMap, Part, field_name};
use crate::ranges;
use clreplay_format::element::Scalar;
use clreplay_format::types::DataType;
use clreplay_format::view::View;
use std::collections::HashSet;
use std::ops::Range;

/// Runs of bytes with one content, which repeat through some of a part.
pub(super) struct Stretch<'a> {
    /// The name of the argument, or of the other memory, that the part lies in.
    pub owner: &'a str,
    pub part: &'a Part,
    pub content: Content,
    /// The bytes of the allocation, or of the by-value argument, that it is confined to.
    pub bytes: Range<u64>,
    /// The distance at which the runs repeat, from the part's start on.
    period: u64,
    runs: Runs,
}

/// Returns the stretches of all of a launch's allocations.
pub(super) fn of_memory<'a>(map: &'a MemoryMap, layouts: &mut Layouts) -> Vec<Stretch<'a>> {
    let mut stretches = Vec::new();
    for area in map.areas() {
        let is_stated = area.typing().is_stated;
        let disputed = if is_stated {
            Vec::new()
        } else {
            disputed_bytes(area, map.areas())
        };
        for part in &area.parts {
            if !is_stated && may_stand_for_anything(area, part) {
                stretches.push(Stretch::untyped(&area.name, part));
                continue;
            }
            for stretch in of_part(&area.name, part, layouts) {
                stretch.divide(&disputed, &mut stretches);
            }
        }
    }
    stretches
}

/// Returns the stretches of the arguments that are passed by value.
pub(super) fn of_values<'a>(map: &'a MemoryMap, layouts: &mut Layouts) -> Vec<Stretch<'a>> {
    let values = map.values().iter();
    let stretches = values.flat_map(|value| of_part(&value.name, value, layouts));
    stretches.collect()
}

fn of_part<'a>(owner: &'a str, part: &'a Part, layouts: &mut Layouts) -> Vec<Stretch<'a>> {
    let Some(data_type) = &part.data_type else {
        return vec![Stretch::untyped(owner, part)];
    };
    let layout = layouts.of(data_type);
    let stretch = |(content, in_element): &(Content, Runs)| {
        let Some((period, runs)) = pattern(part, in_element) else {
            return Stretch::untyped(owner, part);
        };
        Stretch {
            owner,
            part,
            content: content.clone(),
            bytes: span_of(&part.view),
            period,
            runs,
        }
    };
    layout.iter().map(stretch).collect()
}

/// Returns the period and the runs that a part has, given the runs of one element.
fn pattern(part: &Part, in_element: &Runs) -> Option<(u64, Runs)> {
    let (view, size) = (&part.view, part.element_size());
    let per_row = view.row_bytes / size;
    if view.rows == 1 && layout::join(in_element, per_row, size).is_none() {
        return Some((size, in_element.clone()));
    }
    let in_row = layout::repeat(in_element, per_row, size)?;
    Some((view.row_pitch, in_row.into()))
}

/// Returns whether a part has the type of its area, and that is bytes. Kernels cast those to
/// anything.
fn may_stand_for_anything(area: &Area, part: &Part) -> bool {
    let element = part.data_type.as_ref().and_then(DataType::element);
    let is_bytes = element.is_some_and(|it| it.size() == 1);
    is_bytes && part.view.shape.is_none() && part.data_type == area.typing().data_type
}

/// Returns the bytes of an argument that another sees as numbers of a type which it has none of.
/// Nothing tells through which of the two the kernel wrote them.
fn disputed_bytes(area: &Area, all: &[Area]) -> Vec<Range<u64>> {
    if area.view.argument.is_none() {
        return Vec::new();
    }
    let is_rival = |other: &&Area| {
        other.view.argument != area.view.argument
            && other.view.allocation == area.view.allocation
            && ranges::overlap(&span_of(&other.view), &span_of(&area.view))
            && !wide_scalars_of(other).is_subset(&wide_scalars_of(area))
    };
    let arguments = all.iter().take_while(|it| it.view.argument.is_some());
    let rivals = arguments.filter(is_rival);
    ranges::merge(rivals.map(|rival| span_of(&rival.view)).collect())
}

/// Returns the types of the numbers in an area's own type, other than bytes.
fn wide_scalars_of(area: &Area) -> HashSet<Scalar> {
    let leaves = area.typing().data_type.map(|it| it.leaves());
    let scalars = leaves.iter().flatten().filter_map(layout::scalar_of);
    scalars.filter(|scalar| scalar.size() > 1).collect()
}

/// Returns the bytes from the start of a view's first row to the end of its last.
fn span_of(view: &View) -> Range<u64> {
    let last_row = view.offset + view.rows.saturating_sub(1) * view.row_pitch;
    view.offset..last_row + view.row_bytes
}

impl<'a> Stretch<'a> {
    /// Returns all of a part, as bytes of unknown type.
    fn untyped(owner: &'a str, part: &'a Part) -> Stretch<'a> {
        let row = 0..part.view.row_bytes;
        Stretch {
            owner,
            part,
            content: Content::Unknown(None),
            bytes: span_of(&part.view),
            period: part.view.row_pitch,
            runs: [row].into(),
        }
    }

    /// Adds it to `stretches`, with what lies in the `disputed` bytes as of unknown type.
    fn divide(&self, disputed: &[Range<u64>], stretches: &mut Vec<Stretch<'a>>) {
        let piece = |bytes, content| Stretch {
            content,
            bytes,
            runs: self.runs.clone(),
            ..*self
        };
        let undisputed = ranges::subtract(self.bytes.clone(), disputed.into());
        for bytes in ranges::subtract(self.bytes.clone(), undisputed.clone()) {
            stretches.push(piece(bytes, Content::Unknown(None)));
        }
        for bytes in undisputed {
            stretches.push(piece(bytes, self.content.clone()));
        }
    }

    /// Returns the type of its floats, if it is known to hold those.
    pub fn scalar(&self) -> Option<Scalar> {
        match self.content {
            Content::Floats(scalar) => Some(scalar),
            Content::Unknown(_) => None,
        }
    }

    /// Returns the bytes in one of its values.
    pub fn value_size(&self) -> u64 {
        self.scalar().map_or(1, Scalar::size) as u64
    }

    /// Returns whether each value starts at a multiple of its size, and so lies in one chunk.
    pub fn is_aligned(&self) -> bool {
        let starts = self.runs.iter().map(|run| run.start);
        let mut distances = starts.chain([self.part.view.offset, self.period]);
        distances.all(|it| it.is_multiple_of(self.value_size()))
    }

    /// Returns the runs of the values that start in `window`, in order.
    pub fn runs_in(&self, window: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let window = window.start.max(self.bytes.start)..window.end.min(self.bytes.end);
        let (origin, period) = (self.part.view.offset, self.period.max(1));
        let first_base = window.start - (window.start - origin) % period;
        let size = self.value_size();
        let bases = (first_base..window.end).step_by(period as usize);
        bases.flat_map(move |base| {
            let bounds = window.start.saturating_sub(base)..window.end - base;
            ranges::overlapping(&self.runs, &bounds)
                .iter()
                .map(move |run| {
                    let next_value = |at: u64| {
                        let distance = at.clamp(run.start, run.end) - run.start;
                        base + run.start + distance.next_multiple_of(size)
                    };
                    next_value(bounds.start)..next_value(bounds.end)
                })
        })
    }

    /// Returns the name under which a type can be stated for it.
    pub fn name(&self) -> String {
        match &self.content {
            Content::Unknown(Some(leaf)) => field_name(&self.part.name, leaf),
            _ => self.part.name.clone(),
        }
    }

    /// Returns the place of the float at an offset in the allocation.
    pub fn place_at(&self, offset: u64) -> String {
        let position = self.part.view.packed_offset_of(offset);
        let element = self.part.item(position / self.part.element_size());
        element.name + &self.path_at(position)
    }

    /// Returns the place of the float at an offset in a by-value argument, which is no array.
    pub fn place_in_value(&self, offset: u64) -> String {
        match self.part.elements() {
            1 => self.part.name.clone() + &self.path_at(offset),
            _ => self.place_at(offset),
        }
    }

    fn path_at(&self, position: u64) -> String {
        let data_type = self.part.data_type.as_ref();
        let path = data_type.and_then(|it| layout::path_to(it, position % it.size()));
        path.unwrap_or_default()
    }
}
