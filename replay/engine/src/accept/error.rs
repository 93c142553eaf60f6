//! Why a bundle cannot be revised.

use crate::build::UntrustedOption;
use crate::input::OpenError;
use crate::memory::ScratchError;
use clreplay_format::bundle;
use clreplay_format::launch::LaunchId;
use clreplay_format::limits::REFERENCES;
use std::io;
use std::path::PathBuf;

/// Why a bundle cannot be revised. A variant that holds a path holds the bundle's.
#[derive(Debug, thiserror::Error)]
pub enum AcceptError {
    /// It is a zip.
    #[error("{}: a zip cannot be changed; unpack it, and accept in the folder", .0.display())]
    Zip(PathBuf),
    /// It is a temporary bundle, made from the Intercept Layer's captures.
    #[error(
        "{} is read through a temporary copy; make a bundle of it with `clreplay pack`",
        .0.display()
    )]
    Imported(PathBuf),
    /// Its folder cannot be opened to lock it.
    #[error("cannot open {}: {}", .0.display(), .1)]
    CannotLock(PathBuf, io::Error),
    /// Another process holds its lock.
    #[error("{}: another process is changing it", .0.display())]
    Locked(PathBuf),
    /// A capture is still writing it.
    #[error("{}: not changed, since its capture is still running", .0.display())]
    Live(PathBuf),
    /// It would store build options that a later replay refuses.
    #[error("with these options, a replay would say: {0}")]
    UntrustedOption(UntrustedOption),
    /// One device's reference would come from another program than that of the others.
    #[error(
        "the program of {0} is edited, and all devices share one; accept the edit without \
         --per-device first, or leave it out"
    )]
    EditForOneDevice(LaunchId),
    /// A launch has no room for another device's reference.
    #[error(
        "{0} has references for {REFERENCES} further devices, and can hold no more; delete some \
         from `references` in its file"
    )]
    TooManyDevices(LaunchId),
    /// It cannot be opened.
    #[error(transparent)]
    Open(#[from] OpenError),
    /// It is damaged, or cannot be written.
    #[error(transparent)]
    Bundle(#[from] bundle::Error),
    /// There is no temporary folder to gather the new outputs in.
    #[error(transparent)]
    Scratch(#[from] ScratchError),
}
