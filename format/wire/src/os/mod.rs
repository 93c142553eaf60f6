//! What the two ends of the spool and of the trace ring need from the operating system.
//!
//! - [`SharedFile`] is a file that several processes use as memory.
//! - [`GrowingFile`] is one that a process appends to while another reads it.
//! - [`liveness`] tells whether the process that owns a file is still running.
//! - [`Relative`] tells which processes this one descends from.
//! - [`FolderLock`] keeps other `clreplay` commands out of a folder.
//! - [`spare_memory`] and [`spare_address_space`] tell how much more memory can be had.
//! - The others let code inside an application use files and threads without its noticing. Such
//!   code opens files only within [`with_own_descriptors`], and keeps none open.
//!
//! A port to another system adds a module beside `unix`, with the same functions.

mod growing_file;
pub mod liveness;
mod shared_file;
#[cfg(test)]
mod tests;

#[cfg(unix)]
mod unix;

pub use growing_file::{GrowingFile, GrowingFileReader};
pub use shared_file::{SharedFile, load_words};
#[cfg(unix)]
pub use unix::{
    Descriptors, FolderLock, Relative, SignalMask, lead_file_threads, may_write, read_exact_at,
    run_beside, run_with_helpers, spare_address_space, spare_memory, spawn_detached,
    with_own_descriptors, without_signals,
};
