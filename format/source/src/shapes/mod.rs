//! The *shapes* of a source's types: which are structs, arrays and pointers, and what their members
//! are called.
//!
//! That is all that it takes to ask a compiler for a layout. No size, offset or scalar type is
//! worked out here.

mod cursor;
mod model;
mod parser;
#[cfg(test)]
mod tests;

pub use model::{Member, Record, RecordIndex, Shape, Shapes};
pub use parser::read;
