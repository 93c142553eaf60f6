//! The names of the files in the folder where the two ends of a trace meet.

use std::path::{Path, PathBuf};

/// The environment variable that names the folder. Without it the library traces nothing.
pub const FOLDER_VARIABLE: &str = "CLREPLAY_TRACE";

/// The file with the encoded configuration. The collector locks it for as long as it reads.
pub(super) fn config_file(folder: &Path) -> PathBuf {
    folder.join("config")
}

/// The file with one process's ring. Rings are numbered from 0, without holes.
pub(super) fn ring_file(folder: &Path, index: u32) -> PathBuf {
    folder.join(format!("ring-{index}"))
}

/// The empty file by which a process claims a process number.
pub(super) fn process_file(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("process-{number}"))
}
