//! The launches that must run before a launch, because they set its program-scope variables.

use super::error::Result;
use super::open::Bundle;
use crate::launch::{Launch, LaunchId};

/// An iterator over a launch's predecessors, the latest first. See [`Bundle::predecessors`].
pub struct Predecessors<'a> {
    bundle: &'a Bundle,
    /// The predecessor that comes next.
    upcoming: Option<LaunchId>,
    has_failed: bool,
}

impl Bundle {
    /// Walks back from `launch` through the launches that used its program's variables before it.
    ///
    /// The walk ends at the program's first launch, at one that the bundle does not hold, or after
    /// one that is damaged. [`Predecessors::upcoming`] then tells the first case from the others.
    /// It cannot go round, since each launch that is read follows one with a lower number.
    pub fn predecessors(&self, launch: &Launch) -> Predecessors<'_> {
        Predecessors {
            bundle: self,
            upcoming: launch.predecessor(),
            has_failed: false,
        }
    }
}

impl Predecessors<'_> {
    /// Returns the launch that the walk would read next, without reading it.
    ///
    /// Once the walk has ended, this is the launch that is missing or damaged, or `None` if the
    /// bundle holds the whole history of the variables.
    pub fn upcoming(&self) -> Option<LaunchId> {
        self.upcoming
    }
}

impl Iterator for Predecessors<'_> {
    type Item = Result<Launch>;

    fn next(&mut self) -> Option<Result<Launch>> {
        let id = self.upcoming?;
        if self.has_failed || self.bundle.entry(id).is_none() {
            return None;
        }
        let launch = self.bundle.launch(id);
        match &launch {
            Ok(launch) => self.upcoming = launch.predecessor(),
            Err(_) => self.has_failed = true,
        }
        Some(launch)
    }
}
