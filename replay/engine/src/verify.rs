//! Checking that a bundle is whole, without a device.
//!
//! Reading anything from a bundle checks it, so verifying is reading everything and keeping the
//! errors. It has two steps, so that a caller knows how much memory there is before the long one.

use clreplay_format::bundle::{self, Bundle, IndexEntry};
use clreplay_format::launch::Launch;
use clreplay_format::memory::ChunkId;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, PoisonError};

/// How many launches are read between two looks at the number of errors.
const LAUNCHES_PER_BATCH: usize = 1024;
/// No more launches are read once there are this many errors, since the answer is plain by then.
const ENOUGH_ERRORS: usize = 1000;

/// What has been read of a bundle so far, and what was wrong with it.
pub struct Verification<'a> {
    bundle: &'a Bundle,
    /// The keys of the programs that the launches use.
    programs: BTreeSet<String>,
    /// The name and length of each stored chunk that the launches use.
    chunks: BTreeSet<(ChunkId, usize)>,
    errors: Vec<bundle::Error>,
}

impl<'a> Verification<'a> {
    /// Reads these launches and their programs.
    pub fn start(bundle: &'a Bundle, entries: &[IndexEntry]) -> Verification<'a> {
        let verification = Mutex::new(Verification {
            bundle,
            programs: BTreeSet::new(),
            chunks: BTreeSet::new(),
            errors: Vec::new(),
        });
        let lock = || verification.lock().unwrap_or_else(PoisonError::into_inner);
        for batch in entries.chunks(LAUNCHES_PER_BATCH) {
            // Each launch is dropped at once. One with a small file may list a large pool's chunks.
            let launches = batch.par_iter().map(|entry| bundle.launch(entry.id));
            let noted = launches.map(|read| read.map(|launch| lock().note_needs_of(launch)));
            let errors: Vec<bundle::Error> = noted.filter_map(Result::err).collect();
            lock().errors.extend(errors);
            if lock().errors.len() > ENOUGH_ERRORS {
                break;
            }
        }

        let mut verification = verification
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        for key in &verification.programs {
            if let Err(error) = bundle.program(key) {
                verification.errors.push(error);
            }
        }
        verification
    }

    fn note_needs_of(&mut self, launch: Launch) {
        let hashes_only = self.bundle.manifest.hashes_only;
        for (id, length) in launch.chunks() {
            // In any other bundle a bare hash is damage, which reading it will report.
            let is_rightly_absent = hashes_only && matches!(id, ChunkId::Fast(_));
            if !is_rightly_absent {
                self.chunks.insert((id, length));
            }
        }
        self.programs.insert(launch.program);
    }

    /// Returns how many programs the launches use.
    pub fn program_count(&self) -> usize {
        self.programs.len()
    }

    /// Returns how many stored chunks the launches use.
    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    /// Returns the size of those chunks before compression.
    pub fn memory_bytes(&self) -> u64 {
        self.chunks.iter().map(|&(_, length)| length as u64).sum()
    }

    /// Reads every chunk, and returns an error for each damaged file that either step found.
    ///
    /// `on_read` is told the size of each chunk, from several threads.
    pub fn finish(&self, on_read: impl Fn(u64) + Sync) -> Vec<bundle::Error> {
        let read_chunk = |buffer: &mut Vec<u8>, &(id, length): &(ChunkId, usize)| {
            buffer.resize(length, 0);
            on_read(length as u64);
            self.bundle.chunk(Some(id), buffer).err()
        };
        let damaged_chunks = self.chunks.par_iter().map_init(Vec::new, read_chunk);
        let mut errors = self.errors.clone();
        errors.par_extend(damaged_chunks.flatten());
        // Many launches may lead to one damaged page, and many patches to one damaged base.
        let mut told = HashSet::new();
        errors.retain(|error| told.insert(error.to_string()));
        errors
    }
}
