//! Liveness locks: a process locks a file to show others that it is running.
//!
//! The system ends the lock when the process ends, however that happens, so nothing stale is left
//! after a crash. A child process never inherits the lock. The questions are for *other*
//! processes to ask: a process cannot rely on seeing its own lock.

#[cfg(unix)]
use super::unix as system;
use std::fs::File;

/// The running process that holds a file's lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holder {
    /// Its process id as we see it. It is `None` if the process is on another machine or in
    /// another container, or has closed its descriptor of the file.
    pub pid: Option<u32>,
}

/// Locks a file that this process has just created, until the process ends.
///
/// This is for code inside an application: the lock holds even if the application closes
/// descriptors that it did not open. Keep `file` open, so that others can learn our process id.
pub fn hold_for_life(file: &File) {
    system::lock_for_life(file);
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

/// Returns the other process that holds the file's lock, if one does.
pub fn holder(file: &File) -> Option<Holder> {
    let pid = system::lock_holder(file)?;
    Some(Holder {
        pid: u32::try_from(pid).ok().filter(|&pid| pid != 0),
    })
}

/// Returns whether a process of this id exists on this machine.
pub fn process_exists(pid: u32) -> bool {
    system::process_exists(pid)
}
