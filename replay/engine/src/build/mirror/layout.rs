//! The files and folders of a mirror: working them out, writing them, and checking that the source
//! includes nothing else.

use super::error::MirrorError;
use super::options::{mirror_options, relative};
use super::rewriter::Rewriter;
use super::windows;
use crate::build::policy::rewriting_adds_option;
use clreplay_format::memory::ChunkId;
use clreplay_format::program::{Blob, Header, Source};
use clreplay_source::paths::{is_windows, normalize, parent};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The folder of the mirror for embedded headers whose names cannot be given to a driver.
const EMBEDDED_FOLDER: &str = "/clreplay-embedded";
/// How many hexadecimal digits of the headers' hash go into the options.
const HASH_DIGITS: usize = 16;

/// A source, rewritten to be compiled in a copy of the capturing machine's folders.
///
/// Its paths are those of the capturing machine, and so are absolute within the mirror.
pub(crate) struct Mirror {
    /// The folder in which the compiler must run.
    pub working_dir: String,
    /// The options to build with.
    pub options: Option<String>,
    /// The main text.
    pub text: Blob,
    /// The headers to hand to `clCompileProgram`.
    pub embedded: Vec<Header>,
    /// The headers that must be on disk, by path.
    pub files: BTreeMap<String, Blob>,
    /// The folders that must exist, even if they hold no header.
    pub folders: BTreeSet<String>,
}

impl Mirror {
    /// Works out the mirror of a source that is built with `options`. It writes nothing.
    pub fn new(source: &Source, options: Option<&str>) -> Result<Mirror, MirrorError> {
        let recorded_options = options.unwrap_or_default();
        let (mut source, mut given) = if is_windows(&source.working_dir) {
            windows::restate(source, recorded_options)
        } else {
            (source.clone(), recorded_options.to_owned())
        };
        if rewriting_adds_option(recorded_options, &given) {
            return Err(MirrorError::PathBecomesOption(given.trim().into()));
        }
        let mut rewriter = Rewriter::new(&source);
        if let Some(folder) = move_unsafe_embedded_headers(&mut source) {
            given = format!("-I {folder} {given}");
        }

        let mut files = BTreeMap::new();
        for header in &source.headers {
            files.insert(normalize(&header.path), rewriter.rewrite_file(&header.text));
        }
        for header in &mut source.embedded {
            header.text = rewriter.rewrite_file(&header.text);
        }
        let text = rewriter.rewrite_file(&source.text);

        let working_dir = normalize(&source.working_dir);
        let mirrored = mirror_options(&given, &working_dir, &mut rewriter);
        let mut rewritten = mirrored.text;
        if !files.is_empty() {
            rewritten += " -I .";
        }
        if !files.is_empty() || !source.embedded.is_empty() {
            rewritten += &format!(" -D{}", macro_that_identifies(&files, &source.embedded));
        }
        if rewriter.has_rewritten() {
            rewritten += &format!(" -I {}", relative(&working_dir, "/"));
        }
        if rewriting_adds_option(&given, &rewritten) {
            return Err(MirrorError::PathBecomesOption(rewritten.trim().into()));
        }

        let mut folders = BTreeSet::from([working_dir.clone()]);
        folders.extend(source.headers.iter().flat_map(folders_on_the_way_to));
        folders.extend(mirrored.searched_folders);
        // A driver may treat NULL options differently from empty ones.
        let has_options = options.is_some() || !rewritten.is_empty();
        Ok(Mirror {
            working_dir,
            options: has_options.then_some(rewritten),
            text,
            embedded: source.embedded,
            files,
            folders,
        })
    }

    /// Writes the mirror under `root`, and returns the folder to compile in.
    pub fn write(&self, root: &Path) -> Result<PathBuf, MirrorError> {
        let under_root = |path: &str| root.join(path.trim_start_matches('/'));
        for folder in &self.folders {
            fs::create_dir_all(under_root(folder))
                .map_err(|error| MirrorError::Folder(folder.clone(), Arc::new(error)))?;
        }
        for (path, text) in &self.files {
            fs::write(under_root(path), text)
                .map_err(|error| MirrorError::Header(path.clone(), Arc::new(error)))?;
        }
        Ok(under_root(&self.working_dir))
    }

    /// Fails if an `#include` would reach a file of this machine from the mirror under `root`,
    /// which need not have been written. A bundle must neither depend on such a file nor read it.
    pub fn check_contained(&self, root: &Path) -> Result<(), MirrorError> {
        let root = root.to_string_lossy();
        let source = Source {
            working_dir: format!("{root}{}", self.working_dir),
            embedded: self.embedded.clone(),
            ..Source::new(self.text.clone())
        };
        let mut result = Ok(());
        source.find_headers(self.options.as_deref().unwrap_or_default(), &mut |path| {
            let normalized = normalize(path);
            if let Some(in_mirror) = normalized.strip_prefix(&*root)
                && in_mirror.starts_with('/')
            {
                return self.files.get(in_mirror).cloned();
            }
            // The two differ where `..` follows a link.
            if can_be_included(path) || can_be_included(&normalized) {
                result = Err(MirrorError::IncludesOutsideFile(normalized));
            }
            None
        });
        result
    }
}

/// Returns whether this machine has anything but a folder at `path`. A device or a pipe counts.
fn can_be_included(path: &str) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_dir())
}

/// Turns the embedded headers into files of the mirror, if any has a name that is absolute or holds
/// `..`. Returns the folder that must then be searched first.
///
/// PoCL writes an embedded header wherever its name leads, so such a name could overwrite any file.
fn move_unsafe_embedded_headers(source: &mut Source) -> Option<String> {
    let steps_up = |header: &Header| {
        let names = header.path.split(['/', '\\']);
        names.filter(|name| *name == "..").count()
    };
    let most_steps_up = source.embedded.iter().map(steps_up).max()?;
    let is_absolute = |header: &Header| header.path.starts_with(['/', '\\']);
    if most_steps_up == 0 && !source.embedded.iter().any(is_absolute) {
        return None;
    }
    // The folder is so deep that no name climbs out of `EMBEDDED_FOLDER`.
    let folder = format!("{EMBEDDED_FOLDER}{}", "/_".repeat(most_steps_up));
    // Of two embedded headers with one name the first counts, and of two files the last.
    for header in source.embedded.drain(..).rev() {
        source.headers.push(Header {
            path: format!("{folder}/{}", header.path),
            text: header.text,
        });
    }
    Some(folder)
}

/// Returns the folders that must exist for a header's path to lead to it. For `/a/b/../c/d.h` they
/// are `/a/b` and `/a/c`.
fn folders_on_the_way_to(header: &Header) -> impl Iterator<Item = String> {
    let path = header.path.as_str();
    let passed_through = path.match_indices("/..").map(|(at, _)| &path[..at]);
    passed_through.chain([parent(path)]).map(normalize)
}

/// Returns the name of a macro that changes whenever a header does. NVIDIA's cache of builds looks
/// at the main text and the options, but not at the headers.
fn macro_that_identifies(files: &BTreeMap<String, Blob>, embedded: &[Header]) -> String {
    let embedded = embedded.iter().map(|header| (&header.path, &header.text));
    let headers = files.iter().chain(embedded);
    let texts: Vec<&[u8]> = headers
        .flat_map(|(path, text)| [path.as_bytes(), text])
        .collect();
    let hash = ChunkId::fast(&texts.join(&0)).to_string();
    format!("CLREPLAY_HEADERS_{}", &hash[..HASH_DIGITS])
}
