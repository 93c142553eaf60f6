//! A bundle that is open for reading.

use super::chunks::{self, Recent};
use super::error::{Cause, Damage, Result};
use super::format2::Cache;
use super::index::{IndexEntry, Lookup};
use super::launches::{self, Loaded};
use super::manifest::Manifest;
use super::reader::ChunkSource;
use super::store::Store;
use super::{layout, programs};
use crate::launch::{Launch, LaunchId};
use crate::limits;
use crate::memory::ChunkId;
use crate::names::{BUILDS, LAUNCHES, MANIFEST, RULES};
use crate::program::Program;
use crate::select::{Candidate, Selection, Selector};
use std::path::Path;

/// A bundle's folder or zip, open for reading. Everything that is read from it is checked, and
/// nothing is written to it.
pub struct Bundle {
    /// What the bundle says of itself as a whole.
    pub manifest: Manifest,
    pub(super) store: Store,
    lookup: Lookup,
    cache: Cache,
    /// The patched chunks that were read last.
    recent: Recent,
}

impl Bundle {
    /// Opens a folder or a zip, and reads its manifest.
    pub fn open(path: &Path) -> Result<Bundle> {
        let store = Store::open(path)?;
        let manifest = Manifest::read(&store)?;
        let lookup = Lookup::new(&manifest.index)
            .map_err(|id| store.error(MANIFEST, Damage::ListedTwice(id)))?;
        Ok(Bundle {
            manifest,
            store,
            lookup,
            cache: Cache::default(),
            recent: Recent::default(),
        })
    }

    /// Returns whether `path` is an undamaged zip with no bundle in it.
    pub fn is_other_zip(path: &Path) -> bool {
        Store::open(path).is_err_and(|error| matches!(error.cause, Cause::OtherZip))
    }

    /// Returns the path that it was opened by.
    pub fn path(&self) -> &Path {
        self.store.path()
    }

    /// Returns the launches that a selection takes, in order.
    pub fn select(&self, selection: &Selection) -> Vec<IndexEntry<'_>> {
        let mut selector = Selector::new(selection.clone());
        let mut entries = self.manifest.entries();
        entries.retain(|entry| {
            selector.takes(&Candidate {
                process: entry.id.process,
                rank: self.manifest.rank(entry.id.process),
                number: entry.id.number,
                kernel: entry.kernel,
                program: entry.program,
            })
        });
        entries
    }

    /// Returns what the index says of a launch, or `None` if the bundle does not hold it.
    pub fn entry(&self, id: LaunchId) -> Option<IndexEntry<'_>> {
        self.lookup.find(&self.manifest.index, id)
    }

    /// Reads a launch.
    pub fn launch(&self, id: LaunchId) -> Result<Launch> {
        Ok(self.load(id)?.launch)
    }

    /// Reads a launch, and tells which files held it.
    pub(super) fn load(&self, id: LaunchId) -> Result<Loaded> {
        let loaded = launches::read(&self.manifest, &self.store, &self.cache, id)?;
        self.check_against_index(&loaded.launch, id)
            .map_err(|damage| self.store.error(&loaded.name, damage))?;
        Ok(loaded)
    }

    /// Fails unless the file of `id` held the launch that the index describes. Launches are
    /// selected and reported by the index, so another one would pass under a false name.
    fn check_against_index(
        &self,
        launch: &Launch,
        id: LaunchId,
    ) -> std::result::Result<(), Damage> {
        if launch.id() != id {
            return Err(Damage::OtherLaunch(launch.id()));
        }
        let listed = self.entry(id).ok_or(Damage::Unlisted)?;
        if listed.kernel != launch.kernel || listed.program != launch.program {
            return Err(Damage::OtherKernel {
                held: Box::new([launch.kernel.clone(), launch.program.clone()]),
                listed: Box::new([listed.kernel.into(), listed.program.into()]),
            });
        }
        Ok(())
    }

    /// Returns the names of the launches' files that the index omits, and that are thus no part of
    /// the bundle. A bad merge in version control leaves such files.
    pub fn unlisted(&self) -> Vec<String> {
        let mut names = self.store.names_in(LAUNCHES);
        names.extend(self.store.names_in(BUILDS));
        names.retain(|name| {
            let id = layout::launch_of_file(self.manifest.layout(), name);
            id.is_some_and(|id| self.entry(id).is_none())
        });
        names.sort();
        names
    }

    /// Reads the program that a launch's `program` names.
    pub fn program(&self, key: &str) -> Result<Program> {
        programs::read(&self.store, key)
    }

    /// Reads a chunk into `out`, which must have the chunk's length. `None` stands for zeros.
    ///
    /// The bundle keeps up to 64 MiB of the chunks that took many files to read, so that the next
    /// launch's take few.
    pub fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<()> {
        match id {
            Some(id) => chunks::read(&self.store, &self.recent, id, out)?,
            None => out.fill(0),
        }
        Ok(())
    }

    /// Reads a chunk, and shows `see` any that it is a patch on, and then itself. Those are its
    /// earlier states, so whoever goes back through the launches need not read them. It is left to
    /// the caller to check the hashes.
    #[doc(hidden)]
    pub fn chunk_with_bases(
        &self,
        id: ChunkId,
        out: &mut [u8],
        see: &mut dyn FnMut(ChunkId, &[u8]),
    ) -> Result<()> {
        chunks::assemble_in_view(&self.store, &self.recent, id, out, see)?;
        Ok(())
    }

    /// Reads a chunk without checking its hash, for a caller who checks the bytes in another way.
    #[doc(hidden)]
    pub fn chunk_unverified(&self, id: ChunkId, out: &mut [u8]) -> Result<()> {
        chunks::read_unverified(&self.store, &self.recent, id, out)
    }

    /// Returns the bytes of the bundle's rules, if it has any.
    pub fn rules(&self) -> Result<Option<Vec<u8>>> {
        if !self.store.has(RULES) {
            return Ok(None);
        }
        self.store.read(RULES, limits::JSON_BYTES).map(Some)
    }
}

impl ChunkSource for Bundle {
    fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<()> {
        Bundle::chunk(self, id, out)
    }
}
