//! Looks for a file that the recorded program was made from, and that is not built.
//!
//! Three things leave one over: a main text that no file has replaced, a linked part that was
//! recorded already compiled, and a main text that the application joined from several files, of
//! which one has replaced the whole. Such a file is known by the names that it defines.

use super::files::ProjectFile;
use super::joined::LostPieces;
use super::kernel::Kernel;
use super::likeness::{definitions, holds, resembles, words};
use super::listing::Project;
use clreplay_format::program::{Blob, Code, Program};
use std::collections::HashSet;
use std::path::PathBuf;

/// A program before and after the user's files went into it.
pub(super) struct Leftovers<'a> {
    pub(super) recorded: &'a Program,
    pub(super) edited: &'a Program,
    pub(super) kernel: &'a Kernel<'a>,
    /// The main texts that are built as they were recorded.
    pub(super) kept: &'a [Blob],
    /// Whether the main file seems to be only a piece of the text that it has replaced.
    pub(super) seems_partial: bool,
}

impl Leftovers<'_> {
    /// Returns a file in or around the project that is not built, and may hold an edit.
    pub(super) fn find_in(&self, project: &Project) -> Option<PathBuf> {
        let file = self.joined_piece(project).or_else(|| self.part(project))?;
        Some(file.location.path)
    }

    /// Returns an edited file that the application joins to the main file.
    fn joined_piece(&self, project: &Project) -> Option<ProjectFile> {
        let recorded: Vec<_> = texts(self.recorded).collect();
        let built: Vec<_> = texts(self.edited).collect();
        if recorded == built {
            return None;
        }
        LostPieces::new(project, &recorded, &built, self.seems_partial).find_edited()
    }

    /// Returns a file that may hold an edit to a main text that was kept, or to a compiled part.
    fn part(&self, project: &Project) -> Option<ProjectFile> {
        let unsupplied = self.compiled_names();
        if unsupplied.is_empty() && self.kept.is_empty() {
            return None;
        }
        let is_left_over = |file: &ProjectFile| {
            let defined = definitions(&file.text);
            let is_kept = |text: &Blob| is_version_or_piece(file, &defined, text);
            !defined.is_disjoint(&unsupplied) || self.kept.iter().any(is_kept)
        };
        // Outside the user's folder, most headers are the host's.
        let sources = project.surroundings().iter().filter(|file| {
            let is_named = project.is_folder() && project.holds(&file.place);
            let is_source = file.is_device_code() || (is_named && file.may_be_source());
            is_source && !file.is_in_build_folder()
        });
        let mut files = sources.filter_map(|location| location.read().ok());
        files.find(|file| is_left_over(file) && self.may_hold_edit(file))
    }

    /// Returns whether a file is not built, is not as it was recorded, and is no variant of the
    /// kernel's own file.
    fn may_hold_edit(&self, file: &ProjectFile) -> bool {
        let mut known = texts(self.recorded).chain(texts(self.edited));
        !known.any(|text| holds(text, &file.text)) && !self.kernel.is_defined_in(&file.text)
    }

    /// Returns the names that a part without source may be supplying to the others.
    fn compiled_names(&self) -> HashSet<String> {
        let has_source = |part: &&Program| matches!(part.code, Code::Source(_));
        if self.edited.parts().iter().all(has_source) {
            return HashSet::new();
        }
        let defined: HashSet<_> = texts(self.edited).flat_map(definitions).collect();
        &words(texts(self.edited)) - &defined
    }
}

/// Returns whether a file resembles a recorded text, or that text has most of what it defines.
fn is_version_or_piece(file: &ProjectFile, defined: &HashSet<String>, recorded: &[u8]) -> bool {
    let shared = defined.intersection(&definitions(recorded)).count();
    resembles(&file.text, recorded) || shared * 2 > defined.len()
}

/// Returns the main text and the headers of each part.
fn texts(program: &Program) -> impl Iterator<Item = &[u8]> {
    let parts = program.parts().into_iter();
    let sources = parts.filter_map(|part| match &part.code {
        Code::Source(source) => Some(source),
        _ => None,
    });
    sources.flat_map(|source| source.texts())
}
