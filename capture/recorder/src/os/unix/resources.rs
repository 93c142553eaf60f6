//! The processor and the disk, which the sealer shares with the application.

use std::path::Path;

/// The niceness of a process that runs only when nothing else wants to.
const LOWEST_PRIORITY: i32 = 19;

/// Lets the application have the processor before this thread, and before those that it starts
/// later.
pub fn lower_priority() {
    let _ = rustix::process::nice(LOWEST_PRIORITY);
}

/// Returns how many bytes we may still write to the disk that holds `path`, which must exist.
pub fn free_space(path: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(path).ok()?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}
