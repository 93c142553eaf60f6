//! Moves the chunks of memory that a volume's records carry into the bundle, on all cores.
//!
//! The spool names a chunk by its fingerprint, and the bundle by SHA-256. [`SealedChunks`] keeps
//! both names, so that the launches that follow in the journal can be translated.

use super::error::Error;
use super::patcher::FreshChunk;
use super::raw_chunks::{Parcel, RawChunk};
use super::sketch::Sketch;
use clreplay_fingerprint::Key;
use clreplay_format::bundle::{ChunkSource, Writer};
use clreplay_format::launch::Launch;
use clreplay_format::memory::ChunkId;
use clreplay_wire::spool::{Record, SealedChunk, VolumeReader};
use foldhash::HashMap;
use rayon::prelude::*;
use std::cell::RefCell;
use std::path::Path;

thread_local! {
    // Each thread keeps its room for a chunk, which then stays in the processor's cache.
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
}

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

/// A chunk that has been stored.
struct Stored {
    names: SealedChunk,
    /// The same chunk, if it may yet become a patch.
    fresh: Option<FreshChunk>,
}

impl SealedChunks {
    /// Starts with the chunks that an earlier sealer of this volume has stored.
    pub fn recover(volume: &VolumeReader) -> SealedChunks {
        let sealed = volume.recover_sealed().into_iter();
        SealedChunks {
            names: sealed.map(|it| (it.in_spool, it.in_bundle)).collect(),
            key: None,
        }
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
        let parcels: Vec<Parcel> = records.iter().filter_map(Parcel::of).collect();
        let stored: Vec<Vec<Stored>> = parcels
            .par_iter()
            // No thread is left with a long run of them while the others are idle.
            .with_max_len(1)
            .map(|parcel| self.store_parcel(parcel, volume, bundle))
            .collect::<Result<_, _>>()?;

        Ok(Moved {
            data_bytes: parcels.iter().map(|parcel| parcel.data_bytes).sum(),
            fresh: self.note_stored(stored.into_iter().flatten()),
        })
    }

    /// Stores the chunks of one record. Its data file is deleted at once, so that the system can
    /// give that memory to the bundle's next files. Memory that has not been used of late costs
    /// many times as much in a virtual machine.
    fn store_parcel(
        &self,
        parcel: &Parcel,
        volume: &VolumeReader,
        bundle: &Path,
    ) -> Result<Vec<Stored>, Error> {
        let stored: Vec<Stored> = parcel
            .chunks
            .par_iter()
            .filter(|chunk| !self.names.contains_key(&chunk.id))
            .filter_map(|chunk| self.store_chunk(chunk, volume, bundle))
            .collect::<Result<_, _>>()?;
        if let Some(file) = parcel.data_file {
            let names: Vec<SealedChunk> = stored.iter().map(|chunk| chunk.names).collect();
            volume.log_sealed(&names)?;
            volume.delete_data(file);
        }
        Ok(stored)
    }

    /// Stores a chunk whole. Returns `None` if it did not come through the spool whole.
    fn store_chunk(
        &self,
        chunk: &RawChunk,
        volume: &VolumeReader,
        bundle: &Path,
    ) -> Option<Result<Stored, Error>> {
        BUFFER.with_borrow_mut(|buffer| {
            let bytes = chunk.read_checked(self.key.as_ref()?, volume, buffer)?;
            Some(seal(chunk.id, bytes, bundle))
        })
    }

    /// Stores those of a launch's chunks that the bundle lacks, and returns the fresh ones. A chunk
    /// that `source` cannot give is left out.
    pub fn store_from(
        &mut self,
        source: &dyn ChunkSource,
        launch: &Launch,
        bundle: &Path,
    ) -> Result<Vec<FreshChunk>, Error> {
        let new = launch
            .chunks()
            .filter(|(id, _)| !self.names.contains_key(id));
        let lengths: HashMap<ChunkId, usize> = new.collect();
        let store = |(id, length)| {
            BUFFER.with_borrow_mut(|buffer| {
                buffer.resize(length, 0);
                source.chunk(Some(id), buffer).ok()?;
                Some(seal(id, buffer, bundle))
            })
        };
        let stored = lengths.into_par_iter().filter_map(store);
        Ok(self.note_stored(stored.collect::<Result<Vec<_>, _>>()?))
    }

    /// Notes the names of chunks that have been stored, and returns the fresh ones.
    fn note_stored(&mut self, stored: impl IntoIterator<Item = Stored>) -> Vec<FreshChunk> {
        let mut fresh = Vec::new();
        for chunk in stored {
            self.names
                .insert(chunk.names.in_spool, chunk.names.in_bundle);
            fresh.extend(chunk.fresh);
        }
        fresh
    }

    /// Gives the launch's chunks their names in the bundle, and returns whether all were stored.
    pub fn rename_in(&self, launch: &mut Launch) -> bool {
        for contents in launch.contents_mut() {
            // An entry of `None` stands for zeros, and has no chunk.
            for id in contents.iter_mut().flatten() {
                let Some(&in_bundle) = self.names.get(id) else {
                    return false;
                };
                *id = in_bundle;
            }
        }
        true
    }
}

fn seal(in_spool: ChunkId, bytes: &[u8], bundle: &Path) -> Result<Stored, Error> {
    let received = Writer::receive_chunk(bundle, bytes)?;
    let id = received.stored.id;
    let sketch = Sketch::of(bytes).filter(|_| received.is_fresh);
    Ok(Stored {
        names: SealedChunk {
            in_spool,
            in_bundle: id,
        },
        fresh: sketch.map(|sketch| FreshChunk { id, sketch }),
    })
}
