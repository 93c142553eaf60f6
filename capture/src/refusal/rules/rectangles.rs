//! Transfers of rows and slices that lie a pitch apart, in a buffer or in the host's memory.

use super::by;
use crate::refusal::reason::Reason;
use opencl_sys::*;

/// The distances between rows and between slices, in bytes. A pitch of 0 asks for no gaps.
#[derive(Clone, Copy)]
pub struct Pitches {
    /// How the names of the two parameters begin, such as `src_`.
    pub prefix: &'static str,
    pub row: u64,
    pub slice: u64,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum RectangleReason {
    #[error("the region {} is empty; a dimension that is not used must be 1", by(.0))]
    Empty([u64; 3]),
    #[error("`{prefix}row_pitch` is {pitch}, and a row has {least} bytes")]
    RowPitch {
        prefix: &'static str,
        pitch: u64,
        least: u64,
    },
    #[error("`{prefix}slice_pitch` is {pitch}, and a slice has {least} bytes")]
    SlicePitch {
        prefix: &'static str,
        pitch: u64,
        least: u64,
    },
    #[error("`{prefix}slice_pitch` is {pitch}, which is not a multiple of the row pitch {row}")]
    NotWholeRows {
        prefix: &'static str,
        pitch: u64,
        row: u64,
    },
    #[error("the region ends at byte {end}, past the {capacity} bytes of `{parameter}`")]
    PastEnd {
        parameter: &'static str,
        end: u64,
        capacity: u64,
    },
    #[error("the source and the destination have different pitches, in one buffer")]
    PitchesDiffer,
    #[error("the region {} is copied from {from:?} to {to:?} of the same memory", by(.region))]
    Overlap {
        from: [u64; 3],
        to: [u64; 3],
        region: [u64; 3],
    },
}

impl Reason for RectangleReason {
    fn statuses(&self) -> &'static [i32] {
        match self {
            RectangleReason::Overlap { .. } => &[CL_MEM_COPY_OVERLAP],
            _ => &[CL_INVALID_VALUE],
        }
    }
}

impl Pitches {
    /// Returns the two pitches, with a 0 replaced by what it stands for.
    fn in_effect(self, [width, height, _]: [u64; 3]) -> [u64; 2] {
        let row = if self.row == 0 { width } else { self.row };
        match self.slice {
            0 => [row, row.saturating_mul(height)],
            slice => [row, slice],
        }
    }

    /// Returns the offset just past the last byte of a region that is not empty.
    pub fn end_of(self, origin: [u64; 3], region: [u64; 3]) -> u64 {
        let [row, slice] = self.in_effect(region);
        let mut end: u64 = 1;
        for (dimension, step) in [1, row, slice].into_iter().enumerate() {
            let last = origin[dimension].saturating_add(region[dimension].saturating_sub(1));
            end = end.saturating_add(last.saturating_mul(step));
        }
        end
    }
}

/// Checks that a region has something in each dimension.
pub fn check_region(region: [u64; 3]) -> Option<RectangleReason> {
    region
        .contains(&0)
        .then_some(RectangleReason::Empty(region))
}

/// Checks that pitches leave room for a region, whose width is in bytes.
pub fn check_pitches(pitches: Pitches, region: [u64; 3]) -> Option<RectangleReason> {
    let prefix = pitches.prefix;
    let [width, height, _] = region;
    let [row, slice] = pitches.in_effect(region);
    if row < width {
        return Some(RectangleReason::RowPitch {
            prefix,
            pitch: row,
            least: width,
        });
    }
    let least = row.saturating_mul(height);
    (slice < least).then_some(RectangleReason::SlicePitch {
        prefix,
        pitch: slice,
        least,
    })
}

/// Checks that slices are whole rows, as they must be in a transfer of a buffer.
pub fn check_whole_rows(pitches: Pitches, region: [u64; 3]) -> Option<RectangleReason> {
    let prefix = pitches.prefix;
    let [row, pitch] = pitches.in_effect(region);
    let is_broken = row > 0 && !pitch.is_multiple_of(row);
    is_broken.then_some(RectangleReason::NotWholeRows { prefix, pitch, row })
}

/// Checks that a region, which ends at `end`, lies in a buffer.
pub fn check_end(parameter: &'static str, end: u64, capacity: u64) -> Option<RectangleReason> {
    (end > capacity).then_some(RectangleReason::PastEnd {
        parameter,
        end,
        capacity,
    })
}

/// Checks the pitches of a copy within one buffer.
pub fn check_same_pitches(
    source: Pitches,
    destination: Pitches,
    region: [u64; 3],
) -> Option<RectangleReason> {
    let differ = source.in_effect(region) != destination.in_effect(region);
    differ.then_some(RectangleReason::PitchesDiffer)
}

/// Checks that a copy within one buffer or image does not overlap.
pub fn check_overlap(from: [u64; 3], to: [u64; 3], region: [u64; 3]) -> Option<RectangleReason> {
    let overlaps = |dimension: usize| from[dimension].abs_diff(to[dimension]) < region[dimension];
    let is_broken = (0..region.len()).all(overlaps);
    is_broken.then_some(RectangleReason::Overlap { from, to, region })
}
