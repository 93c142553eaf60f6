//! Writes one volume of the spool, from inside the application.
//!
//! Nothing is buffered: what a method has written survives the application's death. Any number of
//! threads may write at once.

mod forgetting;

use super::control::{Control, ControlFile};
use super::journal::JournalWriter;
use super::known_chunks::KnownChunks;
use super::layout::VolumeFolder;
use super::pace::Pace;
use super::record::{Record, Ticket};
use super::segments::Segments;
use crate::mutex::lock;
use crate::os::{self, Descriptors};
use crate::settings::Settings;
use clreplay_fingerprint::{Fingerprint, Key};
use clreplay_format::memory::{CHUNK, ChunkId, Contents, is_zero};
use clreplay_format::program::Program;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{Relaxed, SeqCst},
};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A chunk that is smaller than this goes in the journal, which costs less than a data file.
const INLINE_CHUNK_BYTES: usize = 32 << 10;
/// A volume is full above this length of journal, which bounds the disk that sealed records take.
const FULL_JOURNAL_BYTES: u64 = 64 << 20;
/// A volume is full above this many chunks, which bounds the memory that remembers them.
const FULL_CHUNK_COUNT: usize = 500_000;
/// Under `--last`, a new volume must save at least this much disk to be worth beginning.
const WORTHWHILE_BYTES: u64 = 8 << 20;
/// How often the sealer's progress is looked at while the application waits for it.
const SEALER_POLL: Duration = Duration::from_millis(1);

/// The writing end of a volume. Dropping it marks the volume as complete.
pub struct VolumeWriter {
    folder: VolumeFolder,
    control: Arc<ControlFile>,
    settings: Arc<Settings>,
    journal: Mutex<JournalWriter>,
    /// The chunks that need not be written again. One is added only once the journal has it, so
    /// that no thread's record can name a chunk that is yet to come.
    known_chunks: Mutex<KnownChunks>,
    key: Arc<Key>,
    /// Whether the journal has the key, which a volume without chunks does not need.
    has_key: AtomicBool,
    fingerprint_of_zeros: Fingerprint,
    /// The keys of the programs that the journal has.
    known_programs: Mutex<HashSet<String>>,
    /// The next number for a ticket or a data file.
    next_number: AtomicU64,
    /// The size of the journal and the data files.
    bytes: AtomicU64,
    launches: AtomicU64,
    /// `bytes` as the second launch began, which is about what a new volume must write again.
    startup_bytes: AtomicU64,
    /// It is `None` unless the capture is sifted.
    pace: Option<Pace>,
}

/// A chunk that the volume does not hold yet.
struct NewChunk<'a> {
    fingerprint: Fingerprint,
    id: ChunkId,
    bytes: &'a [u8],
}

impl VolumeWriter {
    pub(super) fn create(
        folder: VolumeFolder,
        control: Arc<ControlFile>,
        settings: Arc<Settings>,
        key: Arc<Key>,
    ) -> io::Result<VolumeWriter> {
        fs::create_dir_all(folder.path())?;
        let pace = settings.is_sifted().then(Pace::default);
        let segments = pace.as_ref().map_or(Segments::One, |_| Segments::Many);
        let journal = JournalWriter::create(folder.journal(), segments)?;
        Ok(VolumeWriter {
            pace,
            folder,
            control,
            settings,
            journal: Mutex::new(journal),
            known_chunks: Mutex::default(),
            fingerprint_of_zeros: key.fingerprint_of_zeros(),
            key,
            has_key: AtomicBool::new(false),
            known_programs: Mutex::default(),
            next_number: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
            launches: AtomicU64::new(0),
            startup_bytes: AtomicU64::new(0),
        })
    }

    /// Returns the settings of the capture.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Returns the key of the fingerprints, which is the same for all the volumes of a process.
    pub fn key(&self) -> &Arc<Key> {
        &self.key
    }

    /// Returns whether the next launch should begin a new volume.
    pub(super) fn is_full(&self) -> bool {
        // A sifted volume sheds its records and its chunks as it goes.
        if self.pace.is_some() {
            return false;
        }
        let journal_bytes = lock(&self.journal).length();
        let chunk_count = lock(&self.known_chunks).count();
        let is_large = journal_bytes > FULL_JOURNAL_BYTES || chunk_count > FULL_CHUNK_COUNT;
        let Some(last) = self.settings.last else {
            return is_large;
        };
        // The older volumes are about to be deleted, so this one must hold the last launches alone.
        if self.launches.load(Relaxed) < last {
            return false;
        }
        let worthwhile_size = 2 * self.startup_bytes.load(Relaxed) + WORTHWHILE_BYTES;
        is_large || self.bytes.load(Relaxed) > worthwhile_size
    }

    /// Returns a ticket for a new launch or build.
    pub fn new_ticket(&self) -> Ticket {
        self.next_number.fetch_add(1, Relaxed)
    }

    /// Counts a launch whose inputs the volume holds, for `--last`.
    pub fn count_launch(&self) {
        let is_second = self.launches.fetch_add(1, Relaxed) == 1;
        if is_second {
            self.startup_bytes.store(self.bytes.load(Relaxed), Relaxed);
        }
    }

    /// Waits while too much is yet to be sealed, if there is a sealer to wait for.
    pub fn wait_for_room(&self) {
        let backlog = self.pace.as_ref().map(Pace::most_backlog);
        let Some(limit) = self.settings.spool_size.into_iter().chain(backlog).min() else {
            return;
        };
        let unsealed_bytes = || {
            let written = self.control.get(Control::Written);
            written.saturating_sub(self.control.get(Control::Sealed))
        };
        while unsealed_bytes() > limit {
            if !self.control.has_sealer() {
                // Only the launcher can sift, so further candidates would just fill the disk.
                if self.pace.is_some() {
                    self.control.set(Control::Full, 1);
                }
                return;
            }
            std::thread::sleep(SEALER_POLL);
        }
    }

    /// Appends a record to the journal.
    pub fn write(&self, record: Record) -> io::Result<()> {
        let Some(ticket) = record.ticket().filter(|_| self.pace.is_some()) else {
            return self.write_all(vec![record]);
        };
        lock(&self.known_chunks).follow(&record);
        let written = self.write_all(vec![record]);
        lock(&self.known_chunks).unpin(ticket);
        written
    }

    /// Appends a program to the journal, unless it is there already.
    pub fn write_program(&self, key: &str, program: &Program) -> io::Result<()> {
        if lock(&self.known_programs).contains(key) {
            return Ok(());
        }
        self.write(Record::Program {
            key: key.into(),
            program: program.clone(),
        })?;
        lock(&self.known_programs).insert(key.into());
        Ok(())
    }

    /// Stores runs of memory, each of which starts at a chunk's border, and returns the chunks of
    /// each. Chunks of zeros, and those that the volume already holds, are not written.
    pub fn store(&self, runs: &[&[u8]]) -> io::Result<Vec<Contents>> {
        self.store_with(Descriptors::APPLICATIONS, runs)
    }

    /// Does the same on a thread that has these descriptors.
    pub fn store_with(
        &self,
        descriptors: Descriptors,
        runs: &[&[u8]],
    ) -> io::Result<Vec<Contents>> {
        let mut new_chunks = Vec::new();
        let mut contents = Vec::new();
        for run in runs {
            let chunks = run.chunks(CHUNK);
            let ids = chunks.map(|bytes| self.identify(bytes, &mut new_chunks));
            contents.push(ids.collect());
        }
        let are_bytes_wanted = !self.settings.hashes_only || self.settings.when.is_some();
        if !new_chunks.is_empty() && are_bytes_wanted {
            // Sifting waits often, and so only between launches, where it holds no other thread up.
            if self.pace.is_none() {
                self.wait_for_room();
            }
            self.write_key()?;
            self.write_chunks(descriptors, &new_chunks)?;
        }
        let mut known = lock(&self.known_chunks);
        for chunk in new_chunks {
            known.add(chunk.fingerprint, chunk.id, chunk.bytes.len());
        }
        Ok(contents)
    }

    /// Returns what [`store`](Self::store) would for the chunk with this fingerprint, if that is a
    /// whole chunk of zeros or one that has been stored.
    pub fn recall(&self, fingerprint: Fingerprint) -> Option<Option<ChunkId>> {
        if fingerprint == self.fingerprint_of_zeros {
            return Some(None);
        }
        lock(&self.known_chunks).look_up(fingerprint).map(Some)
    }

    /// Returns a chunk's name, or `None` for zeros. Adds it to `new_chunks` if it is not known.
    fn identify<'a>(&self, bytes: &'a [u8], new_chunks: &mut Vec<NewChunk<'a>>) -> Option<ChunkId> {
        if is_zero(bytes) {
            return None;
        }
        let fingerprint = self.key.fingerprint(bytes);
        if let Some(known) = self.recall(fingerprint) {
            return known;
        }
        let id = match self.settings.hashes_only {
            true => ChunkId::fast(bytes),
            false => fingerprint.into(),
        };
        if !new_chunks.iter().any(|it| it.fingerprint == fingerprint) {
            new_chunks.push(NewChunk {
                fingerprint,
                id,
                bytes,
            });
        }
        Some(id)
    }

    /// Puts the key in the journal, unless it is there. Threads that race put it there twice.
    fn write_key(&self) -> io::Result<()> {
        if !self.has_key.load(SeqCst) {
            self.write(Record::Key(self.key.words().into()))?;
            self.has_key.store(true, SeqCst);
        }
        Ok(())
    }

    /// Writes the small chunks to the journal, and the large ones to one new data file.
    fn write_chunks(&self, descriptors: Descriptors, chunks: &[NewChunk]) -> io::Result<()> {
        let mut records = Vec::new();
        let mut large = Vec::new();
        for chunk in chunks {
            if chunk.bytes.len() < INLINE_CHUNK_BYTES {
                records.push(Record::Chunk {
                    id: chunk.id,
                    bytes: chunk.bytes.into(),
                });
            } else {
                large.push(chunk);
            }
        }
        if large.is_empty() {
            return self.write_all(records);
        }
        self.write_data_file(descriptors, &large, records)
    }

    /// Writes a data file, and then `records` and the file's own record in one step.
    fn write_data_file(
        &self,
        descriptors: Descriptors,
        chunks: &[&NewChunk],
        mut records: Vec<Record>,
    ) -> io::Result<()> {
        let number = self.next_number.fetch_add(1, Relaxed);
        let index = chunks
            .iter()
            .map(|chunk| (chunk.id, chunk.bytes.len() as u32));
        records.push(Record::Data {
            file: number,
            chunks: index.collect(),
        });

        let size = chunks.iter().map(|chunk| chunk.bytes.len() as u64).sum();
        os::may_write(size)?;
        let path = self.folder.data(number);
        let written = descriptors.with_own(|| {
            let mut file = File::create(&path)?;
            chunks
                .iter()
                .try_for_each(|chunk| file.write_all(chunk.bytes))
        });
        if let Err(error) = written.and_then(|()| self.write_all(records)) {
            let _ = fs::remove_file(&path);
            return Err(error);
        }
        // The application waits for the sealer to deal with what is counted, so the file must not
        // be counted before the sealer can find it.
        self.count_bytes(size);
        Ok(())
    }

    fn write_all(&self, records: Vec<Record>) -> io::Result<()> {
        let bytes = lock(&self.journal).append(records)?;
        self.count_bytes(bytes);
        Ok(())
    }

    /// Counts bytes as written, and enforces `--max-size` where no sealer does. A sealer goes by
    /// the compressed size instead.
    fn count_bytes(&self, bytes: u64) {
        self.bytes.fetch_add(bytes, Relaxed);
        let written = self.control.add(Control::Written, bytes) + bytes;
        let is_over_limit = self.settings.max_size.is_some_and(|limit| written > limit);
        if is_over_limit && self.settings.last.is_none() && !self.control.has_sealer() {
            self.control.set(Control::Full, 1);
        }
    }
}

impl Drop for VolumeWriter {
    fn drop(&mut self) {
        // Without this record, the sealer closes the volume when the process ends.
        let _ = self.write(Record::End);
    }
}
