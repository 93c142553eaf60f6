//! The names of the spool's files and folders, which both ends take from here.

use clreplay_format::names;
use std::fs;
use std::path::{Path, PathBuf};

const PROCESS_PREFIX: &str = "process-";
const VOLUME_PREFIX: &str = "volume-";

/// Returns whether a name in a folder called `spool` shows that to be a spool, or what is left of
/// one.
pub fn is_own_name(name: &str) -> bool {
    let process = name.strip_prefix(PROCESS_PREFIX);
    name == names::SPOOL_CONTROL
        || process.is_some_and(|index| index.parse::<u32>().is_ok())
        || parse_volume_name(name).is_some()
}

/// What a tenure is of.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    /// The whole spool.
    Job,
    /// One MPI rank in it.
    Rank(u64),
}

/// Names a volume within a spool. Volumes sort by process, and then in the order of writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VolumeId {
    /// The index of the process that writes it.
    pub process: u32,
    /// How many volumes that process began before this one.
    pub index: u32,
}

/// The folder of a spool.
pub(super) struct SpoolFolder(pub PathBuf);

impl SpoolFolder {
    pub fn of_bundle(bundle: &Path) -> SpoolFolder {
        SpoolFolder(bundle.join(names::SPOOL))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn control(&self) -> PathBuf {
        self.0.join(names::SPOOL_CONTROL)
    }

    pub fn settings(&self) -> PathBuf {
        self.0.join("settings")
    }

    pub fn trigger(&self, index: u64) -> PathBuf {
        self.0.join(format!("trigger-{index}"))
    }

    pub fn process(&self, index: u32) -> PathBuf {
        self.0.join(format!("{PROCESS_PREFIX}{index}"))
    }

    pub fn tenure(&self, subject: Subject, number: usize) -> PathBuf {
        self.0.join(match subject {
            Subject::Job => format!("tenure-{number}"),
            Subject::Rank(rank) => format!("tenure-{number}-of-rank-{rank}"),
        })
    }

    pub fn volume(&self, VolumeId { process, index }: VolumeId) -> VolumeFolder {
        VolumeFolder(self.0.join(format!("{VOLUME_PREFIX}{process}-{index}")))
    }

    /// Lists the volumes that are on disk, in order.
    pub fn volumes(&self) -> Vec<VolumeId> {
        let Ok(entries) = fs::read_dir(&self.0) else {
            return Vec::new();
        };
        let mut volumes: Vec<VolumeId> = entries
            .flatten()
            .filter_map(|entry| parse_volume_name(entry.file_name().to_str()?))
            .collect();
        volumes.sort_unstable();
        volumes
    }
}

fn parse_volume_name(name: &str) -> Option<VolumeId> {
    let (process, index) = name.strip_prefix(VOLUME_PREFIX)?.split_once('-')?;
    Some(VolumeId {
        process: process.parse().ok()?,
        index: index.parse().ok()?,
    })
}

/// The folder of one volume.
pub(super) struct VolumeFolder(PathBuf);

impl VolumeFolder {
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }

    pub fn data(&self, number: u64) -> PathBuf {
        self.0.join(format!("data-{number}"))
    }

    pub fn sealed_log(&self) -> PathBuf {
        self.0.join("sealed")
    }
}
