//! Where the bytes behind a chunk's name are found: in the bundle, or among those that a replay has made.

use anyhow::{Context, Result};
use clreplay_format::bundle::Bundle;
use clreplay_format::memory::{Allocation, CHUNK, ChunkId, Contents, is_zero};
use std::io::Read;
use std::ops::Range;
use std::path::Path;

#[derive(Clone, Copy)]
pub struct Chunks<'a> {
    pub bundle: &'a Bundle,
    /// A folder of uncompressed chunks, each named by its hash.
    pub scratch: Option<&'a Path>,
}

impl Chunks<'_> {
    /// Fills `out`, which has the chunk's length.
    pub fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<()> {
        let made = self
            .scratch
            .zip(id)
            .and_then(|(folder, id)| std::fs::File::open(folder.join(id.to_string())).ok());
        match made {
            Some(mut file) => file.read_exact(out).context("cannot read a temporary file"),
            None => Ok(self.bundle.chunk(id, out)?),
        }
    }

    /// Puts a chunk in the scratch folder.
    pub fn keep(&self, bytes: &[u8]) -> Result<Option<ChunkId>> {
        if is_zero(bytes) {
            return Ok(None);
        }
        let id = ChunkId::sha256(bytes);
        let path = self
            .scratch
            .context("there is no scratch folder")?
            .join(id.to_string());
        let written = clreplay_format::bundle::write_atomically(&path, bytes);
        written
            .with_context(|| {
                format!(
                    "cannot write {}; set TMPDIR to a folder with room",
                    path.display()
                )
            })
            .map(|()| Some(id))
    }

    /// A reader of `contents`, which is one side of `allocation`.
    pub fn reader<'a>(&'a self, allocation: &'a Allocation, contents: &'a Contents) -> Reader<'a> {
        Reader {
            chunks: *self,
            allocation,
            contents,
            loaded: None,
            buffer: Vec::new(),
        }
    }
}

/// Reads any range of an allocation. It keeps the last chunk, so small reads in order are cheap.
pub struct Reader<'a> {
    chunks: Chunks<'a>,
    allocation: &'a Allocation,
    contents: &'a Contents,
    loaded: Option<usize>,
    buffer: Vec<u8>,
}

impl Reader<'_> {
    /// Hands `range` to `take`, in pieces of at most a chunk.
    pub fn stream(
        &mut self,
        range: Range<u64>,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut at = range.start;
        while at < range.end {
            let (index, start) = (at as usize / CHUNK, at as usize % CHUNK);
            if self.loaded.take() != Some(index) {
                self.buffer.resize(self.allocation.chunk_len(index), 0);
                self.chunks.chunk(self.contents[index], &mut self.buffer)?;
            }
            self.loaded = Some(index);
            let piece =
                &self.buffer[start..self.buffer.len().min(start + (range.end - at) as usize)];
            take(piece)?;
            at += piece.len() as u64;
        }
        Ok(())
    }

    /// Replaces what `out` holds with `range`.
    pub fn read(&mut self, range: Range<u64>, out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        self.stream(range, |piece| {
            out.extend_from_slice(piece);
            Ok(())
        })
    }
}
