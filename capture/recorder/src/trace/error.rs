//! The reasons why a trace cannot begin.

use std::io;
use std::path::PathBuf;

/// Why a trace cannot begin. All of these are found before the application is started.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is nowhere to meet the library.
    #[error(transparent)]
    NoPrivateFolder(io::Error),
    /// The configuration could not be written for the library.
    #[error("cannot prepare the trace")]
    Prepare(#[source] io::Error),
    /// A folder to dump to cannot take files.
    #[error("cannot write to {folder}")]
    DumpFolder { folder: PathBuf, source: io::Error },
    /// The folder to inject from does not exist.
    #[error("cannot inject from {0}: there is no such folder")]
    NoInjectFolder(PathBuf),
    /// The folder to inject from is not a dump.
    #[error(
        "{0} holds nothing to inject; name the folder that was given to --dump-programs or \
         --dump-buffers"
    )]
    NothingToInject(PathBuf),
}
