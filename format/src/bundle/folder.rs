//! The files of a bundle that is a folder. No link in it is followed, since it could lead outside.

use super::error::{Cause, Error, Result};
use crate::placeholder::Placeholder;
use std::fs::{self, File};
use std::io;
use std::path::Path;

/// Opens the file `name` under `root`, and returns it with its size.
pub fn open(root: &Path, name: &str) -> std::result::Result<(File, u64), Cause> {
    let mut path = root.to_path_buf();
    let mut file_size = None;
    for part in name.split('/') {
        path.push(part);
        let found = path.symlink_metadata()?;
        if !found.is_dir() && !found.is_file() {
            return Err(Placeholder::of_link(&path).map_or(Cause::SpecialFile, Cause::NotFetched));
        }
        file_size = found.is_file().then_some(found.len());
    }
    let size = file_size.ok_or(io::Error::from(io::ErrorKind::IsADirectory))?;
    Ok((File::open(path)?, size))
}

/// Returns the names, from `root`, of all that lies directly in `folder`, in no order.
pub fn names_in(root: &Path, folder: &str) -> Vec<String> {
    entries(root, folder).map(|(name, _)| name).collect()
}

/// Returns the names, from `root`, of the files at any depth under `folder`, in no order. It fails
/// if there is a link or a special file among them.
pub fn files_under(root: &Path, folder: &str) -> Result<Vec<String>> {
    let mut files = Vec::new();
    let mut unvisited = vec![folder.to_owned()];
    while let Some(folder) = unvisited.pop() {
        for (name, entry) in entries(root, &folder) {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => unvisited.push(name),
                Ok(kind) if kind.is_file() => files.push(name),
                Ok(_) => return Err(Error::of(entry.path(), Cause::SpecialFile)),
                // It has gone since the folder was listed.
                Err(_) => {}
            }
        }
    }
    Ok(files)
}

/// Lists a folder, and names each entry from `root`. A folder that does not exist is empty.
fn entries(root: &Path, folder: &str) -> impl Iterator<Item = (String, fs::DirEntry)> {
    let listing = fs::read_dir(root.join(folder)).into_iter().flatten();
    let separator = if folder.is_empty() { "" } else { "/" };
    listing.flatten().map(move |entry| {
        let name = format!("{folder}{separator}{}", entry.file_name().display());
        (name, entry)
    })
}
