//! Which bytes are compared as which type.
//!
//! **Every byte of every allocation lies in at least one region.** A byte that several arguments
//! see lies in a region of each, and must pass them all.

use super::ranges;
use crate::rules::Check;
use clreplay_format::launch::{Launch, Value};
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
    /// Returns the elements that the rules do not ignore, in order.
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
///
/// # Panics
///
/// If `checks` has no check for one of the launch's memory arguments.
pub fn regions(launch: &Launch, checks: &[Check]) -> Vec<Region> {
    let mut regions = Vec::new();
    let mut covered = vec![Vec::new(); launch.allocations.len()];
    for view in View::of_arguments(launch) {
        let argument = view.argument.expect("it is the view of an argument");
        let region = of_argument(launch, argument, view, &checks[argument]);
        covered[region.view.allocation].extend(region.view.ranges());
        regions.push(region);
    }

    for (allocation, covered) in covered.into_iter().enumerate() {
        let size = launch.allocations[allocation].size;
        for bytes in ranges::subtract(0..size, covered) {
            regions.push(of_uncovered(allocation, bytes, size));
        }
    }
    regions
}

/// Returns the whole elements that an argument sees.
fn of_argument(launch: &Launch, argument: usize, mut view: View, check: &Check) -> Region {
    // A pointer has no size. If several point into one pool, the memory from the next one on has
    // that pointer's type, and this one's tolerance must not reach it.
    if let Value::Pointer { .. } = launch.arguments[argument].value
        && let Some(next) = next_pointer(launch, &view)
    {
        view.row_bytes = next - view.offset;
    }
    view.row_bytes -= view.row_bytes % check.element_size() as u64;
    Region {
        view,
        check: check.clone(),
    }
}

/// Returns the offset of the first pointer argument that leads further into the same allocation.
fn next_pointer(launch: &Launch, view: &View) -> Option<u64> {
    launch
        .arguments
        .iter()
        .filter_map(|argument| match argument.value {
            Value::Pointer { allocation, offset } if allocation == view.allocation => Some(offset),
            _ => None,
        })
        .filter(|&offset| offset > view.offset)
        .min()
}

/// Returns a region for bytes that no argument sees. They must match exactly.
fn of_uncovered(allocation: usize, bytes: Range<u64>, allocation_size: u64) -> Region {
    let name = if bytes == (0..allocation_size) {
        format!("memory{allocation}")
    } else {
        format!("memory{allocation}+{}", bytes.start)
    };
    Region {
        view: View::linear(None, allocation, bytes),
        check: Check::of_bytes(name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::samples::{
        buffer, buffer_at, check, float_image, image_with_pitch, launch, pointer_to, svm,
    };

    /// Returns a line for each row of each region: its name and its bytes.
    fn rows(launch: &Launch, checks: &[Check]) -> Vec<String> {
        let mut rows = Vec::new();
        for Region { view, check } in regions(launch, checks) {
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
            regions(&launch, &[check])[0].spans(),
            [span(0, 0..1), span(8, 2..3), span(20, 4..6)]
        );
    }
}
