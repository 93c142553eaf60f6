//! Temporary folders for the chunks that no bundle holds.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use tempfile::TempDir;

/// A failure to use the system's folder for temporary files.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScratchError {
    /// No folder could be made there.
    #[error("cannot make a temporary folder: {0}")]
    Create(io::Error),
    /// A chunk could not be written.
    #[error("cannot write {}; set TMPDIR to a folder with room: {cause}", file.display())]
    Write {
        /// The chunk's file.
        file: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A chunk was given to a store that has no scratch folder.
    #[error("there is no scratch folder")]
    NoFolder,
}

/// A private temporary folder, in which any number of scratch folders can be had at no cost. It
/// is deleted once the last of them is.
#[derive(Clone, Debug)]
pub struct ScratchSpace(Arc<Root>);

#[derive(Debug)]
struct Root {
    folder: TempDir,
    /// How many scratch folders have been named. Each takes the next number as its name.
    named: AtomicU64,
}

impl ScratchSpace {
    /// Makes the temporary folder.
    pub fn new() -> Result<ScratchSpace, ScratchError> {
        let folder = tempfile::Builder::new()
            .prefix("clreplay-")
            .tempdir()
            .map_err(ScratchError::Create)?;
        Ok(ScratchSpace(Arc::new(Root {
            folder,
            named: AtomicU64::new(0),
        })))
    }

    /// Returns the absolute path of the temporary folder.
    pub fn path(&self) -> &Path {
        self.0.folder.path()
    }

    /// Names a new scratch folder.
    pub(super) fn new_folder(&self) -> ScratchFolder {
        let number = self.0.named.fetch_add(1, Ordering::Relaxed);
        ScratchFolder {
            path: self.path().join(number.to_string()),
            _space: self.clone(),
        }
    }
}

/// A folder of uncompressed chunks, each named by its hash, which is deleted on drop.
///
/// It is made only when its first chunk is written. A run whose outputs equal the reference
/// writes none, and so costs no folder.
#[derive(Debug)]
pub(super) struct ScratchFolder {
    pub(super) path: PathBuf,
    _space: ScratchSpace,
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        // It may never have been made, and whatever stays is deleted with its space.
        let _ = std::fs::remove_dir_all(&self.path);
    }
}
