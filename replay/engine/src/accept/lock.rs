//! Keeping another revision, and a capture that would replace the bundle, away from a revision.

use super::error::AcceptError;
use crate::input::Input;
use clreplay_wire::os::FolderLock;
use std::path::PathBuf;

/// The sole right to revise a bundle, which lasts until it is dropped.
pub struct Lock {
    bundle: PathBuf,
    _folder: FolderLock,
}

impl Lock {
    /// Takes the lock of a bundle that can be changed.
    pub fn take(input: &Input) -> Result<Lock, AcceptError> {
        let name = input.name.clone();
        if !name.is_dir() {
            return Err(AcceptError::Zip(name));
        }
        if input.is_imported() {
            return Err(AcceptError::Imported(name));
        }
        match FolderLock::try_acquire(&name) {
            Ok(Some(folder)) => Ok(Lock {
                bundle: name,
                _folder: folder,
            }),
            Ok(None) if input.is_live => Err(AcceptError::Live(name)),
            Ok(None) => Err(AcceptError::Locked(name)),
            Err(error) => Err(AcceptError::CannotLock(name, error)),
        }
    }

    /// Opens the bundle again, since it may have changed before the lock was taken.
    pub fn reopen(&self) -> Result<Input, AcceptError> {
        let input = Input::open(&self.bundle)?;
        if input.is_live {
            return Err(AcceptError::Live(input.name));
        }
        Ok(input)
    }
}
