//! Program-scope variables, which carry state from one launch of a program to the next.
//!
//! The host cannot read or write them. They get their recorded values only if the program's
//! earlier launches, its predecessors, are run first.

use super::prepared::Prepared;
use clreplay_format::bundle::Bundle;
use clreplay_format::launch::{Launch, LaunchId};
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// What the variables hold before the first of the launches that are to run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    /// Their initial values, which is right, since that launch is the program's first.
    Initial,
    /// What the worker's last run of the program left, which is right, since that was the launch
    /// before.
    Kept,
    /// Their initial values, which may be wrong, since the launch before is missing, is damaged or
    /// has a gap.
    Unknown,
}

/// What must run before a launch, for its program's variables to be as they were recorded.
pub(super) struct History {
    pub(super) start: Start,
    /// The earliest comes first.
    pub(super) predecessors: Vec<Launch>,
}

impl History {
    /// Walks back from the launch, no further than to `last_run`.
    pub(super) fn of(prepared: &Prepared, last_run: Option<LaunchId>) -> History {
        let mut walk = prepared.input.bundle.predecessors(&prepared.launch);
        let mut predecessors = Vec::new();
        let start = loop {
            let Some(upcoming) = walk.upcoming() else {
                break Start::Initial;
            };
            if Some(upcoming) == last_run {
                break Start::Kept;
            }
            match walk.next() {
                Some(Ok(launch)) if launch.gaps.is_empty() => predecessors.push(launch),
                _ => break Start::Unknown,
            }
        };
        predecessors.reverse();
        History {
            start,
            predecessors,
        }
    }
}

/// For each program with variables, the launch whose values the worker still holds. It spares a
/// replay of a whole bundle from running every launch's predecessors again.
#[derive(Default)]
pub(super) struct LastRuns(HashMap<BuiltProgram, LastRun>);

/// A program as built for a device, which has one set of variables.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct BuiltProgram {
    device: usize,
    fingerprint: String,
}

impl BuiltProgram {
    pub(super) fn of(prepared: &Prepared) -> BuiltProgram {
        BuiltProgram {
            device: prepared.device,
            fingerprint: prepared.program.fingerprint(),
        }
    }
}

struct LastRun {
    /// A bundle that is opened anew is another, since its files may have changed.
    bundle: Weak<Bundle>,
    launch: LaunchId,
    /// Which of the worker's processes ran it. The variables end with that process.
    generation: u64,
}

impl LastRuns {
    /// Returns the launch of the same bundle whose values the variables hold, and forgets it,
    /// since they are about to change.
    pub(super) fn take(
        &mut self,
        program: &BuiltProgram,
        prepared: &Prepared,
        generation: u64,
    ) -> Option<LaunchId> {
        let last = self.0.remove(program)?;
        let is_same_bundle = last.bundle.as_ptr() == Arc::as_ptr(&prepared.input.bundle);
        (is_same_bundle && last.generation == generation).then_some(last.launch)
    }

    /// Notes that the variables hold what this launch left in them, if it ran as recorded or as
    /// a part of a chain.
    pub(super) fn remember(&mut self, program: BuiltProgram, prepared: &Prepared, generation: u64) {
        // Other inputs or work sizes leave other values than the next launch found.
        if prepared.is_changed_outside_chain() {
            return;
        }
        let last = LastRun {
            bundle: Arc::downgrade(&prepared.input.bundle),
            launch: prepared.launch.id(),
            generation,
        };
        self.0.insert(program, last);
    }
}
