//! Which of the things in a bundle's folder are the bundle, and moving or deleting just those.
//!
//! Anything else is the user's: the rules, the application's own output, another bundle. It may lie
//! in one of the [`CONTENT_FOLDERS`] too, since most of their names are free in format 1.

use clreplay_format::bundle::is_written_by_any_format;
use clreplay_format::names::{CONTENT_FOLDERS, RECORDED};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// What a folder holds of a bundle. The paths lead from that folder.
pub(super) struct Parts<'a> {
    folder: &'a Path,
    /// The bundle's files, the manifest first. A folder that holds nothing else stands for them.
    own: Vec<PathBuf>,
    /// What a new bundle could not be written past: a link, or a file in the place of a folder.
    obstacles: Vec<PathBuf>,
}

impl Parts<'_> {
    /// Finds the parts of the bundle in `folder`. No link is followed.
    pub fn of(folder: &Path) -> io::Result<Parts<'_>> {
        let mut parts = Parts {
            folder,
            own: Vec::new(),
            obstacles: Vec::new(),
        };
        for name in RECORDED {
            let Ok(found) = folder.join(name).symlink_metadata() else {
                continue;
            };
            if !CONTENT_FOLDERS.contains(&name) {
                parts.own.push(name.into());
            } else if found.is_dir() {
                parts.sort_folder(name.as_ref())?;
            } else {
                parts.obstacles.push(name.into());
            }
        }
        Ok(parts)
    }

    /// Sorts what lies in a folder, and returns whether all of it is the bundle's.
    fn sort_folder(&mut self, name: &Path) -> io::Result<bool> {
        let own_before = self.own.len();
        let mut is_all_own = true;
        for entry in fs::read_dir(self.folder.join(name))? {
            let entry = entry?;
            is_all_own &= self.sort(name.join(entry.file_name()), entry.file_type()?)?;
        }
        if is_all_own {
            self.own.truncate(own_before);
            self.own.push(name.into());
        }
        Ok(is_all_own)
    }

    /// Sorts one entry of a folder, and returns whether it is the bundle's.
    fn sort(&mut self, name: PathBuf, kind: fs::FileType) -> io::Result<bool> {
        if kind.is_dir() {
            return self.sort_folder(&name);
        }
        if is_written_by_any_format(&name) {
            self.own.push(name);
            return Ok(true);
        }
        if kind.is_symlink() {
            self.obstacles.push(name);
        }
        Ok(false)
    }

    /// Returns whether the folder holds nothing of a bundle.
    pub fn is_empty(&self) -> bool {
        self.own.is_empty()
    }

    /// Fails if something of the user's would be in the way of a new bundle in the folder.
    pub fn check_for_obstacles(&self) -> io::Result<()> {
        let Some(obstacle) = self.obstacles.first() else {
            return Ok(());
        };
        Err(io::Error::other(format!(
            "{} is no part of the bundle, and is in the new one's way; move it out",
            obstacle.display()
        )))
    }

    /// Moves the bundle into another folder.
    pub fn move_to(self, to: &Path) -> io::Result<()> {
        for name in self.own {
            let target = to.join(&name);
            fs::create_dir_all(target.parent().unwrap_or(to))?;
            fs::rename(self.folder.join(name), target)?;
        }
        Ok(())
    }

    /// Deletes the bundle.
    pub fn delete(self) -> io::Result<()> {
        let mut paths = self.own.iter().map(|name| self.folder.join(name));
        paths.try_for_each(|path| remove(&path))
    }
}

/// Moves all that is in the folder `from` among what is in `to`, and removes `from`.
pub(super) fn merge(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() && is_real_folder(&target) {
            merge(&entry.path(), &target)?;
        } else {
            fs::rename(entry.path(), target)?;
        }
    }
    fs::remove_dir(from)
}

/// Returns whether the path is a folder, and not a link that could lead out of the bundle.
pub(super) fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Removes a file or a folder, if it is there.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
