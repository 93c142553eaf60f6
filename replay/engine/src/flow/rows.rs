//! The bytes of a command, counted row after row.
//!
//! A byte's *position* is the number of the command's bytes that come before it. A copy moves each
//! byte to the same position of its target, and a host's data lists them by position.

use clreplay_format::commands::{Extent, Stride};
use std::iter;
use std::ops::Range;

/// An [`Extent`], with the means to turn offsets in its object into positions and back.
pub(crate) struct Rows<'a> {
    offset: u64,
    /// The bytes that follow each other without a gap.
    run: u64,
    /// How those repeat.
    strides: &'a [Stride],
}

impl<'a> Rows<'a> {
    /// Describes the extent of a command that has been validated.
    pub fn of(extent: &'a Extent) -> Rows<'a> {
        let mut rows = Rows {
            offset: extent.offset,
            run: extent.size,
            strides: &extent.strides,
        };
        // Rows that touch are one run, so that a whole image costs no more than a buffer.
        while let [stride, rest @ ..] = rows.strides
            && stride.pitch == rows.run
        {
            rows.run *= stride.count;
            rows.strides = rest;
        }
        rows
    }

    /// Returns the position of the byte at an offset, if that is one of its own.
    pub fn position_of(&self, offset: u64) -> Option<u64> {
        self.positions_in(&(offset..offset + 1)).next()
    }

    /// Returns the positions of those of its bytes that lie at these offsets.
    pub fn positions_in(&self, offsets: &Range<u64>) -> Range<u64> {
        self.bytes_below(offsets.start)..self.bytes_below(offsets.end)
    }

    /// Returns the offset of the byte at a position.
    pub fn offset_at(&self, position: u64) -> u64 {
        let mut offset = self.offset + position % self.run;
        let mut repeats = position / self.run;
        for stride in self.strides {
            offset += repeats % stride.count * stride.pitch;
            repeats /= stride.count;
        }
        offset
    }

    /// Cuts some positions into runs. Each item is a run's first position, and its offsets.
    pub fn runs(&self, mut positions: Range<u64>) -> impl Iterator<Item = (u64, Range<u64>)> {
        iter::from_fn(move || {
            if positions.is_empty() {
                return None;
            }
            let first = positions.start;
            positions.start = (first + 1).next_multiple_of(self.run).min(positions.end);
            let offset = self.offset_at(first);
            Some((first, offset..offset + (positions.start - first)))
        })
    }

    fn bytes(&self) -> u64 {
        self.run * self.strides.iter().map(|it| it.count).product::<u64>()
    }

    /// Returns how many of its bytes lie below an offset.
    fn bytes_below(&self, offset: u64) -> u64 {
        let mut distance = offset.saturating_sub(self.offset);
        let mut below = 0;
        let mut bytes_in_repeat = self.bytes();
        for stride in self.strides.iter().rev() {
            bytes_in_repeat /= stride.count;
            let passed = (distance / stride.pitch).min(stride.count - 1);
            below += passed * bytes_in_repeat;
            distance -= passed * stride.pitch;
        }
        below + distance.min(self.run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// Returns a box with these gaps after each row and each slice, and the offsets of its bytes.
    fn boxed(size: u64, [rows, slices]: [u64; 2], gaps: [u64; 2]) -> (Extent, Vec<u64>) {
        const START: u64 = 5;
        let row_pitch = size + gaps[0];
        let slice_pitch = row_pitch * rows + gaps[1];
        let mut offsets = Vec::new();
        for slice in 0..slices {
            for row in 0..rows {
                let start = START + slice * slice_pitch + row * row_pitch;
                offsets.extend(start..start + size);
            }
        }
        let strides = [(rows, row_pitch), (slices, slice_pitch)];
        let extent = Extent {
            object: 0,
            offset: START,
            size,
            strides: strides.map(|(count, pitch)| Stride { count, pitch }).into(),
        };
        (extent, offsets)
    }

    proptest! {
        #[test]
        fn positions_count_the_bytes_in_order(
            size in 1..5_u64,
            counts in [1..4_u64, 1..4_u64],
            gaps in [0..3_u64, 0..3_u64],
        ) {
            let (extent, offsets) = boxed(size, counts, gaps);
            let rows = Rows::of(&extent);
            for offset in 0..extent.span().end + 3 {
                let position = offsets.iter().position(|&it| it == offset);
                prop_assert_eq!(rows.position_of(offset), position.map(|it| it as u64));
            }
            let all_but_first = rows.runs(1..extent.bytes()).flat_map(|(_, run)| run);
            prop_assert_eq!(&Vec::from_iter(all_but_first), &offsets[1..]);
        }
    }
}
