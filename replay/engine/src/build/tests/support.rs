//! Recorded programs, and folders of the user's files.

use crate::build::edits::Edited;
use crate::build::{EditError, Edits, ProjectCache};
use clreplay_format::program::{Code, Header, Program, Source};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::TempDir;

/// The application's working directory in every recording. It does not exist on this machine.
pub(super) const WORKING_DIR: &str = "/captured/app";

/// Makes headers from pairs of a path and a text.
pub(super) fn headers(files: &[(&str, &str)]) -> Vec<Header> {
    let header = |&(path, text): &(&str, &str)| Header {
        path: path.into(),
        text: text.as_bytes().into(),
    };
    files.iter().map(header).collect()
}

/// Makes a source as capture records it: with a working directory only if it has headers.
pub(super) fn source(text: &str, files: &[(&str, &str)]) -> Source {
    let mut source = Source::new(text.as_bytes().into());
    source.headers = headers(files);
    if !files.is_empty() {
        source.working_dir = WORKING_DIR.into();
    }
    source
}

pub(super) fn program(code: Code, options: &str) -> Program {
    Program {
        options: Some(options.into()),
        variables: false,
        code,
    }
}

pub(super) fn from_source(text: &str, options: &str, files: &[(&str, &str)]) -> Program {
    program(Code::Source(source(text, files)), options)
}

pub(super) fn binary(options: &str) -> Program {
    let binary = b"\x7fELF".as_slice().into();
    program(Code::Binary { binary }, options)
}

pub(super) fn linked(inputs: impl Into<Vec<Program>>) -> Program {
    let inputs = inputs.into();
    program(Code::Linked { inputs }, "")
}

/// Applies the edits for a launch of the kernel `k`.
pub(super) fn edit(edits: &Edits, recorded: Program) -> Result<Edited, EditError> {
    edits.edit(&Arc::new(recorded), "k", &mut ProjectCache::default())
}

pub(super) fn with_source(path: impl Into<PathBuf>) -> Edits {
    Edits {
        source: Some(path.into()),
        ..Edits::default()
    }
}

/// Returns the main text and then the headers of each part of the program.
pub(super) fn texts(program: &Program) -> Vec<&str> {
    let sources = program
        .parts()
        .into_iter()
        .filter_map(|part| match &part.code {
            Code::Source(source) => Some(source),
            _ => None,
        });
    let texts = sources.flat_map(Source::texts);
    texts.map(|text| str::from_utf8(text).unwrap()).collect()
}

/// A temporary folder of files.
pub(super) struct Folder(TempDir);

impl Folder {
    /// Writes pairs of a relative path and a text.
    pub(super) fn with(files: &[(&str, &str)]) -> Folder {
        // The default prefix is a dot, and a project's search treats hidden folders specially.
        let folder = Folder(TempDir::with_prefix("project-").unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub(super) fn write(&self, name: &str, text: &str) {
        let path = self.file(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(super) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    /// Returns a file's path as text.
    pub(super) fn name_of(&self, name: &str) -> String {
        self.file(name).display().to_string()
    }
}
