//! The sole right to capture into a folder, or to finish a capture that was left there.
//!
//! It is a lock on a file in the folder, so it ends with its process however that ends. The file is
//! removed with the claim, and one that a kill has left stands in nobody's way.

use clreplay_format::names::CLAIM;
use same_file::Handle;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

/// A claim, which lasts until it is dropped.
pub(super) struct Claim {
    path: PathBuf,
    _locked: Handle,
}

impl Claim {
    /// Claims a folder that exists. Returns `None` if another process has claimed it.
    pub fn take(folder: &Path) -> io::Result<Option<Claim>> {
        let path = folder.join(CLAIM);
        loop {
            let file = open_or_create(&path)?;
            // On a file system without locks, two captures still cannot both make the spool.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return Ok(None);
            }
            // The last holder may have removed the file between our opening and our locking it.
            let locked = Handle::from_file(file)?;
            match Handle::from_path(&path) {
                Ok(named) if named == locked => {
                    let _locked = locked;
                    return Ok(Some(Claim { path, _locked }));
                }
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                Ok(_) | Err(_) => {}
            }
        }
    }

    /// Returns whether a folder has been claimed, by a process that is running or was killed.
    pub fn has_trace_in(folder: &Path) -> bool {
        folder.join(CLAIM).symlink_metadata().is_ok()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // The next claim takes over a file that stays.
        let _ = fs::remove_file(&self.path);
    }
}

/// Opens the file, unless it is a link that could lead out of the bundle, or a pipe.
fn open_or_create(path: &Path) -> io::Result<File> {
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other(format!("{CLAIM} is not a plain file")));
    }
    File::options().append(true).create(true).open(path)
}
