//! The spool's control file: the counters through which the application's processes, the sealer
//! and `clreplay trigger` talk to each other. The sealer holds this file's liveness lock.

use crate::os::{SharedFile, liveness};
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The control file, and each process file, starts with this many bytes of shared 64-bit words.
pub(super) const WORDS_BYTES: usize = 128;
/// The version of the spool. It changes with every change to the words or the records.
const VERSION: u64 = 2;

/// The words of the control file, in their order on disk.
#[derive(Clone, Copy)]
pub enum Control {
    /// The version of the spool.
    Version,
    /// How many processes called OpenCL through the library.
    Loaded,
    /// How many trigger files are complete.
    Triggers,
    /// How many bytes have been written to volumes.
    Written,
    /// How many of the written bytes the sealer has dealt with.
    Sealed,
    /// Not zero once nothing further is to be saved, as when the bundle has reached `--max-size`.
    Full,
    /// How many selected launches were dropped because of `Full`.
    Dropped,
    /// How many selected launches could not be written.
    Lost,
    /// The system's error code for the last of the lost launches.
    LostErrno,
    /// Not zero after a panic in the library.
    Panicked,
    /// How many selected launches the driver refused.
    Refused,
}

/// The open control file of a spool.
pub struct ControlFile {
    file: File,
    words: SharedFile<WORDS_BYTES>,
}

impl ControlFile {
    /// Returns the contents of a new control file.
    pub(super) fn initial_bytes() -> [u8; WORDS_BYTES] {
        let mut bytes = [0; WORDS_BYTES];
        let version = VERSION.to_ne_bytes();
        let start = Control::Version as usize * version.len();
        bytes[start..start + version.len()].copy_from_slice(&version);
        bytes
    }

    /// Maps a control file that is open for reading and writing.
    pub(super) fn map(file: File) -> io::Result<ControlFile> {
        let words = SharedFile::map(&file)?;
        Ok(ControlFile { file, words })
    }

    /// Returns whether the spool is of the version that this code reads and writes.
    pub(super) fn is_of_this_release(&self) -> bool {
        self.get(Control::Version) == VERSION
    }

    /// Returns a word itself, which every process of the capture shares.
    #[inline]
    pub fn word(&self, word: Control) -> &AtomicU64 {
        self.words.word(word as usize)
    }

    /// Returns the value of a word.
    #[inline]
    pub fn get(&self, word: Control) -> u64 {
        self.word(word).load(Relaxed)
    }

    /// Replaces the value of a word.
    pub fn set(&self, word: Control, value: u64) {
        self.word(word).store(value, Relaxed);
    }

    /// Adds to a word, and returns the value that it had before.
    pub fn add(&self, word: Control, amount: u64) -> u64 {
        self.word(word).fetch_add(amount, Relaxed)
    }

    /// Returns whether another process is sealing the spool.
    pub fn has_sealer(&self) -> bool {
        liveness::is_held(&self.file)
    }

    /// Makes this process the spool's one sealer, unless it has one, and returns whether it did.
    pub fn become_sealer(&self) -> bool {
        liveness::try_hold(&self.file)
    }
}
