//! The files of launches, in whichever format a bundle has. Both are read into the one model.

use super::error::{Cause, Result};
use super::format1;
use super::format2::{self, Cache, Loader, SharedFiles};
use super::layout::{self, Format};
use super::manifest::Manifest;
use super::store::Store;
use crate::launch::{Launch, LaunchId};
use crate::validate;

/// A launch that has been read, with the files that held it.
pub struct Loaded {
    pub launch: Launch,
    /// The name of its own file.
    pub name: String,
    /// The names of the shared files that that one leads to.
    pub shared: Vec<String>,
}

/// Reads a launch or a build, and checks it.
pub fn read(manifest: &Manifest, store: &Store, cache: &Cache, id: LaunchId) -> Result<Loaded> {
    let format = manifest.layout();
    let name = layout::launch_file(format, id);
    let mut loader = Loader::new(store, cache, &name);
    let mut launch = match format {
        Format::One => format1::read(store, &name)?,
        Format::Two => format2::read(id, &name, &mut loader)?,
    };
    if let Some(key) = manifest.types.key(&launch.program, &launch.device)
        && !id.build
    {
        launch.types = Some(loader.load(key)?);
    }
    validate::check(&launch).map_err(|invalid| loader.error(invalid))?;
    let shared = loader.used;
    Ok(Loaded {
        launch,
        name,
        shared,
    })
}

/// Returns the file of a launch or a build, and adds the files that it names to `shared`.
pub fn encode(
    format: Format,
    launch: &Launch,
    shared: &mut SharedFiles,
) -> std::result::Result<Vec<u8>, Cause> {
    match format {
        Format::One => format1::encode(launch),
        Format::Two => Ok(format2::encode(launch, shared)),
    }
}
