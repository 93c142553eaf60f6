//! Why a capture of the Intercept Layer cannot be imported.

use clreplay_format::placeholder::Placeholder;
use clreplay_format::{bundle, limits, validate};
use std::io;
use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

/// Why an import failed. Each message names the file at fault.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{}: damaged: {damage}", path.display())]
    Damaged { path: PathBuf, damage: Damage },
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}: it is a link or a special file, which a capture may not hold", path.display())]
    SpecialFile { path: PathBuf },
    #[error("{}: {placeholder}", path.display())]
    NotFetched {
        path: PathBuf,
        placeholder: Placeholder,
    },
    #[error("{name} lies outside {}", folder.display())]
    Outside { name: String, folder: PathBuf },
    #[error("{} holds more than {limit} files", folder.display())]
    TooManyFiles { folder: PathBuf, limit: usize },
    /// The bundle could not be written.
    #[error(transparent)]
    Bundle(#[from] bundle::Error),
}

/// What is wrong with a file or folder of a capture. Its words follow the path.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    #[error("it is a link or a file, and a capture is a folder")]
    NotAFolder,
    #[error("it is a folder")]
    NotAFile,
    #[error("it is missing")]
    Missing,
    #[error("it is missing or empty")]
    MissingOrEmpty,
    /// It was there when its folder was listed.
    #[error("it has gone")]
    Gone,
    #[error("it has more than {limit} bytes")]
    TooLarge { limit: u64 },
    #[error(transparent)]
    ReadFailed(io::Error),
    /// It holds the word, of which the start is shown.
    #[error("`{0:.40}` is not a number")]
    NotANumber(String),
    #[error("it should hold one number")]
    NotOneNumber,
    #[error("it should hold three lines with as many numbers in each")]
    NotWorkSizes,
    #[error("it does not describe an image")]
    NotAnImage,
    #[error("it has more than {} arguments", limits::ARGUMENTS)]
    TooManyArguments,
    #[error("it holds two files for argument {argument}")]
    TwoDumps { argument: usize },
    #[error("it should have {size_before} bytes, as in Pre")]
    SizeChanged { size_before: u64 },
    #[error("it differs from an earlier argument's copy of the same memory")]
    CopiesDiffer,
    /// The launch that the files describe breaks a rule of the format.
    #[error("{0}")]
    InvalidLaunch(validate::Invalid),
}
