//! Cuts a region that has a [`Layout`] into windows, and finds the values in each.
//!
//! A type may be larger than a window. Only a single value is always read whole.

use super::state::MemoryState;
use crate::plan::{Layout, Region, Run};
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;
use rayon::prelude::*;
use std::ops::Range;

/// About a chunk of a region.
pub(super) struct Window {
    /// The number of its first element, in the region's own unit.
    pub first_index: u64,
    /// Its bytes. Those of all windows make up the region.
    pub own: Range<u64>,
    /// Its bytes, with the rest of each value that its ends cut.
    pub read: Range<u64>,
    /// The indices of the runs that may have values in it.
    runs: Vec<usize>,
}

/// Returns the windows of a region, in order.
pub(super) fn of(region: &Region, layout: &Layout) -> Vec<Window> {
    let window = |(first_index, own): (u64, Range<u64>)| Window {
        first_index,
        read: own.clone(),
        own,
        runs: Vec::new(),
    };
    let mut windows: Vec<Window> = region.cuts().into_iter().map(window).collect();
    for (index, Run { values, .. }) in layout.runs.iter().enumerate() {
        let extent = values.extent();
        let first = windows.partition_point(|it| it.own.end <= extent.start);
        let later = windows[first..].iter_mut();
        for window in later.take_while(|it| it.own.start < extent.end) {
            window.runs.push(index);
            for edge in [window.own.start, window.own.end - 1] {
                values.for_each_in(&(edge..edge + 1), |start| {
                    window.read.start = window.read.start.min(start);
                    window.read.end = window.read.end.max(start + values.size);
                });
            }
        }
    }
    windows
}

impl Window {
    pub fn runs<'a>(&self, layout: &'a Layout) -> impl Iterator<Item = &'a Run> {
        self.runs.iter().map(|&index| &layout.runs[index])
    }

    /// Calls `visit` with the offset of each value of a run that has a byte in the window, and with
    /// its bytes in each of some states. `read` has those of the window.
    pub fn for_each_value<const STATES: usize>(
        &self,
        run: &Run,
        read: [&[u8]; STATES],
        mut visit: impl FnMut(u64, [&[u8]; STATES]),
    ) {
        let size = run.values.size as usize;
        run.values.for_each_in(&self.own, |offset| {
            let start = (offset - self.read.start) as usize;
            visit(offset, read.map(|bytes| &bytes[start..start + size]));
        });
    }

    /// Returns whether a value at this offset is counted in this window. One that lies in two
    /// belongs to the first.
    pub fn counts(&self, offset: u64) -> bool {
        offset >= self.own.start
    }

    /// Returns where the bytes of a value lie among its own, as far as they do.
    pub fn within_own(&self, offset: u64, size: usize) -> Range<usize> {
        let start = offset.saturating_sub(self.own.start);
        let end = self.own.end.min(offset + size as u64) - self.own.start;
        start as usize..end as usize
    }

    /// Returns its own among the bytes that were read for it.
    pub fn own_of<'a>(&self, read: &'a [u8]) -> &'a [u8] {
        let start = (self.own.start - self.read.start) as usize;
        &read[start..start + (self.own.end - self.own.start) as usize]
    }
}

/// Reads windows of an allocation in some states, side by side, and gives what `examine` makes of
/// each.
pub(super) fn examine<'a, const STATES: usize, Found: Send>(
    launch: &'a Launch,
    allocation: usize,
    windows: &'a [Window],
    states: [MemoryState<'a>; STATES],
    examine: impl Fn(&Window, [&[u8]; STATES]) -> Found + Send + Sync + 'a,
) -> impl IndexedParallelIterator<Item = Result<Found, Error>> + 'a {
    let new_readers = move || states.map(|state| (state.reader(launch, allocation), Vec::new()));
    windows
        .par_iter()
        .map_init(new_readers, move |readers, window| {
            for (reader, bytes) in readers.iter_mut() {
                reader.read(window.read.clone(), bytes)?;
            }
            Ok(examine(
                window,
                readers.each_ref().map(|(_, bytes)| &bytes[..]),
            ))
        })
}
