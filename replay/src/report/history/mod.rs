//! What `clreplay history` says of each value: a table of its writers, or the same in JSON.

mod json;
mod text;

pub use json::json;
pub use text::{Length, text};
