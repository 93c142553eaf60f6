//! Reads the folder to inject from. Each file is named from that folder.

use crate::os::with_own_descriptors;
use clreplay_wire::trace::{FileEvent, Problem, Record, Sender, dump};
use std::fs;
use std::io;
use std::path::Path;

/// Turns what an editor saved into what the driver is to get.
pub type Normalize = fn(&[u8]) -> Vec<u8>;

/// Returns a file of a program, normalized, if it differs from the `original` that the application
/// gave. Tells the collector whether it does.
pub fn edited_program_file(
    sender: &Sender,
    file: &Path,
    original: &[u8],
    normalize: Normalize,
) -> Option<Vec<u8>> {
    let path = sender.config.inject.as_ref()?.join(file);
    let edited = normalize(&read(sender, &path)?);
    if edited == normalize(original) {
        sender.send(&Record::File(FileEvent::Unchanged(file.into())));
        return None;
    }
    sender.send(&Record::File(FileEvent::Injected(file.into())));
    Some(edited)
}

/// Returns a file of memory, if it has been edited since it was dumped.
///
/// One that has not is what an earlier run computed. To inject it would undo the effect of every
/// edit that comes before its launch.
pub fn edited_memory_file(sender: &Sender, file: &Path) -> Option<Vec<u8>> {
    let path = sender.config.inject.as_ref()?.join(file);
    let contents = read(sender, &path)?;
    let is_unedited = with_own_descriptors(|| dump::is_unedited(&path, &contents));
    (!is_unedited).then_some(contents)
}

/// Returns a file's contents. If it exists and cannot be read, that is reported.
fn read(sender: &Sender, path: &Path) -> Option<Vec<u8>> {
    match read_if_regular(path) {
        Ok(contents) => Some(contents),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => {
            sender.report(Problem::Unreadable {
                path: path.into(),
                cause: error.to_string(),
            });
            None
        }
    }
}

/// Reads a file, but not a pipe or a device, which could hold the application up for ever.
fn read_if_regular(path: &Path) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    with_own_descriptors(|| fs::read(path))
}
