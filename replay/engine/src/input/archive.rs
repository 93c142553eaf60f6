//! What an archive holds, as far as a search for bundles can tell from names.

use crate::import;
use clreplay_format::bundle::{is_content_file, names_in_zip};
use clreplay_format::names::{MANIFEST, PENDING, SPOOL, SPOOL_CONTROL};
use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The bytes that a zip starts with.
const ZIP_SIGNATURE: [u8; 4] = *b"PK\x03\x04";
/// The endings of archives that a bundle may be packed in, and that cannot be read.
const UNREAD_ENDINGS: [&str; 18] = [
    ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz", ".tbz2", ".tar.xz", ".txz", ".tar.zst", ".tzst",
    ".tar.lz4", ".7z", ".7z.001", ".rar", ".zip.001", ".zip.gz", ".zip.xz", ".zip.zst",
];

/// Returns whether a file is named as a zip is, in any case.
pub(super) fn has_zip_name(path: &Path) -> bool {
    has_ending(path, &[".zip"])
}

/// Returns whether a file is named as an archive of another kind is.
pub(super) fn has_unread_name(path: &Path) -> bool {
    has_ending(path, &UNREAD_ENDINGS)
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let name = path.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

/// Returns whether `path` is a regular file that starts as a zip does.
pub fn starts_as_zip(path: &Path) -> bool {
    // Reading from a pipe or a device would block, or take someone else's bytes.
    if !path.is_file() {
        return false;
    }
    let mut start = [0; ZIP_SIGNATURE.len()];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == ZIP_SIGNATURE
}

/// What the names in a zip show.
pub(super) struct ZipContents {
    /// How many bundles it holds, whole or damaged.
    bundles: usize,
    /// Whether it holds archives or the Intercept Layer's captures, which are not read in a zip.
    has_unread_inputs: bool,
}

impl ZipContents {
    /// Lists a zip. Returns `None` if the file is not a whole one.
    pub(super) fn of(path: &Path) -> Option<ZipContents> {
        if !path.is_file() {
            return None;
        }
        let names = names_in_zip(path)?;
        let bundle_folders: HashSet<_> = names.iter().flat_map(|it| bundle_folder_of(it)).collect();
        let is_unread_input =
            |file| has_zip_name(file) || has_unread_name(file) || import::marks_capture(file);
        Some(ZipContents {
            bundles: bundle_folders.len(),
            has_unread_inputs: names.iter().map(Path::new).any(is_unread_input),
        })
    }

    pub(super) fn has_bundle(&self) -> bool {
        self.bundles > 0
    }

    /// Returns whether it may hold more than the one bundle that opening it gives.
    pub(super) fn may_hide_bundles(&self) -> bool {
        self.bundles > 1 || self.has_unread_inputs
    }
}

/// Returns the start of a name in a zip, if the rest names a file that only a bundle has.
fn bundle_folder_of(name: &str) -> Option<&str> {
    let after_slashes = name.match_indices('/').map(|(slash, _)| slash + 1);
    let mut starts = std::iter::once(0).chain(after_slashes);
    let start = starts.find(|&start| is_bundle_file(&name[start..]))?;
    Some(&name[..start])
}

/// Returns whether a name, taken from a bundle's root, is that of one of its own files.
fn is_bundle_file(name: &str) -> bool {
    match name.split_once('/') {
        Some((PENDING, rest)) => rest == MANIFEST || is_content_file(rest),
        Some((SPOOL, rest)) => rest == SPOOL_CONTROL,
        Some(_) => is_content_file(name),
        None => name == MANIFEST,
    }
}
