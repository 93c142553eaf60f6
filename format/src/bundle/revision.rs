//! Changing many files of a finished bundle in one step.
//!
//! The bundle may be the only copy, so a change must outlast a crash or a loss of power:
//!
//! 1. New chunks, programs and shared files are written in place, where nothing leads to them yet.
//!    New launches are written under `pending/`.
//! 2. All of that is flushed to disk, and then the new manifest appears in `pending/`. This is the
//!    moment of change: from now on, readers take a file in `pending/` for the one of its name.
//! 3. The pending launches are moved into place, and the manifest last. If that is cut short, the
//!    next writer finishes it.

use super::error::{Error, Result};
use super::open::Bundle;
use super::{folder, layout};
use crate::files::{self, PARTIAL};
use crate::names::{BUILDS, LAUNCHES, MANIFEST, PENDING};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A change to a finished bundle that has not taken effect yet.
pub struct Revision {
    /// The bundle as readers still see it.
    pub old: Bundle,
    /// The files and folders that must be on disk before the change takes effect, named from the
    /// bundle's root.
    needed: Mutex<BTreeSet<PathBuf>>,
}

impl Revision {
    /// Starts a change to the bundle at `root`.
    pub fn begin(root: &Path) -> Result<Revision> {
        Ok(Revision {
            old: Bundle::open(root)?,
            needed: Mutex::default(),
        })
    }

    /// Notes that the changed bundle needs a file, and so each folder on the way to it.
    pub fn need(&self, name: &str) {
        let with_folders = Path::new(name).ancestors().map(PathBuf::from);
        self.needed().extend(with_folders);
    }

    /// Makes the change take effect, with this as the bundle's manifest.
    pub fn commit(&self, manifest: &[u8]) -> Result<()> {
        let root = self.old.path();
        let pending_manifest = layout::pending(MANIFEST);
        let draft = format!("{pending_manifest}{PARTIAL}");
        let draft_path = root.join(&draft);
        files::write_atomically(&draft_path, manifest)
            .map_err(|error| Error::writing(draft_path, error))?;
        self.need(&draft);

        let needed = std::mem::take(&mut *self.needed());
        for name in needed {
            flush(&root.join(name))?;
        }
        rename(root, &draft, &pending_manifest)?;
        settle(root)
    }

    fn needed(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.needed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Empties the pending folder: a change that has taken effect is moved into place, and one that has
/// not is dropped.
///
/// The folder itself stays, as the sign that files which nothing leads to may be left.
pub fn settle(root: &Path) -> Result<()> {
    let pending = root.join(PENDING);
    let has_taken_effect = pending.join(MANIFEST).exists();
    if has_taken_effect {
        flush(&pending)?;
        move_into_place(root, LAUNCHES)?;
        move_into_place(root, BUILDS)?;
        rename(root, &layout::pending(MANIFEST), MANIFEST)?;
        flush(root)?;
    }
    for name in folder::files_under(root, PENDING)? {
        let path = root.join(name);
        fs::remove_file(&path).map_err(|error| Error::io(path, error))?;
    }
    Ok(())
}

/// Moves the pending files of one of the bundle's folders into that folder.
fn move_into_place(root: &Path, top: &str) -> Result<()> {
    let folder = root.join(top);
    for name in folder::files_under(&root.join(PENDING), top)? {
        fs::create_dir_all(&folder).map_err(|error| Error::writing(&folder, error))?;
        rename(root, &layout::pending(&name), &name)?;
    }
    if folder.exists() {
        flush(&folder)?;
    }
    Ok(())
}

fn rename(root: &Path, from: &str, to: &str) -> Result<()> {
    let target = root.join(to);
    fs::rename(root.join(from), &target).map_err(|error| Error::io(target, error))
}

fn flush(path: &Path) -> Result<()> {
    crate::os::flush_to_disk(path).map_err(|error| Error::writing(path, error))
}
