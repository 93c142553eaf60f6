//! The one model of a launch, and the forms that it takes on disk.
//!
//! This crate is how the capture library and the executable share code. It is not an interface for other
//! programs: those read bundles as `docs/format.md` specifies them.
#![forbid(unsafe_code)]
#![doc(hidden)]

#[cfg(feature = "bundle")]
pub mod bundle;
pub mod image;
pub mod launch;
pub mod limits;
pub mod memory;
pub mod program;
pub mod select;
pub mod settings;
pub mod source;
pub mod spool;
pub mod trace;
