//! The raw chunks of a sifted volume, which stay as the library wrote them until they are no use.

use crate::seal::raw_chunks::{Parcel, RawChunk};
use clreplay_fingerprint::Key;
use clreplay_format::bundle::{self, ChunkSource};
use clreplay_format::launch::Launch;
use clreplay_format::memory::ChunkId;
use clreplay_wire::spool::{Record, VolumeReader};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use std::io;

/// The chunks that a launch may yet need. The small ones are in memory.
#[derive(Default)]
pub struct Stock {
    chunks: HashMap<ChunkId, RawChunk<'static>>,
    /// How many of them each data file holds.
    files: HashMap<u64, usize>,
    /// Those that the library has forgotten, and so will not name again.
    forgotten: HashSet<ChunkId>,
    /// Whether more has become useless since chunks were last deleted.
    has_waste: bool,
    /// The key of the fingerprints that name the chunks.
    key: Option<Key>,
}

impl Stock {
    /// Takes in what some records say of chunks, and returns the size of their data files.
    pub fn follow(&mut self, records: &[Record]) -> u64 {
        let mut data_bytes = 0;
        for record in records {
            match record {
                Record::Key(words) => self.key = Key::from_words(words.clone()),
                Record::Forgotten(ids) => {
                    self.forgotten.extend(ids);
                    self.has_waste = true;
                }
                _ => data_bytes += Parcel::of(record).map_or(0, |parcel| self.add(parcel)),
            }
        }
        data_bytes
    }

    fn add(&mut self, parcel: Parcel) -> u64 {
        let mut new_chunks = 0;
        for chunk in parcel.chunks {
            self.forgotten.remove(&chunk.id);
            self.chunks.entry(chunk.id).or_insert_with(|| {
                new_chunks += 1;
                chunk.into_owned()
            });
        }
        self.files
            .extend(parcel.data_file.map(|it| (it, new_chunks)));
        self.has_waste |= new_chunks == 0;
        parcel.data_bytes
    }

    /// Takes it that no later launch matters.
    pub fn forget_all(&mut self) {
        self.has_waste |= !self.chunks.is_empty();
        self.forgotten.extend(self.chunks.keys());
    }

    /// Deletes the forgotten chunks, but for those of these launches.
    pub fn delete_waste<'a>(
        &mut self,
        volume: &VolumeReader,
        needed_by: impl Iterator<Item = &'a Launch>,
    ) {
        if !std::mem::take(&mut self.has_waste) {
            return;
        }
        let named = needed_by.flat_map(Launch::chunks).map(|(id, _)| id);
        let needed = named.filter(|id| self.forgotten.contains(id)).collect();
        let waste = std::mem::replace(&mut self.forgotten, needed);
        for id in waste.difference(&self.forgotten) {
            if let Some(file) = self.chunks.remove(id).and_then(|it| it.data_file()) {
                self.files.entry(file).and_modify(|chunks| *chunks -= 1);
            }
        }
        let empty: Vec<_> = self.files.extract_if(|_, chunks| *chunks == 0).collect();
        empty
            .into_par_iter()
            .for_each(|(file, _)| volume.delete_data(file));
    }

    /// Returns a reader of the chunks. In a capture of hashes only, their names are no
    /// fingerprints.
    pub fn source<'a>(&'a self, volume: &'a VolumeReader, hashes_only: bool) -> Source<'a> {
        Source {
            stock: self,
            volume,
            key: self.key.as_ref().filter(|_| !hashes_only),
        }
    }
}

/// A reader of a [`Stock`].
pub struct Source<'a> {
    stock: &'a Stock,
    volume: &'a VolumeReader,
    /// The key by which each chunk is checked.
    key: Option<&'a Key>,
}

impl ChunkSource for Source<'_> {
    fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<(), bundle::Error> {
        let Some(id) = id else {
            out.fill(0);
            return Ok(());
        };
        let chunk = self.stock.chunks.get(&id);
        let is_whole = chunk.is_some_and(|chunk| chunk.read_into(self.volume, out))
            && self.key.is_none_or(|key| id == key.fingerprint(out).into());
        if !is_whole {
            let cause = io::Error::other("a chunk did not come through the spool whole");
            return Err(bundle::Error::io(self.volume.journal_path(), cause));
        }
        Ok(())
    }
}
