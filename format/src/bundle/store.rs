//! The files of a bundle by their names, whether it is a folder or a zip.
//!
//! Every read has a limit on its size, and nothing that is read here can lie outside the bundle.

use super::error::{Cause, Damage, Error, Result};
use super::zip::Zip;
use super::{folder, layout};
use crate::names::MANIFEST;
use crate::placeholder::Placeholder;
use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The most memory that is set aside on the word of a file's stated size, which may be false.
const MAX_RESERVED_BYTES: u64 = 2 << 20;

/// A bundle's folder or zip, open for reading.
pub struct Store {
    path: PathBuf,
    container: Container,
    /// Whether a revision took effect, and was cut short before its files were moved into place.
    has_pending_revision: bool,
}

enum Container {
    Folder,
    Zip(Zip),
}

impl Store {
    /// Opens a folder or a zip that holds a manifest.
    pub fn open(path: &Path) -> Result<Store> {
        let found = path
            .metadata()
            .map_err(|error| Error::of(path, Cause::CannotOpen(Arc::new(error))))?;
        let container = if found.is_file() {
            Container::Zip(Zip::open(path).map_err(|cause| Error::of(path, cause))?)
        } else {
            Container::Folder
        };
        let mut store = Store {
            path: path.into(),
            container,
            has_pending_revision: false,
        };
        if !store.has(MANIFEST) {
            return Err(Error::of(path, Cause::OtherFolder));
        }
        store.has_pending_revision = store.has(&layout::pending(MANIFEST));
        Ok(store)
    }

    /// Returns the path of the folder or zip.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes an error about one of the bundle's files.
    pub fn error(&self, name: &str, cause: impl Into<Cause>) -> Error {
        Error::of(self.path.join(name.trim_start_matches('/')), cause)
    }

    /// Returns whether something of this name exists.
    pub fn has(&self, name: &str) -> bool {
        match &self.container {
            Container::Folder => self.path.join(name).symlink_metadata().is_ok(),
            Container::Zip(zip) => zip.has(name),
        }
    }

    /// Returns the names of what lies in one of the bundle's folders, in no order.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        match &self.container {
            Container::Folder => folder::names_in(&self.path, folder),
            Container::Zip(zip) => zip.names_in(folder),
        }
    }

    /// Returns the bytes of a file, which may have at most `limit` of them.
    pub fn read(&self, name: &str, limit: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_into(name, limit, &mut bytes)?;
        Ok(bytes)
    }

    /// Replaces what `out` holds with the bytes of a file, which may have at most `limit` of them.
    pub fn read_into(&self, name: &str, limit: u64, out: &mut Vec<u8>) -> Result<()> {
        out.clear();
        self.with_file(name, |file, size| read_limited(file, size, limit, out))
    }

    /// Returns the first `length` bytes of a file, or all that it has.
    pub fn read_start(&self, name: &str, length: usize) -> Result<Vec<u8>> {
        let mut start = Vec::with_capacity(length);
        self.with_file(name, |file, _| {
            file.take(length as u64).read_to_end(&mut start)?;
            Ok(())
        })?;
        Ok(start)
    }

    /// Returns the size that a file states.
    pub fn size(&self, name: &str) -> Result<u64> {
        self.with_file(name, |_, size| Ok(size))
    }

    /// Opens a file, and hands it to `read` with the size that it states.
    fn with_file<T>(
        &self,
        name: &str,
        read: impl FnOnce(&mut dyn Read, u64) -> std::result::Result<T, Cause>,
    ) -> Result<T> {
        if !layout::is_allowed(name) {
            return Err(Error::of(&self.path, Damage::ForbiddenName(name.into())));
        }
        let name = self.current_name(name);
        let outcome = match &self.container {
            Container::Folder => {
                folder::open(&self.path, &name).and_then(|(mut file, size)| read(&mut file, size))
            }
            Container::Zip(zip) => zip.with_file(&name, read),
        };
        outcome.map_err(|cause| match cause {
            Cause::Io(error) if error.kind() == io::ErrorKind::NotFound => {
                self.error(&name, Damage::Missing)
            }
            cause => self.error(&name, cause),
        })
    }

    /// Returns the name of the file that counts for `name`: that of a pending revision, if it has
    /// one.
    fn current_name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if self.has_pending_revision {
            let pending = layout::pending(name);
            if self.has(&pending) {
                return pending.into();
            }
        }
        name.into()
    }
}

/// Reads a whole file into `out`, unless its stated or its true size is more than `limit`, or it
/// only stands in for the real one.
fn read_limited(
    file: &mut dyn Read,
    stated_size: u64,
    limit: u64,
    out: &mut Vec<u8>,
) -> std::result::Result<(), Cause> {
    if stated_size > limit {
        return Err(Damage::TooLarge(limit).into());
    }
    // The byte to spare lets the read see the file's end without growing the vector.
    out.reserve(stated_size.min(MAX_RESERVED_BYTES) as usize + 1);
    let true_size = file.take(limit + 1).read_to_end(out)?;
    if true_size as u64 > limit {
        return Err(Damage::TooLarge(limit).into());
    }
    match Placeholder::of_contents(out) {
        Some(placeholder) => Err(Cause::NotFetched(placeholder)),
        None => Ok(()),
    }
}
