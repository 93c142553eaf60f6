//! Locks on folders, as `flock` has them.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

/// A lock on a folder, which is released when it is dropped or its process ends. It writes nothing
/// there, and no program that the process starts inherits it.
pub struct FolderLock {
    _folder: File,
}

impl FolderLock {
    /// Takes the lock, or returns `None` if someone else holds it.
    pub fn try_acquire(folder: &Path) -> io::Result<Option<FolderLock>> {
        FolderLock::take(folder, File::try_lock)
    }

    /// Takes the lock together with others who share it, or returns `None` if someone has it alone.
    pub fn try_share(folder: &Path) -> io::Result<Option<FolderLock>> {
        FolderLock::take(folder, File::try_lock_shared)
    }

    fn take(
        folder: &Path,
        try_lock: fn(&File) -> Result<(), TryLockError>,
    ) -> io::Result<Option<FolderLock>> {
        let folder = File::open(folder)?;
        match try_lock(&folder) {
            Err(TryLockError::WouldBlock) => Ok(None),
            // Some network file systems have no locks, which is no reason to refuse the work.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(FolderLock { _folder: folder })),
        }
    }
}
