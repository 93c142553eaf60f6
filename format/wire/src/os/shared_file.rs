//! A file that several processes map as memory.
//!
//! What is stored in it costs no system call, needs no new room on the disk, and outlives a crash
//! of the process that stored it.

#[cfg(unix)]
use super::unix as system;
use memmap2::{MmapOptions, MmapRaw};
use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

const WORD_BYTES: usize = size_of::<AtomicU64>();

/// The first `BYTES` bytes of a file, shared with every process that maps them.
///
/// The mapping does not need the file to stay open. Nobody may shorten the file while the mapping
/// is in use: the system ends a process that touches a page past the end of its file.
pub struct SharedFile<const BYTES: usize> {
    mapping: MmapRaw,
}

impl<const BYTES: usize> SharedFile<BYTES> {
    /// Maps a file that is open for reading and writing. The error is `UnexpectedEof` if the file
    /// is too short, as it is until its creator has given it its size.
    pub fn map(file: &File) -> io::Result<Self> {
        require_length(file, BYTES)?;
        let mapping = MmapOptions::new().len(BYTES).map_raw(file)?;
        Ok(SharedFile { mapping })
    }

    /// Gives a new file its size, filled with zeros, and maps it. The disk space is reserved now,
    /// so that a full disk cannot fault a later write to the mapping.
    pub fn reserve_and_map(file: &File) -> io::Result<Self> {
        system::reserve(file, 0..BYTES as u64)?;
        Self::map(file)
    }

    /// Returns the file as 64-bit words.
    #[inline]
    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the words lie in the mapping, which starts on a page and lives as long as
        // `self`. The callers of `read` and `write` promise to stay away from words in use.
        unsafe { std::slice::from_raw_parts(self.mapping.as_ptr().cast(), BYTES / WORD_BYTES) }
    }

    /// Returns the word that starts at byte `8 * index`.
    ///
    /// # Panics
    /// If the word lies outside the mapping.
    #[inline]
    pub fn word(&self, index: usize) -> &AtomicU64 {
        &self.words()[index]
    }

    /// Copies `bytes` into the file at `offset`.
    ///
    /// # Safety
    /// No other thread or process uses that range meanwhile, and it holds no [`word`](Self::word)
    /// that is in use.
    ///
    /// # Panics
    /// If the range lies outside the mapping.
    #[inline]
    pub unsafe fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset <= BYTES && bytes.len() <= BYTES - offset);
        // SAFETY: the range lies in the mapping, and the caller has it to itself.
        unsafe {
            let target = self.mapping.as_mut_ptr().add(offset);
            target.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
    }

    /// Fills `bytes` from the file at `offset`.
    ///
    /// # Safety
    /// No other thread or process writes to that range meanwhile.
    ///
    /// # Panics
    /// If the range lies outside the mapping.
    #[inline]
    pub unsafe fn read(&self, offset: usize, bytes: &mut [u8]) {
        assert!(offset <= BYTES && bytes.len() <= BYTES - offset);
        // SAFETY: the range lies in the mapping, and the caller knows that it is not changing.
        unsafe {
            let source = self.mapping.as_ptr().add(offset);
            source.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len());
        }
    }
}

/// Returns the present values of the first `N` words of a [`SharedFile`], each read atomically.
/// The file need only be open for reading.
pub fn load_words<const N: usize>(file: &File) -> io::Result<[u64; N]> {
    require_length(file, N * WORD_BYTES)?;
    let mapping = MmapOptions::new()
        .len(N * WORD_BYTES)
        .map_raw_read_only(file)?;
    // SAFETY: the mapping starts on a page, holds `N` words, and outlives the reference. Relaxed
    // loads of a word are the one atomic operation that is allowed on read-only memory.
    let words = unsafe { &*mapping.as_ptr().cast::<[AtomicU64; N]>() };
    Ok(words.each_ref().map(|word| word.load(Ordering::Relaxed)))
}

fn require_length(file: &File, bytes: usize) -> io::Result<()> {
    if file.metadata()?.len() < bytes as u64 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(())
}
