//! Repeating a launch whose program has program-scope variables.
//!
//! A run changes the variables, so to repeat it in the same process would take a new build and all
//! its predecessors again, for every launch of a bundle. Instead each repetition has a worker of
//! its own, an *understudy*, that goes through the launches once.

use super::execution::Execution;
use super::failure::Failure;
use super::prepared::Prepared;
use super::replayer::Replayer;
use crate::worker::FailureKind;

/// The most understudies. Each is a process with a driver in it.
const MAX_UNDERSTUDIES: usize = 15;

impl Replayer {
    /// Runs a launch again. This is repetition `index` of `count`, which do not include its first
    /// run.
    pub(crate) fn repeat(
        &mut self,
        prepared: &Prepared,
        index: usize,
        count: usize,
    ) -> Result<Execution, Failure> {
        let has_predecessor = prepared.program.variables && prepared.launch.follows.is_some();
        if !has_predecessor || count > MAX_UNDERSTUDIES {
            return self.run(prepared);
        }
        while self.understudies.len() <= index {
            let understudy = self.sibling()?;
            self.understudies.push(understudy);
        }

        // Only one of the workers holds the launch's memory at a time.
        self.worker.release_memory(prepared.timeouts());
        let understudy = &mut self.understudies[index];
        let result = understudy.run(prepared);
        understudy.worker.release_memory(prepared.timeouts());

        let Some(setback) = understudy.worker.take_setback() else {
            return result;
        };
        let was_refused = matches!(
            setback.kind(),
            FailureKind::NothingRuns | FailureKind::Unsupported
        );
        if !was_refused {
            self.worker.note_setback(&setback);
            return result;
        }
        // The device may have no room for further processes.
        self.understudies.clear();
        self.run(prepared)
    }

    /// Ends its worker's process, and those of any understudies.
    pub(crate) fn end_processes(&mut self) {
        self.worker.end_process();
        self.understudies.clear();
    }
}
