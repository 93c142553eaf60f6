//! The launches, programs and chunks that a revision is going to write.

use super::error::AcceptError;
use crate::memory::{ScratchSpace, Snapshot};
use clreplay_format::bundle::{self, Bundle, Manifest, Writer};
use clreplay_format::launch::Launch;
use clreplay_format::memory::ChunkId;
use clreplay_format::program::Program;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A launch as it is going to be stored.
struct ChangedLaunch {
    launch: Launch,
    /// Its program, if that was edited.
    program: Option<Arc<Program>>,
}

/// A chunk that a kernel left.
struct StagedChunk {
    length: usize,
    /// The chunk that the kernel found in its place.
    input: Option<ChunkId>,
}

/// Changes to a bundle that are not yet made.
pub(super) struct Changes {
    /// A bundle of no launches. It holds the new chunks compressed, so that a long capture's
    /// outputs need not all stay in scratch folders.
    staging: ScratchSpace,
    /// The chunks in `staging`.
    chunks: BTreeMap<ChunkId, StagedChunk>,
    launches: Vec<ChangedLaunch>,
}

impl Changes {
    pub(super) fn new() -> Result<Changes, AcceptError> {
        let staging = ScratchSpace::new()?;
        Writer::create(staging.path(), Manifest::default())?;
        Ok(Changes {
            staging,
            chunks: BTreeMap::new(),
            launches: Vec::new(),
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.launches.is_empty()
    }

    /// Keeps the chunks of `outputs` that the kernel changed, so that they can become a reference.
    pub(super) fn stage_outputs(
        &mut self,
        launch: &Launch,
        outputs: &Snapshot,
    ) -> Result<(), bundle::Error> {
        for (allocation, after) in launch.allocations.iter().zip(&outputs.contents) {
            for (index, &id) in after.iter().enumerate() {
                let input = allocation.before[index];
                if let Some(changed) = id.filter(|_| id != input) {
                    let length = allocation.chunk_len(index);
                    self.stage_chunk(outputs, changed, StagedChunk { length, input })?;
                }
            }
        }
        Ok(())
    }

    /// Adds a launch that is to replace the bundle's, with its program if that was edited.
    pub(super) fn add(&mut self, launch: Launch, program: Option<Arc<Program>>) {
        self.launches.push(ChangedLaunch { launch, program });
    }

    /// Writes everything and publishes it. Returns how many launches got another program.
    pub(super) fn publish(self, writer: &mut Writer) -> Result<usize, bundle::Error> {
        if self.is_empty() {
            return Ok(0);
        }
        let staged = Bundle::open(self.staging.path())?;
        for (&id, chunk) in &self.chunks {
            writer.copy_chunk_over(&staged, id, chunk.length, chunk.input)?;
        }
        let mut new_programs = 0;
        for mut changed in self.launches {
            if let Some(program) = &changed.program {
                let key = writer.add_program(program)?.key;
                if key != changed.launch.program {
                    new_programs += 1;
                }
                changed.launch.program = key;
            }
            writer.add_launch(&changed.launch)?;
        }
        writer.publish()?;
        Ok(new_programs)
    }

    fn stage_chunk(
        &mut self,
        outputs: &Snapshot,
        id: ChunkId,
        chunk: StagedChunk,
    ) -> Result<(), bundle::Error> {
        if self.chunks.contains_key(&id) {
            return Ok(());
        }
        let mut bytes = vec![0; chunk.length];
        outputs.chunks.chunk(Some(id), &mut bytes)?;
        Writer::store_chunk(self.staging.path(), &bytes)?;
        self.chunks.insert(id, chunk);
        Ok(())
    }
}
