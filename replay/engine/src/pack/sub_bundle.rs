//! Some launches of a bundle, with all that they need to replay.

use super::output::{Output, OutputError};
use crate::memory::ChunkStore;
use clreplay_format::bundle::{self, Bundle, Manifest, RULES, Writer};
use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::memory::ChunkId;
use clreplay_format::program::Program;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// Everything that goes into a new bundle except the bytes of its memory. It may be edited before
/// it is written.
pub struct SubBundle {
    /// The manifest, with only the processes that made these launches.
    pub manifest: Manifest,
    /// The bytes of the rules file, if there is one.
    pub rules: Option<Vec<u8>>,
    /// The launches, in order.
    pub launches: Vec<Launch>,
    /// The programs, by the keys that the launches use. Writing gives an edited one a new key.
    pub programs: BTreeMap<String, Program>,
}

/// Reads these launches, and those that set their program-scope variables. Returns them in order.
pub fn with_predecessors(
    bundle: &Bundle,
    ids: impl IntoIterator<Item = LaunchId>,
) -> Result<Vec<Launch>, bundle::Error> {
    let mut launches = BTreeMap::new();
    for id in ids {
        if launches.contains_key(&id) {
            continue;
        }
        let launch = bundle.launch(id)?;
        let predecessors = bundle.predecessors(&launch);
        launches.insert(id, launch);
        for predecessor in predecessors {
            let predecessor = predecessor?;
            if launches.contains_key(&predecessor.id()) {
                // All that came before it is here too.
                break;
            }
            launches.insert(predecessor.id(), predecessor);
        }
    }
    Ok(launches.into_values().collect())
}

impl SubBundle {
    /// Reads these launches of a bundle, with their predecessors, their programs and the rules.
    pub fn gather(
        bundle: &Bundle,
        ids: impl IntoIterator<Item = LaunchId>,
    ) -> Result<SubBundle, bundle::Error> {
        let launches = with_predecessors(bundle, ids)?;

        let mut programs = BTreeMap::new();
        for launch in &launches {
            if !programs.contains_key(&launch.program) {
                programs.insert(launch.program.clone(), bundle.program(&launch.program)?);
            }
        }

        let processes: BTreeSet<u32> = launches.iter().map(|launch| launch.process).collect();
        let mut manifest = bundle.manifest.clone();
        manifest.format = bundle::FORMAT;
        manifest
            .processes
            .retain(|process| processes.contains(&process.index));

        Ok(SubBundle {
            manifest,
            rules: bundle.rules()?,
            launches,
            programs,
        })
    }

    /// Returns the size of its memory before compression, with equal chunks counted once.
    pub fn memory_bytes(&self) -> u64 {
        let chunks = self.chunks().into_iter();
        chunks.map(|(_, length)| length as u64).sum()
    }

    /// Returns the name and length of each chunk that its launches use.
    fn chunks(&self) -> BTreeSet<(ChunkId, usize)> {
        self.launches.iter().flat_map(Launch::chunks).collect()
    }

    /// Fills the folder of `output` with the bundle, whose memory comes from `chunks`.
    ///
    /// `on_copied` is told the size of each chunk that has been copied, from several threads. The
    /// sizes add up to [`SubBundle::memory_bytes`].
    pub fn write(
        self,
        chunks: &ChunkStore,
        output: &Output,
        on_copied: impl Fn(u64) + Sync,
    ) -> Result<(), OutputError> {
        let needed_chunks = self.chunks();
        let mut writer = Writer::create(&output.folder(), self.manifest)?;

        needed_chunks.par_iter().try_for_each(|&(id, length)| {
            output.check_cancel()?;
            copy_chunk(chunks, &writer, id, length, &needed_chunks)?;
            on_copied(length as u64);
            Ok::<(), OutputError>(())
        })?;

        let mut new_keys = BTreeMap::new();
        for (key, program) in self.programs {
            new_keys.insert(key, writer.add_program(&program)?.key);
        }
        for mut launch in self.launches {
            output.check_cancel()?;
            launch.program = new_keys[&launch.program].clone();
            writer.add_launch(&launch)?;
        }
        if let Some(rules) = &self.rules {
            writer.write_file(RULES, rules)?;
        }
        Ok(writer.publish()?)
    }
}

/// Copies one of the `needed` chunks. No byte of any other chunk comes along.
fn copy_chunk(
    from: &ChunkStore,
    to: &Writer,
    id: ChunkId,
    length: usize,
    needed: &BTreeSet<(ChunkId, usize)>,
) -> Result<(), bundle::Error> {
    if !from.has_scratch() {
        // The chunk is in the bundle, whose file need not be compressed again.
        let is_needed = |base| needed.contains(&(base, length));
        return to.copy_chunk_among(from.bundle(), id, length, is_needed);
    }
    let mut bytes = vec![0; length];
    from.chunk(Some(id), &mut bytes)?;
    to.add_contents(&bytes)?;
    Ok(())
}
