//! Writing one volume of the spool. What `write` has handed to the system survives the application's death.

use super::spool::Spool;
use crate::lock;
use crate::old::objects::programs::Recipe;
use crate::old::os;
use clreplay_format::memory::{CHUNK, ChunkId, Contents, is_zero};
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{self, Control, Record};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Smaller chunks go in the journal, which costs less than a file.
const INLINE: usize = 32 << 10;
/// These bound the library's memory, and the disk that sealed records take up.
const JOURNAL_BYTES: u64 = 64 << 20;
const KNOWN_CHUNKS: usize = 500_000;

pub struct Volume {
    folder: PathBuf,
    spool: &'static Spool,
    settings: &'static Settings,
    /// The file, and the length of its whole records.
    journal: Mutex<(File, u64)>,
    /// Only what is in the journal already, so that no record can name a chunk that is yet to come.
    chunks: Mutex<HashSet<ChunkId>>,
    programs: Mutex<HashSet<String>>,
    serial: AtomicU64,
    bytes: AtomicU64,
    launches: AtomicU64,
    /// `bytes` as the second launch began: what a new volume would have to write again.
    first_bytes: AtomicU64,
}

impl Volume {
    pub fn create(
        folder: PathBuf,
        spool: &'static Spool,
        settings: &'static Settings,
    ) -> io::Result<Volume> {
        fs::create_dir_all(&folder)?;
        let journal = Mutex::new((
            os::out_of_the_way(File::create(folder.join(spool::JOURNAL))?),
            0,
        ));
        let (chunks, programs, serial, bytes, launches, first_bytes) = Default::default();
        Ok(Volume {
            folder,
            spool,
            settings,
            journal,
            chunks,
            programs,
            serial,
            bytes,
            launches,
            first_bytes,
        })
    }

    /// Whether the next launch should start a new volume.
    pub fn is_spent(&self) -> bool {
        let full = lock(&self.journal).1 > JOURNAL_BYTES || lock(&self.chunks).len() > KNOWN_CHUNKS;
        match self.settings.last {
            Some(last) => {
                let worthwhile =
                    self.bytes.load(Relaxed) > 2 * self.first_bytes.load(Relaxed) + (8 << 20);
                self.launches.load(Relaxed) >= last && (full || worthwhile)
            }
            None => full,
        }
    }

    pub fn ticket(&self) -> u64 {
        self.serial.fetch_add(1, Relaxed)
    }

    pub fn count_launch(&self) {
        if self.launches.fetch_add(1, Relaxed) == 1 {
            self.first_bytes.store(self.bytes.load(Relaxed), Relaxed);
        }
    }

    pub fn write(&self, records: &[Record]) -> io::Result<()> {
        let mut bytes = Vec::new();
        records
            .iter()
            .for_each(|record| spool::frame(record, &mut bytes));
        let (file, length) = &mut *lock(&self.journal);
        os::may_write(*length + bytes.len() as u64)?;
        if let Err(error) = file.write_all_at(&bytes, *length) {
            // The sealer may have read the torn record, so nothing can follow it.
            *length = u64::MAX / 2;
            return Err(error);
        }
        *length += bytes.len() as u64;
        self.account(bytes.len() as u64);
        Ok(())
    }

    fn account(&self, bytes: u64) {
        self.bytes.fetch_add(bytes, Relaxed);
        let written = self.spool.word(Control::Written).fetch_add(bytes, Relaxed) + bytes;
        // A sealer goes by the compressed size instead.
        let over = self.settings.last.is_none()
            && self.settings.max_size.is_some_and(|limit| written > limit);
        if over && !self.spool.has_sealer() {
            self.spool.word(Control::Full).store(1, Relaxed);
        }
    }

    pub fn program(&self, recipe: &Recipe) -> io::Result<()> {
        if !lock(&self.programs).contains(&recipe.key) {
            self.write(&[Record::Program {
                key: recipe.key.clone(),
                program: recipe.program.clone(),
            }])?;
            lock(&self.programs).insert(recipe.key.clone());
        }
        Ok(())
    }

    /// Stores runs of memory that each start at a chunk's border. Chunks of zeros, and known ones, cost nothing.
    pub fn store(&self, runs: &[&[u8]]) -> io::Result<Vec<Contents>> {
        let mut new: Vec<(ChunkId, &[u8])> = Vec::new();
        let mut name = |chunk| {
            let id = (!is_zero(chunk)).then(|| ChunkId::fast(chunk))?;
            if !self.settings.hashes_only
                && !lock(&self.chunks).contains(&id)
                && !new.iter().any(|known| known.0 == id)
            {
                new.push((id, chunk));
            }
            Some(id)
        };
        let contents = runs
            .iter()
            .map(|run| run.chunks(CHUNK).map(&mut name).collect())
            .collect();
        if new.is_empty() {
            return Ok(contents);
        }
        self.spool.make_room(self.settings);
        let (small, large): (Vec<_>, Vec<_>) = new
            .iter()
            .copied()
            .partition(|chunk| chunk.1.len() < INLINE);
        let mut records: Vec<_> = small
            .iter()
            .map(|&(id, bytes)| Record::Chunk {
                id,
                bytes: bytes.into(),
            })
            .collect();
        if large.is_empty() {
            self.write(&records)?;
        } else {
            let (number, size) = (
                self.ticket(),
                large.iter().map(|chunk| chunk.1.len() as u64).sum(),
            );
            let (path, chunks) = (
                spool::data_file(&self.folder, number),
                large.iter().map(|it| (it.0, it.1.len() as u32)),
            );
            records.push(Record::Data {
                file: number,
                chunks: chunks.collect(),
            });
            os::may_write(size)?;
            let mut file = File::create(&path)?;
            let written = large.iter().try_for_each(|chunk| file.write_all(chunk.1));
            written
                .and_then(|()| self.write(&records))
                .inspect_err(|_| drop(fs::remove_file(&path)))?;
            // Only now: the application waits for the sealer to deal with what is counted.
            self.account(size);
        }
        lock(&self.chunks).extend(new.iter().map(|chunk| chunk.0));
        Ok(contents)
    }
}

impl Drop for Volume {
    fn drop(&mut self) {
        let _ = self.write(&[Record::End]);
    }
}
