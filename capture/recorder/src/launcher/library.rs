//! The capture library that the executable carries, and the loader that it will meet.

use crate::os;
use anyhow::{Context, Result};
use clreplay_format::files::write_atomically;
use std::path::{Path, PathBuf};

/// OLD: the executable sets this.
pub static LIBRARY: std::sync::OnceLock<&[u8]> = std::sync::OnceLock::new();
const FILE: &str = "libclreplay.so";

pub struct Unpacked {
    /// For `OPENCL_LAYERS`.
    pub layer: PathBuf,
    /// For `LD_LIBRARY_PATH`.
    pub stand_in: PathBuf,
}

/// The stand-in is a link to the layer, so that a process that meets both loads one copy.
pub fn unpack(folder: &Path) -> Result<Unpacked> {
    let unpacked = Unpacked {
        layer: folder.join(FILE),
        stand_in: folder.join("shim"),
    };
    let written = write_atomically(
        &unpacked.layer,
        LIBRARY.get().expect("it is set at the start"),
    )
    .and_then(|()| {
        std::fs::create_dir_all(&unpacked.stand_in)?;
        ["libOpenCL.so.1", "libOpenCL.so"]
            .iter()
            .try_for_each(|name| {
                let link = unpacked.stand_in.join(name);
                let _ = std::fs::remove_file(&link);
                os::symlink(Path::new("..").join(FILE), link)
            })
    });
    written
        .with_context(|| format!("cannot unpack the capture library in {}", folder.display()))
        .map(|()| unpacked)
}

pub struct Loader {
    pub path: PathBuf,
    pub has_layers: bool,
}

/// The `libOpenCL.so.1` that the dynamic linker finds. No driver is started.
pub fn system_loader() -> Option<Loader> {
    cl3::load_library().as_ref().ok()?;
    let path = os::loaded_library("libOpenCL.so")?;
    let has_layers = memchr::memmem::find(&std::fs::read(&path).ok()?, b"clInitLayer").is_some();
    Some(Loader { path, has_layers })
}
