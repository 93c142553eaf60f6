//! Writing a bundle's folder.
//!
//! Chunks and programs are added first, then the launches that use them. A launch is part of the
//! bundle only once [`Writer::publish`] has listed it, so a bundle is whole at every moment.

use super::chunks::Recent;
use super::error::{Error, Result};
use super::format2::{KnownPages, SharedFiles};
use super::index::{Index, IndexEntry};
use super::layout::Format;
use super::manifest::{FORMAT, Manifest};
use super::open::Bundle;
use super::program_types::ProgramTypes;
use super::revision::{self, Revision};
use super::{folder, launches, layout, programs, sweep};
use crate::files::write_atomically;
use crate::launch::{Device, Launch, LaunchId};
use crate::names::{GIT_ATTRIBUTES, MANIFEST, PENDING};
use crate::program::Program;
use crate::types::Types;
use std::collections::{BTreeMap, HashSet};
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
    /// The files of types that the next manifest will list.
    types: Mutex<ProgramTypes>,
    /// The change in progress, if the bundle was a finished one.
    revision: Option<Revision>,
    /// Pages whose files are in the folder.
    written_pages: KnownPages,
    /// The chunks that were last made patches, and so are the likely bases of the next.
    pub(super) patched: Recent,
}

/// What the index will say of a launch.
struct Listing {
    kernel: String,
    program: String,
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
    pub fn create(root: &Path, mut manifest: Manifest) -> Result<Writer> {
        // It may be a copy of another bundle's.
        manifest.types = ProgramTypes::default();
        let mut writer = Writer::new(root, manifest, BTreeMap::new());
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
        Ok(Writer::new(root, manifest, listed))
    }

    fn new(root: &Path, manifest: Manifest, listed: BTreeMap<LaunchId, Listing>) -> Writer {
        Writer {
            types: Mutex::new(manifest.types.clone()),
            manifest,
            root: root.into(),
            listed: Mutex::new(listed),
            revision: None,
            written_pages: KnownPages::default(),
            patched: Recent::default(),
        }
    }

    /// Starts a change to a finished bundle. Readers see none of it until [`Writer::publish`], and
    /// then all of it, even if the machine loses power.
    pub fn revise(root: &Path) -> Result<Writer> {
        let mut writer = Writer::resume(root)?;
        writer.revision = Some(Revision::begin(root)?);
        Ok(writer)
    }

    /// Starts a change as [`Writer::revise`] does, which also gives the bundle the newest format.
    /// Chunks and programs stay as they are, since every format reads them.
    #[doc(hidden)]
    pub fn upgrade(root: &Path) -> Result<Writer> {
        let mut writer = Writer::revise(root)?;
        if writer.manifest.format == FORMAT {
            return Ok(writer);
        }
        let old = Bundle::open(root)?;
        writer.manifest.format = FORMAT;
        for id in writer.launches() {
            writer.add_launch(&old.launch(id)?)?;
        }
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
    pub(super) fn can_keep(&self, names: &[&str], is_intact: impl FnOnce(&Bundle) -> bool) -> bool {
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
        let mut shared = SharedFiles::new(&self.written_pages);
        let file = launches::encode(format, launch, &mut shared)
            .map_err(|cause| Error::of(self.root.join(&name), cause))?;
        shared.hand_over(|name, bytes| self.add_shared_file(name, bytes))?;
        if let Some(types) = &launch.types
            && self.types().key(&launch.program, &launch.device).is_none()
        {
            self.add_types(&launch.program, &launch.device, types)?;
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

    /// Stores the types of the program with this key, for all its launches on a device. Format 1 has
    /// no place for them.
    #[doc(hidden)]
    pub fn add_types(&self, program: &str, device: &Device, types: &Types) -> Result<()> {
        if self.manifest.layout() == Format::One {
            return Ok(());
        }
        let mut shared = SharedFiles::new(&self.written_pages);
        let key = shared.add(types);
        shared.hand_over(|name, bytes| self.add_shared_file(name, bytes))?;
        self.types().set(program, device, key);
        Ok(())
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
        self.manifest.types = self.types_in_use();
        let manifest = self.manifest.encode();
        match &self.revision {
            Some(revision) => revision.commit(&manifest),
            None => self.write_file(MANIFEST, &manifest),
        }
    }

    /// Removes the files that the published manifest does not lead to.
    pub fn sweep(&self) -> Result<()> {
        // Their files may be among those.
        self.written_pages.clear();
        self.patched.clear();
        sweep::sweep(&self.root)
    }

    /// Returns the files of types of those programs that a listed launch has.
    fn types_in_use(&self) -> ProgramTypes {
        let mut types = self.types().clone();
        if !types.is_empty() {
            let listed = self.listed();
            let programs: HashSet<&str> = listed.values().map(|it| it.program.as_str()).collect();
            types.retain(|program| programs.contains(program));
        }
        types
    }

    fn types(&self) -> MutexGuard<'_, ProgramTypes> {
        self.types.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn listed(&self) -> MutexGuard<'_, BTreeMap<LaunchId, Listing>> {
        self.listed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
