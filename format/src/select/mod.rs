//! Choosing launches by number, kernel and process.
//!
//! A [`Selection`] is what the user asked for, and a [`Selector`] applies it to launches as they
//! come. Capture, tracing and replay all go by these rules.

mod error;
mod glob;
mod numbers;
mod selection;

pub use error::ParseError;
pub use glob::Glob;
pub use numbers::Numbers;
pub use selection::{Candidate, Selection, Selector};
