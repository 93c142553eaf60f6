//! Folders that the capture library is told to read or write.

use std::io;
use std::path::{self, Path, PathBuf};

/// Why the capture library cannot be told of a folder.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// Its path cannot be made absolute, as when it is empty.
    #[error(transparent)]
    NoAbsolutePath(#[from] io::Error),
    /// A trace's configuration holds paths as text.
    #[error("{}: the folder's path must be valid UTF-8", .0.display())]
    NotUtf8(PathBuf),
}

/// Returns a folder's path as a trace's configuration must hold it. It is absolute, because the
/// application may change its working directory.
pub fn folder_for_library(folder: &Path) -> Result<PathBuf, FolderError> {
    let absolute = path::absolute(folder)?;
    if absolute.to_str().is_none() {
        return Err(FolderError::NotUtf8(folder.into()));
    }
    Ok(absolute)
}
