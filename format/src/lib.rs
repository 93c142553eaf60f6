//! The one model of a launch, and the bundles that hold launches on disk.
#![forbid(unsafe_code)]

#[cfg(feature = "bundle")]
pub mod bundle;
pub mod element;
#[doc(hidden)]
pub mod enums;
#[doc(hidden)]
pub mod files;
mod gaps;
pub mod image;
pub mod launch;
pub mod limits;
pub mod memory;
#[doc(hidden)]
pub mod names;
pub mod program;
pub mod select;
pub mod signature;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod validate;
#[cfg(feature = "bundle")]
pub mod view;
