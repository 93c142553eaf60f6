//! Writing a part of a bundle as a bundle of its own, to be shared.
//!
//! A [`SubBundle`] gathers the chosen launches with all that they need. [`anonymous`] can take the
//! capturing machine's paths out of it, and a [`Disclosure`] lists what it would tell its receiver.
//! It is written to an [`Output`], which `export` and `reduce` use too.

pub mod anonymous;
mod disclosure;
mod output;
mod sub_bundle;

pub use disclosure::{CodeKind, DisclosedProgram, Disclosure};
pub use output::{Output, OutputError, Overwrite};
pub use sub_bundle::{SubBundle, with_predecessors};
