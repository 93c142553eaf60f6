//! `bundle.json`: the format's number, the application's processes, and the index of launches.

use super::error::{Cause, Damage, Result};
use super::index::{Index, IndexEntry};
use super::json;
use super::losses::Loss;
use super::store::Store;
use crate::launch::Process;
use crate::limits;
use crate::names::MANIFEST;
use serde::{Deserialize, Serialize};

/// The number of the format that this release writes.
pub const FORMAT: u64 = 1;

/// What a bundle says of itself as a whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// The number of the bundle's format.
    pub format: u64,
    /// The release that made the bundle.
    pub tool: String,
    /// The application's command line.
    pub command: Vec<String>,
    /// Whether memory is known by its hashes alone.
    pub hashes_only: bool,
    /// The processes that built a program.
    pub processes: Vec<Process>,
    /// What the capture left out, or what else a reader should know.
    pub notes: Vec<String>,
    /// Whether there are `losses`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    /// The launches that were asked for and are missing. The bundle as a whole is then not judged.
    /// The sentence of each is among the `notes` too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub losses: Vec<Loss>,
    #[serde(rename = "kernels")]
    pub(super) index: Index,
}

impl Default for Manifest {
    fn default() -> Self {
        Manifest {
            format: FORMAT,
            tool: concat!("clreplay ", env!("CARGO_PKG_VERSION")).into(),
            command: Vec::new(),
            hashes_only: false,
            processes: Vec::new(),
            notes: Vec::new(),
            incomplete: false,
            losses: Vec::new(),
            index: Index::default(),
        }
    }
}

impl Manifest {
    pub(super) fn read(store: &Store) -> Result<Manifest> {
        check_format(store)?;
        let mut manifest: Manifest = json::read(store, MANIFEST)?;
        if manifest.count() > limits::LAUNCHES {
            return Err(store.error(MANIFEST, Cause::TooManyLaunches));
        }
        manifest.infer_losses();
        Ok(manifest)
    }

    /// Returns how many launches and builds the bundle holds.
    pub fn count(&self) -> u64 {
        self.index.count()
    }

    /// Returns every launch and build, in order.
    pub fn entries(&self) -> Vec<IndexEntry<'_>> {
        self.index.entries()
    }

    /// Returns the MPI rank of the process with this index, if it had one.
    pub fn rank(&self, process: u32) -> Option<u64> {
        let mut processes = self.processes.iter();
        processes.find(|known| known.index == process)?.rank
    }
}

/// Fails unless this release knows the bundle's format. The number is read by itself, since the
/// rest of a newer manifest may not parse.
fn check_format(store: &Store) -> Result<()> {
    #[derive(Deserialize)]
    struct Version {
        format: u64,
    }

    let version: Version = json::read(store, MANIFEST)?;
    let cause = match version.format {
        FORMAT => return Ok(()),
        0 => Damage::FormatZero.into(),
        found => Cause::NewerFormat {
            found,
            known: FORMAT,
        },
    };
    Err(store.error(MANIFEST, cause))
}
