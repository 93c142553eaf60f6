//! Reads the values of one difference again, for whoever needs more than its tally.

use super::difference::Difference;
use super::element_error::ElementError;
use super::state::MemoryState;
use crate::ranges;
use crate::rules::Tolerance;
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;
use clreplay_format::memory::CHUNK;
use std::ops::Range;

impl Difference {
    /// Counts the values that `limits` refuse, as well as the difference's own. It is for one of
    /// [`Difference::by_field`].
    pub(crate) fn count_refused_by(
        &self,
        launch: &Launch,
        states: [MemoryState; 2],
        limits: Tolerance,
    ) -> Result<u64, Error> {
        let mut check = self.check.clone();
        check.tolerance = check.tolerance.widened_by(limits);
        let mut refused = 0;
        self.for_each_value(launch, states, 0..u64::MAX, |[expected, actual]| {
            let error = ElementError::measure(&check, expected, actual);
            refused += u64::from(error.is_some_and(|it| it.is_beyond_tolerance));
        })?;
        Ok(refused)
    }

    /// Calls `visit` with the bytes of each value that is not ignored, in each of some states of
    /// the launch. It takes the values that start in `bytes` of the allocation, a chunk at a time.
    ///
    /// It is for one of [`Difference::by_field`].
    pub(crate) fn for_each_value<const STATES: usize>(
        &self,
        launch: &Launch,
        states: [MemoryState; STATES],
        bytes: Range<u64>,
        mut visit: impl FnMut([&[u8]; STATES]),
    ) -> Result<(), Error> {
        let lattices = self.values();
        let extents = ranges::merge(lattices.iter().map(|it| it.extent()).collect());
        let mut readers = states.map(|it| (it.reader(launch, self.view.allocation), Vec::new()));
        let size = self.check.element_size() as u64;

        let end = bytes.end.min(extents.last().map_or(0, |last| last.end));
        let start = bytes.start.max(extents.first().map_or(0, |it| it.start));
        for window_start in (start..end).step_by(CHUNK) {
            let window = window_start..end.min(window_start + CHUNK as u64);
            let Some(last) = ranges::overlapping(&extents, &window).last() else {
                continue;
            };
            for (reader, read) in &mut readers {
                reader.read(window.start..last.end.min(window.end + size - 1), read)?;
            }
            for lattice in &lattices {
                lattice.for_each_in(&window, |offset| {
                    if let Some(start) = offset.checked_sub(window.start) {
                        let value = start as usize..(start + size) as usize;
                        visit(readers.each_ref().map(|(_, read)| &read[value.clone()]));
                    }
                });
            }
        }
        Ok(())
    }
}
