//! What the library needs from the operating system, apart from the files that it shares with the
//! launcher, which are in `clreplay_wire::os`.
//!
//! A port to another system adds a module beside `unix`, with the items that are listed here.

mod heap;
mod slot;
#[cfg(unix)]
mod unix;

#[cfg(unix)]
use unix as system;

pub use clreplay_wire::os::{
    Descriptors, SignalMask, lead_file_threads, run_beside, run_with_helpers, spare_address_space,
    spare_memory, spawn_detached, with_own_descriptors, without_signals,
};
pub use slot::Slot;
pub use system::files::read_regular_file;
pub use system::libraries::{CallStack, caller, loader_candidates};
pub use system::loaded::{
    LoadedLibrary, count_library_loads, libraries_holding, stay_loaded, visit_small_libraries,
};
pub use system::memory::{is_mapped, read_own_memory};
pub use system::process::{at_exit, command_line, in_forked_child, now};
pub use system::standard_error::{note_standard_error, write_to_standard_error};
pub use system::threads::{KeptErrno, Uncancelled, thread_id};
