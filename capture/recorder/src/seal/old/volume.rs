//! Reads one volume's journal, and stores its chunks.

use super::{Ready, Summary};
use crate::os::FileExt;
use anyhow::Result;
use clreplay_format::bundle::Writer;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{CHUNK, ChunkId};
use clreplay_format::program::Program;
use clreplay_wire::spool::{self, Frames, Record};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Where each chunk of a deleted data file went, in case the sealing has to be resumed.
const SEALED: &str = "sealed";
/// One step takes no more than this, so that the application soon hears of the progress.
const STEP_RECORDS: usize = 4096;
const STEP_FILES: usize = 64;

/// A chunk's name in the spool, its name in the bundle, and the size of its file.
type Sealed = (ChunkId, ChunkId, u64);

pub struct Volume {
    folder: PathBuf,
    journal: Frames<File>,
    chunks: HashMap<ChunkId, (ChunkId, u64)>,
    programs: HashMap<String, Arc<Program>>,
    open: BTreeMap<u64, Launch>,
    pub has_ended: bool,
    /// Whether it stored chunks that no launch may use.
    pub untidy: bool,
}

/// Where a chunk's bytes are.
enum Raw<'a> {
    Inline(&'a [u8]),
    InFile {
        file: u64,
        offset: u64,
        length: usize,
    },
}

impl Volume {
    pub fn open(folder: PathBuf) -> Option<Volume> {
        let journal = Frames::new(File::open(folder.join(spool::JOURNAL)).ok()?);
        let mut chunks = HashMap::new();
        if let Ok(log) = File::options()
            .read(true)
            .write(true)
            .open(folder.join(SEALED))
        {
            let mut frames = Frames::new(&log);
            while let Ok(Some(sealed)) = frames.read::<Vec<Sealed>>() {
                chunks.extend(
                    sealed
                        .into_iter()
                        .map(|(fast, id, size)| (fast, (id, size))),
                );
            }
            let _ = log.set_len(frames.consumed);
        }
        Some(Volume {
            folder,
            journal,
            chunks,
            programs: HashMap::new(),
            open: BTreeMap::new(),
            has_ended: false,
            untidy: false,
        })
    }

    /// The launches that have ended, and how many of the spool's bytes this dealt with.
    pub fn advance(&mut self, bundle: &Path, summary: &mut Summary) -> Result<(Vec<Ready>, u64)> {
        let (start, mut records, mut files) = (self.journal.consumed, Vec::new(), 0);
        while records.len() < STEP_RECORDS && files < STEP_FILES && !self.has_ended {
            match self.journal.read() {
                Ok(None) => break,
                Ok(Some(Record::End)) => self.has_ended = true,
                Ok(Some(record)) => {
                    files += usize::from(matches!(record, Record::Data { .. }));
                    records.push(record);
                }
                Err(error) => {
                    summary.damage.push(format!(
                        "{}: {error}",
                        self.folder.join(spool::JOURNAL).display()
                    ));
                    self.has_ended = true;
                }
            }
        }
        let bytes = self.store_chunks(&records, bundle)? + self.journal.consumed - start;
        Ok((
            records
                .into_iter()
                .filter_map(|record| self.apply(record, summary))
                .collect(),
            bytes,
        ))
    }

    fn store_chunks(&mut self, records: &[Record], bundle: &Path) -> Result<u64> {
        let (mut raw, mut files, mut bytes) = (HashMap::new(), Vec::new(), 0);
        for record in records {
            match record {
                Record::Chunk { id, bytes } => _ = raw.insert(*id, Raw::Inline(bytes)),
                Record::Data { file, chunks } => {
                    let mut offset = 0;
                    for &(id, length) in chunks {
                        raw.insert(
                            id,
                            Raw::InFile {
                                file: *file,
                                offset,
                                length: (length as usize).min(CHUNK),
                            },
                        );
                        offset += u64::from(length);
                    }
                    bytes += offset;
                    files.push(spool::data_file(&self.folder, *file));
                }
                _ => {}
            }
        }
        let raw: Vec<_> = raw
            .into_iter()
            .filter(|(id, _)| !self.chunks.contains_key(id))
            .collect();
        let store = |buffer: &mut Vec<u8>, (fast, raw): &(ChunkId, Raw)| {
            let chunk = match *raw {
                Raw::Inline(bytes) => bytes,
                Raw::InFile {
                    file,
                    offset,
                    length,
                } => {
                    buffer.resize(length, 0);
                    File::open(spool::data_file(&self.folder, file))
                        .and_then(|file| file.read_exact_at(buffer, offset))
                        .ok()?;
                    &buffer[..]
                }
            };
            // A chunk that did not come through whole loses its launches, and no others.
            (chunk.len() <= CHUNK && ChunkId::fast(chunk) == *fast)
                .then(|| Writer::chunk_in(bundle, chunk).map(|(id, size)| (*fast, id, size)))
        };
        let sealed: Vec<Sealed> = raw
            .par_iter()
            .map_init(Vec::new, store)
            .flatten()
            .collect::<Result<_, _>>()?;
        if !files.is_empty() {
            let mut framed = Vec::new();
            spool::frame(&sealed, &mut framed);
            File::options()
                .create(true)
                .append(true)
                .open(self.folder.join(SEALED))?
                .write_all(&framed)?;
            files
                .par_iter()
                .for_each(|file| drop(fs::remove_file(file)));
        }
        self.chunks.extend(
            sealed
                .into_iter()
                .map(|(fast, id, size)| (fast, (id, size))),
        );
        Ok(bytes)
    }

    fn apply(&mut self, record: Record, summary: &mut Summary) -> Option<Ready> {
        match record {
            Record::Kernel(name) => _ = summary.kernels.insert(name),
            Record::Listed(listed) => {
                _ = summary
                    .listed
                    .insert((listed.process, listed.number), listed)
            }
            Record::Program { key, program } => _ = self.programs.insert(key, Arc::new(program)),
            Record::Began { ticket, launch } => _ = self.open.insert(ticket, *launch),
            Record::Cancelled { ticket } => {
                self.untidy |= self
                    .open
                    .remove(&ticket)
                    .is_none_or(|launch| !launch.id().build)
            }
            Record::Failed { ticket, cause } => {
                let launch = self.open.remove(&ticket)?;
                self.untidy |= !launch.id().build;
                return self.ready(launch, Some(cause), summary);
            }
            Record::Finished {
                ticket,
                after,
                doubts,
            } => {
                let mut launch = self.open.remove(&ticket)?;
                launch
                    .allocations
                    .iter_mut()
                    .zip(after)
                    .for_each(|(allocation, after)| allocation.after = Some(after));
                launch.doubts.extend(doubts);
                launch.finished = true;
                return self.ready(launch, None, summary);
            }
            Record::Chunk { .. } | Record::Data { .. } | Record::End => {}
        }
        None
    }

    /// The launches and builds that the application did not live to see the end of.
    pub fn unfinished(&mut self, summary: &mut Summary) -> Vec<Ready> {
        self.untidy |= !self.open.is_empty();
        std::mem::take(&mut self.open)
            .into_values()
            .filter_map(|launch| self.ready(launch, None, summary))
            .collect()
    }

    /// Gives the chunks their names in the bundle.
    fn ready(
        &mut self,
        mut launch: Launch,
        failure: Option<String>,
        summary: &mut Summary,
    ) -> Option<Ready> {
        let mut chunks = Vec::new();
        let sides = launch
            .allocations
            .iter_mut()
            .flat_map(|it| std::iter::once(&mut it.before).chain(&mut it.after));
        let whole = summary.hashes_only
            || sides.flatten().flatten().all(|id| {
                self.chunks
                    .get(id)
                    .map(|&sealed| (*id = sealed.0, chunks.push(sealed)))
                    .is_some()
            });
        let checked = clreplay_format::validate::check(&launch)
            .map_err(|invalid| invalid.to_string())
            .and_then(|()| {
                whole
                    .then_some(())
                    .ok_or("part of its memory is missing".into())
            });
        match checked.and_then(|()| {
            self.programs
                .get(&launch.program)
                .cloned()
                .ok_or("its program is missing".into())
        }) {
            Ok(program) => Some(Ready {
                launch,
                program,
                chunks,
                failure,
            }),
            Err(cause) => {
                self.untidy = true;
                summary
                    .damage
                    .push(format!("{} could not be saved: {cause}", launch.id()));
                None
            }
        }
    }
}
