//! The files of a bundle, in a folder or a zip. Nothing read here can lie outside it.

use super::{Error, MANIFEST, PENDING, Result};
use crate::names;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use zip::ZipArchive;

pub const OTHER_ZIP: &str = "not a bundle: the zip holds no bundle.json";

pub struct Store {
    pub path: PathBuf,
    zip: Option<Zip>,
    pending: bool,
}

struct Zip {
    archive: Mutex<ZipArchive<BufReader<File>>>,
    /// Entries by their name within the bundle.
    entries: HashMap<String, usize>,
}

impl Zip {
    fn open(path: &Path) -> std::result::Result<Zip, String> {
        let file = File::open(path).map_err(|error| error.to_string())?;
        let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|error| {
            format!("not a bundle: neither a folder nor a whole zip file ({error})")
        })?;
        // Some Windows tools write backslashes, and people zip the folder rather than its contents.
        let names = (0..archive.len()).filter_map(|index| {
            Some((
                String::from_utf8_lossy(archive.by_index_raw(index).ok()?.name_raw())
                    .replace('\\', "/"),
                index,
            ))
        });
        let names: Vec<_> = names
            .filter(|(name, _)| !name.starts_with("__MACOSX/"))
            .collect();
        // Sealing writes to the bundle, and without it the launches in the spool would be passed over.
        let control = Path::new(names::SPOOL).join(names::SPOOL_CONTROL);
        if names
            .iter()
            .any(|(name, _)| Path::new(name).ends_with(&control))
        {
            return Err("the zip holds an unfinished capture; unpack it and run `clreplay verify` on the folder".into());
        }
        let tops = names
            .iter()
            .filter_map(|(name, _)| name.strip_suffix(MANIFEST));
        let mut tops: Vec<_> = tops
            .filter(|top| top.is_empty() || top.ends_with('/'))
            .collect();
        tops.sort_by_key(|top| top.len());
        let top = *tops.first().ok_or(OTHER_ZIP)?;
        if let Some(other) = tops.iter().find(|other| !other.starts_with(top)) {
            return Err(format!(
                "the zip holds several bundles ({top} and {other}); unpack it first"
            ));
        }
        let entries = names
            .iter()
            .filter_map(|(name, index)| Some((name.strip_prefix(top)?.into(), *index)))
            .collect();
        Ok(Zip {
            archive: Mutex::new(archive),
            entries,
        })
    }
}

impl Store {
    pub fn open(path: &Path) -> Result<Store> {
        let kind = fs::metadata(path)
            .map_err(|error| Error::new(path, format!("cannot open the bundle: {error}")))?;
        let zip = kind
            .is_file()
            .then(|| Zip::open(path))
            .transpose()
            .map_err(|cause| Error::new(path, cause))?;
        let mut store = Store {
            path: path.into(),
            zip,
            pending: false,
        };
        if !store.has(MANIFEST) {
            return Err(Error::new(
                path,
                format!("not a bundle: it holds no {MANIFEST}"),
            ));
        }
        store.pending = store.has(&format!("{PENDING}/{MANIFEST}"));
        Ok(store)
    }

    pub fn error(&self, name: &str, cause: impl ToString) -> Error {
        Error::new(self.path.join(name.trim_start_matches('/')), cause)
    }

    pub fn has(&self, name: &str) -> bool {
        match &self.zip {
            Some(zip) => zip.entries.contains_key(name),
            None => self.path.join(name).symlink_metadata().is_ok(),
        }
    }

    /// The names in a folder, in no order.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let inside = format!("{folder}/");
        match &self.zip {
            Some(zip) => zip
                .entries
                .keys()
                .filter(|name| name.starts_with(&inside))
                .cloned()
                .collect(),
            None => {
                let entries = fs::read_dir(self.path.join(folder))
                    .into_iter()
                    .flatten()
                    .flatten();
                entries
                    .map(|entry| format!("{inside}{}", entry.file_name().display()))
                    .collect()
            }
        }
    }

    pub fn read(&self, name: &str, limit: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_into(name, limit, &mut bytes).map(|()| bytes)
    }

    pub fn read_into(&self, name: &str, limit: u64, out: &mut Vec<u8>) -> Result<()> {
        let plain = |part: &str| {
            !part.starts_with('.')
                && part
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
        };
        if !name.split('/').all(|part| !part.is_empty() && plain(part)) {
            return Err(Error::new(
                &self.path,
                format!("damaged: {name:?} is not a name that a bundle may use"),
            ));
        }
        let pending = self
            .pending
            .then(|| format!("{PENDING}/{name}"))
            .filter(|name| self.has(name));
        let name = pending.as_deref().unwrap_or(name);
        out.clear();
        self.fetch(name, limit, out)
            .map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => self.error(name, "damaged: the file is missing"),
                _ => self.error(name, error),
            })
    }

    fn fetch(&self, name: &str, limit: u64, out: &mut Vec<u8>) -> io::Result<()> {
        let link =
            || io::Error::other("it is a link or a special file, which a bundle may not hold");
        let mut fill = |file: &mut dyn Read, size: u64| {
            out.reserve(size.min(limit).min(2 << 20) as usize + 1);
            if size > limit || file.take(limit + 1).read_to_end(out)? as u64 > limit {
                return Err(io::Error::other(format!(
                    "damaged: it is larger than the limit of {limit} bytes"
                )));
            }
            Ok(())
        };
        if let Some(zip) = &self.zip {
            let mut archive = zip.archive.lock().unwrap_or_else(PoisonError::into_inner);
            let mut file =
                archive.by_index(*zip.entries.get(name).ok_or(io::ErrorKind::NotFound)?)?;
            let size = file.size();
            return if file.is_symlink() {
                Err(link())
            } else {
                fill(&mut file, size)
            };
        }
        let mut path = self.path.clone();
        let mut size = None;
        for part in name.split('/') {
            path.push(part);
            let found = path.symlink_metadata()?;
            if !found.is_dir() && !found.is_file() {
                return Err(link());
            }
            size = found.is_file().then_some(found.len());
        }
        fill(
            &mut File::open(path)?,
            size.ok_or(io::ErrorKind::IsADirectory)?,
        )
    }
}
