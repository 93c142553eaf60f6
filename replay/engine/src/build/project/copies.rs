//! Chooses among the files that have a header's name.
//!
//! The best match is the file whose path ends most like the recorded one. But an application often
//! reads a copy that its build has made, and then that match is the copy, while the user edits the
//! original. So each other file that may be a version of the header is a *rival*. If the best match
//! may be a copy of a rival, that is an error. Otherwise the rival is taken for a variant, such as
//! another module's `config.h`, and gets a note.

use super::files::{Location, ProjectFile, ambiguous, ending, names, shared_start};
use super::likeness::{is_close_to, is_same_text, may_be_version_of};
use crate::build::error::{EditError, Sought};
use clreplay_source::paths::{normalize, parent};
use std::path::{Path, PathBuf};

/// Two paths that share this many names at their ends are alike in more than the file's name.
pub(super) const NAME_AND_FOLDER: usize = 2;

/// A header that is looked for.
pub(super) struct Wanted<'a> {
    /// Its normalized path on the capturing machine.
    pub(super) path: String,
    /// The names by which an `#include` can have led to that path.
    pub(super) names: Vec<String>,
    /// Its recorded text, unless it is new.
    pub(super) text: Option<&'a [u8]>,
    /// Where the application ran.
    pub(super) working_dir: &'a str,
    /// Each copy of today's main file.
    pub(super) main_files: &'a [Location],
}

/// The file that stands for a header.
pub(super) struct Choice {
    pub(super) file: ProjectFile,
    /// The rivals that were taken for variants.
    pub(super) passed_over: Vec<PathBuf>,
}

impl Wanted<'_> {
    pub(super) fn sought(&self) -> Sought {
        Sought::Header(self.path.clone())
    }

    /// Returns whether a file holds the recorded text, and so holds no edit.
    pub(super) fn is_unedited(&self, file: &ProjectFile) -> bool {
        self.text.is_some_and(|text| is_same_text(&file.text, text))
    }

    /// Returns whether a file of the header's name has more than that in common with it.
    pub(super) fn is_like(&self, file: &ProjectFile) -> bool {
        file.location.shared_with(&self.path) >= NAME_AND_FOLDER
            || (self.text).is_some_and(|text| may_be_version_of(&file.text, text))
    }

    /// Returns the best match among `candidates`, if there are any. They and `others` are its
    /// possible rivals.
    pub(super) fn choose(
        &self,
        candidates: &[ProjectFile],
        others: &[ProjectFile],
    ) -> Result<Option<Choice>, EditError> {
        let best_fit = candidates.iter().map(|it| self.fit(&it.location)).max();
        let mut best: Vec<_> = candidates.iter().collect();
        best.retain(|it| Some(self.fit(&it.location)) == best_fit);
        let Some(mut file) = ProjectFile::sole(&best, &self.sought())? else {
            return Ok(None);
        };

        let all = candidates.iter().chain(others);
        let (copies, different): (Vec<_>, Vec<_>) =
            all.partition(|it| is_same_text(&it.text, &file.text));
        let original = copies.iter().find(|it| !it.location.is_in_build_folder());
        if let Some(&original) = original.filter(|_| file.location.is_in_build_folder()) {
            file = original.clone();
        }

        let mut passed_over = Vec::new();
        for rival in different.into_iter().filter(|it| self.is_rival(it, &file)) {
            if self.may_be_original(rival, &file.text)
                && self.may_be_copy(&file.location, &rival.location)
            {
                return Err(ambiguous(&self.sought(), [&file, rival]));
            }
            passed_over.push(rival.path().into());
        }
        Ok(Some(Choice { file, passed_over }))
    }

    /// Returns whether a namesake may be the file that `copy` was made from. A test's or an
    /// example's is not, nor is one that has only a macro or two in common with it.
    pub(super) fn may_be_original(&self, file: &ProjectFile, copy: &[u8]) -> bool {
        let mut own_paths = vec![&*self.path];
        own_paths.extend(self.main_files.iter().map(|it| &*it.place));
        let shares_folder = file.location.shared_with(&self.path) >= NAME_AND_FOLDER;
        !file.location.is_aside_from(&own_paths) && (shares_folder || is_close_to(&file.text, copy))
    }

    /// Returns whether `other` is to another checkout what `chosen` is to the user's. That checkout
    /// has the main file too or, if there is none, is where the application ran.
    pub(super) fn is_in_another_checkout(&self, other: &Location, chosen: &Location) -> bool {
        let shared = ending(&chosen.place, chosen.shared_with(&other.place));
        let own_root = chosen.place.strip_suffix(&shared).unwrap_or_default();
        let other_root = other.place.strip_suffix(&shared).unwrap_or_default();
        if self.main_files.is_empty() {
            return Path::new(&normalize(self.working_dir)).starts_with(other_root);
        }
        let main_files = self.main_files.iter();
        let mut within = main_files.filter_map(|main| main.place.strip_prefix(own_root));
        within.any(|main| Path::new(other_root).join(main).is_file())
    }

    /// Returns how well a file's path fits, as something that can be compared. Of `include/a.h` and
    /// `vendor/include/a.h`, the first fits `/app/include/a.h` better.
    fn fit(&self, file: &Location) -> (usize, bool) {
        let shared = file.shared_with(&self.path);
        (shared, self.lies_as_recorded(file))
    }

    /// Returns whether a file lies in the project as the header lay in some recorded folder.
    fn lies_as_recorded(&self, file: &Location) -> bool {
        file.shared_with(&self.path) >= NAME_AND_FOLDER && file.is_ending_of(&self.path)
    }

    /// Returns whether `other` may hold an edit that `chosen` lacks.
    fn is_rival(&self, other: &ProjectFile, chosen: &ProjectFile) -> bool {
        let is_only_built =
            other.location.is_in_build_folder() && !chosen.location.is_in_build_folder();
        let is_related = self.is_like(other) || may_be_version_of(&other.text, &chosen.text);
        is_related && !is_only_built && !self.is_unedited(other)
    }

    /// Returns whether there is a sign that `chosen` is a copy of `rival`.
    fn may_be_copy(&self, chosen: &Location, rival: &Location) -> bool {
        if chosen.is_in_build_folder() && !rival.is_in_build_folder() {
            return true;
        }
        let nearness = |main: &Location| {
            let to = |header: &Location| {
                let is_beside = parent(&main.place) == parent(&header.place);
                (shared_start(&main.place, &header.place), is_beside)
            };
            to(chosen).cmp(&to(rival))
        };
        // A header that is nearer to the main file is the one that belongs to it.
        let mut main_files = self.main_files.iter();
        if !self.main_files.is_empty() && main_files.clone().all(|it| nearness(it).is_gt()) {
            return false;
        }
        main_files.any(|it| nearness(it).is_lt())
            || self.lies_as_recorded(rival)
            || self.only_chosen_is_in_working_dir(chosen, rival)
    }

    /// Returns whether the application ran in a folder of the project that holds `chosen` and not
    /// `rival`. It is there that a build puts its copies.
    fn only_chosen_is_in_working_dir(&self, chosen: &Location, rival: &Location) -> bool {
        let working_dir = normalize(self.working_dir);
        let working_depth = names(&working_dir).count();
        if shared_start(&self.path, &working_dir) < working_depth {
            return false;
        }
        let below_working_dir = names(&self.path).count() - working_depth;
        let below_shared_folder =
            names(&chosen.place).count() - shared_start(&chosen.place, &rival.place);
        below_shared_folder > below_working_dir
    }
}
