//! Reading.
use super::*;
use crate::launch::Launch;
use crate::memory::ChunkId;
use crate::program::Program;
use crate::select::Selection;
use std::path::Path;
/// A folder or zip file, open for reading. Everything read from it is checked.
pub struct Bundle {
    pub(super) store: Store,
    pub manifest: Manifest,
    runs: manifest::Runs,
}

impl Bundle {
    pub fn open(path: &Path) -> Result<Bundle> {
        let store = Store::open(path)?;
        let manifest = Manifest::read(&store)?;
        let runs = manifest
            .runs()
            .map_err(|id| store.error(MANIFEST, format!("damaged: it lists {id} twice")))?;
        Ok(Bundle {
            store,
            manifest,
            runs,
        })
    }

    /// Whether `path` is a whole zip file with no bundle in it.
    pub fn is_other_zip(path: &Path) -> bool {
        Store::open(path).is_err_and(|error| error.cause == store::OTHER_ZIP)
    }

    pub fn path(&self) -> &Path {
        &self.store.path
    }

    /// The selected launches, in order.
    pub fn select(&self, selection: &Selection) -> Vec<Entry<'_>> {
        let mut takes = selection.filter();
        let mut entries = self.manifest.entries();
        entries.retain(|entry| {
            let LaunchId {
                process, number, ..
            } = entry.id;
            takes(
                process,
                self.manifest.rank(process),
                number,
                entry.kernel,
                entry.program,
            )
        });
        entries
    }

    /// Returns what the index says of a launch, or `None` if the bundle does not hold it.
    pub fn entry(&self, id: LaunchId) -> Option<Entry<'_>> {
        self.manifest.entry(&self.runs, id)
    }

    pub fn launch(&self, id: LaunchId) -> Result<Launch> {
        let name = launch_file(id);
        let launch: Launch = self.store.json(&name)?;
        let damaged = |cause: &str| self.store.error(&name, format!("damaged: {cause}"));
        crate::validate::check(&launch).map_err(|cause| damaged(&cause))?;
        if launch.id() != id {
            return Err(damaged(&format!("it holds {}", launch.id())));
        }
        // Launches are selected, and reported, by what the index says of them.
        let listed = self
            .manifest
            .entry(&self.runs, id)
            .ok_or_else(|| damaged(&format!("{MANIFEST} omits it")))?;
        if (listed.kernel, listed.program) != (&launch.kernel, &launch.program) {
            return Err(damaged(&format!(
                "it holds {:?} of the program {:?}, and {MANIFEST} lists {:?} of {:?}",
                launch.kernel, launch.program, listed.kernel, listed.program
            )));
        }
        Ok(launch)
    }

    /// The files of launches that the index omits, and that are thus no part of the bundle.
    pub fn unlisted(&self) -> Vec<String> {
        let mut names = self.store.names_in("launches");
        names.retain(|name| {
            launch_in(name).is_some_and(|id| self.manifest.entry(&self.runs, id).is_none())
        });
        names.sort();
        names
    }

    pub fn program(&self, key: &str) -> Result<Program> {
        programs::read(&self.store, key)
    }

    /// Fills `out`, which has the chunk's length, and checks its hash. `None` stands for zeros.
    pub fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<()> {
        match id {
            Some(id) => chunks::read(&self.store, id, out),
            None => {
                out.fill(0);
                Ok(())
            }
        }
    }

    /// The bytes of the rules file, if there is one.
    pub fn rules(&self) -> Result<Option<Vec<u8>>> {
        self.store
            .has(RULES)
            .then(|| self.store.read(RULES, limits::JSON_BYTES))
            .transpose()
    }
}

impl ChunkSource for Bundle {
    fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<()> {
        Bundle::chunk(self, id, out)
    }
}
