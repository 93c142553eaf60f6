//! Writes the files of a dump. A failure is reported to the collector, and the application runs on.

use crate::os::{read_regular_file, with_own_descriptors};
use clreplay_format::files::write_atomically;
use clreplay_wire::os::may_write;
use clreplay_wire::trace::dump::{is_unedited, receipt, receipt_path};
use clreplay_wire::trace::{FileEvent, Problem, Record, Sender};
use std::fs;
use std::path::Path;

/// The limit for reading a file that may have any size.
const ANY_SIZE: u64 = u64::MAX;

/// Whether a file was written.
#[derive(PartialEq)]
pub enum Saved {
    Written,
    /// An edited file is in its place, and stays.
    KeptEdit,
}

/// Writes a file that is never injected, in place of any earlier one.
pub fn save(sender: &Sender, path: &Path, bytes: &[u8]) {
    let written = with_own_descriptors(|| {
        may_write(bytes.len() as u64)?;
        write_atomically(path, bytes)
    });
    if let Err(error) = written {
        sender.report(Problem::Unwritable {
            path: path.into(),
            cause: error.to_string(),
        });
    }
}

/// Writes a program's code or options. The file's folder is named after these bytes, so a file
/// there that differs has been edited.
pub fn save_program_file(sender: &Sender, path: &Path, bytes: &[u8]) {
    match read_regular_file(path, ANY_SIZE) {
        None => save(sender, path, bytes),
        Some(found) if found != bytes => report_kept(sender, path),
        Some(_) => {}
    }
}

/// Writes an argument's memory, with the receipt that will tell whether it has been edited.
pub fn save_memory_file(sender: &Sender, path: &Path, bytes: &[u8]) -> Saved {
    let is_edited = |found: Vec<u8>| !with_own_descriptors(|| is_unedited(path, &found));
    if read_regular_file(path, ANY_SIZE).is_some_and(is_edited) {
        report_kept(sender, path);
        return Saved::KeptEdit;
    }
    // In this order, a crash leaves no file that looks edited.
    let _ = fs::remove_file(path);
    save(sender, &receipt_path(path), receipt(path, bytes).as_bytes());
    save(sender, path, bytes);
    Saved::Written
}

/// Removes a file of memory and its receipt, and their folder if that leaves it empty.
pub fn remove_memory_file(path: &Path) {
    let _ = fs::remove_file(path);
    let _ = fs::remove_file(receipt_path(path));
    if let Some(folder) = path.parent() {
        let _ = fs::remove_dir(folder);
    }
}

fn report_kept(sender: &Sender, path: &Path) {
    sender.send(&Record::File(FileEvent::Kept(path.into())));
}
