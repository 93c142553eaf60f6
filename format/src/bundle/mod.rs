//! Sealed bundles, as `docs/format.md` specifies them.

mod chunks;
mod layout;
mod manifest;
mod programs;
mod store;
mod writer;

pub use manifest::{Entry, FORMAT, Manifest};
pub use writer::{Writer, write_atomically};

use crate::launch::{Launch, LaunchId};
use crate::limits;
use crate::memory::ChunkId;
use crate::program::Program;
use crate::select::Selection;
use serde::de::DeserializeOwned;
use std::fmt;
use std::path::{Path, PathBuf};
use store::Store;

pub const MANIFEST: &str = "bundle.json";
/// Tolerances and expected failures: the one file that people edit.
pub const RULES: &str = "clreplay.toml";
/// Files in this folder stand in for those of the same name outside it, so that many can change in one step.
const PENDING: &str = "pending";

/// What is wrong, and with which file.
#[derive(Clone, Debug)]
pub struct Error {
    pub file: PathBuf,
    pub cause: String,
}

impl Error {
    pub fn new(file: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Error {
            file: file.into(),
            cause: cause.to_string(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file.display(), self.cause)
    }
}

impl std::error::Error for Error {}

pub type Result<T> = std::result::Result<T, Error>;

fn launch_file(id: LaunchId) -> String {
    format!(
        "launches/{}-{}{:06}.json",
        id.process,
        if id.build { "build-" } else { "" },
        id.number
    )
}

/// The launch that a file of this name holds.
fn launch_in(name: &str) -> Option<LaunchId> {
    let (process, rest) = name
        .strip_prefix("launches/")?
        .strip_suffix(".json")?
        .split_once('-')?;
    let number = rest.trim_start_matches("build-");
    let id = LaunchId {
        process: process.parse().ok()?,
        build: number != rest,
        number: number.parse().ok()?,
    };
    (launch_file(id) == name).then_some(id)
}

fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

impl Store {
    fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let bytes = self.read(name, limits::JSON_BYTES)?;
        serde_json::from_slice(without_bom(&bytes))
            .map_err(|error| self.error(name, format!("damaged: {error}")))
    }
}

/// A folder or zip file, open for reading. Everything read from it is checked.
pub struct Bundle {
    store: Store,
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

    pub fn launch(&self, id: LaunchId) -> Result<Launch> {
        let name = launch_file(id);
        let launch: Launch = self.store.json(&name)?;
        let damaged = |cause: &str| self.store.error(&name, format!("damaged: {cause}"));
        limits::check(&launch).map_err(|cause| damaged(&cause))?;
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
