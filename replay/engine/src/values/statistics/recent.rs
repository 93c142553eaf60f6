//! The chunks that were read last.
//!
//! Several arguments may lie in one chunk, and a struct may lie across two. Each would otherwise
//! have the chunk unpacked and hashed again.

use clreplay_format::bundle::{ChunkSource, Error};
use clreplay_format::memory::ChunkId;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most chunks that are kept.
const MOST_CHUNKS: usize = 32;

type Kept = VecDeque<(ChunkId, Arc<[u8]>)>;

/// A source of chunks that keeps those which it gave last.
pub(super) struct RecentChunks<'a> {
    source: &'a dyn ChunkSource,
    /// The newest comes first.
    kept: Mutex<Kept>,
}

impl<'a> RecentChunks<'a> {
    pub fn new(source: &'a dyn ChunkSource) -> RecentChunks<'a> {
        let kept = Mutex::default();
        RecentChunks { source, kept }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, id: ChunkId, length: usize) -> Option<Arc<[u8]>> {
        let kept = self.kept();
        let mut of_this_length = kept.iter().filter(|(_, bytes)| bytes.len() == length);
        let (_, bytes) = of_this_length.find(|(kept_id, _)| *kept_id == id)?;
        Some(bytes.clone())
    }
}

impl ChunkSource for RecentChunks<'_> {
    fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<(), Error> {
        let Some(id) = id else {
            return self.source.chunk(None, out);
        };
        if let Some(bytes) = self.find(id, out.len()) {
            out.copy_from_slice(&bytes);
            return Ok(());
        }
        self.source.chunk(Some(id), out)?;
        let bytes = Arc::from(&*out);
        let mut kept = self.kept();
        kept.push_front((id, bytes));
        kept.truncate(MOST_CHUNKS);
        Ok(())
    }
}
