//! What happens to memory between launches: the commands that write it, and the host's reads of it,
//! each by object and range.
//!
//! A launch lists the commands that took effect since the launch with the number before its own. So
//! wherever a bundle has consecutive launches, the writer of each byte is known.

use crate::memory::Contents;
use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// One change to the memory of one object, or one read of it by the host.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Command {
    /// The name of the OpenCL function, if a call made the change.
    pub call: Option<String>,
    /// The bytes that it wrote, or that the host read.
    pub target: Extent,
    /// Where their values came from.
    pub change: Change,
    /// Whether nothing ordered it against a launch or another command on those bytes, so that its
    /// place in the list is only the likeliest one.
    pub is_unordered: bool,
}

/// Where the bytes that a command wrote came from.
///
/// `data` holds the bytes of the command's target, row after row, if they were recorded.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Change {
    /// The object was made, or its contents were given up. Its bytes have no values yet.
    Create,
    /// The host gave them in a call.
    Write { data: Option<Contents> },
    /// The host had them mapped for writing, or can write to them at any time from here on.
    Map { data: Option<Contents> },
    /// They repeat a pattern. For an image it is one pixel.
    Fill { pattern: Vec<u8> },
    /// They are those of `source`, in order.
    Copy { source: Extent },
    /// They may have changed in a way that is not recorded: in the command's call, if it has one.
    Unexplained { data: Option<Contents> },
    /// They stayed as they were, and the host read them. What it writes later may depend on them.
    Read,
}

impl Change {
    /// Returns the bytes that were written, if the change holds them.
    pub fn data(&self) -> Option<&Contents> {
        match self {
            Change::Write { data } | Change::Map { data } | Change::Unexplained { data } => {
                data.as_ref()
            }
            Change::Create | Change::Fill { .. } | Change::Copy { .. } | Change::Read => None,
        }
    }

    /// Returns the place for the bytes that were written, if it is of a kind that may hold them.
    pub fn data_mut(&mut self) -> Option<&mut Option<Contents>> {
        match self {
            Change::Write { data } | Change::Map { data } | Change::Unexplained { data } => {
                Some(data)
            }
            Change::Create | Change::Fill { .. } | Change::Copy { .. } | Change::Read => None,
        }
    }
}

/// Some bytes of an object: one run of them, a rectangle or a box.
///
/// A command on a view is recorded on the object that holds the memory. An image counts as tightly
/// packed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Extent {
    /// The object's number, as in an allocation's identity.
    pub object: u64,
    /// Where the first run starts in the object.
    pub offset: u64,
    /// The bytes in each run.
    pub size: u64,
    /// How the run repeats to make rows, and then how those repeat to make slices.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strides: Vec<Stride>,
}

/// One dimension of an [`Extent`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Stride {
    /// How many rows or slices there are.
    pub count: u64,
    /// The distance from the start of one to the start of the next.
    pub pitch: u64,
}

impl Extent {
    /// Returns one run of an object's bytes.
    pub fn run(object: u64, bytes: Range<u64>) -> Extent {
        Extent {
            object,
            offset: bytes.start,
            size: bytes.end.saturating_sub(bytes.start),
            strides: Vec::new(),
        }
    }

    /// Returns how many bytes it covers, or `u64::MAX` if there are more.
    pub fn bytes(&self) -> u64 {
        let counts = self.strides.iter().map(|stride| stride.count);
        counts.fold(self.size, u64::saturating_mul)
    }

    /// Returns the range from its first byte to the end of its last.
    pub fn span(&self) -> Range<u64> {
        self.offset..self.offset.saturating_add(reach(self.size, &self.strides))
    }

    /// Returns whether it may share a byte with another. The answer is exact for single runs, and
    /// for boxes with the same pitches whose rows do not wrap around.
    pub fn overlaps(&self, other: &Extent) -> bool {
        let spans = [self.span(), other.span()];
        if self.object != other.object || !intersect(&spans[0], &spans[1]) {
            return false;
        }
        let mut strides = self.strides.iter().chain(&other.strides);
        strides.all(
            |stride| match [self, other].map(|it| it.within(stride.pitch)) {
                [Some(own), Some(others)] => intersect(&own, &others),
                _ => true,
            },
        )
    }

    /// Returns a range that holds the remainders of all its bytes' offsets by `pitch`, unless those
    /// wrap around.
    fn within(&self, pitch: u64) -> Option<Range<u64>> {
        let start = self.offset.checked_rem(pitch)?;
        let shifts = |stride: &Stride| !stride.pitch.is_multiple_of(pitch);
        let shifting: Vec<Stride> = self.strides.iter().copied().filter(shifts).collect();
        let end = start.saturating_add(reach(self.size, &shifting));
        (end <= pitch).then_some(start..end)
    }
}

/// Returns the distance from the first byte of a repeated run to the end of the last.
pub fn reach(size: u64, strides: &[Stride]) -> u64 {
    let to_last = |stride: &Stride| stride.pitch.saturating_mul(stride.count.saturating_sub(1));
    strides.iter().map(to_last).fold(size, u64::saturating_add)
}

fn intersect(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns a rectangle in rows of 100 bytes.
    fn rectangle(x: u64, y: u64, width: u64, height: u64) -> Extent {
        Extent {
            object: 1,
            offset: 100 * y + x,
            size: width,
            strides: vec![Stride {
                count: height,
                pitch: 100,
            }],
        }
    }

    #[test]
    fn runs_overlap_only_in_one_object_and_not_where_they_touch() {
        let run = Extent::run(1, 10..20);
        assert!(run.overlaps(&Extent::run(1, 19..30)));
        assert!(!run.overlaps(&Extent::run(1, 20..30)));
        assert!(!run.overlaps(&Extent::run(2, 10..20)));
    }

    #[test]
    fn rectangles_side_by_side_do_not_overlap() {
        let left = rectangle(0, 0, 50, 8);
        assert_eq!(left.span(), 0..750);
        assert!(!left.overlaps(&rectangle(50, 0, 50, 8)));
        assert!(!left.overlaps(&Extent::run(1, 360..370)));
        assert!(left.overlaps(&rectangle(49, 7, 2, 8)));
        assert!(left.overlaps(&Extent::run(1, 360..401)));
    }
}
