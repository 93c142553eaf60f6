//! The patched chunks that were put together last.
//!
//! A launch's output is most often a patch on an earlier launch's. With that one at hand, whoever
//! goes through the launches in order reads one small file for each, however long the chain is.
//!
//! A chunk here is what its files gave. Being here says nothing of its hash.

use super::chain::Chain;
use crate::memory::ChunkId;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most chunks that are kept. A model that appends to two caches in each of 32 layers needs
/// this many.
const MOST_CHUNKS: usize = 64;
/// The most of them that are superseded. A launch's input may be read again after its output.
const MOST_SUPERSEDED: usize = 4;

/// Some chunks with their chains, the oldest first. Any number of threads may use them.
#[derive(Default)]
pub struct Recent(Mutex<VecDeque<Entry>>);

struct Entry {
    id: ChunkId,
    chunk: Arc<Assembled>,
    /// Whether a later entry was made from this one.
    is_superseded: bool,
}

struct Assembled {
    bytes: Vec<u8>,
    chain: Chain,
}

impl Recent {
    /// Fills `out` with a chunk and returns its chain, if it is here with that length.
    pub fn copy(&self, id: ChunkId, out: &mut [u8]) -> Option<Chain> {
        let chunk = self.find(id)?;
        if chunk.bytes.len() != out.len() {
            return None;
        }
        out.copy_from_slice(&chunk.bytes);
        Some(chunk.chain.clone())
    }

    /// Keeps the chunk that has this chain and these bytes, if it is a patch on a patch. Any other
    /// takes at most two files to read, and most chunks that change once never do again.
    pub fn keep(&self, chain: Chain, bytes: &[u8]) {
        let [id, _, ..] = chain.patched[..] else {
            return;
        };
        if self.find(id).is_some() {
            return;
        }
        let bytes = bytes.to_vec();
        let chunk = Arc::new(Assembled { bytes, chain });

        let mut entries = self.entries();
        for entry in entries.iter_mut() {
            entry.is_superseded |= chunk.chain.patched.contains(&entry.id);
        }
        entries.push_back(Entry {
            id,
            chunk,
            is_superseded: false,
        });
        while is_too_much(&entries) {
            let oldest_superseded = entries.iter().position(|entry| entry.is_superseded);
            entries.remove(oldest_superseded.unwrap_or(0));
        }
    }

    /// Forgets all chunks.
    pub fn clear(&self) {
        self.entries().clear();
    }

    fn find(&self, id: ChunkId) -> Option<Arc<Assembled>> {
        let entries = self.entries();
        let entry = entries.iter().find(|entry| entry.id == id)?;
        Some(entry.chunk.clone())
    }

    fn entries(&self) -> MutexGuard<'_, VecDeque<Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_too_much(entries: &VecDeque<Entry>) -> bool {
    let superseded = entries.iter().filter(|entry| entry.is_superseded);
    entries.len() > MOST_CHUNKS || superseded.count() > MOST_SUPERSEDED
}
