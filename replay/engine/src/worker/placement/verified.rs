//! Reads a bundle's chunks, and checks the SHA-256 of each only once.
//!
//! A chunk that is read again is checked against the fingerprint that it had then, which is many
//! times quicker, and finds a file that has changed since just as well.

use crate::memory::ChunkStore;
use crate::worker::failure::Cause;
use clreplay_fingerprint::{Fingerprint, Key};
use clreplay_format::memory::ChunkId;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How many chunks are remembered, in about 2 MiB. With more, it starts again.
const CAPACITY: usize = 28_000;

/// The chunks that one bundle has been seen to hold undamaged, with their fingerprints.
pub(super) struct Verified {
    fingerprints: Mutex<HashMap<ChunkId, Fingerprint>>,
    remembers: bool,
}

impl Verified {
    pub(super) fn new() -> Verified {
        Verified {
            fingerprints: Mutex::default(),
            remembers: true,
        }
    }

    /// Makes one that checks the SHA-256 every time.
    pub(super) fn forgetful() -> Verified {
        Verified {
            remembers: false,
            ..Verified::new()
        }
    }

    pub(super) fn clear(&mut self) {
        self.lock().clear();
    }

    /// Returns the fingerprint of a chunk that has been verified.
    pub(super) fn fingerprint_of(&self, id: ChunkId) -> Option<Fingerprint> {
        self.lock().get(&id).copied()
    }

    /// Fills `out` with a chunk, and returns its fingerprint. `None` stands for zeros.
    pub(super) fn load(
        &self,
        store: &ChunkStore,
        key: &Key,
        name: Option<ChunkId>,
        out: &mut [u8],
    ) -> Result<Fingerprint, Cause> {
        if let Some(id) = name
            && let Some(known) = self.fingerprint_of(id)
            && store.chunk_unverified(id, out).is_ok()
            && key.fingerprint(out) == known
        {
            return Ok(known);
        }
        store.chunk(name, out).map_err(Cause::unreadable)?;
        let fingerprint = key.fingerprint(out);
        if let Some(id) = name {
            self.remember(id, fingerprint);
        }
        Ok(fingerprint)
    }

    /// Fails unless the store holds the chunk `id` undamaged. `bytes` are known to have that
    /// SHA-256 and this fingerprint, so it is enough to compare the stored ones with them.
    pub(super) fn confirm(
        &self,
        store: &ChunkStore,
        id: ChunkId,
        (bytes, fingerprint): (&[u8], Fingerprint),
        spare: &mut Vec<u8>,
    ) -> Result<(), Cause> {
        spare.resize(bytes.len(), 0);
        let is_equal = store.chunk_unverified(id, spare).is_ok() && spare == bytes;
        if !is_equal {
            // This names the file that is damaged.
            store.chunk(Some(id), spare).map_err(Cause::unreadable)?;
        }
        self.remember(id, fingerprint);
        Ok(())
    }

    fn remember(&self, id: ChunkId, fingerprint: Fingerprint) {
        if !self.remembers {
            return;
        }
        let mut fingerprints = self.lock();
        if fingerprints.len() == CAPACITY {
            fingerprints.clear();
        }
        fingerprints.insert(id, fingerprint);
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<ChunkId, Fingerprint>> {
        let locked = self.fingerprints.lock();
        locked.unwrap_or_else(PoisonError::into_inner)
    }
}
