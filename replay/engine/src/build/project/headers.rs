//! Decides what an `#include` finds when a source is built from the user's files.
//!
//! A recorded header that is not among them is one of two things. Either it never was the
//! project's, like a library's header, and the recorded copy is used. Or it has been deleted, and
//! the build must do without it, as the application's own build would.

use super::copies::{Choice, Wanted};
use super::files::{Location, ending};
use super::likeness::{is_same_text, may_be_version_of};
use super::listing::{Project, namesakes};
use super::lookup::Lookup;
use crate::build::error::EditError;
use crate::build::headers::{Attempt, HeaderSupply};
use crate::build::options::read_if_file;
use crate::build::provenance::{Provenance, SourceNote, UnbuiltEdit};
use clreplay_format::program::{Blob, Header, Source};
use clreplay_source::paths::{join, normalize, parent};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

/// The project, as the supply of one source's headers.
pub(super) struct ProjectHeaders<'a> {
    project: &'a Project,
    /// Each copy of today's main file.
    main_files: &'a [Location],
    /// The normalized paths of the source's recorded headers.
    recorded_paths: Vec<String>,
    /// The path of each recorded header that the user's folder has, and where it has it.
    found: OnceCell<Vec<(String, Location)>>,
    /// The recorded texts that have been supplied, for want of today's.
    pub(super) kept: Vec<Blob>,
}

impl HeaderSupply for ProjectHeaders<'_> {
    fn supply(
        &mut self,
        attempt: &Attempt,
        provenance: &mut Provenance,
    ) -> Result<Option<Blob>, EditError> {
        let Some(header) = attempt.recorded else {
            let choice = self.find_new(attempt)?;
            return Ok(choice.map(|choice| self.take(choice, provenance)));
        };
        let lookup = self.lookup(attempt);
        let inside = lookup.inside()?;
        let is_displaced = inside
            .as_ref()
            .is_none_or(|it| self.is_displaced(it, attempt));
        let has_gone = is_displaced && self.was_in_folder(attempt);
        let has_left = has_gone || (is_displaced && has_left_its_folder(&lookup, attempt));

        // What a build has left behind does not stand for a header that was deleted.
        let inside = inside.filter(|it| !(has_left && it.file.location.is_in_build_folder()));
        if let Some(choice) = inside {
            if has_left {
                provenance.add_note(SourceNote::HeaderMoved {
                    header: header.path.clone(),
                    file: choice.file.path().into(),
                });
            }
            return Ok(Some(self.take(choice, provenance)));
        }
        if has_gone {
            provenance.add_note(SourceNote::HeaderDeleted {
                header: attempt.path.clone(),
                project: self.project.named.clone(),
            });
            return Ok(None);
        }
        if let Some(choice) = lookup.above()? {
            return Ok(Some(self.take(choice, provenance)));
        }

        provenance.add_note(self.note_on_kept(header, &lookup, attempt, has_left));
        self.kept.push(header.text.clone());
        Ok(Some(header.text.clone()))
    }
}

impl<'p> ProjectHeaders<'p> {
    pub(super) fn new(project: &'p Project, source: &Source, main_files: &'p [Location]) -> Self {
        ProjectHeaders {
            project,
            main_files,
            recorded_paths: source.all_headers().map(|it| normalize(&it.path)).collect(),
            found: OnceCell::new(),
            kept: Vec::new(),
        }
    }

    fn lookup<'a>(&'a self, attempt: &Attempt<'a>) -> Lookup<'a> {
        Lookup {
            project: self.project,
            recorded_paths: &self.recorded_paths,
            wanted: Wanted {
                path: attempt.path.clone(),
                names: attempt.names.clone(),
                text: attempt.recorded.map(|header| &*header.text),
                working_dir: &attempt.source.working_dir,
                main_files: self.main_files,
            },
        }
    }

    /// Looks for a header that the recording does not have at that path.
    fn find_new(&self, attempt: &Attempt) -> Result<Option<Choice>, EditError> {
        let listed = namesakes(&self.project.files, &attempt.path);
        if fits_better_elsewhere(attempt, &listed) {
            return Ok(None);
        }
        let lookup = self.lookup(attempt);
        let choice = match lookup.inside()? {
            Some(choice) => Some(choice),
            None => lookup.above()?,
        };
        Ok(choice.filter(|it| !fits_better_elsewhere(attempt, &[&it.file.location])))
    }

    /// Records that a file is built, with whatever makes that doubtful, and returns its text.
    fn take(&self, Choice { file, passed_over }: Choice, provenance: &mut Provenance) -> Blob {
        self.project.record_use(&file, provenance);
        for namesake in passed_over {
            provenance.add_note(SourceNote::NamesakePassedOver {
                file: file.path().into(),
                namesake,
            });
        }
        file.text
    }

    /// Returns whether a file in the user's folder lies otherwise than the recorded header did.
    fn is_displaced(&self, choice: &Choice, attempt: &Attempt) -> bool {
        self.project.is_folder() && !choice.file.location.is_ending_of(&attempt.path)
    }

    /// Returns the note on a header that is built as it was recorded.
    fn note_on_kept(
        &self,
        header: &Header,
        lookup: &Lookup,
        attempt: &Attempt,
        has_left: bool,
    ) -> SourceNote {
        let path = header.path.clone();
        if let Some(file) = edited_version(header, lookup, attempt) {
            return UnbuiltEdit::HeaderChanged { header: path, file }.into();
        }
        if has_left && !lookup.seems_generated() {
            return UnbuiltEdit::HeaderMissing { header: path }.into();
        }
        let project = self.project.named.clone();
        if self.project.is_folder() {
            SourceNote::HeaderKept {
                header: path,
                project,
            }
        } else {
            SourceNote::HeaderNotNear {
                header: path,
                file: project,
            }
        }
    }

    /// Returns whether a recorded header is known to have been in the user's folder: it lay beside
    /// one that is, or under that folder.
    fn was_in_folder(&self, attempt: &Attempt) -> bool {
        if !self.project.is_folder() || attempt.is_embedded {
            return false;
        }
        let mut roots = self.named_roots(&attempt.source.working_dir);
        let found = self.found.get_or_init(|| self.find_all_inside(attempt));
        for (path, file) in found.iter().filter(|(path, _)| *path != attempt.path) {
            if parent(path) == parent(&attempt.path) {
                return true;
            }
            roots.extend(root_implied_by(path, file));
        }
        roots.iter().any(|root| is_listed_from(root, &attempt.path))
    }

    /// Returns where the user's folder was at the time of the capture, if it has not moved or has
    /// the same relative name.
    fn named_roots(&self, working_dir: &str) -> Vec<String> {
        let named = &self.project.named;
        let mut places = vec![PathBuf::from(&self.project.folder.place)];
        places.extend(std::path::absolute(named));
        // A relative name such as `src` may have led to it from where the application ran.
        if named.is_relative() && named.file_name().is_some() {
            places.push(Path::new(working_dir).join(named));
        }
        let places = places.iter();
        places.map(|it| normalize(&it.to_string_lossy())).collect()
    }

    /// Looks in the user's folder for each recorded header of the attempt's source.
    fn find_all_inside(&self, attempt: &Attempt) -> Vec<(String, Location)> {
        let found = attempt.source.headers.iter().filter_map(|header| {
            let other = Attempt {
                path: normalize(&header.path),
                names: Vec::new(),
                recorded: Some(header),
                ..*attempt
            };
            let file = self.lookup(&other).inside().ok()??.file.location;
            self.project
                .holds(&file.place)
                .then_some((other.path, file))
        });
        found.collect()
    }
}

fn has_left_its_folder(lookup: &Lookup, attempt: &Attempt) -> bool {
    !attempt.is_embedded && lookup.has_left_its_folder()
}

/// Returns a file of this machine that seems to be an edited version of a recorded header.
fn edited_version(header: &Header, lookup: &Lookup, attempt: &Attempt) -> Option<PathBuf> {
    let is_edited = |text: &[u8]| !is_same_text(text, &header.text);
    let at_recorded_path = read_if_file(attempt.path.as_ref()).filter(|_| !attempt.is_embedded);
    if at_recorded_path.is_some_and(|text| is_edited(&text)) {
        return Some(attempt.path.clone().into());
    }
    let file = lookup.namesakes_around().into_iter().find(|file| {
        is_edited(&file.text)
            && may_be_version_of(&file.text, &header.text)
            && lookup.wanted.may_be_original(file, &header.text)
    })?;
    Some(file.location.path)
}

/// Returns whether the compiler also tries a path that suits one of these files better. A new
/// header is put only there, so that the source has it once, and where the application would.
fn fits_better_elsewhere(attempt: &Attempt, files: &[&Location]) -> bool {
    let fit = |path: &str| files.iter().map(|file| file.shared_with(path)).max();
    let own_fit = fit(&attempt.path);
    attempt.names.iter().any(|name| {
        let tries = attempt.searched.iter();
        let tries: Vec<_> = tries.map(|it| normalize(&join(it, name))).collect();
        let best_fit = tries.iter().map(|path| fit(path)).max().flatten();
        let first_best = tries.iter().find(|path| fit(path) == best_fit);
        // Of a name with `..`, only the file's name may be left to tell the tries apart.
        let yields_on_tie = name.starts_with("../") && first_best != Some(&attempt.path);
        best_fit > own_fit || (own_fit.is_some() && yields_on_tie)
    })
}

/// Returns where the project was, going by a header that was found in it. If `inc/a.h` of the
/// project was recorded as `/src/app/inc/a.h`, the project was `/src/app`.
fn root_implied_by(recorded: &str, file: &Location) -> Option<String> {
    let within_project = ending(&file.place, file.depth);
    let root = recorded.strip_suffix(&format!("/{within_project}"))?;
    Some(root.into())
}

/// Returns whether a listing of the folder `root` would have the file at `path`. It passes over
/// hidden folders, whose files a checkout often lacks.
fn is_listed_from(root: &str, path: &str) -> bool {
    let rest = path.strip_prefix(root);
    rest.is_some_and(|rest| rest.starts_with('/') && !rest.contains("/."))
}
