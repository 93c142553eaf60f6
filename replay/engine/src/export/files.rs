//! Writes the files of an export. The folder is hidden until it is whole, so they need no care.

use super::error::ExportError;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A file that is being written.
pub(super) struct NewFile {
    path: PathBuf,
    file: File,
}

impl NewFile {
    /// Makes an empty file, and its folder if need be.
    pub fn create(path: PathBuf) -> Result<NewFile, ExportError> {
        match create_with_folder(&path) {
            Ok(file) => Ok(NewFile { path, file }),
            Err(cause) => Err(ExportError::Write(path, cause)),
        }
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<(), ExportError> {
        let written = self.file.write_all(bytes);
        written.map_err(|cause| ExportError::Write(self.path.clone(), cause))
    }
}

/// Writes a whole file, and makes its folder if need be.
pub(super) fn write_file(path: PathBuf, bytes: &[u8]) -> Result<(), ExportError> {
    NewFile::create(path)?.append(bytes)
}

fn create_with_folder(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    File::create(path)
}
