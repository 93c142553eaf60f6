//! The system's id for the current thread, cached because asking for it is a system call.

use crate::os;
use std::cell::Cell;

thread_local! {
    static ID: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Returns the current thread's id.
#[inline]
pub fn id() -> u32 {
    let id = ID.get().unwrap_or_else(os::thread_id);
    ID.set(Some(id));
    id
}

/// Forgets the id, which the one thread of a `fork`'s child has inherited from another.
pub fn after_fork() {
    ID.set(None);
}
