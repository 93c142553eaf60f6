//! The ways in which the library can fail to do what a trace asked for.

use bincode::{Decode, Encode};
use std::path::{Path, PathBuf};

/// Something that was asked for and not done. Any one of them keeps the exit status from being 0.
///
/// A `cause` is the system's or the driver's error in words, and is only ever shown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, thiserror::Error)]
pub enum Problem {
    /// The library panicked.
    #[error("tracing was stopped by a bug in clreplay")]
    Panicked,
    /// A record did not fit the ring, and was dropped.
    #[error("a record was too long for the trace")]
    RecordTooLong,
    /// A file of a dump could not be written.
    #[error("cannot write {path}: {cause}")]
    Unwritable { path: PathBuf, cause: String },
    /// A file to inject exists, and could not be read.
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: String },
    /// The wait that `--finish-each` adds after a call to `function` failed.
    #[error("finishing after {function} (enqueue {enqueue}) gave {cause}")]
    FinishFailed {
        function: String,
        enqueue: u64,
        cause: String,
    },
    /// A buffer was made without the zeros that `--zero-buffers` asks for.
    #[error("no memory was left to zero a buffer of {bytes} bytes")]
    NotZeroed { bytes: u64 },
    /// A launch's memory was neither dumped nor injected.
    #[error("the memory of launch {launch} was left alone: {obstacle}")]
    MemoryLeftAlone {
        launch: u64,
        was_to_be_dumped: bool,
        obstacle: Obstacle,
    },
    /// An argument's memory could not be read, so it was neither dumped nor injected.
    #[error("cannot read argument {index} of launch {launch}: {cause}")]
    ArgumentUnreadable {
        index: u64,
        launch: u64,
        cause: String,
    },
    /// The driver would not take the contents of an edited file.
    #[error("{file} was not injected: {cause}")]
    InjectionFailed { file: PathBuf, cause: String },
    /// An edited file does not have the size of the memory that it is to replace.
    #[error("{file} was not injected: it has {found} bytes, and the argument has {expected}")]
    WrongSize {
        file: PathBuf,
        found: u64,
        expected: u64,
    },
    /// Injected memory could not be put back after the driver had refused its launch.
    #[error("{folder} was injected into a launch that was refused: {cause}")]
    NotRestored { folder: PathBuf, cause: String },
    /// The width of an overriding number could not be worked out.
    #[error(
        "{query} was not overridden: neither the driver nor the application gave the answer's size"
    )]
    AnswerSizeUnknown { query: String },
    /// The overriding numbers cannot be written in the size of the query's answer.
    #[error("{query} was not overridden: the value does not fit the answer's {size} bytes")]
    AnswerDoesNotFit { query: String, size: u64 },
}

impl Problem {
    /// Returns the file whose injection failed, named from the folder to inject from.
    pub fn uninjected_file(&self) -> Option<&Path> {
        match self {
            Problem::InjectionFailed { file, .. } | Problem::WrongSize { file, .. } => Some(file),
            _ => None,
        }
    }
}

/// A reason not to wait for a queue inside the application's call: the wait might never end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, thiserror::Error)]
pub enum Obstacle {
    /// The call comes from a callback, whose thread the driver may need to end the commands.
    #[error("it was enqueued from a callback")]
    InCallback,
    /// A callback has one of the driver's threads, and may be waiting for the calling thread.
    #[error("a callback that has not returned may hold it up")]
    CallbackRunning,
    /// A user event is unset, and the waiting thread may be the one that is going to set it.
    #[error("a user event may hold it up")]
    UserEventPending,
}
