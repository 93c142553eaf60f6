//! Finding the header that an `#include` names, among those that were recorded.

use crate::options::{self, OptionKind};
use crate::paths::{join, normalize, parent};
use std::collections::HashMap;
use std::iter;

/// A source with all that its build may read.
#[derive(Default)]
pub struct Files<'a> {
    /// The text that is compiled.
    pub text: &'a [u8],
    /// The absolute path and the text of each header from disk.
    pub headers: Vec<(&'a str, &'a [u8])>,
    /// The name and the text of each header that was handed to `clCompileProgram`.
    pub embedded: Vec<(&'a str, &'a [u8])>,
    /// The build options.
    pub options: &'a str,
    /// The folder in which relative paths start.
    pub working_dir: &'a str,
}

impl<'a> Files<'a> {
    /// Returns the text that is compiled, and then that of every header.
    pub(super) fn texts(&self) -> impl Iterator<Item = &'a [u8]> {
        let headers = self.headers.iter().chain(&self.embedded);
        iter::once(self.text).chain(headers.map(|&(_, text)| text))
    }
}

/// A header that has been found.
pub(super) struct Header<'a> {
    /// Its normalized path, or its name if it is embedded.
    pub path: String,
    pub text: &'a [u8],
    /// Whether some driver may find another one.
    pub is_ambiguous: bool,
}

/// The headers of a source, and the folders in which a compiler looks for them.
pub(super) struct Headers<'a> {
    /// By their normalized paths and names.
    texts: HashMap<String, &'a [u8]>,
    folders: Vec<String>,
    working_dir: &'a str,
}

impl<'a> Headers<'a> {
    pub fn new(files: &Files<'a>) -> Headers<'a> {
        let headers = files.headers.iter().chain(&files.embedded);
        let mut folders = Vec::new();
        for option in options::split_in(files.working_dir, files.options) {
            if let OptionKind::Folder(_, folder) = option.kind {
                folders.push(join(files.working_dir, &folder));
            }
        }
        Headers {
            texts: headers
                .map(|&(path, text)| (normalize(path), text))
                .collect(),
            folders,
            working_dir: files.working_dir,
        }
    }

    /// Returns the header of this name. `beside` is the path of the header in whose folder the
    /// search starts, if there is one.
    pub fn find(&self, name: &str, beside: Option<&str>) -> Option<Header<'a>> {
        if let Some(neighbour) = beside.and_then(|path| self.at(&join(parent(path), name))) {
            return Some(neighbour);
        }
        let embedded = self.at(name);
        let mut in_folders = self.folders.iter().map(|folder| join(folder, name));
        let in_folder = in_folders.find_map(|path| self.at(&path));
        let in_working_dir = self.at(&join(self.working_dir, name));

        // Drivers search these three in different orders.
        let mut candidates = [embedded, in_folder, in_working_dir].into_iter().flatten();
        let mut first = candidates.next()?;
        first.is_ambiguous = candidates.any(|other| other.text != first.text);
        Some(first)
    }

    fn at(&self, path: &str) -> Option<Header<'a>> {
        let path = normalize(path);
        Some(Header {
            text: self.texts.get(&path)?,
            path,
            is_ambiguous: false,
        })
    }
}
