//! Telling from a folder's contents whether it is a bundle, or leads to one.

use clreplay_format::bundle::is_content_file;
use clreplay_format::{names, text};
use clreplay_wire::spool;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// Where the Intercept Layer, and so `clreplay cliloader`, puts a capture in its dump folder.
pub(super) const FIRST_CAPTURE: &str = "Replay";
/// Where `clreplay cliloader` puts the next one.
const SECOND_CAPTURE: &str = "Replay-1";

/// How far below one of a bundle's folders its files lie, at most.
const CONTENT_DEPTH: usize = 2;

/// Returns whether a folder is a bundle, finished or not.
pub fn is_bundle(folder: &Path) -> bool {
    // A manifest that is a broken link still makes a bundle: a damaged one.
    let has_manifest = folder.join(names::MANIFEST).symlink_metadata().is_ok();
    // A capture that replaces a bundle has neither for a moment, and may be killed then.
    has_manifest || spool::exists(folder) || folder.join(names::CLAIM).exists()
}

/// Returns whether a folder without a manifest holds what only a bundle does.
pub(super) fn has_lost_manifest(folder: &Path) -> bool {
    if folder.join(names::LAUNCHES).is_dir() && folder.join(names::PROGRAMS).is_dir() {
        return true;
    }
    let in_spool = folder.join(names::SPOOL).read_dir().into_iter().flatten();
    let mut in_spool = in_spool.flatten().map(|entry| entry.file_name());
    if in_spool.any(|name| spool::is_own_name(&name.to_string_lossy())) {
        return true;
    }
    let entries_of = |name: &str| WalkDir::new(folder.join(name)).max_depth(CONTENT_DEPTH);
    let entries = names::CONTENT_FOLDERS.into_iter().flat_map(entries_of);
    entries.flatten().any(|entry| {
        let inside = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        is_content_file(&text::join(inside.iter().map(|part| part.display()), "/"))
    })
}

/// Returns whether a folder holds what `capture --force` has replaced in the bundle around it.
pub(super) fn is_set_aside(folder: &Path) -> bool {
    let stem = folder.file_stem().unwrap_or_default().to_string_lossy();
    let number = stem.strip_prefix(names::REPLACED_PREFIX);
    let is_kept = number.is_some_and(|number| number.parse::<u32>().is_ok());
    (stem == names::REPLACING || is_kept) && folder.parent().is_some_and(is_bundle)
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
