//! The list of a project's files, and looking one up by its name.

use crate::build::error::{EditError, Sought};
use clreplay_format::program::Blob;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::{DirEntry, WalkDir};

/// The listing of the project that was searched last, so that many launches cost one scan.
#[derive(Default)]
pub(crate) struct ProjectCache(Option<Project>);

impl ProjectCache {
    /// Returns the project at `source`, or `None` if that is not a folder.
    pub(in crate::build) fn scan_if_folder(
        &mut self,
        source: Option<&Path>,
    ) -> Result<Option<&Project>, EditError> {
        let Some(root) = source.filter(|path| path.is_dir()) else {
            return Ok(None);
        };
        if self.0.as_ref().is_none_or(|project| project.root != root) {
            self.0 = Some(Project::scan(root)?);
        }
        Ok(self.0.as_ref())
    }
}

/// A folder of source code, and the files in it.
pub(in crate::build) struct Project {
    /// The folder, as the user named it.
    pub(super) root: PathBuf,
    pub(super) files: Vec<PathBuf>,
}

/// The files of a project whose paths end most like some recorded path.
pub(super) struct Namesakes<'a> {
    pub(super) files: Vec<&'a Path>,
    /// How many names at the end of each path are those of the recorded one.
    pub(super) shared_names: usize,
}

impl Project {
    /// Lists the files under `root`. Hidden files and folders are left out, and so are bundles,
    /// since both hold yesterday's source.
    fn scan(root: &Path) -> Result<Project, EditError> {
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
        let is_searched = |entry: &DirEntry| !is_hidden(entry) && !is_bundle(entry);
        let mut files = Vec::new();
        for entry in walk.into_iter().filter_entry(is_searched) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
                Ok(_) => {}
                Err(error) if is_broken_link(&error) => {}
                Err(error) => return Err(EditError::Unsearchable(Arc::new(error))),
            }
        }
        Ok(Project {
            root: root.into(),
            files,
        })
    }

    /// Returns the files whose paths end most like `recorded_path`. They have at least its file
    /// name.
    pub(super) fn namesakes(&self, recorded_path: &str) -> Namesakes<'_> {
        let shared_by = |file: &Path| shared_names(recorded_path, file);
        let all = self.files.iter().map(PathBuf::as_path);
        let most = all.clone().map(shared_by).max().unwrap_or(0);
        let files = all.filter(|file| most > 0 && shared_by(file) == most);
        Namesakes {
            files: files.collect(),
            shared_names: most,
        }
    }

    /// Returns the project's version of the header that was recorded at `recorded_path`.
    pub(super) fn find_header(
        &self,
        recorded_path: &str,
    ) -> Result<Option<ProjectFile<'_>>, EditError> {
        let paths = self.namesakes(recorded_path).files.into_iter();
        let candidates = paths.map(ProjectFile::read).collect::<Result<_, _>>()?;
        ProjectFile::sole(candidates, Sought::Header(recorded_path.into()))
    }
}

fn is_hidden(entry: &DirEntry) -> bool {
    // The root itself may be called `.`.
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn is_bundle(entry: &DirEntry) -> bool {
    entry.file_type().is_dir() && crate::input::is_bundle(entry.path())
}

/// Returns whether the error is for a link that loops or leads nowhere, and so hides no file.
fn is_broken_link(error: &walkdir::Error) -> bool {
    let cause = error.io_error();
    cause.is_none_or(|cause| cause.kind() == io::ErrorKind::NotFound)
}

/// Returns how many names two paths share at their ends: 2 for `/a/src/k.h` and `b/src/k.h`.
pub(super) fn shared_names(recorded_path: &str, file: &Path) -> usize {
    let pairs = recorded_path.rsplit('/').zip(file.iter().rev());
    pairs
        .take_while(|(recorded, name)| name == recorded)
        .count()
}

/// A file of a project, with its contents.
pub(super) struct ProjectFile<'a> {
    pub(super) path: &'a Path,
    pub(super) text: Blob,
}

impl<'a> ProjectFile<'a> {
    pub(super) fn read(path: &'a Path) -> Result<ProjectFile<'a>, EditError> {
        let text = std::fs::read(path).map_err(|error| EditError::unreadable(path, error))?;
        Ok(ProjectFile {
            path,
            text: text.into(),
        })
    }

    /// Returns the only candidate, and fails if there are several. Files with the same text count
    /// as one.
    pub(super) fn sole(
        mut candidates: Vec<ProjectFile<'a>>,
        sought: Sought,
    ) -> Result<Option<ProjectFile<'a>>, EditError> {
        let mut texts = HashSet::new();
        candidates.retain(|file| texts.insert(file.text.clone()));
        if candidates.len() > 1 {
            return Err(EditError::Ambiguous {
                sought,
                candidates: candidates.iter().map(|file| file.path.into()).collect(),
            });
        }
        Ok(candidates.pop())
    }
}
