//! Where the bytes behind a chunk's name are found: in the bundle, or among those that a replay has made.

use anyhow::{Context, Result};
use clreplay_format::bundle::{Bundle, Reader};
use clreplay_format::memory::{Allocation, ChunkId, Contents, is_zero};
use std::io::Read;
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
        let written = clreplay_format::files::write_atomically(&path, bytes);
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
        Reader::new(self, allocation, contents)
    }
}

impl clreplay_format::bundle::ChunkSource for Chunks<'_> {
    fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> clreplay_format::bundle::Result<()> {
        let path = self
            .scratch
            .zip(id)
            .map(|(folder, id)| folder.join(id.to_string()));
        match path.and_then(|path| Some((std::fs::File::open(&path).ok()?, path))) {
            Some((mut file, path)) => file
                .read_exact(out)
                .map_err(|error| clreplay_format::bundle::Error::io(path, error)),
            None => self.bundle.chunk(id, out),
        }
    }
}
