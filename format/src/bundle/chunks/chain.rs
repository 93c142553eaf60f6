//! The files that make up a chunk.
//!
//! A chunk's *chain* is the chunk, its base, that one's base, and so on down to the *root*, which
//! is stored whole. A chain is limited in files and in bytes, so no chunk takes long to read or to
//! refuse.

use super::patch::Patch;
use crate::bundle::error::Damage;
use crate::limits;
use crate::memory::ChunkId;

/// The chunks whose files give one chunk's bytes.
#[derive(Clone)]
pub struct Chain {
    /// The chunks that are patches, from the chain's own down to the one on the root.
    pub patched: Vec<ChunkId>,
    /// The size of those patches before compression.
    pub patch_bytes: usize,
    /// The chunk that is stored whole.
    pub root: ChunkId,
}

impl Chain {
    /// Returns the chain of a chunk that is stored whole.
    pub fn of_whole(id: ChunkId) -> Chain {
        Chain {
            patched: Vec::new(),
            patch_bytes: 0,
            root: id,
        }
    }

    /// Returns the chain of a chunk that is a patch on `base`, as if that one were whole.
    pub fn of_patch(id: ChunkId, patch: &Patch, base: ChunkId) -> Chain {
        Chain {
            patched: vec![id],
            patch_bytes: patch.stored_bytes(),
            root: base,
        }
    }

    /// Adds the chain of what was taken for the root.
    pub fn append(&mut self, rest: &Chain) {
        self.patched.extend(&rest.patched);
        self.patch_bytes += rest.patch_bytes;
        self.root = rest.root;
    }

    /// Fails if the chain leads in a circle, or exceeds a limit.
    pub fn check(&self) -> Result<(), Damage> {
        if self.patched.contains(&self.root) {
            return Err(Damage::PatchCycle);
        }
        if self.patched.len() > limits::PATCHES {
            return Err(Damage::TooManyPatches);
        }
        if self.patch_bytes > limits::PATCHES_BYTES {
            return Err(Damage::PatchesTooLarge);
        }
        Ok(())
    }
}
