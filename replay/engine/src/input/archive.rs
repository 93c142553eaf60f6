//! What a zip holds, as far as a search for bundles can tell from names.

use super::packing::{has_unread_name, has_zip_name};
use crate::import;
use clreplay_format::bundle::{is_content_file, names_in_zip};
use clreplay_format::names::{MANIFEST, PENDING, SPOOL};
use clreplay_wire::spool;
use std::collections::HashSet;
use std::path::Path;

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
        let others = names.iter().filter(|name| bundle_folder_of(name).is_none());
        Some(ZipContents {
            bundles: bundle_folders.len(),
            has_unread_inputs: others.map(Path::new).any(is_unread_input),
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
        Some((SPOOL, rest)) => rest.split('/').next().is_some_and(spool::is_own_name),
        Some(_) => is_content_file(name),
        None => name == MANIFEST,
    }
}
