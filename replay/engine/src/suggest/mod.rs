//! Suggests rules that accept a run, and says which of its differences no rule should.
//!
//! Each launch is replayed with a [`crate::survey`] of its errors. A [`Suggester`] gathers those by
//! kernel and place, `choice.rs` chooses the limits, and `file.rs` words them as a `clreplay.toml`.

mod choice;
mod file;
mod gather;
#[cfg(test)]
mod tests;
mod toml_text;

pub use file::{Earlier, Suggestion};
pub use gather::{SuggestError, Suggester};
