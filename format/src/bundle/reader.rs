//! Reading any range of an allocation, which is stored in chunks.

use super::error::Error;
use crate::memory::{Allocation, CHUNK, ChunkId, Contents};
use std::ops::Range;

/// Something that holds the bytes behind chunks' names: a bundle, or the result of a replay.
pub trait ChunkSource: Sync {
    /// Fills `out`, which has the chunk's length. `None` stands for zeros.
    fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<(), Error>;
}

/// A reader of one state of one allocation. It keeps the last chunk, so small reads in order are
/// cheap.
pub struct Reader<'a> {
    source: &'a dyn ChunkSource,
    allocation: &'a Allocation,
    contents: &'a Contents,
    /// The index of the chunk that `buffer` holds.
    loaded: Option<usize>,
    buffer: Vec<u8>,
}

impl<'a> Reader<'a> {
    /// Makes a reader of `contents`, which is a state of `allocation`, such as its `before`.
    pub fn new(
        source: &'a dyn ChunkSource,
        allocation: &'a Allocation,
        contents: &'a Contents,
    ) -> Reader<'a> {
        Reader {
            source,
            allocation,
            contents,
            loaded: None,
            buffer: Vec::new(),
        }
    }

    /// Hands the bytes of `range` to `take`, in order, in pieces of at most a chunk.
    ///
    /// # Panics
    ///
    /// If the range ends outside the allocation.
    pub fn stream<E: From<Error>>(
        &mut self,
        range: Range<u64>,
        mut take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        assert!(
            range.end <= self.allocation.size,
            "the range ends outside the allocation"
        );
        let mut at = range.start as usize;
        let end = range.end as usize;
        while at < end {
            let rest_of_chunk = &self.load(at / CHUNK)?[at % CHUNK..];
            let piece = &rest_of_chunk[..rest_of_chunk.len().min(end - at)];
            take(piece)?;
            at += piece.len();
        }
        Ok(())
    }

    /// Replaces what `out` holds with the bytes of `range`.
    pub fn read(&mut self, range: Range<u64>, out: &mut Vec<u8>) -> Result<(), Error> {
        out.clear();
        self.stream(range, |piece| {
            out.extend_from_slice(piece);
            Ok(())
        })
    }

    /// Returns the bytes of a chunk.
    fn load(&mut self, index: usize) -> Result<&[u8], Error> {
        if self.loaded != Some(index) {
            // A read that fails leaves the buffer spoilt.
            self.loaded = None;
            self.buffer.resize(self.allocation.chunk_len(index), 0);
            self.source.chunk(self.contents[index], &mut self.buffer)?;
            self.loaded = Some(index);
        }
        Ok(&self.buffer)
    }
}
