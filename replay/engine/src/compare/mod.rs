//! Compares two states of a launch's memory, such as its reference and what a replay left.
//!
//! [`crate::plan::regions`] says which bytes are compared as which type, and [`crate::rules`] says
//! how close is close enough: **to add a comparison rule, start there**. This module reads the
//! bytes and counts. [`differences`] gives a [`Difference`] for each region that is not identical,
//! and an [`ErrorMap`] shows where in the region its errors lie. It reaches no verdict; that is
//! for [`crate::judge`].

mod allowance;
#[cfg(test)]
mod allowance_tests;
mod changes;
mod difference;
mod element_error;
mod error_map;
mod field_allowance;
mod field_tally;
mod field_windows;
mod fields;
mod grid;
pub(crate) mod pixels;
#[cfg(test)]
mod place_tests;
#[cfg(test)]
mod pointer_tests;
#[cfg(test)]
mod properties;
mod regions;
#[cfg(test)]
pub(crate) mod scene;
mod screening;
mod state;
#[cfg(test)]
mod struct_properties;
#[cfg(test)]
mod struct_tests;
mod tally;
#[cfg(test)]
mod tests;
mod visit;

pub use crate::plan::Content;
pub(crate) use allowance::Allowance;
pub use changes::{Change, recorded_changes};
pub use difference::Difference;
pub use error_map::{Bin, Cell, ErrorMap, Images};
pub use grid::MapLayout;
pub use regions::differences;
pub(crate) use regions::is_beyond_tolerance;
pub(crate) use screening::Screening;
pub use state::MemoryState;
pub use tally::{Sample, Tally};
