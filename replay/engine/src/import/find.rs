//! Recognizes the Intercept Layer's captures among other files.
//!
//! The test is generous on purpose. A capture that has lost its files, or is no longer a folder,
//! must be reported as damaged: to pass over it could let the others pass.

use super::dumps::Side;
use super::folder::{ENQUEUE_NUMBER, KERNEL_NAME, SOURCE, WORK_SIZES};
use std::path::{Path, PathBuf};

/// How the Intercept Layer starts the name of a capture. The enqueue number follows.
const NAME_PREFIX: &str = "Enqueue_";
/// The files that only a capture has.
const MARKS: [&str; 3] = [KERNEL_NAME, WORK_SIZES, ENQUEUE_NUMBER];

/// Returns whether a file has a name that shows its folder to be a capture.
pub fn marks_capture(file: &Path) -> bool {
    MARKS.iter().any(|mark| file.ends_with(mark))
}

/// Returns the folder itself if it is a capture, or else the captures directly in it, sorted.
pub fn captures_in(folder: &Path) -> Vec<PathBuf> {
    if is_capture(folder) {
        // A closing slash makes the system follow a link, which is right for one that the user
        // named.
        return vec![folder.join("")];
    }
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let paths = entries.flatten().map(|entry| entry.path());
    let mut captures: Vec<PathBuf> = paths.filter(|path| is_capture(path)).collect();
    captures.sort();
    captures
}

/// Returns whether a path is a capture, or what is left of one, by its contents or its name.
fn is_capture(path: &Path) -> bool {
    let holds = |name: &str| path.join(name).symlink_metadata().is_ok();
    if MARKS.into_iter().any(holds) {
        return true;
    }

    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some(after_prefix) = name.strip_prefix(NAME_PREFIX) else {
        return false;
    };
    // Dumps of memory, and archives of captures, are files with such a name and an extension.
    if name.contains('.') && path.is_file() {
        return false;
    }
    let is_numbered = after_prefix.starts_with(|c: char| c.is_ascii_digit());
    // These names are too common to count without the prefix.
    let common_names = [SOURCE, Side::Before.folder(), Side::After.folder()];
    is_numbered || common_names.into_iter().any(holds)
}
