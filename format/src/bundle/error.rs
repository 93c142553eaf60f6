//! What can be wrong with a bundle.

use crate::launch::LaunchId;
use crate::limits;
use crate::memory::CHUNK;
use crate::names::MANIFEST;
use crate::placeholder::Placeholder;
use crate::validate::Invalid;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use thiserror::Error;

/// The result of reading or writing a bundle.
pub type Result<T> = std::result::Result<T, Error>;

/// A file that could not be read or written, and the reason.
#[derive(Clone, Debug, Error)]
#[error("{}: {cause}", file.display())]
#[non_exhaustive]
pub struct Error {
    /// The bundle, or the file in it.
    pub file: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

impl Error {
    pub(super) fn of(file: impl Into<PathBuf>, cause: impl Into<Cause>) -> Error {
        Error {
            file: file.into(),
            cause: cause.into(),
        }
    }

    /// Makes the error of a file that could not be read, moved or removed.
    pub fn io(file: impl Into<PathBuf>, error: io::Error) -> Error {
        Error::of(file, error)
    }

    /// Makes the error of a file that could not be written.
    pub fn writing(file: impl Into<PathBuf>, error: io::Error) -> Error {
        Error::of(file, Cause::CannotWrite(Arc::new(error)))
    }
}

/// The reason why a file could not be read or written.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's sentence is its documentation")]
pub enum Cause {
    #[error("{0}")]
    Io(Arc<io::Error>),
    #[error("cannot open the bundle: {0}")]
    CannotOpen(Arc<io::Error>),
    #[error("cannot write: {0}")]
    CannotWrite(Arc<io::Error>),

    #[error("not a bundle: it holds no {MANIFEST}")]
    OtherFolder,
    /// It holds what the reader of zip files said.
    #[error("not a bundle: neither a folder nor a whole zip file ({0})")]
    NotAZip(String),
    #[error("not a bundle: the zip holds no {MANIFEST}")]
    OtherZip,
    /// It holds the folders of two of them.
    #[error("the zip holds several bundles ({0} and {1}); unpack it first")]
    SeveralBundlesInZip(String, String),
    #[error(
        "the zip holds an unfinished capture; unpack it and run `clreplay verify` on the folder"
    )]
    UnsealedZip,

    #[error("format {found} is newer than this clreplay reads ({known}); upgrade clreplay")]
    NewerFormat { found: u64, known: u64 },
    #[error("format 1 cannot hold this launch; make a new bundle of it with `clreplay pack`")]
    NeedsFormat2,
    #[error("it lists more than {} launches", limits::LAUNCHES)]
    TooManyLaunches,
    #[error("it lists more than {} files", limits::PROGRAM_FILES)]
    TooManyFiles,
    #[error("it is a link or a special file, which a bundle may not hold")]
    SpecialFile,
    #[error("{0}")]
    NotFetched(Placeholder),
    #[error("it holds hashes only, and no memory; capture without --hashes-only")]
    HashesOnly,

    #[error("damaged: {0}")]
    Damaged(Damage),
    #[error("damaged chunk: {0}")]
    DamagedChunk(Damage),
}

/// The way in which a file of a bundle is not as it was written.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's sentence is its documentation")]
pub enum Damage {
    #[error("the file is missing")]
    Missing,
    #[error("it is larger than the limit of {0} bytes")]
    TooLarge(u64),
    #[error("{0:?} is not a name that a bundle may use")]
    ForbiddenName(String),
    /// It holds what the parser said.
    #[error("{0}")]
    Json(String),
    #[error("{0}")]
    Invalid(Invalid),

    #[error("there is no format 0")]
    FormatZero,
    #[error("it lists {0} twice")]
    ListedTwice(LaunchId),
    #[error("it lists a kernel without a name")]
    NamelessKernel,
    #[error("it holds {0}")]
    OtherLaunch(LaunchId),
    #[error("{MANIFEST} omits it")]
    Unlisted,
    /// Each pair is the name of a kernel and the key of its program.
    #[error(
        "it holds {:?} of the program {:?}, and {MANIFEST} lists {:?} of {:?}",
        held[0], held[1], listed[0], listed[1]
    )]
    OtherKernel {
        held: Box<[String; 2]>,
        listed: Box<[String; 2]>,
    },
    #[error("its contents do not match its SHA-256; to try an edit, pass a copy with --source")]
    ProgramEdited,

    #[error("it does not start as a chunk does")]
    NotAChunk,
    #[error("it does not decompress to {expected} bytes ({cause})")]
    Undecodable { expected: usize, cause: String },
    #[error("it holds {found} bytes, not {expected}")]
    WrongLength { found: usize, expected: usize },
    #[error("its contents do not match its SHA-256")]
    WrongHash,

    /// It holds what the decompressor said.
    #[error("it is a patch that does not decompress to at most {CHUNK} bytes ({0})")]
    UndecodablePatch(String),
    #[error("it is a patch with more or fewer bytes than its runs need")]
    PatchLength,
    #[error("it is a patch that reaches byte {end} of a chunk of {chunk_length}")]
    PatchOutside { end: usize, chunk_length: usize },
    #[error("it is a patch whose bases lead round in a circle")]
    PatchCycle,
    #[error("it is made of more than {} patches", limits::PATCHES)]
    TooManyPatches,
    #[error("its patches have more than {} bytes together", limits::PATCHES_BYTES)]
    PatchesTooLarge,
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Cause {
        Cause::Io(Arc::new(error))
    }
}

impl From<Damage> for Cause {
    fn from(damage: Damage) -> Cause {
        Cause::Damaged(damage)
    }
}

impl From<Invalid> for Cause {
    fn from(invalid: Invalid) -> Cause {
        Cause::Damaged(Damage::Invalid(invalid))
    }
}
