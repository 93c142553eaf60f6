//! Hands out numbers to processes that share a folder and know nothing of each other.

use std::fs::File;
use std::io;
use std::path::PathBuf;

/// Takes the lowest number whose file does not exist yet, by creating that file. Returns the
/// number, and the empty file open for reading and writing.
///
/// Only one process can create a file, so no two get the same number.
pub fn claim_lowest_free(path_of: impl Fn(u32) -> PathBuf) -> io::Result<(u32, File)> {
    let mut options = File::options();
    options.read(true).write(true).create_new(true);
    let mut number = 0;
    loop {
        match options.open(path_of(number)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            created => return Ok((number, created?)),
        }
    }
}
