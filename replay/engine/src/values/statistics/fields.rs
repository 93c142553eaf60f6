//! Which memory of a launch has statistics, and what its fields are called.

use super::scan::{Memory, Scanner};
use super::summary::Summary;
use crate::places::{Area, Part, field_name};
use crate::values::value::ValueType;
use clreplay_format::bundle::Error;
use clreplay_format::element::Element;
use clreplay_format::launch::Launch;
use clreplay_format::types::DataType;
use rayon::prelude::*;

/// The statistics of some memory of one type, or of one field of its structs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// Its place, such as `out`, `bodies.mass` or `memory1+64`.
    pub name: String,
    /// The index of the argument that it lies in, if any does.
    pub argument: Option<usize>,
    /// The type of its values. Unknown bytes are summed up as `uchar`, and pointers as addresses.
    pub value_type: ValueType,
    /// Whether it lies in a union, whose bytes may hold another member.
    pub is_in_union: bool,
    /// Its values when the kernel started.
    pub before: Summary,
    /// Its values when the kernel had ended, if that is recorded.
    pub after: Option<Summary>,
}

impl Scanner<'_> {
    /// Returns the statistics of each field in the areas of a launch, but for memory that neither
    /// an argument nor a pointer can lead to.
    pub fn statistics(&self, launch: &Launch, areas: &[Area]) -> Result<Vec<Statistics>, Error> {
        let by_area = areas.par_iter().map(|area| self.of_area(launch, area));
        Ok(by_area.collect::<Result<Vec<_>, Error>>()?.concat())
    }

    fn of_area(&self, launch: &Launch, area: &Area) -> Result<Vec<Statistics>, Error> {
        let storage = &launch.allocations[area.view.allocation].storage;
        let is_reachable = area.view.argument.is_some() || storage.address().is_some();
        let parts = area.parts.iter();

        let mut fields = Vec::new();
        for part in parts.filter(|part| is_reachable || part.data_type.is_some()) {
            let found = self.of_part(launch, part)?;
            if part.first_index == 0 {
                fields.extend(found);
            } else {
                join(&mut fields, found);
            }
        }
        Ok(fields)
    }

    fn of_part(&self, launch: &Launch, part: &Part) -> Result<Vec<Statistics>, Error> {
        let bytes = || DataType::of_element(Element::BYTE);
        let data_type = part.data_type.clone().unwrap_or_else(bytes);
        let allocation = &launch.allocations[part.view.allocation];
        let summarise = |contents| {
            let memory = Memory {
                allocation,
                contents,
            };
            self.summarise(memory, &part.view, &data_type)
        };
        let before = summarise(&allocation.before)?;
        let after = allocation.after.as_ref().filter(|_| launch.finished);
        let mut after = after.map(summarise).transpose()?.into_iter().flatten();

        let leaves = data_type.leaves();
        let fields = leaves.iter().zip(before).map(|(leaf, before)| Statistics {
            name: field_name(&part.name, leaf),
            argument: part.view.argument,
            value_type: match part.data_type {
                Some(_) => ValueType::from(&leaf.kind),
                None => ValueType::Bytes,
            },
            is_in_union: leaf.is_in_union,
            before,
            after: after.next(),
        });
        Ok(fields.collect())
    }
}

/// Adds the fields of a part that goes on with an earlier one, after a range of another type.
fn join(fields: &mut Vec<Statistics>, further: Vec<Statistics>) {
    for new in further {
        let is_same = |it: &&mut Statistics| it.name == new.name && it.value_type == new.value_type;
        let Some(earlier) = fields.iter_mut().find(is_same) else {
            fields.push(new);
            continue;
        };
        earlier.before.add(&new.before);
        if let (Some(after), Some(new_after)) = (&mut earlier.after, &new.after) {
            after.add(new_after);
        }
    }
}
