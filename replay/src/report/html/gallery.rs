//! The pictures for a page, gathered launch by launch.

use super::figure::Figure;
use anyhow::Result;
use clreplay_engine::internal::compare::ErrorMap;
use clreplay_engine::{Replay, Status};
use std::collections::HashMap;

// These keep a page small. Each kind has its own limit, so that differences within the tolerance
// cannot crowd out the failures.
/// How many arguments get pictures among the launches that fail.
const FIGURES_OF_FAILURES: usize = 100;
/// How many arguments get pictures among the launches that pass.
const FIGURES_OF_PASSES: usize = 20;

/// The figures that have been drawn so far.
pub struct Gallery {
    /// By the position of the outcome in the report, and of the difference in the outcome.
    figures: HashMap<(usize, usize), Figure>,
    room_for_failures: usize,
    room_for_passes: usize,
}

impl Default for Gallery {
    fn default() -> Gallery {
        Gallery {
            figures: HashMap::new(),
            room_for_failures: FIGURES_OF_FAILURES,
            room_for_passes: FIGURES_OF_PASSES,
        }
    }
}

impl Gallery {
    /// Draws the differences of a replay, whose outcome will have this position in the report.
    pub fn add(&mut self, position: usize, replay: &Replay) -> Result<()> {
        let (Some(prepared), Some(outputs)) = (&replay.prepared, &replay.outputs) else {
            return Ok(());
        };
        let Some(reference) = prepared.reference() else {
            return Ok(());
        };
        let room = if replay.outcome.status() == Status::Passed {
            &mut self.room_for_passes
        } else {
            &mut self.room_for_failures
        };

        for (place, difference) in replay.outcome.differences.iter().enumerate() {
            if *room == 0 || difference.tally.differing == 0 {
                continue;
            }
            let expected = (&reference).into();
            let map = ErrorMap::measure(&prepared.launch, difference, expected, outputs.into())?;
            let figure = Figure::draw(&map, difference)?;
            self.figures.insert((position, place), figure);
            *room -= 1;
        }
        Ok(())
    }

    /// Returns the figure of a difference, if it has been drawn.
    pub(super) fn figure(&self, position: usize, place: usize) -> Option<&Figure> {
        self.figures.get(&(position, place))
    }
}
