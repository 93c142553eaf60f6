//! The engine.

pub mod accept;
pub mod bench;
pub mod build;
pub mod cancel;
pub mod compare;
pub mod diagnose;
pub mod diff;
pub mod dump;
pub mod error;
pub mod export;
pub mod import;
pub mod input;
pub mod internal;
pub mod judge;
pub mod memory;
pub mod os;
pub mod pack;
pub mod plan;
pub mod reduce;
pub mod replay;
pub mod rules;
pub mod suite;
#[cfg(test)]
mod testing;
pub mod verdict;
pub mod verify;
pub mod worker;

pub use input::{Input, NoLaunch, OpenError};
pub use memory::{ChunkStore, ScratchError, Snapshot};
pub use verdict::{Status, Verdict};
