//! What the library needs from the operating system, apart from the files that it shares with the
//! launcher, which are in `clreplay_wire::os`.
//!
//! A port to another system adds a module beside `unix`, with the items that are listed here.

mod slot;
#[cfg(unix)]
mod unix;

#[cfg(unix)]
use unix as system;

pub use slot::Slot;
pub use system::files::read_regular_file;
pub use system::libraries::{caller, loader_candidates, stay_loaded};
pub use system::limits::{spare_address_space, spare_memory};
pub use system::memory::{is_mapped, read_own_memory};
pub use system::process::{at_exit, command_line, in_forked_child, now};
pub use system::threads::{Uncancelled, thread_id, without_signals};
