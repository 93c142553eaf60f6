//! What bundles need of the operating system, with a file for each system.

#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub use unix::flush_to_disk;
