//! The ways in which starting an application fails.

use crate::os::exit_status;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

/// Why an application could not be started with the capture library.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The fault is ours, and the application could still run without the library.
    #[error(transparent)]
    Library(#[from] LibraryError),
    /// The application would not have started without us either.
    #[error(transparent)]
    Application(#[from] CannotStart),
}

/// Why the capture library could not be put on disk.
#[derive(Debug, thiserror::Error)]
pub enum LibraryError {
    /// There is no folder from which it could be loaded safely.
    #[error(transparent)]
    NoFolder(io::Error),
    /// Its files could not be written.
    #[error("cannot unpack the capture library in {}: {cause}", folder.display())]
    Unwritable { folder: PathBuf, cause: io::Error },
}

/// The error of an application that does not exist, or cannot be run.
#[derive(Debug, thiserror::Error)]
#[error("cannot start {}: {cause}", program.display())]
pub struct CannotStart {
    pub(super) program: OsString,
    pub(super) cause: io::Error,
}

impl CannotStart {
    /// Returns the exit status that a shell gives for the same failure.
    pub fn exit_status(&self) -> u8 {
        exit_status::of_failed_start(&self.cause)
    }
}
