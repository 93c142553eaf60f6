//! The operating system's part on Unix. Some of it needs Linux and glibc.

pub mod files;
pub mod libraries;
pub mod loaded;
pub mod memory;
pub mod process;
pub mod standard_error;
pub mod threads;
