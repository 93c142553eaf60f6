//! Finds the file of a project that holds a program's main text.

use super::files::{Project, ProjectFile};
use crate::build::error::{EditError, Sought};
use clreplay_format::program::{Code, Program, Source};
use clreplay_format::signature;
use clreplay_source::paths::normalize;
use clreplay_source::tokens;
use std::collections::HashSet;
use std::path::Path;

/// The extensions of files that hold OpenCL C.
const DEVICE_EXTENSIONS: [&str; 8] = ["cl", "ocl", "opencl", "clc", "clcpp", "clh", "cli", "inc"];
/// The extensions of files that may hold OpenCL C, and more often hold the host's code.
const HOST_EXTENSIONS: [&str; 2] = ["h", "hpp"];

/// From this [`likeness`] up, two texts may be versions of one file.
const MIN_LIKENESS: f64 = 0.5;
/// A file that is this many times as long as the recorded text, plus [`GROWTH_ALLOWANCE`], is not
/// taken for a version of it. That saves measuring the likeness of large files.
const MAX_GROWTH: usize = 4;
/// How many more bytes a file may have, so that a short text has room to grow.
const GROWTH_ALLOWANCE: usize = 4096;

/// Returns the project's version of the main text of `source`, which is a part of `recorded`.
///
/// That is the file that defines `kernel`, if the recorded text does. Otherwise it is the file that
/// resembles the recorded text.
pub(super) fn find_main_file<'a>(
    project: &'a Project,
    recorded: &Program,
    source: &Source,
    kernel: Option<&str>,
) -> Result<Option<ProjectFile<'a>>, EditError> {
    let kernel = kernel.filter(|kernel| signature::defines(&source.text, kernel));
    let headers = files_that_are_headers(project, recorded);
    let mut candidates = Vec::new();
    for path in &project.files {
        let may_be_source =
            has_extension(path, &DEVICE_EXTENSIONS) || has_extension(path, &HOST_EXTENSIONS);
        if !may_be_source || headers.contains(path.as_path()) {
            continue;
        }
        let file = ProjectFile::read(path)?;
        let fits = match kernel {
            Some(kernel) => defines_kernel(&file, kernel),
            None => resembles(&file.text, &source.text),
        };
        if fits {
            candidates.push(file);
        }
    }
    let sought = match kernel {
        Some(kernel) => Sought::SourceOf(kernel.into()),
        None => Sought::SimilarSource,
    };
    ProjectFile::sole(candidates, sought)
}

/// Returns the project's files that stand for a header of any part of the program.
fn files_that_are_headers<'a>(project: &'a Project, recorded: &Program) -> HashSet<&'a Path> {
    let mut files = HashSet::new();
    for part in recorded.parts() {
        let Code::Source(source) = &part.code else {
            continue;
        };
        for header in source.all_headers() {
            files.extend(project.namesakes(&normalize(&header.path)).files);
        }
    }
    files
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    extensions
        .iter()
        .any(|known| own.eq_ignore_ascii_case(known))
}

fn defines_kernel(file: &ProjectFile, kernel: &str) -> bool {
    let contains = |word: &str| memchr::memmem::find(&file.text, word.as_bytes()).is_some();
    // This is much cheaper than scanning the file, and rules most files out.
    if !contains(kernel) {
        return false;
    }
    // A header of the host's code may define a function that has the kernel's name.
    let is_host_code =
        has_extension(file.path, &HOST_EXTENSIONS) && !(contains("kernel") && contains("global"));
    !is_host_code && signature::defines(&file.text, kernel)
}

fn resembles(text: &[u8], recorded: &[u8]) -> bool {
    text.len() < MAX_GROWTH * recorded.len() + GROWTH_ALLOWANCE
        && likeness(recorded, text) >= MIN_LIKENESS
}

/// Returns the share, from 0 to 1, of pairs of neighbouring tokens that two texts have in common.
fn likeness(first: &[u8], second: &[u8]) -> f64 {
    let first = tokens::clean(first);
    let second = tokens::clean(second);
    let first_pairs = token_pairs(&first);
    let second_pairs = token_pairs(&second);
    let shared = first_pairs.intersection(&second_pairs).count();
    let total = first_pairs.len() + second_pairs.len();
    2.0 * shared as f64 / total.max(1) as f64
}

fn token_pairs(text: &str) -> HashSet<(&str, &str)> {
    let successors = tokens::tokens(text).skip(1);
    tokens::tokens(text).zip(successors).collect()
}
