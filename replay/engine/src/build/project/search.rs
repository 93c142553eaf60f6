//! Replaces the texts of one part of a program with a project's.

use super::files::Project;
use super::headers::{DiskHeaders, HeaderMatch};
use super::main_file::find_main_file;
use crate::build::error::EditError;
use crate::build::headers::replace_headers;
use crate::build::options::UserFolders;
use crate::build::provenance::{Provenance, SourceNote};
use clreplay_format::program::{Code, Program, Source};
use clreplay_format::signature;
use clreplay_source::paths::normalize;
use std::path::Path;

/// A search of a project for the files of a recorded program.
pub(in crate::build) struct ProjectSearch<'a> {
    pub(in crate::build) project: &'a Project,
    /// The whole program, with all its parts.
    pub(in crate::build) recorded: &'a Program,
    /// Folders whose headers win over the project's.
    pub(in crate::build) user_folders: &'a UserFolders,
}

impl ProjectSearch<'_> {
    /// Replaces each text of `part` with the project's. `kernel` is given for the part that defines
    /// it, and must be found: to run the recorded kernel would say nothing about the project.
    pub(in crate::build) fn update(
        &self,
        part: &mut Program,
        kernel: Option<&str>,
        provenance: &mut Provenance,
    ) -> Result<(), EditError> {
        let options = part.options.as_deref().unwrap_or_default();
        match (&mut part.code, kernel) {
            (Code::Source(source), _) => self.update_source(source, options, kernel, provenance),
            (_, None) => Ok(()),
            (_, Some(kernel)) => Err(EditError::NoRecordedSource {
                kernel: kernel.into(),
                project: self.project.root.clone(),
            }),
        }
    }

    fn update_source(
        &self,
        source: &mut Source,
        options: &str,
        kernel: Option<&str>,
        provenance: &mut Provenance,
    ) -> Result<(), EditError> {
        let project = self.project;
        let main_file = find_main_file(project, self.recorded, source, kernel)?;
        let on_disk = HeaderMatch::find_all(project, &source.headers)?;
        let embedded = HeaderMatch::find_all(project, &source.embedded)?;

        if let Some(kernel) = kernel {
            let headers: Vec<_> = on_disk.iter().chain(&embedded).collect();
            let is_found = match where_defined(kernel, source, &headers) {
                Definition::InMainText => main_file.is_some(),
                Definition::InHeaders(defining) => any_is_found(&defining),
                Definition::ByMacro => main_file.is_some() || any_is_found(&headers),
            };
            if !is_found {
                return Err(EditError::KernelNotInProject {
                    kernel: kernel.into(),
                    project: project.root.clone(),
                });
            }
        }

        let main_path = main_file.as_ref().map(|file| file.path);
        match main_file {
            Some(file) => provenance.replace_main_text(&mut source.text, file.text, file.path),
            None => provenance.notes.push(SourceNote::MainTextKept {
                project: project.root.clone(),
            }),
        }
        for (header, matched) in source.embedded.iter_mut().zip(&embedded) {
            header.text = matched.choose_text(project, provenance);
        }
        let on_disk = DiskHeaders {
            project,
            matches: on_disk,
        };
        self.update_disk_headers(source, options, main_path, &on_disk, provenance)
    }

    /// Follows the includes of the updated text, which may differ from the recorded one's.
    fn update_disk_headers(
        &self,
        source: &mut Source,
        options: &str,
        main_path: Option<&Path>,
        headers: &DiskHeaders,
        provenance: &mut Provenance,
    ) -> Result<(), EditError> {
        // The scanner of includes cannot be stopped, so an error waits until it has finished.
        let mut result = Ok(());
        replace_headers(source, options, main_path, |source, path| {
            if let Some(text) = self.user_folders.read(path) {
                return Some(text);
            }
            match headers.read(&normalize(path), &source.working_dir, provenance) {
                Ok(text) => text,
                Err(error) => {
                    result = Err(error);
                    None
                }
            }
        });
        result
    }
}

/// Which recorded text defines a kernel.
enum Definition<'a> {
    InMainText,
    InHeaders(Vec<&'a HeaderMatch<'a>>),
    /// None plainly does, so a macro must make the kernel's name.
    ByMacro,
}

fn where_defined<'a>(
    kernel: &str,
    source: &Source,
    headers: &[&'a HeaderMatch<'a>],
) -> Definition<'a> {
    if signature::defines(&source.text, kernel) {
        return Definition::InMainText;
    }
    let mut defining = headers.to_vec();
    defining.retain(|header| signature::defines(&header.recorded.text, kernel));
    if defining.is_empty() {
        return Definition::ByMacro;
    }
    Definition::InHeaders(defining)
}

fn any_is_found(headers: &[&HeaderMatch]) -> bool {
    headers.iter().any(|header| header.found.is_some())
}
