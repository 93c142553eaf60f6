//! What a launch and a program must satisfy before anything acts on them.
//!
//! Both are checked whenever they are read from a bundle, a spool or another tool's capture. The
//! rest of clreplay may then index allocations and add up sizes without checking again.

mod invalid;
mod launch;
mod program;

pub use invalid::{Invalid, InvalidMemory};
pub use launch::check;
pub use program::check_program;
