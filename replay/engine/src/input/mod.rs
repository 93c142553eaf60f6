//! Finding and opening bundles. Nothing here writes to a bundle.
//!
//! An [`Input`] is what every other part of the engine takes: an open bundle, with the name that
//! its user knows it by.

mod layout;
mod open;
mod search;
mod selection;
#[cfg(test)]
mod tests;

pub use layout::{Location, is_bundle, locate};
pub use open::{Input, OpenError};
pub use search::{FindError, UnreadRules, find};
pub use selection::NoLaunch;
