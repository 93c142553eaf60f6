//! Writes programs, builds and the memory of launches to the folders of a dump.
//!
//! `clreplay_wire::trace::dump` gives the layout. A dump holds what the application gave, before
//! any patch, and never replaces a file that a person has edited.

mod build_results;
mod files;
mod memory;
mod programs;

pub use memory::MemoryDumper;
pub use programs::ProgramDumper;
