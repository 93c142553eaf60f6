//! Makes a new spool: for the launcher, or for the library where it is used without one.

use super::control::{ControlFile, Maker};
use super::layout::SpoolFolder;
use crate::os::{self, Relative};
use crate::settings::Settings;
use clreplay_format::names;
use std::path::Path;
use std::{fs, io};

/// A limit on the size of files must allow this much, or no spool is begun.
const LEAST_FILE_LIMIT: u64 = 4096;

/// Makes a spool. The error is `AlreadyExists` if another process has made it first.
pub(super) fn create(folder: &SpoolFolder, settings: &Settings, maker: Maker) -> io::Result<()> {
    create_whole(folder.path(), |draft| {
        let draft = SpoolFolder(draft.into());
        fs::write(draft.control(), ControlFile::initial_bytes(maker))?;
        fs::write(draft.settings(), settings.to_lines())
    })
}

/// Makes a folder appear whole or not at all, by filling one of another name and renaming it.
/// Processes that start together thus agree on one folder: whoever renames first has made it. The
/// others get the error `AlreadyExists`.
pub(super) fn create_whole(
    folder: &Path,
    fill: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let draft = folder.with_extension(Relative::myself().unique_name());
    fs::create_dir_all(&draft)?;
    let created = fill(&draft).and_then(|()| fs::rename(&draft, folder));
    // Nothing is left to remove if the rename worked.
    let _ = fs::remove_dir_all(draft);
    if created.is_err() && folder.exists() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    created
}

/// Opens the control file of a bundle whose path is absolute, and makes the spool if no launcher
/// has. The error is `DirectoryNotEmpty` if the folder holds something else.
pub(super) fn open_in_application(bundle: &Path, settings: &Settings) -> io::Result<ControlFile> {
    let folder = SpoolFolder::of_bundle(bundle);
    if !folder.path().exists() {
        os::with_own_descriptors(|| begin_without_launcher(bundle, settings))?;
    }
    let control = ControlFile::map_in_application(folder.control())?;
    if !control.is_of_this_release() {
        return Err(io::Error::other(
            "another release of clreplay began this capture",
        ));
    }
    Ok(control)
}

fn begin_without_launcher(bundle: &Path, settings: &Settings) -> io::Result<()> {
    let folder = SpoolFolder::of_bundle(bundle);
    // Another process may have made the spool meanwhile, and more has followed.
    if holds_more_than_spools(bundle) && !folder.path().exists() {
        let kind = io::ErrorKind::DirectoryNotEmpty;
        return Err(io::Error::new(kind, "the folder is not empty"));
    }
    os::may_write(LEAST_FILE_LIMIT)?;
    match create(&folder, settings, Maker::Library) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        created => created,
    }
}

/// Returns whether a folder holds anything but the spool that another process is making right now.
fn holds_more_than_spools(bundle: &Path) -> bool {
    let Ok(entries) = bundle.read_dir() else {
        return false;
    };
    entries.flatten().any(|entry| {
        let name = entry.file_name();
        !name.to_string_lossy().starts_with(names::SPOOL)
    })
}
