//! Moves the chunks of memory that a volume's records carry into the bundle, on all cores.
//!
//! The spool names a chunk by its fingerprint, and the bundle by SHA-256. [`SealedChunks`] remembers
//! both names, so that the launches that follow in the journal can be translated.

use super::error::Error;
use super::patcher::FreshChunk;
use super::sketch::Sketch;
use clreplay_fingerprint::Key;
use clreplay_format::bundle::Writer;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{CHUNK, ChunkId};
use clreplay_wire::spool::{Record, SealedChunk, VolumeReader};
use rayon::prelude::*;
use std::collections::HashMap;
use std::path::Path;

/// The chunks of one volume that are in the bundle.
pub struct SealedChunks {
    /// Their names there, by their names in the spool.
    names: HashMap<ChunkId, ChunkId>,
    /// The key of the volume's fingerprints, once its record has been read.
    key: Option<Key>,
}

/// What became of the chunks of some records.
pub struct Moved {
    /// The size of the data files that held them.
    pub data_bytes: u64,
    /// Those that the bundle lacked, and that are large enough to become patches.
    pub fresh: Vec<FreshChunk>,
}

impl SealedChunks {
    /// Starts with the chunks that an earlier sealer of this volume has stored.
    pub fn recover(volume: &VolumeReader) -> SealedChunks {
        let mut chunks = SealedChunks {
            names: HashMap::new(),
            key: None,
        };
        chunks.remember(volume.recover_sealed());
        chunks
    }

    /// Stores the chunks of `records` in the bundle, and deletes their data files.
    ///
    /// A chunk that did not come through whole is left out. That loses its launches, and no others.
    pub fn store(
        &mut self,
        records: &[Record],
        volume: &VolumeReader,
        bundle: &Path,
    ) -> Result<Moved, Error> {
        for record in records {
            if let Record::Key(words) = record {
                self.key = Key::from_words(words.clone());
            }
        }
        let mut raw = RawChunks::of(records);
        raw.places.retain(|id, _| !self.names.contains_key(id));
        let places: Vec<(ChunkId, Place)> = raw.places.into_iter().collect();
        let (sealed, fresh): (Vec<SealedChunk>, Vec<Option<FreshChunk>>) = places
            .par_iter()
            .map_init(Vec::new, |buffer, (id, place)| {
                let bytes = place.read_checked(*id, self.key.as_ref()?, volume, buffer)?;
                Some(seal(*id, bytes, bundle))
            })
            .flatten()
            .collect::<Result<_, _>>()?;

        if !raw.data_files.is_empty() {
            volume.log_sealed(&sealed)?;
            let files = raw.data_files.par_iter();
            files.for_each(|&file| volume.delete_data(file));
        }
        self.remember(sealed);
        Ok(Moved {
            data_bytes: raw.data_bytes,
            fresh: fresh.into_iter().flatten().collect(),
        })
    }

    /// Gives the launch's chunks their names in the bundle, and returns whether all were stored.
    pub fn rename_in(&self, launch: &mut Launch) -> bool {
        for allocation in &mut launch.allocations {
            let after = allocation.after.iter_mut().flatten();
            // An entry of `None` stands for zeros, and has no chunk.
            for id in allocation.before.iter_mut().chain(after).flatten() {
                let Some(&in_bundle) = self.names.get(id) else {
                    return false;
                };
                *id = in_bundle;
            }
        }
        true
    }

    fn remember(&mut self, chunks: Vec<SealedChunk>) {
        for chunk in chunks {
            self.names.insert(chunk.in_spool, chunk.in_bundle);
        }
    }
}

/// Stores a chunk whole. It is also returned as a fresh one if it may yet become a patch.
fn seal(
    in_spool: ChunkId,
    bytes: &[u8],
    bundle: &Path,
) -> Result<(SealedChunk, Option<FreshChunk>), Error> {
    let received = Writer::receive_chunk(bundle, bytes)?;
    let id = received.stored.id;
    let sealed = SealedChunk {
        in_spool,
        in_bundle: id,
    };
    let sketch = Sketch::of(bytes).filter(|_| received.is_fresh);
    Ok((sealed, sketch.map(|sketch| FreshChunk { id, sketch })))
}

/// The chunks that some records carry or point to.
#[derive(Default)]
struct RawChunks<'a> {
    places: HashMap<ChunkId, Place<'a>>,
    /// The numbers of the data files.
    data_files: Vec<u64>,
    /// The size of the data files.
    data_bytes: u64,
}

impl<'a> RawChunks<'a> {
    fn of(records: &'a [Record]) -> RawChunks<'a> {
        let mut raw = RawChunks::default();
        for record in records {
            match record {
                Record::Chunk { id, bytes } => {
                    raw.places.insert(*id, Place::Journal(bytes));
                }
                Record::Data { file, chunks } => raw.add_data_file(*file, chunks),
                _ => {}
            }
        }
        raw
    }

    fn add_data_file(&mut self, file: u64, chunks: &[(ChunkId, u32)]) {
        let mut offset = 0;
        for &(id, length) in chunks {
            let place = Place::DataFile {
                file,
                offset,
                // A damaged length must not decide how much is allocated.
                length: (length as usize).min(CHUNK),
            };
            self.places.insert(id, place);
            offset += u64::from(length);
        }
        self.data_files.push(file);
        self.data_bytes += offset;
    }
}

/// Where a chunk's bytes are.
enum Place<'a> {
    Journal(&'a [u8]),
    DataFile {
        file: u64,
        offset: u64,
        length: usize,
    },
}

impl Place<'_> {
    /// Returns the chunk's bytes, unless they cannot be read or do not have the name `id`.
    fn read_checked<'a>(
        &'a self,
        id: ChunkId,
        key: &Key,
        volume: &VolumeReader,
        buffer: &'a mut Vec<u8>,
    ) -> Option<&'a [u8]> {
        let bytes = match *self {
            Place::Journal(bytes) => bytes,
            Place::DataFile {
                file,
                offset,
                length,
            } => {
                buffer.resize(length, 0);
                volume.read_data(file, offset, buffer).ok()?;
                buffer
            }
        };
        let is_whole = bytes.len() <= CHUNK && id == key.fingerprint(bytes).into();
        is_whole.then_some(bytes)
    }
}
