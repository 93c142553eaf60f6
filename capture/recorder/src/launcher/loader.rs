//! The system's OpenCL loader, which decides how the capture library can get into an application.

use crate::os::loading;
use std::fs;
use std::path::{Path, PathBuf};

/// The function that a loader looks up in each layer.
const LAYER_ENTRY_POINT: &[u8] = b"clInitLayer";

/// The OpenCL loader that an application gets, unless it brings its own.
pub struct SystemLoader {
    /// Its file.
    pub path: PathBuf,
    /// Whether it loads layers. CUDA's loader does not, nor do old ones.
    pub has_layers: bool,
}

impl SystemLoader {
    /// Finds the loader. Returns `None` if the system has none.
    pub fn find() -> Option<SystemLoader> {
        let path = loading::find_loader()?;
        let has_layers = has_layers(&path)?;
        Some(SystemLoader { path, has_layers })
    }
}

/// Returns whether the loader in a file loads layers, unless the file cannot be read.
pub fn has_layers(loader: &Path) -> Option<bool> {
    // No query tells whether a loader was built with layers. Offering it one would tell, but only
    // at the first OpenCL call, which starts every driver and may take seconds. A loader that can
    // load a layer must hold the name that it looks up, so its file is searched.
    let contents = fs::read(loader).ok()?;
    Some(memchr::memmem::find(&contents, LAYER_ENTRY_POINT).is_some())
}
