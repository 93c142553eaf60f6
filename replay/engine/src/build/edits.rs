//! Puts the user's source or build options in the place of the recorded ones.
//!
//! A linked program has several parts. Options apply to each of them. A source file replaces the
//! part that defines the kernel, and a project's folder is searched for the files of every part.

use super::error::EditError;
use super::headers::{HeaderSources, RecordedHeaders};
use super::options::{UserFolders, only_folder_options};
use super::policy::check_options;
use super::project::{ProjectCache, ProjectSearch};
use super::provenance::Provenance;
use clreplay_format::program::{Code, Program};
use clreplay_format::text;
use std::path::PathBuf;
use std::sync::Arc;

/// The options that can change what the name of a type stands for.
const PREPROCESSOR_FLAGS: [&str; 4] = ["-D", "-U", "-I", "-include"];

/// What to change in a recorded program before it is built. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Edits {
    /// A file to build in place of the main text, or a project's folder to find every file in.
    pub source: Option<PathBuf>,
    /// Build options that replace the recorded ones. The bundle's headers are still found.
    pub options: Option<String>,
    /// Build options that follow the others.
    pub add_options: Option<String>,
    /// Whether recorded options are passed on even if they could load a plug-in or write a file.
    pub trust_options: bool,
}

/// A program with [`Edits`] applied.
#[derive(Clone, Debug)]
pub(crate) struct Edited {
    /// The program to build. It is the recorded `Arc` itself if there were no edits.
    pub program: Arc<Program>,
    /// Which of the user's files went into it.
    pub provenance: Provenance,
}

impl Edits {
    /// Returns whether the recorded program is built as it is.
    pub fn is_empty(&self) -> bool {
        self.source.is_none() && !self.changes_options()
    }

    /// Returns whether the types of a kernel's parameters may differ from the recorded ones.
    pub(crate) fn may_change_types(&self) -> bool {
        let added = self.add_options.as_deref().unwrap_or_default();
        let adds_macros = PREPROCESSOR_FLAGS.iter().any(|flag| added.contains(flag));
        self.source.is_some() || self.options.is_some() || adds_macros
    }

    /// Returns the program to build for a launch of `kernel`.
    ///
    /// Even without edits, it fails if a recorded option needs consent that was not given.
    pub(crate) fn edit(
        &self,
        recorded: &Arc<Program>,
        kernel: &str,
        projects: &mut ProjectCache,
    ) -> Result<Edited, EditError> {
        if !self.trust_options {
            self.check_kept_options(recorded)?;
        }
        if self.is_empty() {
            return Ok(Edited {
                program: recorded.clone(),
                provenance: Provenance::default(),
            });
        }

        let (program, provenance) = match &self.source {
            Some(source) => {
                let options = [self.options.clone(), self.add_options.clone()];
                let edit = |search: ProjectSearch| {
                    edited_copy(recorded, |program| self.edit_with_source(program, search))
                };
                projects.search(source, recorded, kernel, options, edit)?
            }
            None => edited_copy(recorded, |program| self.edit_without_source(program))?,
        };
        if !is_compiled_here(&program) && !self.typed_options().trim().is_empty() {
            return Err(EditError::AlreadyCompiled {
                kernel: kernel.into(),
            });
        }
        Ok(Edited {
            program,
            provenance,
        })
    }

    fn edit_with_source(
        &self,
        program: &mut Program,
        mut search: ProjectSearch,
    ) -> Result<Provenance, EditError> {
        for (index, part) in program.parts_mut().into_iter().enumerate() {
            let user_folders = self.edit_options(part)?;
            search.update(index, part, &user_folders)?;
        }
        Ok(search.finish(program))
    }

    /// Applies the options. They may name folders, so the headers are found again.
    fn edit_without_source(&self, program: &mut Program) -> Result<Provenance, EditError> {
        let mut provenance = Provenance::default();
        for part in program.parts_mut() {
            let mut sources = HeaderSources {
                user_folders: &self.edit_options(part)?,
                supply: &mut RecordedHeaders,
                provenance: &mut provenance,
            };
            if let Code::Source(source) = &mut part.code {
                let options = part.options.as_deref().unwrap_or_default();
                sources.replace_headers(source, options, None)?;
            }
        }
        Ok(provenance)
    }

    fn changes_options(&self) -> bool {
        self.options.is_some() || self.add_options.is_some()
    }

    /// Returns all the options that the user gave.
    pub(crate) fn typed_options(&self) -> String {
        text::join(self.options.iter().chain(&self.add_options), " ")
    }

    /// Returns those of a part's recorded options that the edits leave in place.
    fn kept_options(&self, part: &Program) -> String {
        let recorded = part.options_text();
        match self.options {
            Some(_) => only_folder_options(recorded),
            None => recorded.into(),
        }
    }

    /// Checks the recorded options that will reach a compiler. The user's own are not checked.
    fn check_kept_options(&self, recorded: &Program) -> Result<(), EditError> {
        let mut kept = recorded.clone();
        for part in kept.parts_mut() {
            part.options = Some(self.kept_options(part));
        }
        Ok(check_options(&kept)?)
    }

    /// Applies the user's options to a part, and returns the folders of this machine that they
    /// name. Those are searched before the recorded ones.
    fn edit_options(&self, part: &mut Program) -> Result<UserFolders, EditError> {
        let mut typed = self.typed_options();
        let recorded = part.options_text();
        let user_folders = UserFolders::extract(&mut typed, recorded)?;
        if !self.changes_options() {
            return Ok(user_folders);
        }
        let searched_first = user_folders.to_options();
        let kept = self.kept_options(part);
        let pieces = match self.options {
            Some(_) => [&searched_first, typed.trim(), &kept],
            None => [&searched_first, kept.as_str(), typed.trim()],
        };
        let options = text::join(pieces.iter().filter(|piece| !piece.is_empty()), " ");
        part.options = Some(options.trim().into());
        Ok(user_folders)
    }
}

/// Returns a copy of a program after `edit`, which may have given it program-scope variables.
fn edited_copy(
    recorded: &Program,
    edit: impl FnOnce(&mut Program) -> Result<Provenance, EditError>,
) -> Result<(Arc<Program>, Provenance), EditError> {
    let mut program = recorded.clone();
    let provenance = edit(&mut program)?;
    for part in program.parts_mut() {
        part.variables |= part.declares_variables();
    }
    program.variables |= program.parts().iter().any(|part| part.variables);
    Ok((Arc::new(program), provenance))
}

/// Returns whether any part of the program goes through a compiler, which options could affect.
fn is_compiled_here(program: &Program) -> bool {
    let needs_compiler = |part: &&Program| matches!(part.code, Code::Source(_) | Code::Il { .. });
    program.parts().iter().any(needs_compiler)
}
