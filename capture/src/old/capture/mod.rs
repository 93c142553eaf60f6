//! Saves the selected launches.

pub mod session;
pub mod snapshot;
