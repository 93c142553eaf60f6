//! Finds the application's mistakes, for `--hazards`.

mod findings;
mod suppression;

pub(super) use findings::Findings;
pub use findings::{FoundHazard, Hazards};
pub use suppression::{InvalidSuppression, Suppression};
