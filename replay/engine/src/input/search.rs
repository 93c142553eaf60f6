//! Searching folders for bundles.
//!
//! Whatever may be a damaged bundle is returned too, so that opening it fails. To pass over it
//! would be a false pass.

use super::layout::is_bundle;
use crate::import;
use clreplay_format::bundle::Bundle;
use clreplay_format::names;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};
use walkdir::WalkDir;

/// Why a search for bundles failed.
#[derive(Debug, thiserror::Error)]
pub enum FindError {
    /// The folder holds none.
    #[error(
        "{}: not a bundle (it holds no {}), and there is none inside it",
        .0.display(),
        names::MANIFEST
    )]
    NoBundle(PathBuf),
    /// A folder in it cannot be listed.
    #[error(transparent)]
    Walk(#[from] walkdir::Error),
    /// A link in it cannot be followed.
    #[error(transparent)]
    Resolve(#[from] io::Error),
}

/// A rules file in a folder that is not a bundle, where it has no effect.
#[derive(Debug)]
pub struct UnreadRules(PathBuf);

impl fmt::Display for UnreadRules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} is not read: rules apply only beside a bundle's {}",
            self.0.display(),
            names::MANIFEST
        )
    }
}

/// Returns `paths`, with each folder that is not a bundle replaced by the bundles in it.
pub fn find(
    paths: &[PathBuf],
    mut warn: impl FnMut(UnreadRules),
) -> Result<Vec<PathBuf>, FindError> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() || is_bundle(path) {
            found.push(path.clone());
            continue;
        }
        let inside = search(path, &mut warn)?;
        if inside.is_empty() {
            return Err(FindError::NoBundle(path.clone()));
        }
        found.extend(inside);
    }
    Ok(found)
}

/// Returns the bundles at any depth in `root`, in the order of their names.
fn search(root: &Path, warn: &mut impl FnMut(UnreadRules)) -> Result<Vec<PathBuf>, FindError> {
    let mut found = Vec::new();
    // Links may lead to one place by several ways.
    let mut visited = HashSet::new();
    let mut walk = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();

    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                found.extend(broken_link(error)?);
                continue;
            }
        };
        let path = entry.path();
        let is_folder = entry.file_type().is_dir();
        let is_input = looks_like_input(path);
        if !is_folder && !is_input {
            continue;
        }
        let is_wanted = !is_litter(path, entry.depth()) && visited.insert(path.canonicalize()?);

        let rules = path.join(names::RULES);
        if is_wanted && !is_bundle(path) && rules.exists() {
            warn(UnreadRules(rules));
        }
        if is_wanted && is_input {
            found.push(path.into());
        }
        if is_folder && (is_input || !is_wanted) {
            walk.skip_current_dir();
        }
    }
    Ok(found)
}

/// Sorts an error of the walk. A link to nothing is returned, since it may have led to a bundle.
/// A loop of links, or trouble with litter, is passed over. Anything else ends the search.
fn broken_link(error: walkdir::Error) -> Result<Option<PathBuf>, FindError> {
    let Some(path) = error.path() else {
        return Err(error.into());
    };
    if error.loop_ancestor().is_some() || is_litter(path, error.depth()) {
        return Ok(None);
    }
    if path.is_symlink() && !path.exists() {
        return Ok(Some(path.into()));
    }
    Err(error.into())
}

/// Returns whether a path below the search's root is hidden, or is what macOS adds to an archive.
fn is_litter(path: &Path, depth: usize) -> bool {
    let name = path.file_name().unwrap_or_default();
    depth > 0 && (name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX")
}

/// Returns whether a file or folder is one to open, be it whole or damaged.
fn looks_like_input(path: &Path) -> bool {
    if !path.is_dir() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        return name.to_lowercase().ends_with(".zip") && !Bundle::is_other_zip(path);
    }
    let has_lost_manifest =
        || path.join(names::LAUNCHES).is_dir() && path.join(names::PROGRAMS).is_dir();
    is_bundle(path) || has_lost_manifest() || holds_only_intercept_layer_captures(path)
}

/// Returns whether a folder is one of the Intercept Layer's captures, or holds some and no other
/// input. They then make one input, so that a selection spans them.
fn holds_only_intercept_layer_captures(folder: &Path) -> bool {
    let captures = import::captures_in(folder);
    let Some(first) = captures.first() else {
        return false;
    };
    if first == folder {
        return true;
    }
    let may_be_other_input = |path: PathBuf| {
        let is_zip = path.extension().is_some_and(|ending| ending == "zip");
        !captures.contains(&path) && (path.is_dir() || is_zip)
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    !entries.map(|entry| entry.path()).any(may_be_other_input)
}
