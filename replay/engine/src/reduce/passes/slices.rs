//! A guess at which memory belongs to which work-items.
//!
//! Many kernels share each buffer out in equal slices along the last dimension of their work: an
//! element for each work-item, or a row for each row. A wrong guess costs only a trial.

use clreplay_format::launch::{Launch, Work};
use std::ops::Range;

/// How a launch's memory seems to be shared out.
pub(super) struct Slices {
    /// The last dimension that has more than one work-item. Each id in it has a slice.
    pub(super) dimension: usize,
    /// The size of a slice in each allocation. It is 0 where all work-items seem to share it.
    slice_bytes: Vec<u64>,
}

impl Slices {
    pub(super) fn guess(launch: &Launch) -> Slices {
        let mut sizes = launch.work.global.iter();
        let dimension = sizes.rposition(|&size| size > 1).unwrap_or(0);
        let slices = if launch.is_build() {
            1
        } else {
            global_ids(&launch.work, dimension).end.max(1)
        };
        let allocations = launch.allocations.iter();
        let slice_bytes = allocations.map(|it| divide_rounding(it.size, slices));
        Slices {
            dimension,
            slice_bytes: slice_bytes.collect(),
        }
    }

    /// Returns the bytes of an allocation that belong to these ids, if any do.
    pub(super) fn bytes_of(
        &self,
        launch: &Launch,
        allocation: usize,
        ids: &Range<u64>,
    ) -> Option<Range<u64>> {
        let slice = self.slice_bytes[allocation];
        let size = launch.allocations[allocation].size;
        let start = ids.start.saturating_mul(slice);
        let end = ids.end.saturating_mul(slice).min(size);
        (start < end).then_some(start..end)
    }
}

/// Returns the global ids of the work-items in one dimension.
pub(super) fn global_ids(work: &Work, dimension: usize) -> Range<u64> {
    let start = work.offset.as_ref().map_or(0, |offset| offset[dimension]);
    start..start.saturating_add(work.global[dimension])
}

/// Divides, and rounds to the nearest. A buffer often has a little more or less than its slices.
pub(super) fn divide_rounding(total: u64, parts: u64) -> u64 {
    total.saturating_add(parts / 2) / parts
}
