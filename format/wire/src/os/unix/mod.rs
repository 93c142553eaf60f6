//! The Unix side of [`os`](super). Some of it needs Linux.

mod ancestry;
mod descriptors;
mod files;
mod folder_lock;
mod limits;
mod locks;
mod memory;
mod threads;

pub use ancestry::Relative;
pub use descriptors::{Descriptors, lead_file_threads, with_own_descriptors};
pub use files::read_exact_at;
pub(super) use files::{is_out_of_descriptors, reserve};
pub use folder_lock::FolderLock;
pub use limits::may_write;
pub(super) use locks::{
    is_locked, lock_for_life, lock_holder, process_exists, share_for_life, try_lock,
};
pub use memory::{spare_address_space, spare_memory};
pub use threads::{SignalMask, run_beside, run_with_helpers, spawn_detached, without_signals};
