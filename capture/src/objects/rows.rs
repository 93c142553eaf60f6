//! The bytes that one side of a transfer covers, as a run that repeats in rows and slices.

use clreplay_format::commands::{Stride, reach};
use std::ops::Range;

/// One run of bytes, a rectangle or a box, counted from some base.
#[derive(Clone, Debug, PartialEq)]
pub struct Rows {
    pub start: u64,
    /// The bytes in each run.
    pub size: u64,
    /// How the run repeats. Rows that follow each other without a gap are one run.
    pub strides: Vec<Stride>,
}

impl Rows {
    /// Returns one run.
    pub fn run(start: u64, size: u64) -> Rows {
        Rows {
            start,
            size,
            strides: Vec::new(),
        }
    }

    /// Returns a box whose origin and region count bytes, rows and slices. A pitch of 0 stands for
    /// that of the region, tightly packed.
    pub fn of_box(origin: [u64; 3], region: [u64; 3], pitches: [u64; 2]) -> Rows {
        let [width, height, depth] = region;
        let given_or = |pitch, packed| if pitch == 0 { packed } else { pitch };
        let row_pitch = given_or(pitches[0], width);
        let slice_pitch = given_or(pitches[1], row_pitch.saturating_mul(height));
        let start = origin[0]
            .saturating_add(origin[1].saturating_mul(row_pitch))
            .saturating_add(origin[2].saturating_mul(slice_pitch));
        Rows::run(start, width)
            .repeated(height, row_pitch)
            .repeated(depth, slice_pitch)
    }

    fn repeated(mut self, count: u64, pitch: u64) -> Rows {
        if self.strides.is_empty() && pitch == self.size {
            self.size = self.size.saturating_mul(count);
        } else if count != 1 {
            self.strides.push(Stride { count, pitch });
        }
        self
    }

    /// Returns the same bytes, counted from `distance` before their base.
    pub fn shifted(mut self, distance: u64) -> Rows {
        self.start = self.start.saturating_add(distance);
        self
    }

    /// Returns the range from the first byte to the end of the last.
    pub fn span(&self) -> Range<u64> {
        self.start..self.start.saturating_add(reach(self.size, &self.strides))
    }

    /// Returns where each run starts, in order.
    pub fn starts(&self) -> Vec<u64> {
        let mut starts = vec![self.start];
        for stride in self.strides.iter().rev() {
            let repeat = |&start: &u64| (0..stride.count).map(move |it| start + it * stride.pitch);
            starts = starts.iter().flat_map(repeat).collect();
        }
        starts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_has_its_runs_slice_by_slice() {
        let rows = Rows::of_box([3, 1, 2], [4, 2, 2], [10, 100]);
        assert_eq!(rows.starts(), [213, 223, 313, 323]);
        assert_eq!(rows.span(), 213..327);
    }

    #[test]
    fn a_tightly_packed_box_is_one_run() {
        assert_eq!(Rows::of_box([0, 0, 1], [4, 2, 3], [0, 0]), Rows::run(8, 24));
    }
}
