//! Reads the stretches of a launch's memory, a chunk at a time and on all cores.

use super::stretches::Stretch;
use clreplay_format::bundle::{ChunkSource, Error};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{Allocation, CHUNK, ChunkId, Contents};
use clreplay_format::select::Matcher;
use rayon::prelude::*;
use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::LocalKey;

/// The chunks that are known to hold no match are all forgotten once there are this many.
const MOST_CLEAN_CHUNKS: usize = 1 << 18;
/// Up to this many chunks are read in less time than it takes to wake other threads.
const FEW_CHUNKS: usize = 2;

thread_local! {
    // Each thread keeps its room for both states of a chunk, which then stay in its cache.
    static BEFORE: RefCell<Vec<u8>> = RefCell::default();
    static AFTER: RefCell<Vec<u8>> = RefCell::default();
}

/// The chunks of inputs in which no value matches, whichever of their bytes are floats. Many
/// launches share large inputs, which are thus read once.
#[derive(Default)]
pub(super) struct CleanChunks(Mutex<HashSet<(ChunkId, Matcher)>>);

impl CleanChunks {
    fn lock(&self) -> MutexGuard<'_, HashSet<(ChunkId, Matcher)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, id: ChunkId, matcher: Matcher) {
        let mut clean = self.lock();
        if clean.len() >= MOST_CLEAN_CHUNKS {
            clean.clear();
        }
        clean.insert((id, matcher));
    }
}

/// The matching values that a launch wrote to a stretch.
#[derive(Clone, Copy)]
pub(super) struct NewValues {
    pub count: u64,
    /// Where the first lies in the allocation.
    pub offset: u64,
    /// The bits that lay there before the launch, and after it.
    pub bits: [u64; 2],
}

/// A reader of one stretch of a launch that has ended.
pub(super) struct Scan<'a> {
    stretch: &'a Stretch<'a>,
    source: &'a dyn ChunkSource,
    allocation: &'a Allocation,
    after: &'a Contents,
    /// Whether no value lies in two chunks. In a packed struct, one may.
    is_aligned: bool,
}

impl<'a> Scan<'a> {
    pub fn new(launch: &'a Launch, source: &'a dyn ChunkSource, stretch: &'a Stretch) -> Scan<'a> {
        let allocation = &launch.allocations[stretch.part.view.allocation];
        Scan {
            stretch,
            source,
            allocation,
            after: allocation.after.as_ref().unwrap_or(&allocation.before),
            is_aligned: stretch.is_aligned(),
        }
    }

    /// Returns the matching values that were not there before the launch.
    pub fn new_values(&self, matcher: Matcher) -> Result<Option<NewValues>, Error> {
        let changed: Vec<usize> = self.changed_chunks().collect();
        let in_chunk = |&index: &usize| self.new_values_in(index, matcher);
        let by_chunk: Result<Vec<_>, Error> = if changed.len() <= FEW_CHUNKS {
            changed.iter().map(in_chunk).collect()
        } else {
            changed.par_iter().map(in_chunk).collect()
        };
        Ok(by_chunk?.into_iter().flatten().reduce(NewValues::joined))
    }

    /// Returns whether the launch changed any of its bytes.
    pub fn has_changed(&self) -> Result<bool, Error> {
        for index in self.changed_chunks() {
            let differs = self.read(&AFTER, self.after, index, |after| {
                self.read(&BEFORE, &self.allocation.before, index, |before| {
                    Ok(self
                        .runs_of(index)
                        .any(|it| before[it.clone()] != after[it]))
                })
            })?;
            if differs {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns where in the allocation the first value lay that matched before the launch.
    pub fn first_input(&self, matcher: Matcher, clean: &CleanChunks) -> Result<Option<u64>, Error> {
        let in_chunk = |index| self.first_input_in(index, matcher, clean).transpose();
        let first = self.chunks().into_par_iter().find_map_first(in_chunk);
        first.transpose()
    }

    fn new_values_in(&self, index: usize, matcher: Matcher) -> Result<Option<NewValues>, Error> {
        self.read(&AFTER, self.after, index, |after| {
            // Nearly always there is no match, and what was there before need not be read.
            if self.is_clean(after, matcher) || self.first_match(index, after, matcher).is_none() {
                return Ok(None);
            }
            self.read(&BEFORE, &self.allocation.before, index, |before| {
                let in_run = |run| self.new_values_of_run(index, run, [before, after], matcher);
                let by_run = self.runs_of(index).filter_map(in_run);
                Ok(by_run.reduce(NewValues::joined))
            })
        })
    }

    fn new_values_of_run(
        &self,
        index: usize,
        run: Range<usize>,
        states: [&[u8]; 2],
        matcher: Matcher,
    ) -> Option<NewValues> {
        let [before, after] = states.map(|bytes| &bytes[run.clone()]);
        let found = matcher.find_new(before, after)?;
        let scalar = self.stretch.scalar()?;
        Some(NewValues {
            count: found.count,
            offset: (index * CHUNK + run.start + found.first) as u64,
            bits: [before, after].map(|bytes| scalar.bits(&bytes[found.first..])),
        })
    }

    fn first_input_in(
        &self,
        index: usize,
        matcher: Matcher,
        clean: &CleanChunks,
    ) -> Result<Option<u64>, Error> {
        let id = self.allocation.before[index];
        if self.is_aligned && id.is_none_or(|id| clean.lock().contains(&(id, matcher))) {
            return Ok(None);
        }
        self.read(&BEFORE, &self.allocation.before, index, |before| {
            if let Some(id) = id.filter(|_| self.is_clean(before, matcher)) {
                clean.add(id, matcher);
                return Ok(None);
            }
            let first = self.first_match(index, before, matcher);
            Ok(first.map(|first| (index * CHUNK + first) as u64))
        })
    }

    /// Returns true only if no value in a chunk matches. It takes all the chunk for floats, which
    /// is quicker than picking the fields out of structs.
    fn is_clean(&self, chunk: &[u8], matcher: Matcher) -> bool {
        self.is_aligned && matcher.find(chunk).is_none()
    }

    /// Returns where in a chunk the first value starts that matches.
    fn first_match(&self, index: usize, chunk: &[u8], matcher: Matcher) -> Option<usize> {
        let in_run = |run: Range<usize>| Some(run.start + matcher.find(&chunk[run])?);
        self.runs_of(index).find_map(in_run)
    }

    /// Returns the runs of the values that start in a chunk, counted from its first byte.
    fn runs_of(&self, index: usize) -> impl Iterator<Item = Range<usize>> {
        let chunk = self.allocation.chunk_range(index);
        let start = chunk.start;
        let runs = self.stretch.runs_in(chunk);
        runs.map(move |run| (run.start - start) as usize..(run.end - start) as usize)
    }

    /// Returns the indices of the chunks that the stretch lies in.
    fn chunks(&self) -> Range<usize> {
        let bytes = &self.stretch.bytes;
        bytes.start as usize / CHUNK..(bytes.end as usize).div_ceil(CHUNK)
    }

    /// Returns the indices of those in which a value starts that may have changed.
    fn changed_chunks(&self) -> impl Iterator<Item = usize> {
        self.chunks().filter(|&index| {
            let holding = self.chunks_holding(index);
            self.allocation.before[holding.clone()] != self.after[holding]
        })
    }

    /// Returns the indices of the chunks that hold the values which start in one.
    fn chunks_holding(&self, index: usize) -> Range<usize> {
        let count = if self.is_aligned { 1 } else { 2 };
        index..(index + count).min(self.after.len())
    }

    /// Hands `take` the bytes of one state, from a chunk's start to the end of its last value or
    /// further.
    fn read<T>(
        &self,
        room: &'static LocalKey<RefCell<Vec<u8>>>,
        contents: &Contents,
        index: usize,
        take: impl FnOnce(&[u8]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let holding = self.chunks_holding(index);
        let length = holding
            .clone()
            .map(|it| self.allocation.chunk_len(it))
            .sum();
        let mut buffer = room.take();
        if buffer.len() < length {
            buffer.resize(length, 0);
        }
        for (&id, out) in contents[holding]
            .iter()
            .zip(buffer[..length].chunks_mut(CHUNK))
        {
            self.source.chunk(id, out)?;
        }
        let result = take(&buffer[..length]);
        room.set(buffer);
        result
    }
}

impl NewValues {
    /// Returns the values of both.
    pub fn joined(self, other: NewValues) -> NewValues {
        let first = if self.offset <= other.offset {
            self
        } else {
            other
        };
        NewValues {
            count: self.count + other.count,
            ..first
        }
    }
}
