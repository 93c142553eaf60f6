//! Writes launches as a program in C or Python that needs nothing of clreplay.
//!
//! The program carries out the same [`crate::plan`] as a replay, so it reaches the same verdict.
//! There are three steps:
//!
//! 1. Each launch becomes an [`Item`], with its edited program and its checks.
//! 2. [`write()`] turns the items into a `Script`, which describes the program in no particular
//!    language, and puts the kernels' sources and the larger data beside it.
//! 3. A template in `templates/` spells the script out as `main.c` or `main.py`. The code that
//!    every export shares is copied from there too.

mod arguments;
mod comparisons;
mod data;
mod error;
mod escape;
mod field;
mod field_list;
mod files;
mod format;
mod item;
mod launch;
mod literals;
mod memory;
mod needs;
mod pieces;
mod program;
mod refusal;
mod render;
mod script;
mod write;

pub use error::ExportError;
pub use format::Format;
pub use item::Item;
pub use refusal::{BeyondPyOpenCl, Refusal};
pub use write::{Note, write};
