//! How bytes are followed from one launch to another, backwards by `history` and forwards by
//! `chain`.
//!
//! Between launches a byte is known by its [`Address`] in one of the application's objects. A
//! command reaches some addresses by its [`Rows`], and a launch by its [`Window`]s. `elements.rs`
//! tells what a launch takes a byte for.

mod elements;
mod rows;
#[cfg(test)]
pub(crate) mod story;
mod window;

pub(crate) use elements::{name_of, scalar_at};
pub(crate) use rows::Rows;
pub use window::Address;
pub(crate) use window::{Window, is_open_to_host, is_opened_to_host, may_be_misplaced};
