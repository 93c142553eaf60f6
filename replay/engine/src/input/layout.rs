//! Telling from a folder's contents whether it is a bundle, or leads to one.

use clreplay_format::names;
use clreplay_wire::spool;
use std::path::{Path, PathBuf};

/// Where the Intercept Layer, and so `clreplay cliloader`, puts a capture in its dump folder.
pub(super) const FIRST_CAPTURE: &str = "Replay";
/// Where `clreplay cliloader` puts the next one.
const SECOND_CAPTURE: &str = "Replay-1";

/// Returns whether a folder is a bundle, finished or not.
pub fn is_bundle(folder: &Path) -> bool {
    // A manifest that is a broken link still makes a bundle: a damaged one.
    let has_manifest = folder.join(names::MANIFEST).symlink_metadata().is_ok();
    // A capture that replaces a bundle has neither for a moment.
    has_manifest || spool::exists(folder) || folder.join(names::CLAIM).exists()
}

/// What is read when a path is opened.
#[derive(Debug)]
pub struct Location {
    /// The path itself, or the first capture in it if it is a dump folder.
    pub path: PathBuf,
    /// Whether that dump folder holds later captures, which are not read.
    pub has_later_captures: bool,
}

/// Returns what opening `path` reads.
pub fn locate(path: &Path) -> Location {
    let first_capture = path.join(FIRST_CAPTURE);
    let is_dump_folder = path.is_dir() && !is_bundle(path) && is_bundle(&first_capture);
    if is_dump_folder {
        Location {
            path: first_capture,
            has_later_captures: is_bundle(&path.join(SECOND_CAPTURE)),
        }
    } else {
        Location {
            path: path.into(),
            has_later_captures: false,
        }
    }
}
