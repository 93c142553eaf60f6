//! The ways in which the Intercept Layer's flags and controls can be wrong.

use super::setting::Setting;
use crate::launcher::FolderError;
use clreplay_format::select;

/// Why flags and controls do not amount to a trace.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// `cliloader` has no such flag.
    #[error("{0} is not a flag of cliloader; --help lists them")]
    UnknownFlag(String),
    /// The flag asks for a list of Intel's hardware counters.
    #[error("{0} is not supported: clreplay has no MDAPI metrics")]
    Metrics(String),
    /// The flag is the last word, and needs another.
    #[error("{0} needs a value")]
    MissingValue(&'static str),
    /// The control takes a number.
    #[error("{}: `{}` is not a number", .0.label(), .0.value)]
    NotANumber(Setting),
    /// The control takes a pattern for kernels' names.
    #[error("{control}: {cause}")]
    NotAKernelName {
        control: String,
        cause: select::ParseError,
    },
    /// Buffers and images are to be dumped for different launches.
    #[error(
        "buffers and images are dumped together; give DumpBuffers* and DumpImages* the same limits"
    )]
    UnequalDumps,
    /// No dump folder is named, and the default cannot be found.
    #[error("there is no home folder to write to; pass --dump-dir")]
    NoHome,
    /// The capture library cannot be told of the dump folder.
    #[error(transparent)]
    Folder(#[from] FolderError),
}
