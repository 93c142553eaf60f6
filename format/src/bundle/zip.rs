//! The files of a bundle that is a zip, whether `clreplay pack` made it or a person did.

use super::error::Cause;
use crate::names::{MANIFEST, SPOOL, SPOOL_CONTROL};
use crate::placeholder::Placeholder;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use zip::ZipArchive;

/// The folder in which macOS's archiver keeps a shadow of each file, for its attributes.
const MACOS_SHADOWS: &str = "__MACOSX/";

type Archive = ZipArchive<BufReader<File>>;

/// An open zip that holds one bundle.
pub struct Zip {
    archive: Mutex<Archive>,
    /// The index in the archive of each file, by its name within the bundle.
    indices: HashMap<String, usize>,
}

impl Zip {
    /// Opens a zip, and finds the bundle in it.
    pub fn open(path: &Path) -> Result<Zip, Cause> {
        if let Some(placeholder) = Placeholder::of_file(path) {
            return Err(Cause::NotFetched(placeholder));
        }
        let file = BufReader::new(File::open(path)?);
        let mut archive = Archive::new(file).map_err(|error| Cause::NotAZip(error.to_string()))?;
        let entries = list(&mut archive);
        let names = || entries.iter().map(|(name, _)| name.as_str());

        // A zip cannot be sealed, and the launches in its spool must not be passed over.
        let spool_control = Path::new(SPOOL).join(SPOOL_CONTROL);
        if names().any(|name| Path::new(name).ends_with(&spool_control)) {
            return Err(Cause::UnsealedZip);
        }

        let root = find_root(names())?;
        let mut indices = HashMap::new();
        for (name, index) in &entries {
            if let Some(name_in_bundle) = name.strip_prefix(root) {
                indices.insert(name_in_bundle.to_owned(), *index);
            }
        }
        Ok(Zip {
            archive: Mutex::new(archive),
            indices,
        })
    }

    /// Returns whether the bundle has a file of this name.
    pub fn has(&self, name: &str) -> bool {
        self.indices.contains_key(name)
    }

    /// Returns the names of all that lies under `folder`, in no order.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let prefix = format!("{folder}/");
        let names = self.indices.keys();
        names
            .filter(|name| name.starts_with(&prefix))
            .cloned()
            .collect()
    }

    /// Opens a file, and hands it to `read` with the size that the archive states.
    pub fn with_file<T>(
        &self,
        name: &str,
        read: impl FnOnce(&mut dyn Read, u64) -> Result<T, Cause>,
    ) -> Result<T, Cause> {
        let Some(&index) = self.indices.get(name) else {
            return Err(io::Error::from(io::ErrorKind::NotFound).into());
        };
        let mut archive = self.archive.lock().unwrap_or_else(PoisonError::into_inner);
        let mut file = archive.by_index(index).map_err(io::Error::from)?;
        if file.is_symlink() {
            return Err(Cause::SpecialFile);
        }
        let size = file.size();
        read(&mut file, size)
    }
}

/// Returns the names in any zip, as they are read from one that holds a bundle. Returns `None` if
/// the file is not a whole zip.
pub fn names_in_zip(path: &Path) -> Option<Vec<String>> {
    let mut archive = Archive::new(BufReader::new(File::open(path).ok()?)).ok()?;
    let entries = list(&mut archive).into_iter();
    Some(entries.map(|(name, _)| name).collect())
}

/// Returns the name and index of each entry that can be read.
fn list(archive: &mut Archive) -> Vec<(String, usize)> {
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let Ok(entry) = archive.by_index_raw(index) else {
            continue;
        };
        // Some tools on Windows write backslashes.
        let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        if !name.starts_with(MACOS_SHADOWS) {
            entries.push((name, index));
        }
    }
    entries
}

/// Returns the prefix of the bundle's names in the archive. It is empty unless someone zipped the
/// bundle's folder rather than its contents.
fn find_root<'a>(names: impl Iterator<Item = &'a str>) -> Result<&'a str, Cause> {
    let mut folders_with_manifest: Vec<&str> = names
        .filter_map(|name| name.strip_suffix(MANIFEST))
        .filter(|folder| folder.is_empty() || folder.ends_with('/'))
        .collect();
    folders_with_manifest.sort_by_key(|folder| folder.len());
    let &root = folders_with_manifest.first().ok_or(Cause::OtherZip)?;
    // A manifest further down belongs to the same bundle, as that of a pending revision does.
    for &other in &folders_with_manifest {
        if !other.starts_with(root) {
            return Err(Cause::SeveralBundlesInZip(root.into(), other.into()));
        }
    }
    Ok(root)
}
