//! `bundle.json`: the format's number, the application's processes, and the index of launches.

use super::error::{Cause, Damage, Result};
use super::index::{BuildGroup, Index, IndexEntry};
use super::json;
use super::layout::Format;
use super::loss::{Loss, LossCode};
use super::program_types::ProgramTypes;
use super::store::Store;
use crate::launch::Process;
use crate::limits;
use crate::names::MANIFEST;
use serde::{Deserialize, Serialize};

/// The number of the format that this release gives a new bundle.
pub const FORMAT: u64 = 2;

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
    /// The builds, while they are on their way between `index` and a file of format 2.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    builds: Vec<BuildGroup>,
    #[serde(default, skip_serializing_if = "ProgramTypes::is_empty")]
    pub(super) types: ProgramTypes,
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
            builds: Vec::new(),
            types: ProgramTypes::default(),
        }
    }
}

impl Manifest {
    pub(super) fn read(store: &Store) -> Result<Manifest> {
        check_format(store)?;
        let mut manifest: Manifest = json::read(store, MANIFEST)?;
        let builds = std::mem::take(&mut manifest.builds);
        if manifest.layout() == Format::Two {
            if manifest.index.has_builds() {
                return Err(store.error(MANIFEST, Damage::NamelessKernel));
            }
            manifest.index.add_builds(builds);
        }
        if manifest.count() > limits::LAUNCHES {
            return Err(store.error(MANIFEST, Cause::TooManyLaunches));
        }
        manifest.infer_losses();
        Ok(manifest)
    }

    /// Returns its file.
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut stored = self.clone();
        match self.layout() {
            // Its notes tell of the losses.
            Format::One => stored.losses.clear(),
            Format::Two => stored.builds = stored.index.take_builds(),
        }
        json::encode(&stored)
    }

    /// Returns the format of the bundle's other files.
    pub(super) fn layout(&self) -> Format {
        match self.format {
            1 => Format::One,
            _ => Format::Two,
        }
    }

    /// Returns how many launches and builds the bundle holds.
    pub fn count(&self) -> u64 {
        self.index.count()
    }

    /// Returns every launch and build, in order.
    pub fn entries(&self) -> Vec<IndexEntry<'_>> {
        self.index.entries()
    }

    /// Replaces the losses, and with them `incomplete` and their sentences among the notes.
    pub fn set_losses(&mut self, losses: Vec<Loss>) {
        let is_of_loss = |note: &String| {
            let mut all = self.losses.iter().chain(&losses);
            all.any(|loss| loss.text == *note)
        };
        self.notes.retain(|note| !is_of_loss(note));
        self.notes.extend(losses.iter().map(Loss::to_string));
        self.incomplete = !losses.is_empty();
        self.losses = losses;
    }

    /// Gives a manifest that has just been read the losses that it tells of in other ways.
    fn infer_losses(&mut self) {
        if self.losses.is_empty() && self.format == 1 {
            let notes = self.notes.iter();
            self.losses = notes.filter_map(|note| Loss::of_note(note)).collect();
        }
        if self.losses.is_empty() && self.incomplete {
            let unexplained = Loss::new(LossCode::Unknown, "the bundle does not say why");
            self.losses.push(unexplained);
        }
        self.incomplete = !self.losses.is_empty();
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
        1..=FORMAT => return Ok(()),
        0 => Damage::FormatZero.into(),
        found => Cause::NewerFormat {
            found,
            known: FORMAT,
        },
    };
    Err(store.error(MANIFEST, cause))
}
