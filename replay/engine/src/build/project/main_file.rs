//! Finds the file of a project's folder that holds a program's main text.

use super::copies::NAME_AND_FOLDER;
use super::files::{Location, ProjectFile, ambiguous};
use super::kernel::Kernel;
use super::likeness::{functions, is_same_text, may_be_version_of, resembles};
use super::listing::{Project, namesakes};
use crate::build::error::{EditError, Sought};
use clreplay_format::program::{Code, Program, Source};
use clreplay_source::paths::normalize;
use std::collections::HashSet;

/// Today's version of a main text.
pub(super) struct MainFile {
    pub(super) file: ProjectFile,
    /// Each file of the project that has the same text, and the file itself.
    pub(super) copies: Vec<Location>,
}

/// Returns the project's version of the main text of `source`, which is a part of `recorded`.
///
/// That is the file that defines `kernel`, if the recorded text does. Otherwise it is the file that
/// resembles the recorded text, or else the one that defines all its functions.
pub(super) fn find_main_file(
    project: &Project,
    recorded: &Program,
    source: &Source,
    kernel: Option<&Kernel>,
) -> Result<Option<MainFile>, EditError> {
    let kernel = kernel.filter(|kernel| kernel.is_defined_in(&source.text));
    let headers = files_that_are_headers(project, recorded);
    let mut files: Vec<_> = project.files.iter().collect();
    files.retain(|file| file.may_be_source() && !headers.contains(&*file.place));

    let (sought, candidates) = match kernel {
        Some(kernel) => (
            Sought::SourceOf(kernel.name_for_error()),
            kernel.files_among(&files)?,
        ),
        None => (Sought::SimilarSource, similar_files(&files, &source.text)?),
    };
    let Some(file) = ProjectFile::sole(&Vec::from_iter(&candidates), &sought)? else {
        return Ok(None);
    };
    if let Some(original) = original_of(&file, project)? {
        return Err(ambiguous(&sought, [&file, &original]));
    }
    let copies = candidates.into_iter().map(|it| it.location).collect();
    Ok(Some(MainFile { file, copies }))
}

/// Returns the places of the project's files that stand for a header of any part of the program.
fn files_that_are_headers<'a>(project: &'a Project, recorded: &Program) -> HashSet<&'a str> {
    let mut places = HashSet::new();
    for part in recorded.parts() {
        let Code::Source(source) = &part.code else {
            continue;
        };
        for path in source.all_headers().map(|header| normalize(&header.path)) {
            let mut files = namesakes(&project.files, &path);
            let most = files.iter().map(|file| file.shared_with(&path)).max();
            files.retain(|file| Some(file.shared_with(&path)) == most);
            places.extend(files.iter().map(|file| &*file.place));
        }
    }
    places
}

fn read_those(
    files: &[&Location],
    fits: impl Fn(&ProjectFile) -> bool,
) -> Result<Vec<ProjectFile>, EditError> {
    let mut fitting = Vec::new();
    for location in files {
        fitting.extend(Some(location.read()?).filter(&fits));
    }
    Ok(fitting)
}

fn similar_files(files: &[&Location], recorded: &[u8]) -> Result<Vec<ProjectFile>, EditError> {
    let similar = read_those(files, |file| resembles(&file.text, recorded))?;
    let needed = functions(recorded);
    if !similar.is_empty() || needed.is_empty() {
        return Ok(similar);
    }
    // A linked library that has been rewritten is still known by what it offers.
    read_those(files, |file| {
        file.location.is_device_code() && functions(&file.text).is_superset(&needed)
    })
}

/// Returns a file that `file` seems to be a stale copy of. An edit that renames or removes the
/// kernel leaves such a copy as the only file that fits.
fn original_of(file: &ProjectFile, project: &Project) -> Result<Option<ProjectFile>, EditError> {
    let copy = &file.location;
    let mut others = namesakes(&project.files, &copy.place);
    others.retain(|other| {
        let is_same_layout =
            other.shared_with(&copy.place) >= NAME_AND_FOLDER && other.is_ending_of(&copy.place);
        !other.is_in_build_folder() && (copy.is_in_build_folder() || is_same_layout)
    });
    let is_edited_version = |other: &ProjectFile| {
        !is_same_text(&other.text, &file.text) && may_be_version_of(&other.text, &file.text)
    };
    Ok(read_those(&others, is_edited_version)?.pop())
}
