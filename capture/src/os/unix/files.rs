//! Reading the application's files without disturbing it.

use clreplay_wire::os::with_own_descriptors;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// Returns the contents of a regular file of at most `limit` bytes.
///
/// A pipe or a device is left alone: reading it would take its data from the compiler.
pub fn read_regular_file(path: &Path, limit: u64) -> Option<Vec<u8>> {
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > limit {
        return None;
    }
    with_own_descriptors(|| read_without_blocking(path, limit))
}

fn read_without_blocking(path: &Path, limit: u64) -> Option<Vec<u8>> {
    // Should a pipe have taken the file's place meanwhile, opening it must not block.
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)
        .ok()?;
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
