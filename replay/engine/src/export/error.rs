//! Why an export was not written.

use super::refusal::Refusal;
use crate::build::MirrorError;
use crate::cancel::Cancelled;
use crate::pack::OutputError;
use crate::plan::UnrecordedArgument;
use clreplay_format::bundle;
use clreplay_format::launch::LaunchId;
use std::io;
use std::path::PathBuf;

/// Why an export was not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// A program could not repeat this launch. That is nobody's mistake, so it is not judged.
    #[error("{0} cannot be exported: {1}")]
    Refused(LaunchId, Refusal),
    /// The headers of this launch's program cannot be laid out beside it.
    #[error("{0} cannot be exported: {1}")]
    Headers(LaunchId, MirrorError),
    /// A launch lacks an argument.
    #[error(transparent)]
    Argument(#[from] UnrecordedArgument),
    /// The bundle is damaged.
    #[error(transparent)]
    Bundle(#[from] bundle::Error),
    /// The file with this path cannot be written.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    /// The output's folder cannot be found.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// A template is at fault. It holds the template engine's message.
    #[error("{0}")]
    Template(String),
    /// The caller asked for the work to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}
