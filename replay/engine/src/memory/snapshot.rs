//! One state of a launch's memory.

use super::store::ChunkStore;
use clreplay_format::bundle;
use clreplay_format::launch::Launch;
use clreplay_format::memory::Contents;
use clreplay_format::view::View;

/// What a launch's allocations held at one moment, such as after a run.
///
/// It owns its bytes, so it can be read whatever is replayed later, and on any thread.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    /// The names of each allocation's chunks, in the order of the launch's allocations.
    pub contents: Vec<Contents>,
    /// The bytes behind those names.
    pub chunks: ChunkStore,
}

impl Snapshot {
    /// Makes a snapshot of `contents`, whose chunks are all in `chunks`.
    pub fn new(contents: Vec<Contents>, chunks: ChunkStore) -> Snapshot {
        Snapshot { contents, chunks }
    }

    /// Returns the bytes of the buffer or image that is argument `index` of `launch`, tightly
    /// packed, or `None` if that argument is not memory. A pointer's bytes go on to the end of its
    /// allocation.
    ///
    /// # Panics
    ///
    /// If this is not a snapshot of the allocations of `launch`.
    pub fn argument_bytes(
        &self,
        launch: &Launch,
        index: usize,
    ) -> Result<Option<Vec<u8>>, bundle::Error> {
        let views = View::of_arguments(launch);
        let Some(view) = views.iter().find(|view| view.argument == Some(index)) else {
            return Ok(None);
        };
        let allocation = &launch.allocations[view.allocation];
        let contents = &self.contents[view.allocation];
        let mut bytes = Vec::new();
        view.stream(&mut self.chunks.reader(allocation, contents), |piece| {
            bytes.extend_from_slice(piece);
            Ok::<_, bundle::Error>(())
        })?;
        Ok(Some(bytes))
    }
}
