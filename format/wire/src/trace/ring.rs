//! A ring of bytes in a shared file, with one writing process and one reading process.
//!
//! The file starts with two counts that only grow: the bytes written, and the bytes read. Byte
//! number `n` of the stream lies at `n % RING_BYTES` in the ring. The bytes between the two counts
//! belong to the reader, and all others to the writer. Each side changes only its own count, and
//! does so after it has finished with the bytes that this hands over.

use crate::os::SharedFile;
use std::fs::File;
use std::io;
use std::sync::atomic::Ordering::{Acquire, Release};

/// How many bytes a ring holds.
pub const RING_BYTES: usize = 4 << 20;

/// The word with the count of bytes written.
const WRITTEN_WORD: usize = 0;
/// The word with the count of bytes read. It is 128 bytes on, so that it shares no cache line.
const READ_WORD: usize = 16;
/// Where the ring starts in the file.
const HEADER_BYTES: usize = 4096;

type RingFile = SharedFile<{ HEADER_BYTES + RING_BYTES }>;

/// Where a stretch of the stream lies in the file: `length_before_wrap` bytes at `offset`, and the
/// rest at the start of the ring.
struct Placement {
    offset: usize,
    length_before_wrap: usize,
}

impl Placement {
    fn of(position: u64, length: usize) -> Placement {
        let in_ring = (position % RING_BYTES as u64) as usize;
        Placement {
            offset: HEADER_BYTES + in_ring,
            length_before_wrap: length.min(RING_BYTES - in_ring),
        }
    }
}

/// The application's end of a ring.
pub(super) struct Writer {
    file: RingFile,
    written: u64,
    /// The reader's count when we last looked. We look only when the ring seems full, since the
    /// reader's cache line is dear.
    read: u64,
}

impl Writer {
    /// Makes a ring in a file that this process has just created.
    pub fn create(file: &File) -> io::Result<Writer> {
        Ok(Writer {
            file: RingFile::reserve_and_map(file)?,
            written: 0,
            read: 0,
        })
    }

    /// Writes all of `bytes` and returns true, or writes nothing if there is no room for them yet.
    pub fn try_write(&mut self, bytes: &[u8]) -> bool {
        if bytes.len() > self.room() {
            self.read = self.file.word(READ_WORD).load(Acquire).min(self.written);
            if bytes.len() > self.room() {
                return false;
            }
        }
        let placement = Placement::of(self.written, bytes.len());
        let (before_wrap, after_wrap) = bytes.split_at(placement.length_before_wrap);
        // SAFETY: the bytes fit the room that the reader has handed back, so it is not using them.
        unsafe {
            self.file.write(placement.offset, before_wrap);
            self.file.write(HEADER_BYTES, after_wrap);
        }
        self.written += bytes.len() as u64;
        self.file.word(WRITTEN_WORD).store(self.written, Release);
        true
    }

    fn room(&self) -> usize {
        RING_BYTES.saturating_sub((self.written - self.read) as usize)
    }
}

/// The collector's end of a ring.
pub(super) struct Reader {
    file: RingFile,
    read: u64,
}

impl Reader {
    /// Maps a ring. This fails until the writer has given the file its size.
    pub fn open(file: &File) -> io::Result<Reader> {
        Ok(Reader {
            file: RingFile::map(file)?,
            read: 0,
        })
    }

    /// Replaces the contents of `bytes` with all that was written since the last call.
    pub fn read_new(&mut self, bytes: &mut Vec<u8>) {
        let written = self.file.word(WRITTEN_WORD).load(Acquire);
        // The count lies in the application's memory, where a stray write may have changed it.
        let length = written.saturating_sub(self.read).min(RING_BYTES as u64) as usize;
        bytes.resize(length, 0);
        let placement = Placement::of(self.read, length);
        let (before_wrap, after_wrap) = bytes.split_at_mut(placement.length_before_wrap);
        // SAFETY: the writer has handed these bytes over, and leaves them until our count passes.
        unsafe {
            self.file.read(placement.offset, before_wrap);
            self.file.read(HEADER_BYTES, after_wrap);
        }
        if written != self.read {
            self.read = written;
            self.file.word(READ_WORD).store(written, Release);
        }
    }
}
