//! Patching: everything that changes what the application has asked for.
//!
//! The [`Patcher`] is a stage that a traced call passes through. Capture and the registry lie
//! below it, and so see the patched call. Each patch has a module:
//!
//! | module | changes |
//! |---|---|
//! | [`binaries`] | `--reject-binaries`, which a capture has too |
//! | `buffers` | `--zero-buffers` |
//! | `commands` | `--finish-each`, `--null-local-size`, and flushing each command |
//! | `memory` | `--inject`, for a launch's arguments |
//! | `programs` | `--inject`, for programs and their options, and `--add-options` |
//! | `queries` | `--override` |
//! | `queues` | `--in-order`, and the profiling that timing needs |
//!
//! What is injected comes from a dump, so dumping shares two things with it: the [`DumpNames`] of
//! programs, and the memory of a [`PendingLaunch`].

pub mod binaries;
mod buffers;
mod commands;
mod dump_names;
mod edits;
mod memory;
mod patcher;
mod pending_launch;
mod programs;
mod queries;
mod queues;
mod waiting;

pub use dump_names::{CodeFile, DumpNames, options_of};
pub use patcher::Patcher;
pub use pending_launch::PendingLaunch;
