//! Writing a bundle's folder. A launch is part of the bundle only once [`Writer::publish`] has listed it.

use super::{Bundle, Error, MANIFEST, Manifest, PENDING, Result, chunks, launch_file, programs};
use crate::launch::{Launch, LaunchId};
use crate::memory::{CHUNK, ChunkId, Contents, is_zero};
use crate::program::Program;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(super) fn pretty(value: &impl serde::Serialize) -> Vec<u8> {
    let mut json = serde_json::to_vec_pretty(value).expect("the model has only string keys");
    json.push(b'\n');
    json
}

/// Makes the file appear whole or not at all.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let partial = path.with_file_name(format!("{}-{}.partial", std::process::id(), SERIAL.fetch_add(1, Relaxed)));
    let create = || fs::File::options().write(true).create_new(true).open(&partial);
    let file = create().or_else(|error| match (error.kind(), path.parent()) {
        (io::ErrorKind::NotFound, Some(folder)) => fs::create_dir_all(folder).and_then(|()| create()),
        (io::ErrorKind::AlreadyExists, _) => fs::remove_file(&partial).and_then(|()| create()),
        _ => Err(error),
    });
    let written = file?.write_all(bytes).and_then(|()| fs::rename(&partial, path));
    written.inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// The kernel and program of each launch.
type Index = BTreeMap<LaunchId, Arc<(String, String)>>;

/// Any number of threads may add to one writer.
pub struct Writer {
    root: PathBuf,
    pub manifest: Manifest,
    index: Mutex<Index>,
    /// Whether launches are held back, so that all replace the old ones in one step.
    revising: bool,
}

impl Writer {
    /// Starts an empty bundle in `root`.
    pub fn create(root: &Path, manifest: Manifest) -> Result<Writer> {
        let mut writer = Writer { root: root.into(), manifest, index: Mutex::default(), revising: false };
        writer.write(".gitattributes", b"# Git must not change line endings here.\n* -text\n")?;
        writer.publish()?;
        Ok(writer)
    }

    /// Goes on writing a bundle that a capture began.
    pub fn resume(root: &Path) -> Result<Writer> {
        let manifest = Bundle::open(root)?.manifest;
        // Writing through a link would leave the bundle.
        files_under(root, "")?;
        let index = manifest.entries().iter().map(|e| (e.id, Arc::new((e.kernel.into(), e.program.into())))).collect();
        let writer = Writer { root: root.into(), manifest, index: Mutex::new(index), revising: false };
        writer.apply_pending()?;
        Ok(writer)
    }

    /// Changes a finished bundle. Readers see no change until `publish`, and then all of it.
    pub fn revise(root: &Path) -> Result<Writer> {
        Ok(Writer { revising: true, ..Writer::resume(root)? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.root.join(name);
        write_atomically(&path, bytes).map_err(|error| Error::new(path, format!("cannot write: {error}")))
    }

    /// Stores a chunk in the bundle at `root`, and returns its name and the size of its file.
    pub fn chunk_in(root: &Path, bytes: &[u8]) -> Result<(ChunkId, u64)> {
        let id = ChunkId::sha256(bytes);
        let path = root.join(chunks::file(id));
        let size = match path.metadata() {
            Ok(existing) => Ok(existing.len()),
            Err(_) => chunks::encode(bytes, |file| write_atomically(&path, file).map(|()| file.len() as u64)),
        };
        Ok((id, size.map_err(|error| Error::new(path, format!("cannot write: {error}")))?))
    }

    /// Stores the whole of an allocation, or a part of one that starts at a chunk's border.
    pub fn contents(&self, bytes: &[u8]) -> Result<Contents> {
        let store = |chunk| (!is_zero(chunk)).then(|| Ok(Self::chunk_in(&self.root, chunk)?.0)).transpose();
        bytes.chunks(CHUNK).map(store).collect()
    }

    /// Checks a chunk of another bundle, and copies its file.
    pub fn copy_chunk(&self, from: &Bundle, id: ChunkId, length: usize) -> Result<()> {
        let name = chunks::file(id);
        if matches!(id, ChunkId::Fast(_)) || self.root.join(&name).exists() {
            return Ok(());
        }
        from.chunk(Some(id), &mut vec![0; length])?;
        self.write(&name, &from.store.read(&name, chunks::FILE_BYTES)?)
    }

    /// Returns the program's key and the size of its files.
    pub fn program(&self, program: &Program) -> Result<(String, u64)> {
        let (key, files) = programs::files(program);
        if !files.last().is_some_and(|(recipe, _)| self.root.join(recipe).exists()) {
            files.iter().try_for_each(|(name, bytes)| self.write(name, bytes))?;
        }
        Ok((key, files.iter().map(|file| file.1.len() as u64).sum()))
    }

    /// Adds or replaces a launch whose program and chunks are stored, and returns the size of its file.
    pub fn launch(&self, launch: &Launch) -> Result<u64> {
        let (name, json) = (launch_file(launch.id()), pretty(launch));
        self.write(&if self.revising { format!("{PENDING}/{name}") } else { name }, &json)?;
        self.index().insert(launch.id(), Arc::new((launch.kernel.clone(), launch.program.clone())));
        Ok(json.len() as u64)
    }

    /// Takes a launch off the index; `sweep` removes its files.
    pub fn forget(&self, id: LaunchId) {
        self.index().remove(&id);
    }

    pub fn launches(&self) -> Vec<LaunchId> {
        self.index().keys().copied().collect()
    }

    pub fn publish(&mut self) -> Result<()> {
        let index = self.index.get_mut().unwrap_or_else(PoisonError::into_inner);
        self.manifest.index(index.iter().map(|(id, names)| (*id, names.0.as_str(), names.1.as_str())));
        if !self.revising {
            return self.write(MANIFEST, &pretty(&self.manifest));
        }
        // With its manifest, the pending folder takes effect.
        self.write(&format!("{PENDING}/{MANIFEST}"), &pretty(&self.manifest))?;
        self.apply_pending()
    }

    /// Moves a complete pending folder into place, its manifest last, and discards an incomplete one.
    fn apply_pending(&self) -> Result<()> {
        let pending = self.root.join(PENDING);
        if pending.join(MANIFEST).exists() {
            for name in files_under(&pending, "launches")?.iter().map(String::as_str).chain([MANIFEST]) {
                let to = self.root.join(name);
                fs::rename(pending.join(name), &to).map_err(|error| Error::new(to, error))?;
            }
        }
        match fs::remove_dir_all(&pending) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::new(pending, error)),
            _ => Ok(()),
        }
    }

    /// Removes the launches, programs and chunks that the published manifest does not lead to.
    pub fn sweep(&self) -> Result<()> {
        let bundle = Bundle::open(&self.root)?;
        let mut used = HashSet::new();
        for entry in bundle.manifest.entries() {
            let launch = bundle.launch(entry.id)?;
            used.extend([launch_file(entry.id), format!("programs/{}", launch.program)]);
            used.extend(launch.chunks().map(|(id, _)| chunks::file(id)));
        }
        for folder in ["launches", "programs", "chunks"] {
            for name in files_under(&self.root, folder)? {
                let parent = crate::source::includes::parent(&name);
                if !used.contains(&name) && !used.contains(parent) {
                    let path = self.root.join(&name);
                    fs::remove_file(&path).map_err(|error| Error::new(path, error))?;
                    // This fails, as it should, until the folder is empty.
                    let _ = fs::remove_dir(self.root.join(parent));
                }
            }
        }
        Ok(())
    }
}

/// The files under `root/folder`, named from `root`.
fn files_under(root: &Path, folder: &str) -> Result<Vec<String>> {
    let (mut files, mut folders) = (Vec::new(), vec![PathBuf::from(folder)]);
    while let Some(folder) = folders.pop() {
        let Ok(entries) = fs::read_dir(root.join(&folder)) else { continue };
        for entry in entries.flatten() {
            let name = folder.join(entry.file_name());
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => folders.push(name),
                Ok(kind) if kind.is_file() => files.push(name.to_string_lossy().into_owned()),
                Ok(_) => {
                    return Err(Error::new(
                        entry.path(),
                        "it is a link or a special file, which a bundle may not hold",
                    ));
                }
                Err(_) => {}
            }
        }
    }
    Ok(files)
}
