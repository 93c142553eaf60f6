//! Replays consecutive launches, each on what the earlier ones have really left.
//!
//! A plain replay starts every launch from its recorded inputs, so errors never add up. A [`Chain`]
//! keeps an *overlay* (`overlay.rs`): for each object, the ranges that its launches have written,
//! with its own bytes and the recorded ones. A host's write or a fill clears a range, and a copy
//! moves one (`between.rs`). A launch's inputs are the recorded ones with the overlay laid on them
//! (`feed.rs`), and its outputs are judged against the recorded ones as usual. So the work follows
//! what changes, and memory that no launch writes is never touched.
//!
//! [`Links`] says beforehand whether some launches are a chain at all, and a [`Report`] says
//! afterwards how the error grew.

mod between;
mod caveats;
mod course;
mod error;
mod feed;
mod growth;
mod kept;
mod links;
mod overlay;
mod patch;
mod report;
#[cfg(test)]
mod tests;

pub use caveats::Caveat;
pub use course::Chain;
pub use error::{Break, Broken};
pub use growth::{Growth, Point};
pub use links::Links;
pub use report::Report;
