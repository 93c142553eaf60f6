//! Builds each program once, however many launches use it.
//!
//! The cache holds the driver's own answer, under a key that holds all that the driver was given.
//! What a failure *means* also depends on the device that the launch was captured on, so that is
//! worked out anew for each job. A verdict thus never depends on which jobs came before.

use super::device::Device;
use super::failure::{RunFailure, Stage};
use super::needs;
use super::protocol::{Job, KeyedProgram};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

/// How many builds are kept.
const CAPACITY: usize = 128;

/// All that decides what a build gives.
#[derive(PartialEq)]
struct Key {
    device: usize,
    fingerprint: String,
}

struct Entry<D: Device> {
    key: Key,
    result: Result<D::Program, RunFailure>,
    /// Whether it has program-scope variables, which a later job may count on. It is never evicted.
    has_variables: bool,
}

/// The builds that were used most recently, whether they succeeded or failed.
pub(super) struct BuildCache<D: Device> {
    /// The most recent comes first.
    entries: VecDeque<Entry<D>>,
    /// Where headers are laid out.
    folder: PathBuf,
}

impl<D: Device> BuildCache<D> {
    pub(super) fn new(folder: &Path) -> BuildCache<D> {
        BuildCache {
            entries: VecDeque::new(),
            folder: folder.into(),
        }
    }

    /// Returns the program, built for the job's device. It announces the stage if it must compile.
    pub(super) fn build(
        &mut self,
        device: &D,
        keyed: &KeyedProgram,
        job: &Job,
        announce: &mut dyn FnMut(Stage),
    ) -> Result<&D::Program, RunFailure> {
        let captured = &job.launch.device;
        let info = device.info();
        needs::check_program(&keyed.program, captured, info)
            .map_err(RunFailure::during(Stage::Building))?;

        let key = Key {
            device: job.device,
            fingerprint: keyed.fingerprint.clone(),
        };
        // A built program holds its variables, with whatever earlier launches left in them.
        let needs_fresh_variables = keyed.program.variables && !job.keeps_variables;
        let result = match self.remove(&key) {
            Some(cached) if !needs_fresh_variables => cached.result,
            stale => {
                drop(stale);
                announce(Stage::Building);
                device.build(&keyed.program, &self.folder)
            }
        };
        self.make_room();
        self.entries.push_front(Entry {
            key,
            result,
            has_variables: keyed.program.variables,
        });

        let result = self.entries[0].result.as_ref();
        result.map_err(|failure| needs::explain_build(failure, &keyed.program, captured, info))
    }

    /// Evicts the least recent build that can be made again, if the cache is full.
    fn make_room(&mut self) {
        if self.entries.len() < CAPACITY {
            return;
        }
        if let Some(last) = self.entries.iter().rposition(|it| !it.has_variables) {
            self.entries.remove(last);
        }
    }

    fn remove(&mut self, key: &Key) -> Option<Entry<D>> {
        let position = self.entries.iter().position(|entry| entry.key == *key)?;
        self.entries.remove(position)
    }
}
