//! Writing a bundle's folder.
//!
//! Chunks and programs are added first, then the launches that use them. A launch is part of the
//! bundle only once [`Writer::publish`] has listed it, so a bundle is whole at every moment.

use super::error::{Error, Result};
use super::format2::SharedFiles;
use super::index::{Index, IndexEntry};
use super::launches::Loaded;
use super::manifest::Manifest;
use super::open::Bundle;
use super::revision::{self, Revision};
use super::{chunks, folder, launches, layout, programs};
use crate::files::write_atomically;
use crate::launch::{Launch, LaunchId};
use crate::memory::{CHUNK, ChunkId, Contents, is_zero};
use crate::names::{CONTENT_FOLDERS, GIT_ATTRIBUTES, MANIFEST, PENDING};
use crate::program::Program;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

const GIT_ATTRIBUTES_TEXT: &[u8] = b"# Git must not change line endings here.\n* -text\n";

/// A bundle's folder, open for writing. Any number of threads may add to one writer.
pub struct Writer {
    /// What [`Writer::publish`] will write. It fills in the index itself. Launches are written in
    /// the format that this names.
    pub manifest: Manifest,
    root: PathBuf,
    /// The launches that the next manifest will list.
    listed: Mutex<BTreeMap<LaunchId, Listing>>,
    /// The change in progress, if the bundle was a finished one.
    revision: Option<Revision>,
}

/// What the index will say of a launch.
struct Listing {
    kernel: String,
    program: String,
}

/// A chunk that a bundle holds.
#[derive(Clone, Copy, Debug)]
pub struct StoredChunk {
    /// Its name.
    pub id: ChunkId,
    /// The size of its file.
    pub bytes: u64,
}

/// A program that a bundle holds.
#[derive(Clone, Debug)]
pub struct StoredProgram {
    /// The key by which launches name it.
    pub key: String,
    /// The size of all its files.
    pub bytes: u64,
}

impl Writer {
    /// Starts a bundle with no launches in the folder `root`.
    pub fn create(root: &Path, manifest: Manifest) -> Result<Writer> {
        let mut writer = Writer {
            manifest,
            root: root.into(),
            listed: Mutex::default(),
            revision: None,
        };
        writer.write_file(GIT_ATTRIBUTES, GIT_ATTRIBUTES_TEXT)?;
        writer.publish()?;
        Ok(writer)
    }

    /// Goes on writing a bundle that a capture began.
    pub fn resume(root: &Path) -> Result<Writer> {
        let manifest = Bundle::open(root)?.manifest;
        // This fails if the folder holds a link, through which a write would leave the bundle.
        folder::files_under(root, "")?;
        revision::settle(root)?;

        let mut listed = BTreeMap::new();
        for entry in manifest.entries() {
            let listing = Listing {
                kernel: entry.kernel.into(),
                program: entry.program.into(),
            };
            listed.insert(entry.id, listing);
        }
        Ok(Writer {
            manifest,
            root: root.into(),
            listed: Mutex::new(listed),
            revision: None,
        })
    }

    /// Starts a change to a finished bundle. Readers see none of it until [`Writer::publish`], and
    /// then all of it, even if the machine loses power.
    pub fn revise(root: &Path) -> Result<Writer> {
        let mut writer = Writer::resume(root)?;
        writer.revision = Some(Revision::begin(root)?);
        Ok(writer)
    }

    /// Returns whether a change to the bundle at `root` was cut short, so that [`Writer::sweep`]
    /// may find files to remove.
    pub fn was_interrupted(root: &Path) -> bool {
        root.join(PENDING).exists()
    }

    /// Returns the bundle's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Writes a file of the bundle, such as its rules.
    pub fn write_file(&self, name: &str, bytes: &[u8]) -> Result<()> {
        if let Some(revision) = &self.revision {
            revision.need(name);
        }
        let path = self.root.join(name);
        write_atomically(&path, bytes).map_err(|error| Error::writing(path, error))
    }

    /// Stores a chunk in the bundle at `root`, unless it is there. It needs no writer, so threads
    /// can store chunks while another one publishes.
    pub fn store_chunk(root: &Path, bytes: &[u8]) -> Result<StoredChunk> {
        let id = ChunkId::sha256(bytes);
        let path = root.join(layout::chunk_file(id));
        if let Ok(existing) = path.metadata() {
            let bytes = existing.len();
            return Ok(StoredChunk { id, bytes });
        }
        let written = chunks::encode(bytes, |file| {
            write_atomically(&path, file)?;
            Ok(file.len() as u64)
        });
        let bytes = written.map_err(|error| Error::writing(path, error))?;
        Ok(StoredChunk { id, bytes })
    }

    /// Stores the whole of an allocation, or a part of one that starts at a chunk's border.
    pub fn add_contents(&self, bytes: &[u8]) -> Result<Contents> {
        let mut contents = Contents::new();
        for chunk in bytes.chunks(CHUNK) {
            if is_zero(chunk) {
                contents.push(None);
            } else {
                contents.push(Some(Writer::store_chunk(&self.root, chunk)?.id));
            }
        }
        Ok(contents)
    }

    /// Checks a chunk of `length` bytes in another bundle, and copies its file as it is.
    pub fn copy_chunk(&self, from: &Bundle, id: ChunkId, length: usize) -> Result<()> {
        if let ChunkId::Fast(_) = id {
            // The other bundle holds hashes only, so there is no file.
            return Ok(());
        }
        let name = layout::chunk_file(id);
        let check = |bundle: &Bundle| bundle.chunk(Some(id), &mut vec![0; length]);
        if self.can_keep(&[&name], |old| check(old).is_ok()) {
            return Ok(());
        }
        check(from)?;
        let file = from.store.read(&name, chunks::MAX_FILE_BYTES)?;
        self.write_file(&name, &file)
    }

    /// Stores a program, unless it is there.
    pub fn add_program(&self, program: &Program) -> Result<StoredProgram> {
        let programs::Encoded { key, files } = programs::encode(program);
        let names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
        let is_intact = |old: &Bundle| {
            let stored = old.program(&key);
            stored.is_ok_and(|stored| programs::encode(&stored).key == key)
        };
        if !self.can_keep(&names, is_intact) {
            for (name, bytes) in &files {
                self.write_file(name, bytes)?;
            }
        }
        let bytes = files.iter().map(|(_, bytes)| bytes.len() as u64).sum();
        Ok(StoredProgram { key, bytes })
    }

    /// Returns whether these files are there already, and need not be written.
    ///
    /// A capture wrote its files itself, and trusts them. A revision may find damaged ones, or the
    /// remains of a crash, so it asks `is_intact` as well.
    fn can_keep(&self, names: &[&str], is_intact: impl FnOnce(&Bundle) -> bool) -> bool {
        if !names.iter().all(|name| self.root.join(name).exists()) {
            return false;
        }
        let Some(revision) = &self.revision else {
            return true;
        };
        for name in names {
            revision.need(name);
        }
        is_intact(&revision.old)
    }

    /// Adds or replaces a launch whose program and chunks are stored. Returns the size of its file.
    pub fn add_launch(&self, launch: &Launch) -> Result<u64> {
        let format = self.manifest.layout();
        let mut name = layout::launch_file(format, launch.id());
        let mut shared = SharedFiles::default();
        let file = launches::encode(format, launch, &mut shared)
            .map_err(|cause| Error::of(self.root.join(&name), cause))?;
        for (name, bytes) in shared.iter() {
            self.add_shared_file(name, bytes)?;
        }
        if self.revision.is_some() {
            name = layout::pending(&name);
        }
        self.write_file(&name, &file)?;

        let listing = Listing {
            kernel: launch.kernel.clone(),
            program: launch.program.clone(),
        };
        self.listed().insert(launch.id(), listing);
        Ok(file.len() as u64)
    }

    /// Writes a file that launches share, unless it is there.
    fn add_shared_file(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let is_intact = |old: &Bundle| {
            let stored = old.store.read(name, bytes.len() as u64);
            stored.is_ok_and(|stored| stored == bytes)
        };
        if self.can_keep(&[name], is_intact) {
            return Ok(());
        }
        self.write_file(name, bytes)
    }

    /// Takes a launch off the index. Its files stay until [`Writer::sweep`].
    pub fn forget(&self, id: LaunchId) {
        self.listed().remove(&id);
    }

    /// Returns the launches that the next manifest will list, in order.
    pub fn launches(&self) -> Vec<LaunchId> {
        self.listed().keys().copied().collect()
    }

    /// Writes the manifest, which makes all that was added part of the bundle.
    pub fn publish(&mut self) -> Result<()> {
        let index = Index::new(self.listed().iter().map(|(&id, listing)| IndexEntry {
            id,
            kernel: &listing.kernel,
            program: &listing.program,
        }));
        self.manifest.index = index;
        let manifest = self.manifest.encode();
        match &self.revision {
            Some(revision) => revision.commit(&manifest),
            None => self.write_file(MANIFEST, &manifest),
        }
    }

    /// Removes the files that the published manifest does not lead to.
    pub fn sweep(&self) -> Result<()> {
        let used = names_in_use(&Bundle::open(&self.root)?)?;
        for top in CONTENT_FOLDERS {
            for name in folder::files_under(&self.root, top)? {
                let parent = clreplay_source::paths::parent(&name);
                let is_used = used.contains(&name) || used.contains(parent);
                if is_used || !layout::is_written_by_us(self.manifest.layout(), &name) {
                    continue;
                }
                let path = self.root.join(&name);
                fs::remove_file(&path).map_err(|error| Error::io(path, error))?;
                // This fails, as it should, until the folder is empty.
                let _ = fs::remove_dir(self.root.join(parent));
            }
        }
        // Most bundles have no such folder, and one that stays only asks for another sweep.
        let _ = fs::remove_dir_all(self.root.join(PENDING));
        Ok(())
    }

    fn listed(&self) -> MutexGuard<'_, BTreeMap<LaunchId, Listing>> {
        self.listed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Returns the names of the files that a bundle leads to, and of its programs' folders.
fn names_in_use(bundle: &Bundle) -> Result<HashSet<String>> {
    let mut names = HashSet::new();
    for entry in bundle.manifest.entries() {
        let Loaded {
            launch,
            name,
            shared,
        } = bundle.load(entry.id)?;
        names.insert(name);
        names.extend(shared);
        names.insert(layout::program_folder(&launch.program));
        names.extend(launch.chunks().map(|(id, _)| layout::chunk_file(id)));
    }
    Ok(names)
}
