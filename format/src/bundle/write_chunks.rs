//! Adding chunks to a bundle's folder: from bytes, from another bundle, and as patches.
//!
//! A chunk is always written whole first. It may then be rewritten as a patch, but only while it is
//! *fresh*: its file is new, so that no other chunk is a patch on it whose chain would grow.

use super::chunks;
use super::error::{Error, Result};
use super::layout::{self, Format};
use super::open::Bundle;
use super::store::Store;
use super::writer::Writer;
use crate::files::write_atomically;
use crate::memory::{CHUNK, ChunkId, Contents, is_zero};
use std::path::Path;

/// A chunk that a bundle holds.
#[derive(Clone, Copy, Debug)]
pub struct StoredChunk {
    /// Its name.
    pub id: ChunkId,
    /// The size of its file.
    pub bytes: u64,
}

/// A chunk that has been given to a bundle.
#[doc(hidden)]
pub struct ReceivedChunk {
    pub stored: StoredChunk,
    /// Whether the bundle lacked it until then.
    pub is_fresh: bool,
}

impl Writer {
    /// Stores a chunk in the bundle at `root`, unless it is there. It needs no writer, so threads
    /// can store chunks while another one publishes.
    pub fn store_chunk(root: &Path, bytes: &[u8]) -> Result<StoredChunk> {
        Ok(Writer::receive_chunk(root, bytes)?.stored)
    }

    /// Does what [`Writer::store_chunk`] does, and tells whether the chunk is fresh.
    #[doc(hidden)]
    pub fn receive_chunk(root: &Path, bytes: &[u8]) -> Result<ReceivedChunk> {
        let id = ChunkId::sha256(bytes);
        let path = root.join(layout::chunk_file(id));
        let received = |bytes, is_fresh| ReceivedChunk {
            stored: StoredChunk { id, bytes },
            is_fresh,
        };
        if let Ok(existing) = path.metadata() {
            return Ok(received(existing.len(), false));
        }
        let written = chunks::encode(bytes, |file| {
            write_atomically(&path, file)?;
            Ok(received(file.len() as u64, true))
        });
        written.map_err(|error| Error::writing(path, error))
    }

    /// Stores the whole of an allocation, or a part of one that starts at a chunk's border.
    pub fn add_contents(&self, bytes: &[u8]) -> Result<Contents> {
        let mut contents = Contents::new();
        for chunk in bytes.chunks(CHUNK) {
            if is_zero(chunk) {
                contents.push(None);
            } else {
                contents.push(Some(Writer::store_chunk(self.root(), chunk)?.id));
            }
        }
        Ok(contents)
    }

    /// Rewrites a fresh chunk of `length` bytes as a patch, if that pays and the bundle's format
    /// has patches. `similar` is the chunk that it most likely differs little from.
    #[doc(hidden)]
    pub fn patch_fresh_chunk(&self, id: ChunkId, length: usize, similar: ChunkId) -> Result<()> {
        if !self.can_hold_patches() {
            return Ok(());
        }
        let store = Store::open(self.root())?;
        let Some(patch) = chunks::encode_patch(&store, &self.patched, id, length, similar) else {
            return Ok(());
        };
        self.write_file(&layout::chunk_file(id), &patch.file)?;
        self.patched.keep(patch.chain, &patch.chunk);
        Ok(())
    }

    /// Checks a chunk of `length` bytes in another bundle, and copies it. Nothing of any other
    /// chunk comes along.
    pub fn copy_chunk(&self, from: &Bundle, id: ChunkId, length: usize) -> Result<()> {
        self.copy_chunk_among(from, id, length, |_| false)
    }

    /// Does what [`Writer::copy_chunk`] does, for a chunk that takes the place of `old`. It may
    /// become a patch on that one.
    #[doc(hidden)]
    pub fn copy_chunk_over(
        &self,
        from: &Bundle,
        id: ChunkId,
        length: usize,
        old: Option<ChunkId>,
    ) -> Result<()> {
        let is_fresh = !self.root().join(layout::chunk_file(id)).exists();
        self.copy_chunk(from, id, length)?;
        match old {
            Some(old) if is_fresh => self.patch_fresh_chunk(id, length, old),
            _ => Ok(()),
        }
    }

    /// Does what [`Writer::copy_chunk`] does, for one of many chunks that go to a new bundle.
    /// `is_copied` tells which those are. A patch on one of them stays a patch.
    #[doc(hidden)]
    pub fn copy_chunk_among(
        &self,
        from: &Bundle,
        id: ChunkId,
        length: usize,
        is_copied: impl Fn(ChunkId) -> bool,
    ) -> Result<()> {
        if let ChunkId::Fast(_) = id {
            // The other bundle holds hashes only, so there is no file.
            return Ok(());
        }
        let name = layout::chunk_file(id);
        let mut bytes = vec![0; length];
        if self.can_keep(&[&name], |old| old.chunk(Some(id), &mut bytes).is_ok()) {
            return Ok(());
        }
        from.chunk(Some(id), &mut bytes)?;

        let base = chunks::base_of(&from.store, id)?;
        let can_stay_as_it_is = base.is_none_or(|base| self.can_hold_patches() && is_copied(base));
        let file = if can_stay_as_it_is {
            from.store.read(&name, chunks::MAX_FILE_BYTES)?
        } else {
            let whole = chunks::encode(&bytes, |file| Ok(file.to_vec()));
            whole.map_err(|error| Error::writing(self.root().join(&name), error))?
        };
        self.write_file(&name, &file)
    }

    fn can_hold_patches(&self) -> bool {
        self.manifest.layout() != Format::One
    }
}
