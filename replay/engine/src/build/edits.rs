//! Puts the user's source or build options in the place of the recorded ones.
//!
//! A linked program has several parts. Options apply to each of them. A source file replaces the
//! part that defines the kernel, and a project's folder is searched for the files of every part.

use super::error::EditError;
use super::headers::prefer_user_headers;
use super::options::{UserFolders, only_folder_options};
use super::policy::check_options;
use super::project::{ProjectCache, ProjectSearch};
use super::provenance::Provenance;
use clreplay_format::program::{Blob, Code, Program, Source};
use clreplay_format::{signature, text};
use std::path::{Path, PathBuf};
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
        let mut provenance = Provenance::default();
        if self.is_empty() {
            return Ok(Edited {
                program: recorded.clone(),
                provenance,
            });
        }

        let project = projects.scan_if_folder(self.source.as_deref())?;
        let kernel_part = match self.source {
            Some(_) => Some(part_that_defines(recorded, kernel)?),
            None => None,
        };
        let mut program = Program::clone(recorded);
        for (index, part) in program.parts_mut().into_iter().enumerate() {
            let user_folders = self.edit_options(part)?;
            let own_kernel = (kernel_part == Some(index)).then_some(kernel);
            if let Some(project) = project {
                let search = ProjectSearch {
                    project,
                    recorded,
                    user_folders: &user_folders,
                };
                search.update(part, own_kernel, &mut provenance)?;
            } else {
                let file = self.source.as_deref().filter(|_| own_kernel.is_some());
                update_from_file(part, file, &user_folders, &mut provenance)?;
            }
            part.variables |= part.declares_variables();
        }
        program.variables |= program.parts().iter().any(|part| part.variables);

        if !is_compiled_here(&program) && !self.typed_options().trim().is_empty() {
            return Err(EditError::AlreadyCompiled {
                kernel: kernel.into(),
            });
        }
        Ok(Edited {
            program: Arc::new(program),
            provenance,
        })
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

/// Returns which of the program's parts defines the kernel.
fn part_that_defines(program: &Program, kernel: &str) -> Result<usize, EditError> {
    let parts = program.parts();
    if parts.len() <= 1 {
        return Ok(0);
    }
    let defines = |part: &&Program| match &part.code {
        Code::Source(source) => source.texts().any(|text| signature::defines(text, kernel)),
        _ => false,
    };
    // Where a macro writes the definition, the kernel's name is all that can be seen.
    let mentions = |part: &&Program| signature::mentions(part, kernel);
    let defining = parts.iter().position(defines);
    defining
        .or_else(|| parts.iter().position(mentions))
        .ok_or_else(|| EditError::UnknownPart {
            kernel: kernel.into(),
            parts: parts.len(),
        })
}

/// Makes `file`, if there is one, the part's main text. Then finds the part's headers again.
fn update_from_file(
    part: &mut Program,
    file: Option<&Path>,
    user_folders: &UserFolders,
    provenance: &mut Provenance,
) -> Result<(), EditError> {
    // A file also replaces a binary or SPIR-V.
    if file.is_some() && !matches!(part.code, Code::Source(_)) {
        part.code = Code::Source(Source::new(Blob::from([])));
    }
    let Code::Source(source) = &mut part.code else {
        return Ok(());
    };
    if let Some(file) = file {
        let text = std::fs::read(file).map_err(|error| EditError::unreadable(file, error))?;
        provenance.replace_main_text(&mut source.text, text.into(), file);
    }
    let options = part.options.as_deref().unwrap_or_default();
    prefer_user_headers(source, options, user_folders, file, provenance);
    Ok(())
}

/// Returns whether any part of the program goes through a compiler, which options could affect.
fn is_compiled_here(program: &Program) -> bool {
    let needs_compiler = |part: &&Program| matches!(part.code, Code::Source(_) | Code::Il { .. });
    program.parts().iter().any(needs_compiler)
}
