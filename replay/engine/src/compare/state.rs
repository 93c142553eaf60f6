//! A state of a launch's memory, and reading two such states side by side.

use crate::memory::Snapshot;
use clreplay_format::bundle::{ChunkSource, Error, Reader};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{CHUNK, ChunkId, Contents};
use std::ops::Range;

/// What a launch's allocations held at one time, such as before the kernel or after a replay. It
/// is the borrowed form of a [`Snapshot`].
#[derive(Clone, Copy)]
pub struct MemoryState<'a> {
    /// Where the bytes of the chunks are.
    pub chunks: &'a dyn ChunkSource,
    /// The chunks of each of the launch's allocations.
    pub contents: &'a [Contents],
}

impl<'a> From<&'a Snapshot> for MemoryState<'a> {
    fn from(snapshot: &'a Snapshot) -> MemoryState<'a> {
        MemoryState {
            chunks: &snapshot.chunks,
            contents: &snapshot.contents,
        }
    }
}

impl<'a> MemoryState<'a> {
    /// Returns a reader of the allocation with this index.
    pub fn reader(&self, launch: &'a Launch, allocation: usize) -> Reader<'a> {
        Reader::new(
            self.chunks,
            &launch.allocations[allocation],
            &self.contents[allocation],
        )
    }

    /// Returns whether the hashes alone show that some bytes of an allocation are the same in both
    /// states.
    pub(super) fn has_same_chunks(
        &self,
        other: &MemoryState,
        allocation: usize,
        bytes: &Range<u64>,
    ) -> bool {
        self.chunks_of(allocation, bytes) == other.chunks_of(allocation, bytes)
    }

    /// Returns whether the names of the chunks alone show that some bytes of an allocation are zeros.
    pub(super) fn is_zero(&self, allocation: usize, bytes: &Range<u64>) -> bool {
        self.chunks_of(allocation, bytes)
            .iter()
            .all(Option::is_none)
    }

    /// Returns the names of the chunks that these bytes of an allocation lie in.
    pub(super) fn chunks_of(&self, allocation: usize, bytes: &Range<u64>) -> &[Option<ChunkId>] {
        let chunks = bytes.start as usize / CHUNK..(bytes.end as usize).div_ceil(CHUNK);
        &self.contents[allocation][chunks]
    }
}

/// A reader of the same bytes in two states of one allocation.
pub(super) struct PairReader<'a> {
    expected: Reader<'a>,
    actual: Reader<'a>,
    expected_bytes: Vec<u8>,
    actual_bytes: Vec<u8>,
}

impl<'a> PairReader<'a> {
    pub fn new(
        launch: &'a Launch,
        allocation: usize,
        expected: MemoryState<'a>,
        actual: MemoryState<'a>,
    ) -> PairReader<'a> {
        PairReader {
            expected: expected.reader(launch, allocation),
            actual: actual.reader(launch, allocation),
            expected_bytes: Vec::new(),
            actual_bytes: Vec::new(),
        }
    }

    /// Returns the expected and the actual bytes of a range.
    pub fn read(&mut self, range: Range<u64>) -> Result<(&[u8], &[u8]), Error> {
        self.expected
            .read(range.clone(), &mut self.expected_bytes)?;
        self.actual.read(range, &mut self.actual_bytes)?;
        Ok((&self.expected_bytes, &self.actual_bytes))
    }
}
