//! Choosing launches by number, kernel and process.
//!
//! A [`Selection`] is what the user asked for, and a [`Selector`] applies it to launches as they
//! come. Capture, tracing and replay all go by these rules. A [`Condition`] is about a launch's
//! values, so whoever can read those tests it, and tells the selector.

mod condition;
mod error;
mod glob;
mod numbers;
mod selection;
mod unwatchable;

pub use condition::Condition;
#[doc(hidden)]
pub use condition::{Matcher, Matches};
pub use error::ParseError;
pub use glob::Glob;
pub use numbers::Numbers;
pub use selection::{Candidate, Selection, Selector};
#[doc(hidden)]
pub use unwatchable::Unwatchable;
