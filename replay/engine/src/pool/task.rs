//! The launches that a pool is to replay. Each is known by its position among them.

use crate::input::Input;
use crate::replay::Options;
use crate::suite::Part;
use clreplay_format::bundle::IndexEntry;
use clreplay_format::launch::LaunchId;
use std::collections::HashMap;

/// The launches of a suite, in order, with the options to replay them by.
pub(super) struct Tasks {
    inputs: Vec<Input>,
    /// Each launch, after the index of its bundle among `inputs`.
    launches: Vec<(usize, LaunchId)>,
    pub options: Options,
}

impl Tasks {
    pub(super) fn new(parts: &[Part], options: &Options) -> Tasks {
        let mut launches = Vec::new();
        for (bundle, part) in parts.iter().enumerate() {
            launches.extend(part.entries.iter().map(|entry| (bundle, entry.id)));
        }
        Tasks {
            inputs: parts.iter().map(|part| part.input.clone()).collect(),
            launches,
            options: options.clone(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.launches.len()
    }

    /// Returns the index of the bundle that has the launch at this position.
    pub(super) fn bundle_of(&self, position: usize) -> usize {
        self.launches[position].0
    }

    pub(super) fn launch(&self, position: usize) -> (&Input, IndexEntry<'_>) {
        let (bundle, id) = self.launches[position];
        let input = &self.inputs[bundle];
        let entry = input.bundle.entry(id);
        (input, entry.expect("a part's entries are its bundle's"))
    }

    /// Returns each launch's *chain*, if it has one: a number that it shares with the launches
    /// that use the same program-scope variables. Whoever replays one must run all before it.
    pub(super) fn chains(&self) -> Vec<Option<usize>> {
        let mut by_program = HashMap::new();
        let mut numbers = 0..;
        let chain_of = |position| {
            let (input, entry) = self.launch(position);
            let key = (self.bundle_of(position), entry.id.process, entry.program);
            *by_program.entry(key).or_insert_with(|| {
                // A damaged program is reported by its launches.
                let program = input.bundle.program(entry.program).ok()?;
                program.variables.then(|| numbers.next())?
            })
        };
        (0..self.len()).map(chain_of).collect()
    }
}
