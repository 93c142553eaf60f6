//! The files of one capture: their names, and how to read them safely.
//!
//! A capture may come from a stranger. So no link is followed, no name leads out of the folder, and
//! every size has a limit.

use super::error::{Damage, Error, Result};
use clreplay_format::placeholder::Placeholder;
use clreplay_format::text;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// The file with the kernel's name.
pub const KERNEL_NAME: &str = "kernelName.txt";
/// The file with the global size, the local size and the offset.
pub const WORK_SIZES: &str = "worksizes.txt";
/// The file with the launch's place among all of the application's commands.
pub const ENQUEUE_NUMBER: &str = "enqueueNumber.txt";
/// The file with the program's source.
pub const SOURCE: &str = "kernel.cl";

/// The most bytes that a small text file may have.
const MAX_TEXT_BYTES: u64 = 1 << 20;
/// The most entries that one folder may have.
const MAX_ENTRIES: usize = 50_000;

/// The folder of one capture. Its methods take names that are relative to it, and most return
/// `None` for a file that is not there.
pub struct Folder {
    root: PathBuf,
}

/// A regular file that is open for reading.
pub struct OpenFile {
    pub file: File,
    pub size: u64,
}

impl Folder {
    /// Takes the folder at `root`, which must not be a link.
    pub fn new(root: &Path) -> Result<Folder> {
        if !root.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            return Err(Error::Damaged {
                path: root.into(),
                damage: Damage::NotAFolder,
            });
        }
        Ok(Folder { root: root.into() })
    }

    /// Makes the error for a damaged file. An empty name stands for the capture as a whole.
    pub fn damaged(&self, name: &str, damage: Damage) -> Error {
        let path = self.root.join(name);
        Error::Damaged { path, damage }
    }

    /// Returns the path of a file or folder, after checking every step of the way to it.
    fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        let mut path = self.root.clone();
        for step in Path::new(name).components() {
            if !matches!(step, Component::Normal(_)) {
                return Err(Error::Outside {
                    name: name.into(),
                    folder: self.root.clone(),
                });
            }
            path.push(step);
            if let Some(placeholder) = Placeholder::of_link(&path) {
                return Err(Error::NotFetched { path, placeholder });
            }
            match path.symlink_metadata() {
                Ok(found) if found.is_file() || found.is_dir() => {}
                Ok(_) => return Err(Error::SpecialFile { path }),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
                Err(cause) => return Err(Error::Unreadable { path, cause }),
            }
        }
        Ok(Some(path))
    }

    /// Returns the sorted names in an inner folder, or none if that is not there.
    pub fn names_in(&self, inner: &str) -> Result<Vec<String>> {
        let Some(path) = self.find(inner)? else {
            return Ok(Vec::new());
        };
        let entries = path.read_dir().map_err(unreadable(&path))?;
        let mut names: Vec<String> = entries
            .flatten()
            .take(MAX_ENTRIES + 1)
            .map(|entry| entry.file_name().to_string_lossy().into())
            .collect();
        if names.len() > MAX_ENTRIES {
            return Err(Error::TooManyFiles {
                folder: path,
                limit: MAX_ENTRIES,
            });
        }
        // Archivers and file managers leave hidden files behind.
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        Ok(names)
    }

    /// Opens a file that may have at most `limit` bytes.
    pub fn open(&self, name: &str, limit: u64) -> Result<Option<OpenFile>> {
        let Some(path) = self.find(name)? else {
            return Ok(None);
        };
        let file = File::open(&path).map_err(unreadable(&path))?;
        let metadata = file.metadata().map_err(unreadable(&path))?;
        if !metadata.is_file() {
            return Err(self.damaged(name, Damage::NotAFile));
        }
        if let Some(placeholder) = Placeholder::of_file(&path) {
            return Err(Error::NotFetched { path, placeholder });
        }
        let size = metadata.len();
        if size > limit {
            return Err(self.damaged(name, Damage::TooLarge { limit }));
        }
        Ok(Some(OpenFile { file, size }))
    }

    /// Reads a file that may have at most `limit` bytes.
    pub fn bytes(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some(OpenFile { file, size }) = self.open(name, limit)? else {
            return Ok(None);
        };
        let mut bytes = Vec::new();
        file.take(size)
            .read_to_end(&mut bytes)
            .map_err(|cause| self.damaged(name, Damage::ReadFailed(cause)))?;
        Ok(Some(bytes))
    }

    /// Reads a small text file, without the white space and the NULs around it.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        let Some(bytes) = self.bytes(name, MAX_TEXT_BYTES)? else {
            return Ok(None);
        };
        let is_blank = |c: char| c.is_whitespace() || c == '\0';
        Ok(Some(text::decode(&bytes).trim_matches(is_blank).into()))
    }

    /// Reads a small text file that every capture must have.
    pub fn required_text(&self, name: &str) -> Result<String> {
        match self.text(name)? {
            Some(text) if !text.is_empty() => Ok(text),
            _ => Err(self.damaged(name, Damage::MissingOrEmpty)),
        }
    }

    /// Reads a file that holds nothing but whole numbers.
    pub fn numbers(&self, name: &str) -> Result<Option<Vec<u64>>> {
        let text = self.text(name)?;
        text.map(|text| self.parse_numbers(name, &text)).transpose()
    }

    /// Reads a file that holds one whole number.
    pub fn number(&self, name: &str) -> Result<Option<u64>> {
        match self.numbers(name)?.as_deref() {
            None => Ok(None),
            Some(&[number]) => Ok(Some(number)),
            Some(_) => Err(self.damaged(name, Damage::NotOneNumber)),
        }
    }

    /// Returns the words of a text as numbers. `name` is the file that the text comes from.
    pub fn parse_numbers(&self, name: &str, text: &str) -> Result<Vec<u64>> {
        let parse = |word: &str| {
            word.parse()
                .map_err(|_| self.damaged(name, Damage::NotANumber(word.into())))
        };
        text.split_whitespace().map(parse).collect()
    }
}

/// Returns the lines of a text that are not blank, trimmed, whichever system's line ends it has.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split(['\r', '\n']).map(str::trim);
    lines.filter(|line| !line.is_empty())
}

/// Returns a function that makes the error for a path that cannot be read.
fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    |cause| Error::Unreadable {
        path: path.into(),
        cause,
    }
}
