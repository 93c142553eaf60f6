//! Writing a bundle's folder. A launch is part of the bundle only once [`Writer::publish`] has listed it.

use super::{
    Bundle, Error, MANIFEST, Manifest, PENDING, Result, chunks, launch_file, launch_in, programs,
};
use crate::files::write_atomically;
use crate::launch::{Launch, LaunchId};
use crate::memory::{CHUNK, ChunkId, Contents, is_zero};
use crate::program::Program;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(super) fn pretty(value: &impl serde::Serialize) -> Vec<u8> {
    let mut json = serde_json::to_vec_pretty(value).expect("the model has only string keys");
    json.push(b'\n');
    json
}

/// The kernel and program of each launch.
type Index = BTreeMap<LaunchId, Arc<(String, String)>>;

/// Any number of threads may add to one writer.
pub struct Writer {
    root: PathBuf,
    pub manifest: Manifest,
    index: Mutex<Index>,
    /// If set, launches are held back, so that all replace the old ones in one step.
    revising: Option<Revising>,
}

/// A finished bundle may be the only copy, so a change to it trusts no leftover file, and outlasts a loss of power.
struct Revising {
    old: Bundle,
    /// The files and folders that must be on disk before the change takes effect, named from the root.
    needed: Mutex<BTreeSet<PathBuf>>,
}

impl Revising {
    fn need(&self, name: &str) {
        let mut needed = self.needed.lock().unwrap_or_else(PoisonError::into_inner);
        needed.extend(Path::new(name).ancestors().map(PathBuf::from));
    }
}

/// Waits until a file, or a folder's list of names, is on disk. Not every file system can say.
fn sync(path: &Path) -> Result<()> {
    match fs::File::open(path).and_then(|file| file.sync_all()) {
        Err(error)
            if !matches!(
                error.kind(),
                io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported
            ) =>
        {
            Err(Error::new(path, format!("cannot write: {error}")))
        }
        _ => Ok(()),
    }
}

impl Writer {
    /// Starts an empty bundle in `root`.
    pub fn create(root: &Path, manifest: Manifest) -> Result<Writer> {
        let mut writer = Writer {
            root: root.into(),
            manifest,
            index: Mutex::default(),
            revising: None,
        };
        writer.write(
            ".gitattributes",
            b"# Git must not change line endings here.\n* -text\n",
        )?;
        writer.publish()?;
        Ok(writer)
    }

    /// Goes on writing a bundle that a capture began.
    pub fn resume(root: &Path) -> Result<Writer> {
        let manifest = Bundle::open(root)?.manifest;
        // Writing through a link would leave the bundle.
        files_under(root, "")?;
        let index = manifest
            .entries()
            .iter()
            .map(|e| (e.id, Arc::new((e.kernel.into(), e.program.into()))))
            .collect();
        let writer = Writer {
            root: root.into(),
            manifest,
            index: Mutex::new(index),
            revising: None,
        };
        writer.apply_pending()?;
        Ok(writer)
    }

    /// Changes a finished bundle. Readers see no change until `publish`, and then all of it.
    pub fn revise(root: &Path) -> Result<Writer> {
        let writer = Writer::resume(root)?;
        Ok(Writer {
            revising: Some(Revising {
                old: Bundle::open(root)?,
                needed: Mutex::default(),
            }),
            ..writer
        })
    }

    /// Whether a revision was cut short. Its pending folder stays, if only empty, until `sweep` has cleared up.
    pub fn was_interrupted(root: &Path) -> bool {
        root.join(PENDING).exists()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.root.join(name);
        self.revising
            .iter()
            .for_each(|revising| revising.need(name));
        write_atomically(&path, bytes)
            .map_err(|error| Error::new(path, format!("cannot write: {error}")))
    }

    /// Whether the file need not be written. In a revision, `is_whole` must say so too.
    fn has(&self, name: &str, is_whole: impl FnOnce(&Bundle) -> bool) -> bool {
        self.revising
            .iter()
            .for_each(|revising| revising.need(name));
        self.root.join(name).exists()
            && self
                .revising
                .as_ref()
                .is_none_or(|revising| is_whole(&revising.old))
    }

    /// Stores a chunk in the bundle at `root`, and returns its name and the size of its file.
    pub fn chunk_in(root: &Path, bytes: &[u8]) -> Result<(ChunkId, u64)> {
        let id = ChunkId::sha256(bytes);
        let path = root.join(chunks::file(id));
        let size = match path.metadata() {
            Ok(existing) => Ok(existing.len()),
            Err(_) => chunks::encode(bytes, |file| {
                write_atomically(&path, file).map(|()| file.len() as u64)
            }),
        };
        Ok((
            id,
            size.map_err(|error| Error::new(path, format!("cannot write: {error}")))?,
        ))
    }

    /// Stores the whole of an allocation, or a part of one that starts at a chunk's border.
    pub fn contents(&self, bytes: &[u8]) -> Result<Contents> {
        let store = |chunk| {
            (!is_zero(chunk))
                .then(|| Ok(Self::chunk_in(&self.root, chunk)?.0))
                .transpose()
        };
        bytes.chunks(CHUNK).map(store).collect()
    }

    /// Checks a chunk of another bundle, and copies its file.
    pub fn copy_chunk(&self, from: &Bundle, id: ChunkId, length: usize) -> Result<()> {
        let name = chunks::file(id);
        let read = |bundle: &Bundle| bundle.chunk(Some(id), &mut vec![0; length]);
        if matches!(id, ChunkId::Fast(_)) || self.has(&name, |old| read(old).is_ok()) {
            return Ok(());
        }
        read(from)?;
        self.write(&name, &from.store.read(&name, chunks::FILE_BYTES)?)
    }

    /// Returns the program's key and the size of its files.
    pub fn program(&self, program: &Program) -> Result<(String, u64)> {
        let (key, files) = programs::files(program);
        let mut whole = None;
        let mut is_whole = |old: &Bundle| {
            *whole.get_or_insert_with(|| {
                old.program(&key)
                    .is_ok_and(|it| programs::files(&it).0 == key)
            })
        };
        if !files.iter().all(|(name, _)| self.has(name, &mut is_whole)) {
            files
                .iter()
                .try_for_each(|(name, bytes)| self.write(name, bytes))?;
        }
        Ok((key, files.iter().map(|file| file.1.len() as u64).sum()))
    }

    /// Adds or replaces a launch whose program and chunks are stored, and returns the size of its file.
    pub fn launch(&self, launch: &Launch) -> Result<u64> {
        let (name, json) = (launch_file(launch.id()), pretty(launch));
        self.write(
            &if self.revising.is_some() {
                format!("{PENDING}/{name}")
            } else {
                name
            },
            &json,
        )?;
        self.index().insert(
            launch.id(),
            Arc::new((launch.kernel.clone(), launch.program.clone())),
        );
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
        self.manifest.index(
            index
                .iter()
                .map(|(id, names)| (*id, names.0.as_str(), names.1.as_str())),
        );
        let Some(revising) = &self.revising else {
            return self.write(MANIFEST, &pretty(&self.manifest));
        };
        let draft = format!("{PENDING}/{MANIFEST}.partial");
        self.write(&draft, &pretty(&self.manifest))?;
        let needed = std::mem::take(
            &mut *revising
                .needed
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        );
        needed
            .iter()
            .try_for_each(|name| sync(&self.root.join(name)))?;
        // With its manifest, the pending folder takes effect.
        self.rename(&draft, &format!("{PENDING}/{MANIFEST}"))?;
        self.apply_pending()
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        fs::rename(self.root.join(from), self.root.join(to))
            .map_err(|error| Error::new(self.root.join(to), error))
    }

    fn remove(&self, name: &str) -> Result<()> {
        fs::remove_file(self.root.join(name))
            .map_err(|error| Error::new(self.root.join(name), error))
    }

    /// Moves a complete pending folder into place, its manifest last, and empties an incomplete one.
    fn apply_pending(&self) -> Result<()> {
        let pending = self.root.join(PENDING);
        if pending.join(MANIFEST).exists() {
            let apply = |name: &str| self.rename(&format!("{PENDING}/{name}"), name);
            sync(&pending)?;
            files_under(&pending, "launches")?
                .iter()
                .try_for_each(|name| apply(name))?;
            sync(&self.root.join("launches"))?;
            apply(MANIFEST)?;
            sync(&self.root)?;
        }
        files_under(&self.root, PENDING)?
            .iter()
            .try_for_each(|name| self.remove(name))
    }

    /// Removes the launches, programs and chunks that the published manifest does not lead to.
    pub fn sweep(&self) -> Result<()> {
        let bundle = Bundle::open(&self.root)?;
        let mut used = HashSet::new();
        for entry in bundle.manifest.entries() {
            let launch = bundle.launch(entry.id)?;
            used.extend([
                launch_file(entry.id),
                format!("programs/{}", launch.program),
            ]);
            used.extend(launch.chunks().map(|(id, _)| chunks::file(id)));
        }
        for folder in ["launches", "programs", "chunks"] {
            for name in files_under(&self.root, folder)? {
                let parent = clreplay_source::paths::parent(&name);
                if !used.contains(&name) && !used.contains(parent) && is_ours(&name) {
                    self.remove(&name)?;
                    // This fails, as it should, until the folder is empty.
                    let _ = fs::remove_dir(self.root.join(parent));
                }
            }
        }
        let _ = fs::remove_dir_all(self.root.join(PENDING));
        Ok(())
    }
}

/// Whether a writer could have given a file this name. People keep notes and drafts in bundles too.
fn is_ours(name: &str) -> bool {
    let is_hex = |text: &str, digits| {
        text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let is_numbered = |file: &str| {
        file.split_once('-')
            .is_some_and(|(number, _)| number.parse::<u32>().is_ok())
    };
    match name.split('/').collect::<Vec<_>>()[..] {
        [.., file] if file.ends_with(crate::files::PARTIAL) => is_numbered(file),
        ["chunks", folder, file] => {
            is_hex(folder, 2) && file.strip_suffix(".zst").is_some_and(|id| is_hex(id, 64))
        }
        [
            "programs",
            key,
            "program.json" | "source.cl" | "module.spv" | "binary.bin",
        ] => is_hex(key, 16),
        ["programs", key, file] => is_hex(key, 16) && is_numbered(file),
        _ => launch_in(name).is_some(),
    }
}

/// The files under `root/folder`, named from `root`.
fn files_under(root: &Path, folder: &str) -> Result<Vec<String>> {
    let (mut files, mut folders) = (Vec::new(), vec![PathBuf::from(folder)]);
    while let Some(folder) = folders.pop() {
        let Ok(entries) = fs::read_dir(root.join(&folder)) else {
            continue;
        };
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
