//! Decides what an `#include` finds when a source is built from a project.
//!
//! A recorded header that is not in the project is one of two things. Either it never was the
//! project's, like a library's header, and the recorded copy is used. Or it has been deleted, and
//! the build must do without it, as the application's own build would.

use super::files::{Project, ProjectFile, shared_names};
use crate::build::error::EditError;
use crate::build::provenance::{Provenance, SourceNote};
use clreplay_format::program::{Blob, Header};
use clreplay_source::paths::{normalize, parent};
use std::path::Path;

/// A recorded header, and the project's version of it if there is one.
pub(super) struct HeaderMatch<'a> {
    pub(super) recorded: Header,
    pub(super) found: Option<ProjectFile<'a>>,
}

impl<'a> HeaderMatch<'a> {
    /// Looks for each of the headers in the project.
    pub(super) fn find_all(
        project: &'a Project,
        headers: &[Header],
    ) -> Result<Vec<HeaderMatch<'a>>, EditError> {
        let find = |header: &Header| {
            Ok(HeaderMatch {
                recorded: header.clone(),
                found: project.find_header(&normalize(&header.path))?,
            })
        };
        headers.iter().map(find).collect()
    }

    /// Returns the project's text or else the recorded one, and records which it was.
    pub(super) fn choose_text(&self, project: &Project, provenance: &mut Provenance) -> Blob {
        if let Some(found) = &self.found {
            provenance.add_file(found.path);
            return found.text.clone();
        }
        provenance.notes.push(SourceNote::HeaderKept {
            header: self.recorded.path.clone(),
            project: project.root.clone(),
        });
        self.recorded.text.clone()
    }

    fn recorded_path(&self) -> String {
        normalize(&self.recorded.path)
    }
}

/// The headers that one source read from disk, matched with a project's files.
pub(super) struct DiskHeaders<'a> {
    pub(super) project: &'a Project,
    pub(super) matches: Vec<HeaderMatch<'a>>,
}

impl DiskHeaders<'_> {
    /// Returns what a compiler should find at `path`, which is a normalized path of the capturing
    /// machine. `working_dir` is where the application ran.
    pub(super) fn read(
        &self,
        path: &str,
        working_dir: &str,
        provenance: &mut Provenance,
    ) -> Result<Option<Blob>, EditError> {
        let mut matches = self.matches.iter();
        let Some(header) = matches.find(|header| header.recorded_path() == path) else {
            return self.read_new_header(path, provenance);
        };
        if header.found.is_none() && self.was_in_project(path, working_dir) {
            provenance.notes.push(SourceNote::HeaderDeleted {
                header: path.into(),
                project: self.project.root.clone(),
            });
            return Ok(None);
        }
        Ok(Some(header.choose_text(self.project, provenance)))
    }

    /// Looks in the project for a header that the recording does not have at `path`.
    fn read_new_header(
        &self,
        path: &str,
        provenance: &mut Provenance,
    ) -> Result<Option<Blob>, EditError> {
        // A compiler tries several folders on its way to a header. If `path` is as much like a
        // recorded header's as like any file's, it is one of those tries, and must find nothing.
        let best_in_project = self.project.namesakes(path).shared_names;
        let is_recorded_elsewhere = self
            .matches
            .iter()
            .any(|header| shared_names(path, Path::new(&header.recorded.path)) >= best_in_project);
        if is_recorded_elsewhere {
            return Ok(None);
        }
        let Some(found) = self.project.find_header(path)? else {
            return Ok(None);
        };
        provenance.add_file(found.path);
        Ok(Some(found.text))
    }

    /// Returns whether the header that was recorded at `path` is known to have been the project's:
    /// it lay beside one that is, or under the project's folder.
    fn was_in_project(&self, path: &str, working_dir: &str) -> bool {
        let lay_beside_a_found_one = self.matches.iter().any(|header| {
            header.found.is_some() && parent(&header.recorded_path()) == parent(path)
        });
        let roots = self.possible_roots(working_dir);
        lay_beside_a_found_one || roots.iter().any(|root| is_searched_from(root, path))
    }

    /// Returns the places where the project's folder may have been at the time of the capture.
    fn possible_roots(&self, working_dir: &str) -> Vec<String> {
        let root = &self.project.root;
        // It may not have moved.
        let mut places = Vec::new();
        places.extend(root.canonicalize());
        places.extend(std::path::absolute(root));
        // A relative name such as `src` may have led to it from where the application ran.
        if root.is_relative() && root.file_name().is_some() {
            places.push(Path::new(working_dir).join(root));
        }
        let named = places
            .iter()
            .map(|place| normalize(&place.to_string_lossy()));
        let implied = self
            .matches
            .iter()
            .filter_map(|header| self.root_implied_by(header));
        named.chain(implied).collect()
    }

    /// Returns where the project was, going by a header that was found in it. If `inc/a.h` of the
    /// project was recorded as `/src/app/inc/a.h`, the project was `/src/app`.
    fn root_implied_by(&self, header: &HeaderMatch) -> Option<String> {
        let found = header.found.as_ref()?;
        let within_project = found.path.strip_prefix(&self.project.root).ok()?;
        let ending = format!("/{}", within_project.to_string_lossy());
        header
            .recorded_path()
            .strip_suffix(&ending)
            .map(String::from)
    }
}

/// Returns whether a scan of the folder `root` would list the file at `path`. It passes over hidden
/// folders, so a header that lay in one may be there still.
fn is_searched_from(root: &str, path: &str) -> bool {
    let rest = path.strip_prefix(root);
    rest.is_some_and(|rest| rest.starts_with('/') && !rest.contains("/."))
}
