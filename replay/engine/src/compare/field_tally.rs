//! Compares one window of a region that has a [`Layout`].
//!
//! Each value is judged and counted in its field. The region is also counted in its own unit, which
//! is the byte for a struct: such an element takes the worst verdict of the values that it lies in.

use super::element_error::ElementError;
use super::field_windows::Window;
use super::tally::{BATCH_ELEMENTS, Sample, Tally};
use crate::plan::{Content, Field, Layout, Run};
use crate::rules::Check;
use std::collections::BTreeMap;

/// The verdict on a value that differs, from the best to the worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    /// There is none, so a difference is in padding that is skipped.
    #[default]
    Unmarked,
    Ignored,
    Passes,
    Fails,
}

/// The tallies of some windows.
#[derive(Default)]
pub(super) struct Tallies {
    /// That of the region, in its own unit.
    pub whole: Tally,
    /// That of each field that differs, by its index.
    pub fields: BTreeMap<usize, Tally>,
}

impl Tallies {
    /// Compares the bytes that were read for a window. `whole` is the check of the region.
    pub fn of(whole: &Check, layout: &Layout, window: &Window, read: [&[u8]; 2]) -> Tallies {
        let mut tallies = Tallies::default();
        let [expected, actual] = read.map(|bytes| window.own_of(bytes));
        let mut marks = vec![Mark::Unmarked; expected.len()];
        for run in window.runs(layout) {
            let tally = tally_run(layout, run, window, read, &mut marks);
            if tally.differing > 0 || tally.ignored > 0 {
                tallies.add_to_field(run.field, tally);
            }
        }

        // Most of a buffer is usually equal, so a batch is first compared as bytes.
        let batch_bytes = whole.element_size() * BATCH_ELEMENTS;
        let batches = expected.chunks(batch_bytes).zip(actual.chunks(batch_bytes));
        let starts = (window.first_index..).step_by(BATCH_ELEMENTS);
        for ((start, marks), (expected, actual)) in
            starts.zip(marks.chunks(batch_bytes)).zip(batches)
        {
            if expected != actual {
                tallies.count_elements(whole, start, marks, [expected, actual]);
            }
        }
        tallies
    }

    /// Counts elements of the region by the marks on their bytes.
    fn count_elements(
        &mut self,
        check: &Check,
        first_index: u64,
        marks: &[Mark],
        bytes: [&[u8]; 2],
    ) {
        let element = check.compared_element();
        let size = element.size();
        let [expected, actual] = bytes.map(|bytes| bytes.chunks_exact(size));
        let marked = marks.chunks_exact(size).zip(expected.zip(actual));
        for (index, (marks, (expected, actual))) in (first_index..).zip(marked) {
            let differing = (0..size).filter(|&byte| expected[byte] != actual[byte]);
            match differing.map(|byte| marks[byte]).max().unwrap_or_default() {
                Mark::Unmarked => {}
                Mark::Ignored => self.whole.ignored += 1,
                mark @ (Mark::Passes | Mark::Fails) => {
                    // It has no error of its own if only its fourth lane differs.
                    let error = ElementError::measure(check, expected, actual);
                    let error = ElementError {
                        is_beyond_tolerance: mark == Mark::Fails,
                        ..error.unwrap_or_default()
                    };
                    let sample = || Sample::of(element, index, expected, actual);
                    self.whole.add_error(&error, sample);
                }
            }
        }
    }

    /// Returns the tallies of these windows followed by `later` ones.
    pub fn followed_by(mut self, later: Tallies) -> Tallies {
        self.whole = self.whole.followed_by(later.whole);
        for (field, tally) in later.fields {
            self.add_to_field(field, tally);
        }
        self
    }

    fn add_to_field(&mut self, field: usize, later: Tally) {
        let earlier = self.fields.remove(&field).unwrap_or_default();
        self.fields.insert(field, earlier.followed_by(later));
    }
}

/// Compares the values of a run in a window, and marks the bytes of those that differ.
fn tally_run(
    layout: &Layout,
    run: &Run,
    window: &Window,
    read: [&[u8]; 2],
    marks: &mut [Mark],
) -> Tally {
    let field = &layout.fields[run.field];
    let mut tally = Tally::default();
    for_each_error(
        field,
        run,
        window,
        read,
        |offset, error, [expected, actual]| {
            let mark = match (run.is_ignored, error.is_beyond_tolerance) {
                (true, _) => Mark::Ignored,
                (false, false) => Mark::Passes,
                (false, true) => Mark::Fails,
            };
            for earlier in &mut marks[window.within_own(offset, expected.len())] {
                *earlier = mark.max(*earlier);
            }
            if !window.counts(offset) {
                return;
            }
            if run.is_ignored {
                tally.ignored += 1;
                return;
            }
            tally.add_error(&error, || sample(layout, run, offset, [expected, actual]));
        },
    );
    tally
}

/// Calls `visit` with the offset, the error and the bytes of each value of a run that differs.
pub(super) fn for_each_error(
    field: &Field,
    run: &Run,
    window: &Window,
    read: [&[u8]; 2],
    mut visit: impl FnMut(u64, ElementError, [&[u8]; 2]),
) {
    window.for_each_value(run, read, |offset, [expected, actual]| {
        // For so few bytes, a loop is quicker than a call of `memcmp`.
        if expected.iter().eq(actual) {
            return;
        }
        if let Some(error) = ElementError::measure(&field.check, expected, actual) {
            visit(offset, error, [expected, actual]);
        }
    });
}

fn sample(layout: &Layout, run: &Run, offset: u64, [expected, actual]: [&[u8]; 2]) -> Sample {
    let field = &layout.fields[run.field];
    let element = field.check.compared_element();
    let item = layout.locate(run, offset);
    let mut sample = Sample::of(element, item.index, expected, actual);
    sample.offset = Some(offset);
    sample.pixel = item.pixel;
    sample.place = Some(item.name);
    if field.content == Content::Pointers {
        sample.expected = format!("{:#x}", element.scalar.bits(expected));
        sample.actual = format!("{:#x}", element.scalar.bits(actual));
    }
    sample
}
