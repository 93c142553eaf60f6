//! The files of launches and builds in format 2.
//!
//! Each stored form is a type of its own, with a function that makes it from the model and one that
//! turns it back. What many launches have in common lies in [`shared`] files, which they name.

mod build;
mod commands;
mod contents;
#[cfg(test)]
mod contents_tests;
mod known_pages;
mod launch;
mod page;
mod reasons;
mod shared;

pub use known_pages::KnownPages;
pub use shared::{Cache, Loader, SharedFiles};

use super::error::Result;
use super::json;
use crate::launch::{Launch, LaunchId};
use build::StoredBuild;
use launch::StoredLaunch;

/// Reads the file of a launch or a build, and the shared files that it names.
pub fn read(id: LaunchId, name: &str, loader: &mut Loader) -> Result<Launch> {
    if id.build {
        let stored: StoredBuild = json::read(loader.store, name)?;
        return Ok(stored.load(loader)?.into());
    }
    let stored: StoredLaunch = json::read(loader.store, name)?;
    stored.load(loader)
}

/// Returns the file of a launch or a build, and adds the files that it names to `shared`.
pub fn encode(launch: &Launch, shared: &mut SharedFiles) -> Vec<u8> {
    if launch.is_build() {
        return json::encode(&StoredBuild::of(launch, shared));
    }
    json::encode(&StoredLaunch::of(launch, shared))
}
