//! Timing a launch on the device, for `clreplay bench`.
//!
//! A [`Sweep`] names other sources, build options and local sizes. Each combination of them is a
//! [`Variant`], which is replayed and judged like any launch. Only those whose outputs are not
//! wrong get a rank in the [`Ranking`].

mod local;
mod ranking;
mod sweep;
#[cfg(test)]
mod tests;
mod timing;

pub use local::{InvalidLocal, Local};
pub use ranking::{Ranking, Variant};
pub use sweep::{Progress, Sweep};
pub use timing::Timing;
