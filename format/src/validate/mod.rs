//! What a launch and a program must satisfy before anything acts on them.
//!
//! Both are checked whenever they are read from a bundle, a spool or another tool's capture. The
//! rest of clreplay may then index allocations and add up sizes without checking again.

mod commands;
mod invalid;
mod launch;
mod memory;
mod program;
mod types;

pub use commands::check_command;
pub use invalid::{Invalid, InvalidMemory, InvalidType};
pub use launch::check;
pub use program::check_program;
pub use types::check_types;
