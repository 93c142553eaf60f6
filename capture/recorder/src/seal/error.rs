//! The ways in which sealing fails.

use clreplay_format::bundle;
use clreplay_wire::spool;
use std::io;
use std::path::PathBuf;

/// Why a spool could not be turned into a bundle.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A new spool could not be made.
    #[error("cannot write to {}: {cause}", bundle.display())]
    Create { bundle: PathBuf, cause: io::Error },
    /// An existing spool could not be opened.
    #[error(transparent)]
    Open(#[from] spool::OpenError),
    /// The spool's own files could not be changed.
    #[error(transparent)]
    Spool(#[from] io::Error),
    /// The bundle could not be read or written.
    #[error(transparent)]
    Bundle(#[from] bundle::Error),
    /// A capture that another process began could not be finished. Its spool stays, for another
    /// try.
    #[error("cannot finish the capture in {}, which is left as it was: {cause}", bundle.display())]
    Unfinished { bundle: PathBuf, cause: Box<Error> },
    /// The caller asked to stop. The spool stays, so that the sealing can be resumed.
    #[error("sealing was interrupted")]
    Interrupted,
}
