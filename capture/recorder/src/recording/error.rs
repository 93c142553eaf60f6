//! The ways in which a recording fails.

use super::destination::DestinationError;
use crate::launcher::{CannotStart, LibraryError, StartError};
use crate::seal;
use std::io;

/// Why an application was not recorded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The application is to be ended at a point that would never come.
    #[error(
        "--stop needs a selection that ends: --count, --on-demand, or --launch with a last number"
    )]
    EndlessSelection,
    /// The bundle cannot go where it was asked to.
    #[error(transparent)]
    Destination(#[from] DestinationError),
    /// The recording could not be prepared. A capture runs the application without it instead.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The application could not be started.
    #[error(transparent)]
    CannotStart(#[from] CannotStart),
    /// The application has run, but what it left in the spool could not be read.
    #[error(transparent)]
    Sealing(seal::Error),
}

/// Why a recording could not be prepared. It is no fault of the application's.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// There is no temporary folder for the spool of a listing.
    #[error(transparent)]
    TemporaryFolder(io::Error),
    /// The bundle's folder could not be made or claimed.
    #[error(transparent)]
    Folder(DestinationError),
    /// The spool or the bundle could not be made.
    #[error(transparent)]
    Bundle(seal::Error),
    /// The capture library could not be put on disk.
    #[error(transparent)]
    Library(LibraryError),
}

impl From<StartError> for Error {
    fn from(error: StartError) -> Error {
        match error {
            StartError::Library(cause) => Error::Setup(SetupError::Library(cause)),
            StartError::Application(cause) => Error::CannotStart(cause),
        }
    }
}
