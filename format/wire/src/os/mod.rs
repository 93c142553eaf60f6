//! What the two ends of the spool and of the trace ring need from the operating system.
//!
//! - [`SharedFile`] is a file that several processes use as memory.
//! - [`liveness`] tells whether the process that owns a file is still running.
//! - The functions let code inside an application use files without the application noticing.
//!
//! A port to another system adds one file beside `unix.rs`, with the same functions.

pub mod liveness;
mod shared_file;
#[cfg(test)]
mod tests;

#[cfg(unix)]
mod unix;

pub use shared_file::{SharedFile, load_words};
#[cfg(unix)]
pub use unix::{is_out_of_descriptors, may_write, out_of_the_way, read_exact_at, write_all_at};
