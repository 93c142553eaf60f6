//! One of the user's files: where it lies, and what it holds.

use super::likeness::is_same_text;
use crate::build::error::{EditError, Sought};
use clreplay_format::program::Blob;
use clreplay_source::paths::{join, normalize};
use clreplay_wire::trace::dump::edited_text;
use std::path::{Path, PathBuf};

/// The extensions of files that hold OpenCL C.
const DEVICE_EXTENSIONS: [&str; 8] = ["cl", "ocl", "opencl", "clc", "clcpp", "clh", "cli", "inc"];
/// The extensions of files that may hold OpenCL C, and more often hold the host's code.
const HOST_EXTENSIONS: [&str; 2] = ["h", "hpp"];

/// Words that mark a folder as one that a build or an installation fills, as in `cmake-build-debug`
/// or `site-packages`.
const BUILD_WORDS: [&str; 8] = [
    "build",
    "builddir",
    "bin",
    "dist",
    "install",
    "installed",
    "out",
    "packages",
];
/// The files by which build tools mark such a folder.
const BUILD_MARKERS: [&str; 3] = ["CMakeCache.txt", "CACHEDIR.TAG", "build.ninja"];

/// The names of folders whose files serve other programs than the project's own.
const SIDE_FOLDERS: [&str; 12] = [
    "test",
    "tests",
    "testing",
    "unittests",
    "example",
    "examples",
    "sample",
    "samples",
    "demo",
    "demos",
    "doc",
    "docs",
];

/// Where a file or a folder of this machine lies.
#[derive(Clone, Debug)]
pub(super) struct Location {
    /// The path by which it is opened, and named in reports.
    pub(super) path: PathBuf,
    /// Its absolute path, written as a bundle writes paths.
    pub(super) place: String,
    /// How many names lead to it from the folder in which it was looked for.
    pub(super) depth: usize,
}

impl Location {
    /// Returns the location that a relative path leads to from this folder.
    pub(super) fn join(&self, relative: &str) -> Location {
        Location {
            path: self.path.join(relative),
            place: normalize(&join(&self.place, relative)),
            depth: names(relative).count(),
        }
    }

    /// Returns how many names at the end of its path are those of `recorded`.
    pub(super) fn shared_with(&self, recorded: &str) -> usize {
        shared_ending(&self.place, recorded)
    }

    /// Returns whether `recorded` ends in the whole path by which it was found.
    pub(super) fn is_ending_of(&self, recorded: &str) -> bool {
        self.shared_with(recorded) >= self.depth
    }

    /// Returns whether a folder on the way to it is one that a build fills.
    pub(super) fn is_in_build_folder(&self) -> bool {
        let ancestors = self.path.ancestors().take(self.depth);
        ancestors.skip(1).any(is_build_folder)
    }

    /// Returns whether it lies in a folder of tests, examples or the like, whose name is in none of
    /// these paths.
    pub(super) fn is_aside_from(&self, paths: &[&str]) -> bool {
        let is_shared = |folder| paths.iter().any(|it| names(it).any(|name| name == folder));
        let mut folders = names(&self.place).rev().take(self.depth).skip(1);
        folders.any(|it| SIDE_FOLDERS.contains(&&*it.to_lowercase()) && !is_shared(it))
    }

    /// Returns the words of the path by which it was found, in lower case.
    pub(super) fn words(&self) -> impl Iterator<Item = String> {
        names(&self.place).rev().take(self.depth).flat_map(words_of)
    }

    pub(super) fn is_device_code(&self) -> bool {
        self.has_extension(&DEVICE_EXTENSIONS)
    }

    pub(super) fn may_be_host_code(&self) -> bool {
        self.has_extension(&HOST_EXTENSIONS)
    }

    pub(super) fn may_be_source(&self) -> bool {
        self.is_device_code() || self.may_be_host_code()
    }

    pub(super) fn read(&self) -> Result<ProjectFile, EditError> {
        let text = std::fs::read(&self.path);
        let text = text.map_err(|error| EditError::unreadable(&self.path, error))?;
        Ok(ProjectFile {
            location: self.clone(),
            text: edited_text(&text).into(),
        })
    }

    fn has_extension(&self, extensions: &[&str]) -> bool {
        let own = self.path.extension().unwrap_or_default();
        extensions.iter().any(|it| own.eq_ignore_ascii_case(it))
    }
}

fn is_build_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    words_of(&name).any(|word| BUILD_WORDS.contains(&&*word))
        || BUILD_MARKERS.iter().any(|it| folder.join(it).is_file())
}

/// Returns the words of a file's or a folder's name, in lower case.
fn words_of(name: &str) -> impl Iterator<Item = String> {
    name.split(['-', '_', '.']).map(str::to_lowercase)
}

/// A file of this machine, with its contents.
#[derive(Clone)]
pub(super) struct ProjectFile {
    pub(super) location: Location,
    pub(super) text: Blob,
}

impl ProjectFile {
    pub(super) fn path(&self) -> &Path {
        &self.location.path
    }

    /// Returns the one file that all the candidates are copies of, and fails if they differ. It
    /// prefers a copy outside any build's folder.
    pub(super) fn sole(
        candidates: &[&ProjectFile],
        sought: &Sought,
    ) -> Result<Option<ProjectFile>, EditError> {
        let mut distinct: Vec<&ProjectFile> = Vec::new();
        for &file in candidates {
            if !distinct.iter().any(|it| is_same_text(&it.text, &file.text)) {
                distinct.push(file);
            }
        }
        if distinct.len() > 1 {
            return Err(ambiguous(sought, distinct));
        }
        let copies = candidates.iter().copied();
        let original = copies.min_by_key(|file| file.location.is_in_build_folder());
        Ok(original.cloned())
    }
}

/// Returns the error that any of these files could be what is sought.
pub(super) fn ambiguous<'a>(
    sought: &Sought,
    candidates: impl IntoIterator<Item = &'a ProjectFile>,
) -> EditError {
    let paths = candidates.into_iter().map(|file| file.path().into());
    EditError::Ambiguous {
        sought: sought.clone(),
        candidates: paths.collect(),
    }
}

/// Returns the names of the folders and of the file in a path.
pub(super) fn names(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

/// Returns how many names two paths share at their ends: 2 for `/a/src/k.h` and `/b/src/k.h`.
pub(super) fn shared_ending(first: &str, second: &str) -> usize {
    let pairs = names(first).rev().zip(names(second).rev());
    pairs.take_while(|(first, second)| first == second).count()
}

/// Returns how many names two paths share at their starts: 1 for `/a/src/k.h` and `/a/k.h`.
pub(super) fn shared_start(first: &str, second: &str) -> usize {
    let pairs = names(first).zip(names(second));
    pairs.take_while(|(first, second)| first == second).count()
}

/// Returns the last `count` names of a path, as a relative path.
pub(super) fn ending(path: &str, count: usize) -> String {
    let all: Vec<_> = names(path).collect();
    all[all.len().saturating_sub(count)..].join("/")
}
