//! A file that one process appends to without holding a descriptor, while another reads it.
//!
//! The file starts with a word that counts the bytes appended so far. Those follow, and then zeros
//! that are reserved for the next. The writer has the word and the zeros mapped, so appending
//! needs no system call, and what it has appended outlives its crash.

use super::shared_file::{SharedFile, load_words};
#[cfg(unix)]
use super::unix as system;
use memmap2::{MmapMut, MmapOptions};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{Ordering, fence};

const HEADER_BYTES: usize = size_of::<u64>();
/// The file grows by the length that it has, within these limits.
const LEAST_GROWTH: u64 = 128 << 10;
const MOST_GROWTH: u64 = 1 << 20;

/// The writing end of a growing file.
pub struct GrowingFile {
    path: PathBuf,
    header: SharedFile<HEADER_BYTES>,
    length: u64,
    /// The stretch of the file that was reserved last. Its last `room` bytes are unused.
    window: Option<MmapMut>,
    room: usize,
}

impl GrowingFile {
    /// Makes an empty file. The path must be absolute, since it is opened again to grow.
    pub fn create(path: PathBuf) -> io::Result<GrowingFile> {
        let header = system::with_own_descriptors(|| {
            // An attempt that failed may have left the file, and a reader may have it mapped.
            let mut options = File::options();
            options.read(true).write(true).create(true).truncate(false);
            SharedFile::reserve_and_map(&options.open(&path)?)
        })?;
        Ok(GrowingFile {
            path,
            header,
            length: 0,
            window: None,
            room: 0,
        })
    }

    /// Returns how many bytes have been appended.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// Appends the bytes. A reader gets all of them or none.
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > self.room {
            self.grow(bytes.len())?;
        }
        if let Some(window) = &mut self.window {
            let start = window.len() - self.room;
            window[start..][..bytes.len()].copy_from_slice(bytes);
        }
        self.room -= bytes.len();
        self.length += bytes.len() as u64;
        self.header.word(0).store(self.length, Ordering::Release);
        Ok(())
    }

    /// Moves the window on, so that it has room for at least `needed` bytes.
    fn grow(&mut self, needed: usize) -> io::Result<()> {
        let ample = needed.max(self.length.clamp(LEAST_GROWTH, MOST_GROWTH) as usize);
        let window = system::with_own_descriptors(|| {
            let file = File::options().read(true).write(true).open(&self.path)?;
            // The disk, or a limit of the process, may still allow the smaller size.
            self.reserve_window(&file, ample)
                .or_else(|_| self.reserve_window(&file, needed))
        })?;
        self.room = window.len();
        self.window = Some(window);
        Ok(())
    }

    fn reserve_window(&self, file: &File, bytes: usize) -> io::Result<MmapMut> {
        let start = HEADER_BYTES as u64 + self.length;
        system::reserve(file, start..start + bytes as u64)?;
        // SAFETY: only we write to the file, and nobody shortens it.
        unsafe { MmapOptions::new().offset(start).len(bytes).map_mut(file) }
    }
}

/// The reading end of a growing file. After it has reached the end, a later read may find more.
pub struct GrowingFileReader {
    file: File,
    position: u64,
    /// How many bytes had been appended when we last looked.
    length: u64,
}

impl GrowingFileReader {
    /// Opens a file to read it from its start.
    pub fn open(path: &Path) -> io::Result<GrowingFileReader> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(HEADER_BYTES as u64))?;
        Ok(GrowingFileReader {
            file,
            position: 0,
            length: 0,
        })
    }

    fn current_length(&self) -> io::Result<u64> {
        let [length] = match load_words(&self.file) {
            // The writer has yet to give the file its header.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => [0],
            loaded => loaded?,
        };
        fence(Ordering::Acquire);
        Ok(length)
    }
}

impl Read for GrowingFileReader {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.length {
            self.length = self.current_length()?;
        }
        let unread = self.length.saturating_sub(self.position);
        let count = (&self.file).take(unread).read(bytes)?;
        self.position += count as u64;
        Ok(count)
    }
}
