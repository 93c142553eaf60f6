//! Searching folders for bundles.
//!
//! To pass over a bundle in silence would be a false pass. So whatever is a damaged bundle is
//! returned too, and fails when it is opened; and whatever may hide one is [`Overlooked`].

use super::archive::ZipContents;
use super::layout::{has_lost_manifest, is_bundle, is_set_aside};
use super::overlooked::{Overlooked, WhyOverlooked};
use super::packing::{has_zip_name, is_unread_archive, starts_as_zip};
use crate::import;
use clreplay_format::bundle::is_written_by_any_format;
use clreplay_format::names;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The folders of a bundle that hold work in progress. A bundle may lie in any of its others.
const WORK_FOLDERS: [&str; 2] = [names::SPOOL, names::PENDING];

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

/// Returns `paths`, with each folder that is not a bundle replaced by the bundles in it.
pub fn find(
    paths: &[PathBuf],
    mut warn: impl FnMut(Overlooked),
) -> Result<Vec<PathBuf>, FindError> {
    let mut search = Search::default();
    let searched = paths.iter().try_for_each(|path| search.add(path));
    // The warnings may explain why a folder seems to hold no bundle.
    for warning in search.take_warnings() {
        warn(warning);
    }
    searched.map(|()| search.found)
}

/// A search through the paths that the user named.
#[derive(Default)]
struct Search {
    found: Vec<PathBuf>,
    overlooked: Vec<Overlooked>,
    /// The places whose bundles are not taken, each with the reason.
    left_out: Vec<(PathBuf, WhyOverlooked)>,
    /// The bundles that the walk of the current folder has found.
    bundles: HashSet<PathBuf>,
    /// The folders that belong to what was found, and so are no inputs of their own.
    parts_of_found: HashSet<PathBuf>,
    /// The real paths that the walk of the current folder has met. Links may lead to one place by
    /// several ways.
    visited: HashSet<PathBuf>,
}

impl Search {
    /// Takes a path that the user named.
    fn add(&mut self, path: &Path) -> Result<(), FindError> {
        if path.is_dir() && !is_bundle(path) {
            let found_before = self.found.len();
            self.walk(path)?;
            if self.found.len() == found_before {
                return Err(FindError::NoBundle(path.into()));
            }
            return Ok(());
        }

        self.found.push(path.into());
        if ZipContents::of(path).is_some_and(|zip| zip.may_hide_bundles()) {
            self.overlook(path, WhyOverlooked::NestedInZip);
        }
        for entry in path.read_dir().into_iter().flatten().flatten() {
            if !has_work_folders_name(&entry.path()) {
                self.left_out
                    .push((entry.path(), WhyOverlooked::InNamedBundle));
            }
        }
        Ok(())
    }

    /// Takes the bundles at any depth in `root`, in the order of their names.
    fn walk(&mut self, root: &Path) -> Result<(), FindError> {
        self.visited.clear();
        self.bundles.clear();
        self.parts_of_found.clear();
        let mut walk = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();

        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.path().is_some_and(|it| self.is_bundles_own(it)) => continue,
                Err(error) => {
                    self.found.extend(broken_link(error)?);
                    continue;
                }
            };
            let is_wanted = self.admits(&entry)?;
            match (entry.file_type().is_dir(), is_wanted) {
                (true, true) => self.visit_folder(entry.path()),
                (true, false) => walk.skip_current_dir(),
                (false, true) => self.visit_file(entry.path()),
                (false, false) => {}
            }
        }
        Ok(())
    }

    /// Returns whether the walk is to look at an entry, and notes one that is left out.
    fn admits(&mut self, entry: &DirEntry) -> io::Result<bool> {
        let path = entry.path();
        if is_hidden(path, entry.depth()) {
            self.left_out.push((path.into(), WhyOverlooked::Hidden));
            return Ok(false);
        }
        if entry.depth() > 0 && is_set_aside(path) {
            self.left_out.push((path.into(), WhyOverlooked::SetAside));
            return Ok(false);
        }
        if self.is_bundles_own(path) {
            return Ok(false);
        }
        // A plain file that is met twice costs less than to resolve each.
        let may_be_taken = entry.file_type().is_dir() || has_zip_name(path);
        Ok(!may_be_taken || self.visited.insert(path.canonicalize()?))
    }

    /// Returns whether a bundle that was found has made this, and so answers for it.
    fn is_bundles_own(&self, path: &Path) -> bool {
        let mut around = path.ancestors().skip(1);
        let bundle = around.find(|folder| self.bundles.contains(*folder));
        let inside = bundle.and_then(|bundle| path.strip_prefix(bundle).ok());
        inside.is_some_and(|name| {
            WORK_FOLDERS.map(Path::new).contains(&name) || is_written_by_any_format(name)
        })
    }

    fn visit_folder(&mut self, folder: &Path) {
        let rules = folder.join(names::RULES);
        if !is_bundle(folder) && rules.exists() {
            self.overlook(&rules, WhyOverlooked::StrayRules);
        }
        if self.parts_of_found.contains(folder) {
            return;
        }
        if is_bundle(folder) || has_lost_manifest(folder) {
            self.found.push(folder.into());
            self.bundles.insert(folder.into());
        } else if holds_only_intercept_layer_captures(folder) {
            self.found.push(folder.into());
            self.parts_of_found.extend(import::captures_in(folder));
        }
    }

    fn visit_file(&mut self, file: &Path) {
        if has_zip_name(file) {
            self.visit_zip(file);
        } else if is_unread_archive(file) {
            self.overlook(file, WhyOverlooked::OtherArchive);
        } else if starts_as_zip(file) {
            self.visit_misnamed_zip(file);
        }
    }

    fn visit_misnamed_zip(&mut self, file: &Path) {
        let contents = ZipContents::of(file);
        if may_be_zipped_bundle(contents.as_ref()) {
            self.overlook(file, WhyOverlooked::MisnamedZip);
        } else if contents.is_some_and(|zip| zip.may_hide_bundles()) {
            self.overlook(file, WhyOverlooked::NestedInZip);
        }
    }

    fn visit_zip(&mut self, file: &Path) {
        let contents = ZipContents::of(file);
        if may_be_zipped_bundle(contents.as_ref()) {
            self.found.push(file.into());
        }
        if contents.is_some_and(|zip| zip.may_hide_bundles()) {
            self.overlook(file, WhyOverlooked::NestedInZip);
        }
    }

    fn overlook(&mut self, path: &Path, reason: WhyOverlooked) {
        let path = path.into();
        self.overlooked.push(Overlooked { path, reason });
    }

    /// Returns what was overlooked, with the first bundle of each place that was left out. One that
    /// was taken by another path does not count.
    fn take_warnings(&mut self) -> Vec<Overlooked> {
        let real_paths = self.found.iter().flat_map(|path| path.canonicalize());
        let taken: HashSet<PathBuf> = real_paths.collect();
        let is_untaken = |path: &Path| path.canonicalize().is_ok_and(|it| !taken.contains(&it));

        let mut warnings = std::mem::take(&mut self.overlooked);
        warnings.retain(|it| it.reason != WhyOverlooked::MisnamedZip || is_untaken(&it.path));
        for (place, reason) in self.left_out.drain(..) {
            let first = inputs_in(&place).find(|path| is_untaken(path));
            warnings.extend(first.map(|path| Overlooked { path, reason }));
        }
        warnings
    }
}

/// Returns the inputs at or under a place that is left out. It may be large, as a cache is, so this
/// is lazy and follows no link inside it.
fn inputs_in(place: &Path) -> impl Iterator<Item = PathBuf> {
    let walk = WalkDir::new(place).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| !is_litter(entry.path()));
    // The listing alone rules out most files, such as a bundle's many chunks.
    let may_be_input =
        |entry: &DirEntry| !entry.file_type().is_file() || has_zip_name(entry.path());
    let paths = entries
        .flatten()
        .filter(may_be_input)
        .map(DirEntry::into_path);
    paths.filter(|path| {
        if path.is_dir() {
            return is_bundle(path)
                || has_lost_manifest(path)
                || holds_only_intercept_layer_captures(path);
        }
        let contents = ZipContents::of(path);
        let may_hide_bundles = contents.as_ref().is_some_and(ZipContents::may_hide_bundles);
        has_zip_name(path) && (may_hide_bundles || may_be_zipped_bundle(contents.as_ref()))
    })
}

/// Returns whether a file that is named as a zip is one to open. One that cannot be listed is.
fn may_be_zipped_bundle(contents: Option<&ZipContents>) -> bool {
    contents.is_none_or(ZipContents::has_bundle)
}

/// Sorts an error of the walk. A link to nothing is returned, since it may have led to a bundle.
/// A link back up, or trouble with what is hidden, is passed over. Anything else ends the search.
fn broken_link(error: walkdir::Error) -> Result<Option<PathBuf>, FindError> {
    let Some(path) = error.path() else {
        return Err(error.into());
    };
    if error.loop_ancestor().is_some() || is_hidden(path, error.depth()) {
        return Ok(None);
    }
    if path.is_symlink() && !path.exists() {
        return Ok(Some(path.into()));
    }
    Err(error.into())
}

/// Returns whether a path below the search's root is one that people do not see.
fn is_hidden(path: &Path, depth: usize) -> bool {
    depth > 0 && (name_starts_with(path, ".") || is_litter(path))
}

/// Returns whether a path is git's or macOS's own, and so holds only shadows of other files.
fn is_litter(path: &Path) -> bool {
    path.ends_with(".git") || path.ends_with("__MACOSX") || name_starts_with(path, "._")
}

fn name_starts_with(path: &Path, start: &str) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(start.as_bytes())
}

fn has_work_folders_name(path: &Path) -> bool {
    WORK_FOLDERS.iter().any(|name| path.ends_with(name))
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
    let may_be_other_input =
        |path: PathBuf| !captures.contains(&path) && (path.is_dir() || has_zip_name(&path));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    !entries.map(|entry| entry.path()).any(may_be_other_input)
}
