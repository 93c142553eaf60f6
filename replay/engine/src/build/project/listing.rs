//! What `--source` names, and the files in it and around it.

use super::files::{Location, ProjectFile, ending, names, shared_ending, shared_start};
use crate::build::error::EditError;
use crate::build::provenance::{Provenance, SourceNote};
use clreplay_source::paths::{normalize, parent};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use walkdir::{DirEntry, WalkDir};

/// How deep the [surroundings](Project::surroundings) are searched, and how many entries of them.
/// The user has not asked for that search, and may be working in a folder that holds everything.
const SURROUNDINGS_DEPTH: usize = 6;
const SURROUNDINGS_ENTRIES: usize = 20_000;

/// The file or folder that the user has named.
pub(super) struct Project {
    /// Its path, as the user gave it.
    pub(super) named: PathBuf,
    /// The folder itself, or the one that holds the file.
    pub(super) folder: Location,
    /// The file, if it is one.
    pub(super) main_file: Option<Location>,
    /// The files under it, if it is a folder.
    pub(super) files: Vec<Location>,
    /// Where this process runs, if the user's path starts there or leads into it.
    current_dir: Option<String>,
    surroundings: OnceLock<Vec<Location>>,
}

impl Project {
    pub(super) fn open(named: &Path) -> Result<Project, EditError> {
        let is_folder = named.is_dir();
        let path = match named.parent() {
            Some(holder) if !is_folder => holder,
            _ => named,
        };
        let folder = Location {
            path: path.into(),
            place: place_of(path).map_err(|error| EditError::unreadable(named, error))?,
            depth: 0,
        };
        let holds_project = |dir: &String| shared_start(dir, &folder.place) == names(dir).count();
        let current_dir = place_of(Path::new(".")).ok();
        let mut project = Project {
            named: named.into(),
            current_dir: current_dir.filter(|dir| named.is_relative() || holds_project(dir)),
            folder,
            main_file: None,
            files: Vec::new(),
            surroundings: OnceLock::new(),
        };
        if is_folder {
            project.files = list(&project.folder)?;
        } else {
            let name = named.file_name().unwrap_or_default().to_string_lossy();
            project.main_file = Some(Location {
                path: named.into(),
                ..project.folder.join(&name)
            });
        }
        Ok(project)
    }

    pub(super) fn is_folder(&self) -> bool {
        self.main_file.is_none()
    }

    /// Returns the folders above the project's, starting with the nearest.
    pub(super) fn folders_above(&self) -> impl Iterator<Item = Location> {
        let mut place = self.folder.place.as_str();
        std::iter::from_fn(move || {
            names(place).next()?;
            place = parent(place);
            Some(self.folder_at(&normalize(place)))
        })
    }

    /// Returns the files that may belong to the project although the user has not named them: those
    /// under the folder that holds both it and the current directory. They serve to notice an edit that would be missed.
    pub(super) fn surroundings(&self) -> &[Location] {
        self.surroundings.get_or_init(|| {
            let current_dir = self.current_dir.as_deref().unwrap_or_default();
            let depth = shared_start(current_dir, &self.folder.place);
            let mut above = self.folders_above();
            let top = above.find(|it| depth > 0 && names(&it.place).count() == depth);
            let top = top.as_ref().unwrap_or(&self.folder);

            let entries = walk(top, SURROUNDINGS_DEPTH).take(SURROUNDINGS_ENTRIES);
            let around = entries.filter_map(|entry| locate(top, &entry.ok()?));
            let is_unlisted = |file: &Location| !self.is_folder() || !self.holds(&file.place);
            let listed = self.files.iter().cloned();
            listed.chain(around.filter(is_unlisted)).collect()
        })
    }

    /// Returns whether an absolute path leads into the project's folder.
    pub(super) fn holds(&self, place: &str) -> bool {
        shared_start(place, &self.folder.place) == names(&self.folder.place).count()
    }

    /// Returns whether a file is in the folder that the user has named, or beside the named file.
    pub(super) fn points_at(&self, file: &Location) -> bool {
        match &self.main_file {
            Some(main) => parent(&main.place) == parent(&file.place),
            None => self.holds(&file.place),
        }
    }

    /// Records that a file is built, with a note if it may not be the one that the user edits.
    pub(super) fn record_use(&self, file: &ProjectFile, provenance: &mut Provenance) {
        provenance.add_file(file.path());
        if file.location.is_in_build_folder() {
            let file = file.path().into();
            provenance.add_note(SourceNote::InBuildFolder { file });
        }
        if self.is_folder() && !self.holds(&file.location.place) {
            provenance.add_note(SourceNote::OutsideFolder {
                file: file.path().into(),
                project: self.named.clone(),
            });
        }
    }

    /// Returns the location of a folder. Its path is relative if the user's is.
    fn folder_at(&self, place: &str) -> Location {
        let mut path = PathBuf::from(place);
        if let Some(current_dir) = &self.current_dir
            && self.named.is_relative()
        {
            let shared = shared_start(current_dir, place);
            path = names(current_dir).skip(shared).map(|_| "..").collect();
            path.extend(names(place).skip(shared));
        }
        Location {
            path,
            place: place.into(),
            depth: 0,
        }
    }
}

/// Returns those of the files that have the same name as the one at `path`.
pub(super) fn namesakes<'a>(files: &'a [Location], path: &str) -> Vec<&'a Location> {
    let name = ending(path, 1);
    let has_name = |file: &&Location| shared_ending(&file.place, &name) > 0;
    files.iter().filter(has_name).collect()
}

/// Returns the absolute path of a folder, without links.
fn place_of(folder: &Path) -> io::Result<String> {
    // The folder of a bare file name is empty.
    let canonical = Path::new(".").join(folder).canonicalize()?;
    Ok(normalize(&canonical.to_string_lossy()))
}

/// Lists all the files under `folder`.
fn list(folder: &Location) -> Result<Vec<Location>, EditError> {
    let mut files = Vec::new();
    for entry in walk(folder, usize::MAX) {
        match entry {
            Ok(entry) => files.extend(locate(folder, &entry)),
            Err(error) if is_broken_link(&error) => {}
            Err(error) => return Err(EditError::Unsearchable(Arc::new(error))),
        }
    }
    Ok(files)
}

/// Walks a folder. Hidden files and folders are left out, and so are bundles, since both hold
/// yesterday's source.
fn walk(folder: &Location, depth: usize) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let walk = WalkDir::new(&folder.place).follow_links(true);
    let is_searched = |entry: &DirEntry| !is_hidden(entry) && !is_bundle(entry);
    let entries = walk.max_depth(depth).sort_by_file_name().into_iter();
    entries.filter_entry(is_searched)
}

/// Returns the location of an entry in a walk of `folder`, if that is a file.
fn locate(folder: &Location, entry: &DirEntry) -> Option<Location> {
    let relative = entry.path().strip_prefix(&folder.place).ok()?;
    entry.file_type().is_file().then(|| Location {
        path: folder.path.join(relative),
        ..folder.join(&relative.to_string_lossy())
    })
}

fn is_hidden(entry: &DirEntry) -> bool {
    // The user may have named a hidden folder.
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
