//! The folder that a capture goes into. It is put back as it was unless something is saved.
//!
//! Only the names in [`RECORDED`] are ever moved or deleted. Anything else in the folder, such as
//! the bundle's rules or the application's own output, is the user's.

use clreplay_format::bundle::Bundle;
use clreplay_format::names::RECORDED;
use clreplay_wire::spool;
use std::path::{self, Path, PathBuf};
use std::{fs, io, process};

/// What to do if there is a bundle of the name already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfExists {
    /// Fail, and leave it alone.
    #[default]
    Refuse,
    /// Replace it, but only once the new capture has saved something.
    Replace,
}

/// Why a capture cannot go into a folder. The paths are as the user gave them.
#[derive(Debug, thiserror::Error)]
pub enum DestinationError {
    /// The name is that of a zip.
    #[error("capture makes a folder; `clreplay pack` makes a zip of it")]
    Zip,
    /// The name cannot be made absolute, as when the working directory has been deleted.
    #[error(transparent)]
    NoAbsolutePath(io::Error),
    /// Something else has the name.
    #[error("{} exists and is not a bundle; choose another name", .0.display())]
    NotABundle(PathBuf),
    /// A bundle has the name, and may not be replaced.
    #[error("{} exists already; choose another name, or replace it with --force", .0.display())]
    Exists(PathBuf),
    /// A capture that is still running has the name.
    #[error("another capture is writing to {}", .0.display())]
    InUse(PathBuf),
    /// The bundle that has the name cannot be set aside.
    #[error("cannot replace {}: {cause}", bundle.display())]
    CannotReplace { bundle: PathBuf, cause: io::Error },
}

/// A folder that is ready for a capture: it does not exist, or holds nothing of a bundle.
pub(super) struct Destination {
    /// The absolute path, since the application may change its working directory.
    path: PathBuf,
    before: Before,
}

/// What was at the destination before the capture.
enum Before {
    Nothing,
    EmptyFolder,
    /// A bundle, whose files wait in this inner folder until its successor is whole.
    Bundle {
        set_aside: PathBuf,
    },
}

impl Destination {
    /// Checks that a capture may go into the folder `name`, and sets aside the bundle that is
    /// there.
    pub(super) fn claim(name: &Path, if_exists: IfExists) -> Result<Destination, DestinationError> {
        if name.extension().is_some_and(|extension| extension == "zip") {
            return Err(DestinationError::Zip);
        }
        let path = name
            .canonicalize()
            .or_else(|_| path::absolute(name))
            .map_err(DestinationError::NoAbsolutePath)?;

        let before = if !path.exists() {
            Before::Nothing
        } else if is_empty_folder(&path) {
            Before::EmptyFolder
        } else {
            check_replaceable(&path, name, if_exists)?;
            let set_aside = set_aside(&path).map_err(|cause| DestinationError::CannotReplace {
                bundle: name.into(),
                cause,
            })?;
            Before::Bundle { set_aside }
        };
        Ok(Destination { path, before })
    }

    /// Returns the folder's absolute path.
    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps the new bundle, and deletes the one that it replaces.
    pub(super) fn keep(self) {
        if let Before::Bundle { set_aside } = self.before {
            let _ = fs::remove_dir_all(set_aside);
        }
    }

    /// Deletes what the capture wrote, and puts back what was there. This goes as far as it can,
    /// and reports nothing: the caller has a failure of its own to report.
    pub(super) fn undo(self) {
        for name in RECORDED {
            let path = self.path.join(name);
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
        // `remove_dir` spares a folder that still holds anything.
        match self.before {
            Before::Nothing => {
                let _ = fs::remove_dir(&self.path);
            }
            Before::EmptyFolder => {}
            Before::Bundle { set_aside } => {
                let _ = move_bundle(&set_aside, &self.path);
                let _ = fs::remove_dir(set_aside);
            }
        }
    }
}

/// Returns whether the path is a folder with nothing in it.
fn is_empty_folder(path: &Path) -> bool {
    path.read_dir()
        .is_ok_and(|mut entries| entries.next().is_none())
}

/// Fails unless `path`, which the user calls `name`, is a bundle that may be replaced.
fn check_replaceable(
    path: &Path,
    name: &Path,
    if_exists: IfExists,
) -> Result<(), DestinationError> {
    let is_bundle = path.is_dir() && (spool::exists(path) || Bundle::open(path).is_ok());
    if !is_bundle {
        return Err(DestinationError::NotABundle(name.into()));
    }
    if if_exists == IfExists::Refuse {
        return Err(DestinationError::Exists(name.into()));
    }
    if spool::status(path).is_some_and(|spool| spool.has_sealer) {
        return Err(DestinationError::InUse(name.into()));
    }
    Ok(())
}

/// Moves a bundle's files into a new folder inside it, and returns that folder.
fn set_aside(bundle: &Path) -> io::Result<PathBuf> {
    let folder = bundle.join(format!("replaced-{}", process::id()));
    fs::create_dir(&folder)?;
    move_bundle(bundle, &folder)?;
    Ok(folder)
}

/// Moves the files of a bundle from one folder to another.
fn move_bundle(from: &Path, to: &Path) -> io::Result<()> {
    for name in RECORDED {
        let path = from.join(name);
        if path.symlink_metadata().is_ok() {
            fs::rename(path, to.join(name))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use clreplay_format::bundle::{Manifest, Writer};
    use clreplay_format::names::RULES;

    /// Writes a bundle without launches, whose command tells it from others.
    fn write_bundle(path: &Path, command: &str) {
        let mut manifest = Manifest::default();
        manifest.command = vec![command.into()];
        Writer::create(path, manifest).unwrap().publish().unwrap();
    }

    fn command_of(bundle: &Path) -> String {
        Bundle::open(bundle).unwrap().manifest.command.concat()
    }

    /// Captures `new` over the bundle `old`, which has rules, and then ends with `end`.
    fn replace_and(end: fn(Destination)) -> tempfile::TempDir {
        let bundle = tempfile::tempdir().unwrap();
        write_bundle(bundle.path(), "old");
        fs::write(bundle.path().join(RULES), "").unwrap();
        let destination = Destination::claim(bundle.path(), IfExists::Replace).unwrap();
        write_bundle(destination.path(), "new");
        end(destination);
        bundle
    }

    #[test]
    fn keeping_replaces_the_bundle_and_spares_its_rules() {
        let bundle = replace_and(Destination::keep);
        assert_eq!(command_of(bundle.path()), "new");
        assert!(bundle.path().join(RULES).exists());
    }

    #[test]
    fn undoing_brings_back_the_replaced_bundle() {
        let bundle = replace_and(Destination::undo);
        assert_eq!(command_of(bundle.path()), "old");
        assert!(bundle.path().join(RULES).exists());
    }

    #[test]
    fn undoing_removes_a_folder_that_the_capture_made() {
        let parent = tempfile::tempdir().unwrap();
        let destination = Destination::claim(&parent.path().join("b"), IfExists::Refuse).unwrap();
        write_bundle(destination.path(), "new");
        destination.undo();
        assert!(is_empty_folder(parent.path()));
    }

    #[test]
    fn undoing_leaves_an_empty_folder_that_was_there() {
        let folder = tempfile::tempdir().unwrap();
        let destination = Destination::claim(folder.path(), IfExists::Refuse).unwrap();
        write_bundle(destination.path(), "new");
        destination.undo();
        assert!(is_empty_folder(folder.path()));
    }

    #[test]
    fn a_folder_of_other_things_is_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("programs")).unwrap();
        let claimed = Destination::claim(folder.path(), IfExists::Replace);
        assert!(matches!(claimed, Err(DestinationError::NotABundle(_))));
    }
}
