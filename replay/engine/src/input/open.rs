//! Opening a folder, a zip or the Intercept Layer's captures as an [`Input`].

use super::layout::{FIRST_CAPTURE, is_bundle, locate};
use crate::import;
use crate::memory::{ChunkStore, ScratchError, ScratchSpace};
use clreplay_format::bundle::{self, Bundle, Loss, LossCode, Manifest};
use clreplay_format::names;
use clreplay_format::placeholder::Placeholder;
use clreplay_wire::spool;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// An open bundle, and the name that its user knows it by. A clone shares the bundle.
#[derive(Clone)]
pub struct Input {
    /// The path that names the bundle in reports.
    pub name: PathBuf,
    /// The bundle's launches, programs and memory.
    pub bundle: Arc<Bundle>,
    /// Whether its capture had not been sealed to the end, so that launches may be missing.
    pub is_live: bool,
    chunks: ChunkStore,
}

/// Why a path cannot be opened as a bundle.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The path is a symbolic link that leads nowhere.
    #[error("{}: a link to {}, where there is nothing", link.display(), target.display())]
    BrokenLink {
        /// The link.
        link: PathBuf,
        /// What it names.
        target: PathBuf,
    },
    /// The path is a link to a file that the checkout has not fetched.
    #[error("{}: {}", .0.display(), .1)]
    NotFetched(PathBuf, Placeholder),
    /// The folder holds only a capture's raw records, which nothing is sealing.
    #[error("{} is a capture that is not sealed; `clreplay verify` seals it", .0.display())]
    Unsealed(PathBuf),
    /// The bundle is missing or damaged.
    #[error(transparent)]
    Bundle(#[from] bundle::Error),
    /// The Intercept Layer's captures are damaged.
    #[error(transparent)]
    Import(#[from] import::Error),
    /// There is no temporary folder to import them into.
    #[error(transparent)]
    Scratch(#[from] ScratchError),
}

impl Input {
    /// Opens a bundle's folder or zip, and changes nothing in it.
    ///
    /// Of a capture that is running or was cut short, only the launches that are already sealed
    /// are read. The Intercept Layer's captures are imported into a temporary bundle.
    pub fn open(path: impl AsRef<Path>) -> Result<Input, OpenError> {
        let path = path.as_ref();
        if let Ok(target) = path.read_link()
            && !path.exists()
        {
            let link = path.into();
            return Err(match Placeholder::of_link(path) {
                Some(placeholder) => OpenError::NotFetched(link, placeholder),
                None => OpenError::BrokenLink { link, target },
            });
        }
        let path = locate(path).path;
        let captures = intercept_layer_captures(&path);
        if captures.is_empty() {
            Input::open_bundle(path)
        } else {
            Input::import(path, &captures)
        }
    }

    /// Returns the bundle's memory.
    pub fn chunks(&self) -> ChunkStore {
        self.chunks.clone()
    }

    /// Returns whether the bundle is a temporary one, made from the Intercept Layer's captures.
    pub fn is_imported(&self) -> bool {
        self.name != self.bundle.path()
    }

    fn open_bundle(path: PathBuf) -> Result<Input, OpenError> {
        // This is asked first, since only a manifest that is read after the spool has gone is
        // known to be the last.
        let is_live = spool::exists(&path);
        if is_live && is_unsealed(&path) {
            return Err(OpenError::Unsealed(path));
        }
        let mut bundle = Bundle::open(&path)?;
        if is_live {
            mark_unfinished(&mut bundle.manifest, &path);
        }
        let bundle = Arc::new(bundle);
        Ok(Input {
            name: path,
            chunks: ChunkStore::of_bundle(bundle.clone(), None)?,
            bundle,
            is_live,
        })
    }

    fn import(name: PathBuf, captures: &[PathBuf]) -> Result<Input, OpenError> {
        let space = ScratchSpace::new()?;
        import::convert(captures, space.path())?;
        let bundle = Arc::new(Bundle::open(space.path())?);
        Ok(Input {
            name,
            chunks: ChunkStore::of_bundle(bundle.clone(), Some(space))?,
            bundle,
            is_live: false,
        })
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Input").field(&self.name).finish()
    }
}

/// Gives the manifest of a capture that is not sealed the loss that says so, unless it has it. Of a
/// capture on demand, what has been saved so far is all that there is to judge.
fn mark_unfinished(manifest: &mut Manifest, folder: &Path) {
    let mut losses = manifest.losses.clone();
    let is_marked = losses.iter().any(|loss| loss.code == LossCode::Unfinished);
    let status = spool::status(folder).unwrap_or_default();
    let has_all_so_far = status.on_demand && !status.has_losses;
    if !is_marked && !has_all_so_far {
        losses.push(Loss::unfinished());
        manifest.set_losses(losses);
    }
}

/// Returns whether a folder with a spool has no manifest, and no process that is about to write
/// one.
fn is_unsealed(folder: &Path) -> bool {
    let has_manifest = folder.join(names::MANIFEST).exists();
    !has_manifest && spool::status(folder).is_some_and(|status| !status.has_sealer)
}

/// Returns the Intercept Layer's captures in a folder that is not a bundle.
fn intercept_layer_captures(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() || is_bundle(path) {
        return Vec::new();
    }
    let captures = import::captures_in(path);
    if captures.is_empty() {
        import::captures_in(&path.join(FIRST_CAPTURE))
    } else {
        captures
    }
}
