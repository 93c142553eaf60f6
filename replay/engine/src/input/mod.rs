//! Finding and opening bundles. Nothing here writes to a bundle.
//!
//! An [`Input`] is what every other part of the engine takes: an open bundle, with the name that
//! its user knows it by.

mod archive;
mod layout;
mod open;
mod overlooked;
mod packing;
mod programs;
mod search;
#[cfg(test)]
mod search_tests;
mod selection;
#[cfg(test)]
mod tests;

pub use layout::{Location, is_bundle, locate};
pub use open::{Input, OpenError};
pub use overlooked::{Overlooked, WhyOverlooked};
pub use packing::starts_as_zip;
pub use programs::ProgramCache;
pub(crate) use programs::program_bytes;
pub use search::{FindError, find};
pub use selection::NoLaunch;
