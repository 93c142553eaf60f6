//! The model of an OpenCL kernel launch, and the bundles that hold launches on disk.
//!
//! A [`launch::Launch`] says which kernel ran, on which arguments. Its [`program::Program`] is the
//! recipe that builds the kernel again, and its [`memory::Allocation`]s name the chunks of memory
//! that the kernel found and left. Capture and replay share this one model.
//!
//! With the feature `bundle`, the module `bundle` reads and writes bundles, and `view` reads their
//! memory as a kernel's arguments see it. Nothing in this crate needs OpenCL to be installed.
//!
//! Modules that this documentation does not list are internal to clreplay, and may change.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "bundle")]
pub mod bundle;
pub mod element;
pub mod image;
pub mod launch;
pub mod limits;
pub mod memory;
pub mod program;
pub mod select;
pub mod signature;
#[cfg(feature = "bundle")]
pub mod view;

#[doc(hidden)]
pub mod commands;
#[doc(hidden)]
pub mod enums;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod kernel_name;
#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod placeholder;
#[cfg(feature = "bundle")]
#[doc(hidden)]
pub mod readable;
#[doc(hidden)]
pub mod sample_types;
#[doc(hidden)]
pub mod spirv_types;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod types;
#[doc(hidden)]
pub mod validate;

#[cfg(feature = "bundle")]
mod os;
