//! Replaces the texts of a program with the user's files, part by part.

use super::headers::ProjectHeaders;
use super::kernel::Kernel;
use super::leftovers::Leftovers;
use super::listing::Project;
use super::main_file::{MainFile, find_main_file};
use crate::build::error::EditError;
use crate::build::headers::HeaderSources;
use crate::build::options::UserFolders;
use crate::build::provenance::{Provenance, SourceNote, UnbuiltEdit};
use clreplay_format::program::{Blob, Code, Program, Source};

/// A search of the user's files for those of a recorded program.
pub(in crate::build) struct ProjectSearch<'a> {
    project: &'a Project,
    /// The whole program, with all its parts.
    recorded: &'a Program,
    kernel: &'a Kernel<'a>,
    /// Which of the parts defines the kernel.
    kernel_part: usize,
    /// The main texts that no file has replaced.
    kept: Vec<Blob>,
    provenance: Provenance,
}

impl<'a> ProjectSearch<'a> {
    /// Starts the search for a launch of `kernel`.
    pub(super) fn new(
        project: &'a Project,
        recorded: &'a Program,
        kernel: &'a Kernel<'a>,
    ) -> Result<ProjectSearch<'a>, EditError> {
        Ok(ProjectSearch {
            project,
            recorded,
            kernel,
            kernel_part: part_that_defines(recorded, kernel)?,
            kept: Vec::new(),
            provenance: Provenance::default(),
        })
    }

    /// Replaces each text of the part with this index. Headers in `user_folders` win over the
    /// project's. The kernel must be found: to run the recorded one would say nothing about today's.
    pub(in crate::build) fn update(
        &mut self,
        index: usize,
        part: &mut Program,
        user_folders: &UserFolders,
    ) -> Result<(), EditError> {
        let has_kernel = index == self.kernel_part;
        if has_kernel && !matches!(part.code, Code::Source(_)) {
            if self.project.is_folder() {
                return Err(EditError::NoRecordedSource {
                    kernel: self.kernel.name_for_error(),
                    project: self.project.named.clone(),
                });
            }
            // A file also replaces a binary or SPIR-V.
            part.code = Code::Source(Source::new(Blob::from([])));
        }
        let Code::Source(source) = &mut part.code else {
            self.provenance.add_note(SourceNote::CompiledPartKept);
            return Ok(());
        };
        let options = part.options.as_deref().unwrap_or_default();
        self.update_source(source, options, has_kernel, user_folders)
    }

    /// Returns where the texts of `edited` came from, once each of its parts has been updated.
    pub(in crate::build) fn finish(mut self, edited: &Program) -> Provenance {
        let leftovers = Leftovers {
            recorded: self.recorded,
            edited,
            kernel: self.kernel,
            kept: &self.kept,
            seems_partial: self.provenance.seems_partial,
        };
        if let Some(file) = leftovers.find_in(self.project) {
            self.provenance
                .add_note(UnbuiltEdit::FileLeftOut { file }.into());
        }
        self.provenance
    }

    fn update_source(
        &mut self,
        source: &mut Source,
        options: &str,
        has_kernel: bool,
        user_folders: &UserFolders,
    ) -> Result<(), EditError> {
        let main = self.main_file(source, has_kernel)?;
        self.replace_main_text(source, main.as_ref());

        let main_files = main.as_ref().map_or(&[][..], |main| &main.copies);
        let mut headers = ProjectHeaders::new(self.project, source, main_files);
        let mut sources = HeaderSources {
            user_folders,
            supply: &mut headers,
            provenance: &mut self.provenance,
        };
        sources.replace_headers(source, options, main.as_ref().map(|main| main.file.path()))?;

        let mut kept = headers.kept;
        if main.is_none() {
            kept.push(source.text.clone());
        }
        if has_kernel && self.project.is_folder() && !self.has_todays_kernel(source, &kept) {
            return Err(EditError::KernelNotInProject {
                kernel: self.kernel.name_for_error(),
                project: self.project.named.clone(),
            });
        }
        Ok(())
    }

    fn main_file(&self, source: &Source, has_kernel: bool) -> Result<Option<MainFile>, EditError> {
        match &self.project.main_file {
            Some(named) if has_kernel => Ok(Some(MainFile {
                file: named.read()?,
                copies: vec![named.clone()],
            })),
            Some(_) => Ok(None),
            None => {
                let kernel = has_kernel.then_some(self.kernel);
                find_main_file(self.project, self.recorded, source, kernel)
            }
        }
    }

    fn replace_main_text(&mut self, source: &mut Source, main: Option<&MainFile>) {
        if let Some(MainFile { file, .. }) = main {
            self.project.record_use(file, &mut self.provenance);
            self.provenance
                .replace_main_text(&mut source.text, &file.text);
            return;
        }
        self.kept.push(source.text.clone());
        self.provenance.add_note(if self.project.is_folder() {
            let project = self.project.named.clone();
            SourceNote::MainTextKept { project }
        } else {
            SourceNote::OtherPartKept
        });
    }

    /// Returns whether the kernel comes from the user's files, given the texts that do not.
    fn has_todays_kernel(&self, source: &Source, kept: &[Blob]) -> bool {
        let defines = |text: &[u8]| self.kernel.is_defined_in(text);
        let is_kept = |text: &[u8]| kept.iter().any(|it| std::ptr::eq(&**it, text));
        let mut todays = source.texts().filter(|text| !is_kept(text));
        if kept.iter().any(|text| defines(text)) {
            return todays.any(defines);
        }
        // Where a macro makes the kernel's name, any of the texts may hold it.
        todays.next().is_some()
    }
}

/// Returns which of the program's parts defines the kernel.
fn part_that_defines(program: &Program, kernel: &Kernel) -> Result<usize, EditError> {
    let parts = program.parts();
    if parts.len() <= 1 {
        return Ok(0);
    }
    let defines = |part: &&Program| match &part.code {
        Code::Source(source) => source.texts().any(|text| kernel.is_defined_in(text)),
        _ => false,
    };
    // Where a macro writes the definition, the kernel's name is all that can be seen.
    let mentions = |part: &&Program| kernel.is_mentioned_in(part);
    let defining = parts.iter().position(defines);
    defining
        .or_else(|| parts.iter().position(mentions))
        .ok_or_else(|| EditError::UnknownPart {
            kernel: kernel.name_for_error(),
            parts: parts.len(),
        })
}
