//! Values that lie at regular distances, and the ways to split and to visit them.

use crate::ranges;
use clreplay_format::select::Numbers;
use clreplay_format::types::Repeat;
use std::ops::Range;

/// Values of one size at regular distances, such as one field of each struct in an array.
#[derive(Clone, Debug, PartialEq)]
pub struct Lattice {
    /// Where the first starts.
    pub offset: u64,
    /// The arrays that they lie in, the outermost first. No two values overlap.
    pub repeats: Vec<Repeat>,
    /// The bytes in each.
    pub size: u64,
}

/// What lies in some set, and what does not.
#[derive(Default)]
pub(super) struct Split {
    pub inside: Vec<Lattice>,
    pub outside: Vec<Lattice>,
}

impl Lattice {
    /// Returns how many values there are.
    pub fn count(&self) -> u64 {
        self.repeats.iter().map(|repeat| repeat.count).product()
    }

    /// Returns the bytes from the start of the first value to the end of the last.
    pub fn extent(&self) -> Range<u64> {
        self.offset..self.offset + length(&self.repeats, self.size)
    }

    /// Calls `visit` with the start of each value that has some of these bytes, in order.
    pub fn for_each_in(&self, bytes: &Range<u64>, mut visit: impl FnMut(u64)) {
        if ranges::overlap(&self.extent(), bytes) {
            for_each_in(self.offset, &self.repeats, self.size, bytes, &mut visit);
        }
    }

    /// Returns the same bytes as values of their own.
    pub(super) fn into_bytes(mut self) -> Lattice {
        self.repeats.push(Repeat {
            count: self.size,
            stride: 1,
        });
        self.size = 1;
        self
    }

    /// Returns the same values with as few repeats as will do.
    pub(super) fn simplified(mut self) -> Lattice {
        let mut repeats: Vec<Repeat> = Vec::new();
        for inner in self.repeats.into_iter().filter(|repeat| repeat.count > 1) {
            match repeats.last_mut() {
                Some(outer) if outer.stride == inner.count * inner.stride => {
                    outer.count *= inner.count;
                    outer.stride = inner.stride;
                }
                _ => repeats.push(inner),
            }
        }
        self.repeats = repeats;
        self
    }

    /// Returns the values in some elements of one of the arrays.
    pub(super) fn slice(&self, array: usize, elements: Range<u64>) -> Lattice {
        let mut slice = self.clone();
        let repeat = &mut slice.repeats[array];
        slice.offset += elements.start * repeat.stride;
        repeat.count = elements.end - elements.start;
        slice
    }

    /// Splits them by their indices in one of the arrays, in which the first has the index `first`.
    pub(super) fn split_by_index(
        &self,
        array: usize,
        first: u64,
        wanted: &Numbers,
        into: &mut Split,
    ) {
        let own = Numbers::from(first..=first + self.repeats[array].count - 1);
        let slice = |it: Range<u64>| self.slice(array, it.start - first..it.end - first);
        into.inside
            .extend(own.intersection(wanted).ranges().map(slice));
        into.outside.extend(own.without(wanted).ranges().map(slice));
    }

    /// Splits them by whether they lie in some ranges, which are sorted and do not touch. A value
    /// that a range cuts is split into its bytes.
    pub(super) fn split_by_bytes(self, wanted: &[Range<u64>], into: &mut Split) {
        let extent = self.extent();
        let wanted = ranges::overlapping(wanted, &extent);
        let Some(middle) = wanted.get(wanted.len() / 2) else {
            return into.outside.push(self);
        };
        let edge = if middle.start > extent.start {
            middle.start
        } else {
            middle.end
        };
        if edge >= extent.end {
            return into.inside.push(self);
        }
        let Some(array) = self.repeats.iter().position(|repeat| repeat.count > 1) else {
            return self.into_bytes().split_by_bytes(wanted, into);
        };

        // The elements before the edge, the one that it cuts if any, and those after it.
        let Repeat { count, stride } = self.repeats[array];
        let element_length = length(&self.repeats[array + 1..], self.size);
        let distance = edge - self.offset;
        let before = (distance + stride - element_length) / stride;
        let after = distance.div_ceil(stride);
        for elements in [0..before, before..after, after..count] {
            if !elements.is_empty() {
                self.slice(array, elements).split_by_bytes(wanted, into);
            }
        }
    }
}

/// Returns the bytes from the start of the first value to the end of the last.
fn length(repeats: &[Repeat], size: u64) -> u64 {
    let to_last = repeats.iter().map(|it| (it.count - 1) * it.stride);
    to_last.sum::<u64>() + size
}

/// Visits the values that start from `offset` on, of which some are within the bounds of `bytes`.
fn for_each_in(
    offset: u64,
    repeats: &[Repeat],
    size: u64,
    bytes: &Range<u64>,
    visit: &mut impl FnMut(u64),
) {
    let [Repeat { count, stride }, inner @ ..] = repeats else {
        return visit(offset);
    };
    let first_end = offset + length(inner, size);
    let first = (bytes.start + 1)
        .saturating_sub(first_end)
        .div_ceil(*stride);
    let end = (bytes.end - offset).div_ceil(*stride).min(*count);
    let starts = (first..end).map(|element| offset + element * stride);
    if inner.is_empty() {
        return starts.for_each(visit);
    }
    for start in starts {
        for_each_in(start, inner, size, bytes, visit);
    }
}
