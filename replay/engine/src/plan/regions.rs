//! Which bytes are compared as which type, under which rules.
//!
//! **Every byte of every allocation lies in at least one region.** A byte that several arguments
//! see lies in a region of each, and must pass them all.

use super::layout::Layout;
use crate::ranges;
use crate::rules::{Check, Checks, RuledParts};
use clreplay_format::bundle::ChunkSource;
use clreplay_format::launch::Launch;
use clreplay_format::memory::CHUNK;
use clreplay_format::select::Numbers;
use clreplay_format::view::View;
use std::ops::Range;

/// A part of an allocation, and how it is compared.
#[derive(Clone, Debug)]
pub struct Region {
    /// Where it lies. Each row is a whole number of elements.
    pub view: View,
    /// Its name, its type and the user's rules for it.
    pub check: Check,
    /// Its parts, where the check does not tell how it is compared, but only how it is counted.
    parts: Option<RuledParts>,
}

/// Elements of a [`Region`] that follow each other in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    /// Where the first of them starts in the allocation, in bytes.
    pub offset: u64,
    /// Their numbers, counted from the start of the region.
    pub elements: Range<u64>,
}

impl Region {
    /// Makes a region that its check tells all about.
    pub fn plain(view: View, check: Check) -> Region {
        let parts = None;
        Region { view, check, parts }
    }

    /// Returns its fields if it holds structs or several types, or a rule is about a part of it.
    /// Any other region is compared by its check.
    pub fn layout(&self) -> Option<Layout> {
        let parts = self.parts.as_ref()?;
        Some(Layout::new(&self.view, &self.check, parts))
    }

    /// Cuts it into windows, each with the number of its first element. The cuts are at the first
    /// element that starts in each chunk, so they stay put when an argument's offset in a pool
    /// changes.
    pub fn cuts(&self) -> Vec<(u64, Range<u64>)> {
        let Region { view, check, .. } = self;
        let element_size = check.element_size() as u64;
        let mut cuts = Vec::new();
        let mut first_index = 0;
        for row in view.ranges() {
            let mut start = row.start;
            while start < row.end {
                let rest_of_chunk = CHUNK as u64 - start % CHUNK as u64;
                let end = row
                    .end
                    .min(start + rest_of_chunk.next_multiple_of(element_size));
                cuts.push((first_index, start..end));
                first_index += (end - start) / element_size;
                start = end;
            }
        }
        cuts
    }

    /// Returns the elements that the rules do not ignore, in order, if it has no layout.
    pub fn spans(&self) -> Vec<Span> {
        let element_size = self.check.element_size() as u64;
        let per_row = self.view.row_bytes / element_size;
        let ignored: Vec<_> = self.check.ignore.iter().flat_map(Numbers::ranges).collect();

        let mut spans = Vec::new();
        for (row, bytes) in (0..).zip(self.view.ranges()) {
            let first = row * per_row;
            for elements in ranges::subtract(first..first + per_row, ignored.clone()) {
                let offset = bytes.start + (elements.start - first) * element_size;
                spans.push(Span { offset, elements });
            }
        }
        spans
    }
}

/// Returns a region for each memory argument, and then regions for the bytes that those leave out.
/// `inputs` holds the chunks of the launch's inputs, and is read only to follow pointers.
///
/// # Panics
///
/// If `checks` has no check for one of the launch's memory arguments.
pub fn regions(launch: &Launch, checks: &Checks, inputs: &dyn ChunkSource) -> Vec<Region> {
    let map = checks.map(launch, inputs);
    let areas = map.areas().iter().zip(checks.of_areas(&map));
    let regions = areas.map(|(area, (check, parts))| Region {
        view: area.view.clone(),
        check,
        parts,
    });
    regions.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::samples::{
        Zeros, buffer, buffer_at, check, float_image, image_with_pitch, launch, pointer_to, svm,
    };

    /// Returns a line for each row of each region: its name and its bytes.
    fn rows(launch: &Launch, checks: &[Check]) -> Vec<String> {
        let mut rows = Vec::new();
        for Region { view, check, .. } in regions(launch, &checks.to_vec().into(), &Zeros) {
            rows.extend(view.ranges().map(|row| format!("{} {row:?}", check.name)));
        }
        rows
    }

    #[test]
    fn bytes_that_no_argument_sees_are_compared_too() {
        let launch = launch([buffer(64), svm(0x1000, 8)], [buffer_at(16, 32)]);
        assert_eq!(
            rows(&launch, &[check("out", "float")]),
            [
                "out 16..48",
                "memory0+0 0..16",
                "memory0+48 48..64",
                "memory1 0..8"
            ]
        );
    }

    #[test]
    fn a_partial_element_at_the_end_is_compared_as_bytes() {
        let launch = launch([buffer(40)], [buffer_at(0, 40)]);
        assert_eq!(
            rows(&launch, &[check("out", "float4")]),
            ["out 0..32", "memory0+32 32..40"]
        );
    }

    #[test]
    fn a_pointer_into_a_pool_ends_at_the_next_pointer() {
        let launch = launch([svm(0x1000, 64)], [pointer_to(0), pointer_to(24)]);
        assert_eq!(
            rows(&launch, &[check("values", "float"), check("count", "int")]),
            ["values 0..24", "count 24..64"]
        );
    }

    #[test]
    fn the_bytes_between_the_rows_of_an_image_are_compared() {
        let launch = launch([buffer(24)], [image_with_pitch(float_image(2, 2), 16)]);
        assert_eq!(
            rows(&launch, &[check("image", "float")]),
            ["image 0..8", "image 16..24", "memory0+8 8..16"]
        );
    }

    #[test]
    fn spans_leave_out_ignored_elements_and_keep_the_numbers_of_the_rest() {
        let launch = launch([buffer(28)], [image_with_pitch(float_image(3, 2), 16)]);
        let mut check = check("image", "float");
        check.ignore.push("1,3".parse().unwrap());
        let span = |offset, elements| Span { offset, elements };
        assert_eq!(
            regions(&launch, &vec![check].into(), &Zeros)[0].spans(),
            [span(0, 0..1), span(8, 2..3), span(20, 4..6)]
        );
    }
}
