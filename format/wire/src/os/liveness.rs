//! Liveness locks: a process locks a file to show others that it is running.
//!
//! The system ends the lock when the process ends, however that happens, so nothing stale is left
//! after a crash. A child process inherits only a lock that is shared. The questions are for *other*
//! processes to ask: a process cannot rely on seeing its own lock.

#[cfg(unix)]
use super::unix as system;
use std::fs::File;
use std::path::Path;

/// The running process that holds a file's lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holder {
    /// Its process id as we see it. It is `None` if the process is on another machine or in
    /// another container.
    pub pid: Option<u32>,
}

/// Locks a file that this process has just created, until the process ends.
///
/// This is for code inside an application: the lock needs no descriptor.
pub fn hold_for_life(path: &Path) {
    system::lock_for_life(path);
}

/// Locks a file together with other processes, until this one and its forks have ended. It needs no
/// descriptor either.
pub fn share_for_life(path: &Path) {
    system::share_for_life(path);
}

/// Locks a file that is open for writing, and returns whether that worked. It does not if another
/// process holds the lock.
///
/// The lock ends when this process closes *any* handle on the file, not only `file`.
pub fn try_hold(file: &File) -> bool {
    system::try_lock(file)
}

/// Returns whether another process holds the file's lock.
pub fn is_held(file: &File) -> bool {
    system::is_locked(file)
}

/// Does the same from inside an application, where no file is kept open.
pub fn is_held_at(path: &Path) -> bool {
    system::with_own_descriptors(|| match File::open(path) {
        Ok(file) => is_held(&file),
        // Having too many open files says nothing about the holder.
        Err(error) => system::is_out_of_descriptors(&error),
    })
}

/// Returns the other process that holds the file's lock [for life](hold_for_life), if one does.
pub fn holder(file: &File) -> Option<Holder> {
    system::lock_holder(file).map(|pid| Holder { pid })
}

/// Returns whether a process of this id exists on this machine.
pub fn process_exists(pid: u32) -> bool {
    system::process_exists(pid)
}
