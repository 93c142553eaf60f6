//! Reads a launch's recorded memory as the kernel sees it, with no device.
//!
//! [`crate::places`] says what lies where. A [`Listing`] gives each value of a place, before and
//! after the launch, and a [`Scanner`] gives the [`Statistics`] of all its memory. Both stream, so
//! the memory may have any size.

mod listing;
mod shape;
mod statistics;
#[cfg(test)]
mod tests;
mod value;

pub(crate) use listing::each_slot;
pub use listing::{Listing, Row};
pub use statistics::{Scanner, Statistics, Summary};
pub(crate) use value::addresses;
pub use value::{Value, ValueType};
