//! What the standard library does not do with files on every system.

use super::limits::may_write;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

/// Returns whether a file could not be opened only because this process has too many open.
pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EMFILE)
}

/// Fills `bytes` from the file at `offset`.
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

/// Extends the file to hold a range of bytes, and has the disk set their space aside.
pub fn reserve(file: &File, range: Range<u64>) -> io::Result<()> {
    may_write(range.end)?;
    let start = range.start as libc::off_t;
    let length = (range.end - range.start) as libc::off_t;
    loop {
        // SAFETY: the descriptor is open.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), start, length) } {
            0 => return Ok(()),
            libc::EINTR => {}
            errno => return Err(io::Error::from_raw_os_error(errno)),
        }
    }
}
