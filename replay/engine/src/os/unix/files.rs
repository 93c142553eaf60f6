//! Executable files, and locks on folders.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The mode of a file that its owner alone may read, write and execute.
const OWNER_ONLY: u32 = 0o700;

/// Writes a script that this user can run as a command.
pub(crate) fn write_script(path: &Path, text: &str) -> io::Result<()> {
    fs::write(path, text)?;
    fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY))
}

/// An exclusive lock on a folder, which is released when it is dropped. It writes nothing there.
pub(crate) struct FolderLock {
    _folder: File,
}

impl FolderLock {
    /// Takes the lock, or returns `None` if someone else holds it.
    pub(crate) fn try_acquire(folder: &Path) -> io::Result<Option<FolderLock>> {
        let folder = File::open(folder)?;
        match folder.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            // Some network file systems have no locks, which is no reason to refuse the work.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(FolderLock { _folder: folder })),
        }
    }
}
