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
mod grid;
pub(crate) mod pixels;
#[cfg(test)]
mod properties;
mod screening;
mod state;
mod tally;
#[cfg(test)]
mod tests;

pub use changes::{Change, recorded_changes};
pub(crate) use difference::is_beyond_tolerance;
pub use difference::{Difference, differences};
pub use error_map::{Bin, Cell, ErrorMap, Images};
pub use grid::MapLayout;
pub(crate) use screening::Screening;
pub use state::MemoryState;
pub use tally::{Sample, Tally};
