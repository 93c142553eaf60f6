//! Running a launch again from the same inputs, to see whether it agrees with itself.

use crate::compare::Difference;
use crate::error::Error;
use crate::memory::Snapshot;
use crate::replay::{Execution, Failure, Prepared, Replayer};
use std::ops::RangeInclusive;

/// The number of the run after the first.
const FIRST_REPETITION: u32 = 2;

/// The runs of a launch after its first. It is not an `Iterator`, so that the caller can use the
/// replayer between two of them.
pub(crate) struct Repeats<'a> {
    prepared: &'a Prepared,
    first: Option<&'a Snapshot>,
    /// The numbers of the runs that are still to come.
    numbers: RangeInclusive<u32>,
}

/// One run after the first.
pub(crate) struct Repetition {
    /// The run's number. The first run has 1.
    pub(crate) number: u32,
    pub(crate) result: Result<Execution, Failure>,
    /// How its outputs differ from the first run's. It is empty if either run has none.
    pub(crate) from_first: Vec<Difference>,
}

impl Repetition {
    /// Returns whether it left other outputs than the first run, where rules do not ignore that.
    pub(crate) fn disagrees(&self) -> bool {
        self.from_first.iter().any(|it| it.tally.differing > 0)
    }
}

impl<'a> Repeats<'a> {
    /// Plans `runs` runs in all. `first` holds the outputs of the first, if that reached its end.
    pub(crate) fn new(prepared: &'a Prepared, first: Option<&'a Snapshot>, runs: u32) -> Self {
        Repeats {
            prepared,
            first,
            numbers: FIRST_REPETITION..=runs,
        }
    }

    /// Makes the next run, if there is one. A run that fails does not end the series.
    pub(crate) fn next(&mut self, replayer: &mut Replayer) -> Result<Option<Repetition>, Error> {
        let Some(number) = self.numbers.next() else {
            return Ok(None);
        };
        let index = (number - FIRST_REPETITION) as usize;
        let count = *self.numbers.end() as usize - 1;
        let result = replayer.repeat(self.prepared, index, count);
        let from_first = match (self.first, &result) {
            (Some(first), Ok(run)) => replayer.compare(self.prepared, first, &run.outputs)?,
            _ => Vec::new(),
        };
        Ok(Some(Repetition {
            number,
            result,
            from_first,
        }))
    }
}
