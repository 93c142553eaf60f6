//! Reads one volume of the spool, for the sealer, while its process may still be writing it.
//!
//! The sealer deletes each data file as soon as its chunks are in the bundle. It first logs what
//! became of them, so that another sealer can go through the journal again if this one is killed.

use super::frames::{Frames, frame};
use super::journal::JournalReader;
use super::layout::VolumeFolder;
use super::record::Record;
use crate::mutex::lock;
use crate::os;
use bincode::{Decode, Encode};
use clreplay_format::memory::ChunkId;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

/// A chunk of the spool that has been stored in the bundle.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub struct SealedChunk {
    /// Its name in the spool, which is a fast hash.
    pub in_spool: ChunkId,
    /// Its name in the bundle.
    pub in_bundle: ChunkId,
}

/// The reading end of a volume.
pub struct VolumeReader {
    folder: VolumeFolder,
    journal: JournalReader,
    /// Held by the thread that is adding to the log of sealed chunks.
    logging: Mutex<()>,
}

impl VolumeReader {
    pub(super) fn open(folder: VolumeFolder) -> io::Result<VolumeReader> {
        let journal = JournalReader::open(&folder.journal())?;
        Ok(VolumeReader {
            folder,
            journal,
            logging: Mutex::default(),
        })
    }

    /// Returns the journal's path, for messages.
    pub fn journal_path(&self) -> PathBuf {
        self.folder.journal()
    }

    /// Returns the journal's next record, or `None` if no whole record is there yet.
    pub fn next_record(&mut self) -> io::Result<Option<Record>> {
        self.journal.read()
    }

    /// Returns how many bytes of the journal the records so far took up.
    pub fn journal_position(&self) -> u64 {
        self.journal.position()
    }

    /// Fills `bytes` from a data file, at `offset`.
    pub fn read_data(&self, file: u64, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        os::read_exact_at(&File::open(self.folder.data(file))?, bytes, offset)
    }

    /// Deletes a data file, whose chunks must have been given to [`log_sealed`](Self::log_sealed).
    pub fn delete_data(&self, file: u64) {
        // A file that stays goes with its volume.
        let _ = fs::remove_file(self.folder.data(file));
    }

    /// Adds chunks to the log of those that are in the bundle. Any number of threads may.
    pub fn log_sealed(&self, chunks: &[SealedChunk]) -> io::Result<()> {
        let mut bytes = Vec::new();
        frame(&chunks, &mut bytes);
        let path = self.folder.sealed_log();
        let mut log = File::options().create(true).append(true).open(path)?;
        let _logging = lock(&self.logging);
        let length = log.metadata()?.len();
        log.write_all(&bytes).inspect_err(|_| {
            // A torn entry would hide those that other threads add after it.
            let _ = log.set_len(length);
        })
    }

    /// Returns the chunks that earlier sealers logged. A torn entry is cut off the log, so that
    /// new entries can follow.
    pub fn recover_sealed(&self) -> Vec<SealedChunk> {
        let path = self.folder.sealed_log();
        let Ok(log) = File::options().read(true).write(true).open(path) else {
            return Vec::new();
        };
        let mut frames = Frames::new(&log);
        let mut chunks = Vec::new();
        while let Ok(Some(entry)) = frames.read::<Vec<SealedChunk>>() {
            chunks.extend(entry);
        }
        let _ = log.set_len(frames.consumed);
        chunks
    }
}
