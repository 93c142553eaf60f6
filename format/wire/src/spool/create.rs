//! Makes a new spool: for the launcher, or for the library where it is used without one.

use super::control::{ControlFile, Maker};
use super::layout::SpoolFolder;
use crate::settings::Settings;
use std::fs;
use std::io;

/// Makes the spool appear whole or not at all, by filling a folder of another name and renaming
/// it. Processes that start together thus agree on one spool: whoever renames first has made it.
/// The others get the error `AlreadyExists`.
pub(super) fn create(folder: &SpoolFolder, settings: &Settings, maker: Maker) -> io::Result<()> {
    let pid = std::process::id();
    let draft = SpoolFolder(folder.path().with_extension(pid.to_string()));
    fs::create_dir_all(draft.path())?;
    let created =
        fill(&draft, settings, maker).and_then(|()| fs::rename(draft.path(), folder.path()));
    // Nothing is left to remove if the rename worked.
    let _ = fs::remove_dir_all(draft.path());
    if created.is_err() && folder.path().exists() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    created
}

fn fill(folder: &SpoolFolder, settings: &Settings, maker: Maker) -> io::Result<()> {
    fs::write(folder.control(), ControlFile::initial_bytes(maker))?;
    fs::write(folder.settings(), settings.to_lines())
}
