//! Builds each program once, however many launches use it.
//!
//! The cache holds the driver's own answer, under a key that holds all that the driver was given.
//! What a failure *means* also depends on the device that the launch was captured on, so that is
//! worked out anew for each job. A verdict thus never depends on which jobs came before, and
//! neither does a log: what a compiler prints is not left to the launch that happened to be first.

use super::device::Device;
use super::failure::{RunFailure, Stage};
use super::needs;
use super::protocol::{Job, KeyedProgram};
use super::workspace;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

/// How many builds are kept in case they are needed again.
pub(super) const CAPACITY: usize = 1024;

/// All that decides what a build gives.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    device: usize,
    fingerprint: String,
}

struct Entry<D: Device> {
    result: Result<D::Program, RunFailure>,
    /// The number of the job that used it last.
    last_use: u64,
}

/// The builds that were used most recently, whether they succeeded or failed.
pub(super) struct BuildCache<D: Device> {
    entries: HashMap<Key, Entry<D>>,
    /// The entries that may be evicted, by their last use.
    evictable: BTreeMap<u64, Key>,
    /// The programs that have been evicted. One that is needed again stays for good, so launches
    /// that go round more programs than the cache holds build none more than twice.
    evicted: HashSet<Key>,
    /// How many jobs there have been.
    jobs: u64,
    /// The worker's folder, where headers are laid out.
    folder: PathBuf,
}

impl<D: Device> BuildCache<D> {
    pub(super) fn new(folder: &Path) -> BuildCache<D> {
        BuildCache {
            entries: HashMap::new(),
            evictable: BTreeMap::new(),
            evicted: HashSet::new(),
            jobs: 0,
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
        let has_variables = keyed.program.variables;
        let needs_fresh_variables = has_variables && !job.keeps_variables;
        let result = match self.remove(&key) {
            Some(cached) if !needs_fresh_variables => cached.result,
            stale => {
                drop(stale);
                announce(Stage::Building);
                self.compile(device, keyed)
            }
        };

        self.jobs += 1;
        // A later job may count on what the variables hold.
        if !has_variables && !self.evicted.contains(&key) {
            self.make_room();
            self.evictable.insert(self.jobs, key.clone());
        }
        let last_use = self.jobs;
        let entry = self.entries.entry(key);
        let entry = entry.insert_entry(Entry { result, last_use }).into_mut();

        let result = entry.result.as_ref();
        result.map_err(|failure| needs::explain_build(failure, &keyed.program, captured, info))
    }

    /// Runs the compiler. What that prints is kept only where it fails without a log.
    fn compile(&self, device: &D, keyed: &KeyedProgram) -> Result<D::Program, RunFailure> {
        let mut result = device.build(&keyed.program, &self.folder);
        let printed = workspace::take_output_in(&self.folder);
        if let Err(failure) = &mut result
            && failure.log.trim().is_empty()
        {
            failure.log = printed;
        }
        result
    }

    /// Evicts the least recent build that may go, if the cache is full.
    fn make_room(&mut self) {
        if self.evictable.len() >= CAPACITY
            && let Some((_, key)) = self.evictable.pop_first()
        {
            self.entries.remove(&key);
            self.evicted.insert(key);
        }
    }

    fn remove(&mut self, key: &Key) -> Option<Entry<D>> {
        let entry = self.entries.remove(key)?;
        self.evictable.remove(&entry.last_use);
        Some(entry)
    }
}
