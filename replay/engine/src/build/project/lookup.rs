//! Finds today's version of a header by its path: inside what the user has named, or above it.
//!
//! `/app/include/a.h` is found above `kernels/k.cl` by trying each ending of its path, such as
//! `include/a.h`, in each folder above that file. So a project that has moved, or a second checkout
//! of it, supplies its own header.

use super::copies::{Choice, NAME_AND_FOLDER, Wanted};
use super::files::{Location, ProjectFile, ambiguous, ending, names, shared_ending, shared_start};
use super::generated::seems_generated;
use super::likeness::{is_same_text, may_be_version_of};
use super::listing::{Project, namesakes};
use crate::build::error::EditError;
use clreplay_source::paths::{normalize, parent};
use std::path::Path;

/// The search of a project for one header.
pub(super) struct Lookup<'a> {
    pub(super) project: &'a Project,
    pub(super) wanted: Wanted<'a>,
    /// The normalized paths of all the recorded headers of the same source.
    pub(super) recorded_paths: &'a [String],
}

impl Lookup<'_> {
    /// Returns the header's file in the user's folder, or beside the user's file.
    pub(super) fn inside(&self) -> Result<Option<Choice>, EditError> {
        let choice = if self.project.is_folder() {
            self.in_folder()?
        } else {
            self.beside_file()?
        };
        let choice = match choice {
            Some(choice) if !self.shares_folder(&choice.file) => self.or_better_above(choice)?,
            Some(choice) => choice,
            None => return Ok(None),
        };
        self.unless_edited_elsewhere(choice).map(Some)
    }

    /// Returns the header's file in the nearest folder above the project that has one.
    pub(super) fn above(&self) -> Result<Option<Choice>, EditError> {
        for folder in self.project.folders_above() {
            let mut candidates = self.read_present(self.places_from(&folder))?;
            candidates.retain(|file| self.wanted.is_like(file) && self.seems_a_header(file));
            if !candidates.is_empty() {
                let choice = self.choose(&candidates)?;
                return choice
                    .map(|it| self.unless_edited_elsewhere(it))
                    .transpose();
            }
        }
        Ok(None)
    }

    /// Returns whether the folder that held the header is in or around the project without it.
    pub(super) fn has_left_its_folder(&self) -> bool {
        self.empty_place().is_some()
    }

    /// Returns whether the header is absent from its folder because nothing has generated it yet.
    pub(super) fn seems_generated(&self) -> bool {
        let recorded = self.wanted.text.unwrap_or_default();
        (self.empty_place()).is_some_and(|it| seems_generated(self.project, &it, recorded))
    }

    /// Returns where the header would lie in or around the project, if only its folder is there.
    fn empty_place(&self) -> Option<Location> {
        let Wanted {
            path, working_dir, ..
        } = &self.wanted;
        // Many a library has a folder `include` too, so the whole way from the application's own
        // tree must lead there.
        let working_dir = normalize(working_dir);
        let shared = shared_start(parent(path), &working_dir);
        // To be under `/usr` or `/home`, as the working directory is, makes no header the project's.
        if shared < names(&working_dir).count().clamp(1, NAME_AND_FOLDER) {
            return None;
        }
        let way_there = ending(path, names(path).count() - shared);
        let own = std::iter::once(self.project.folder.clone());
        let folders = own.chain(self.project.folders_above());
        let mut places = folders.map(|folder| folder.join(&way_there));
        places.find(|place| {
            let is_its_place = place.place == *path || place.depth >= NAME_AND_FOLDER;
            let has_folder = Path::new(parent(&place.place)).is_dir();
            let is_absent = has_folder && !place.path.exists();
            is_its_place && is_absent && !place.is_in_build_folder()
        })
    }

    /// Returns those of the project's surroundings that have the header's name, and can be read.
    pub(super) fn namesakes_around(&self) -> Vec<ProjectFile> {
        let around = namesakes(self.project.surroundings(), &self.wanted.path).into_iter();
        let free = around.filter(|file| !self.is_another_headers(file));
        free.filter_map(|file| file.read().ok()).collect()
    }

    fn in_folder(&self) -> Result<Option<Choice>, EditError> {
        let mut candidates = self.read_all(namesakes(&self.project.files, &self.wanted.path))?;
        // The header may have lain in a hidden folder, which is not listed.
        if !candidates.iter().any(|file| self.wanted.is_like(file)) {
            candidates.extend(self.by_any_ending()?);
        }
        self.choose(&candidates)
    }

    fn beside_file(&self) -> Result<Option<Choice>, EditError> {
        let by_name = self.wanted.names.iter();
        let by_name = self.read_present(by_name.map(|name| self.project.folder.join(name)))?;
        let mut candidates = self.by_any_ending()?;
        match by_name.into_iter().next() {
            Some(file) if file.location.is_in_build_folder() => candidates.push(file),
            // An edited header beside the file wins, wherever the application's lay.
            Some(file) if !self.wanted.is_unedited(&file) => candidates = vec![file],
            Some(file) => {
                if let Some(edited) = candidates.iter().find(|it| !self.wanted.is_unedited(it)) {
                    return Err(ambiguous(&self.wanted.sought(), [&file, edited]));
                }
                candidates = vec![file];
            }
            None => {}
        }
        self.choose(&candidates)
    }

    /// Returns the likely files that the endings of the header's path lead to from the project's
    /// own folder.
    fn by_any_ending(&self) -> Result<Vec<ProjectFile>, EditError> {
        let path = &self.wanted.path;
        let endings = (1..=names(path).count()).map(|count| ending(path, count));
        let mut files = self.read_present(endings.map(|it| self.project.folder.join(&it)))?;
        files.retain(|file| self.wanted.is_like(file));
        Ok(files)
    }

    /// Returns whether a file outside the user's folder may be built. The path that leads to it may
    /// come from a stranger's bundle, and must not bring just any file into a log or an export.
    fn seems_a_header(&self, file: &ProjectFile) -> bool {
        let is_version = |recorded| may_be_version_of(&file.text, recorded);
        file.location.may_be_source() || self.wanted.text.is_some_and(is_version)
    }

    fn shares_folder(&self, file: &ProjectFile) -> bool {
        file.location.shared_with(&self.wanted.path) >= NAME_AND_FOLDER
    }

    /// Weighs a file that has only the header's name against one above the project that lies where
    /// the header did.
    fn or_better_above(&self, inside: Choice) -> Result<Choice, EditError> {
        let Some(above) = self.above()? else {
            return Ok(inside);
        };
        if !self.shares_folder(&above.file)
            || above.file.location.is_in_build_folder()
            || is_same_text(&above.file.text, &inside.file.text)
        {
            return Ok(inside);
        }
        if self.wanted.is_unedited(&inside.file) {
            return Err(ambiguous(
                &self.wanted.sought(),
                [&inside.file, &above.file],
            ));
        }
        // A header beside the user's file wins whatever it holds.
        let is_unrelated = self.project.is_folder() && !self.wanted.is_like(&inside.file);
        Ok(if is_unrelated { above } else { inside })
    }

    /// Weighs a choice against the edited files outside the project that lie more like the header.
    /// If it holds no edit, it may be a copy that the application never read, and that is an error.
    fn unless_edited_elsewhere(&self, mut choice: Choice) -> Result<Choice, EditError> {
        let chosen = &choice.file;
        if self.wanted.text.is_none() || chosen.location.place == self.wanted.path {
            return Ok(choice);
        }
        for other in self.better_placed_than(&chosen.location) {
            if self.wanted.is_unedited(&other) || is_same_text(&other.text, &chosen.text) {
                continue;
            }
            if self.wanted.is_unedited(chosen)
                && !(self.wanted).is_in_another_checkout(&other.location, &chosen.location)
            {
                return Err(ambiguous(&self.wanted.sought(), [chosen, &other]));
            }
            choice.passed_over.push(other.path().into());
        }
        Ok(choice)
    }

    /// Returns the files above and around the project whose paths end more like the header's than
    /// that of `chosen`, and that no build has made.
    fn better_placed_than(&self, chosen: &Location) -> Vec<ProjectFile> {
        let path = &self.wanted.path;
        let around = namesakes(self.project.surroundings(), path);
        let mut places: Vec<_> = around.into_iter().cloned().collect();
        for folder in self.project.folders_above() {
            places.extend(self.places_from(&folder));
        }
        places.retain(|it| it.shared_with(path) > chosen.shared_with(path));
        // One file may be reached in several ways, of which only some show a build's folder.
        let built = places.iter().filter(|it| it.is_in_build_folder());
        let built: Vec<_> = built.map(|it| it.place.clone()).collect();
        places.retain(|it| !built.contains(&it.place) && !self.is_another_headers(it));
        places.retain(|it| it.path.is_file() && !it.is_aside_from(&[path]));
        places.iter().filter_map(|it| it.read().ok()).collect()
    }

    /// Returns where the header may lie, going from a folder above the project.
    fn places_from(&self, folder: &Location) -> impl Iterator<Item = Location> {
        let endings = self.endings_within_application(&self.wanted.path);
        endings.map(|it| folder.join(&it))
    }

    /// Chooses among the candidates. Unless the user has pointed at the best one, the file that
    /// they edit may be another, anywhere around.
    fn choose(&self, candidates: &[ProjectFile]) -> Result<Option<Choice>, EditError> {
        let Some(choice) = self.wanted.choose(candidates, &[])? else {
            return Ok(None);
        };
        let location = &choice.file.location;
        let may_be_stale = location.is_in_build_folder()
            || (self.wanted.is_unedited(&choice.file) && !self.project.points_at(location));
        if may_be_stale {
            return self.wanted.choose(candidates, &self.namesakes_around());
        }
        Ok(Some(choice))
    }

    /// Returns the endings of a recorded path that start in the application's own tree: at or below
    /// the folder that the path shares with the working directory. A longer one would lead out of a
    /// second checkout, and back into the first.
    fn endings_within_application(&self, path: &str) -> impl Iterator<Item = String> {
        let shared = shared_start(path, &normalize(self.wanted.working_dir));
        let longest = names(path).count() - shared.max(1).min(names(path).count());
        (1..=longest).map(move |count| ending(path, count))
    }

    /// Returns whether a file's path is more like that of another recorded header.
    ///
    /// A compiler tries several paths on its way to a header, and those tries must find nothing. So
    /// for a path that was not recorded, a recorded one that is just as alike counts too.
    fn is_another_headers(&self, file: &Location) -> bool {
        let own = file.shared_with(&self.wanted.path);
        let mut paths = self.recorded_paths.iter();
        let enough = own + usize::from(self.wanted.text.is_some());
        paths.any(|path| shared_ending(&file.place, path) >= enough)
    }

    fn read_present(
        &self,
        files: impl Iterator<Item = Location>,
    ) -> Result<Vec<ProjectFile>, EditError> {
        let present: Vec<_> = files.filter(|file| file.path.is_file()).collect();
        self.read_all(present.iter().collect())
    }

    /// Reads the files that are not another header's.
    fn read_all(&self, mut files: Vec<&Location>) -> Result<Vec<ProjectFile>, EditError> {
        files.retain(|file| !self.is_another_headers(file));
        files.into_iter().map(Location::read).collect()
    }
}
