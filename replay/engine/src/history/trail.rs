//! The history of one value.

use super::step::{Step, Writer};
use crate::values::{Value, ValueType};
use clreplay_format::element::Element;
use clreplay_format::memory::AddressMap;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

/// The writes that led to one value.
#[derive(Debug)]
pub struct Trail {
    /// The value's place, such as `bodies[17].mass`.
    pub name: String,
    /// Its type.
    pub of_type: ValueType,
    /// Its size in bytes.
    pub size: usize,
    /// Its bytes, if the bundle has them.
    pub value: Option<Vec<u8>>,
    /// The writes, latest first.
    pub steps: Vec<Step>,
    /// Why it stops short, unless each byte has been followed to where it came from.
    pub end: Option<End>,
    /// The memory that the launch's pointers can lead to.
    pub(super) addresses: Arc<AddressMap>,
}

/// Why a history stops short. Each number is that of the earliest launch that it has gone through.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// It is the process's first launch, and no recorded command has set the bytes.
    FirstOfProcess,
    /// It is the first launch that the bundle holds of its process.
    FirstSaved(u64),
    /// The launch before it is missing, although the bundle holds earlier ones.
    Hole(u64),
    /// The commands before it are not recorded.
    UnknownCommands(u64),
    /// The bundle does not say which object its memory is, as in format 1.
    NoIdentity(u64),
    /// The history has as many steps as were asked for.
    Limit(u64),
}

impl Trail {
    /// Reads bytes that a step gives for this part of the value. A part that is neither the whole
    /// nor some lanes of it has no type.
    pub fn read<'a>(&self, part: &Range<usize>, bytes: &'a [u8]) -> Value<'a> {
        match self.of_type {
            _ if part.len() == self.size => Value::read(self.of_type, bytes, &self.addresses),
            ValueType::Number(Element { scalar, .. })
                if part.start.is_multiple_of(scalar.size())
                    && part.end.is_multiple_of(scalar.size()) =>
            {
                let lanes = Element {
                    scalar,
                    lanes: (part.len() / scalar.size()) as u8,
                    packed: true,
                };
                Value::Number(lanes, bytes)
            }
            _ => Value::Bytes(bytes),
        }
    }

    /// Puts the steps of all its strands in order, and joins those that were cut with a strand.
    pub(super) fn sort(&mut self) {
        self.steps.sort_by_key(|step| {
            // Such a change came after the step that shows the value before it.
            let is_after_moment = matches!(step.writer, Writer::Unexplained { .. });
            (Reverse((step.moment, is_after_moment)), step.part.start)
        });
        self.steps.dedup_by(|next, step| step.absorb(next));
    }
}
