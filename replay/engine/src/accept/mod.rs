//! Making a replay's outputs a bundle's new reference, for `clreplay accept`.
//!
//! The caller takes a [`Lock`], starts a [`Revision`], and gives it the replay of each launch. The
//! revision gathers the new outputs apart from the bundle, and puts them all in place in one step,
//! or none of them.

mod changes;
mod error;
mod lock;
mod references;
mod revision;
#[cfg(test)]
mod tests;

pub use error::AcceptError;
pub use lock::Lock;
pub use references::Scope;
pub use revision::{Accepted, Conclusion, Dropped, Revision};
