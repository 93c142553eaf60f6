//! `bundle.json`: the format version, and the index of launches.

use super::store::Store;
use super::{MANIFEST, Result};
use crate::launch::{LaunchId, Process};
use crate::limits;
use crate::select::Numbers;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const FORMAT: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u64,
    /// The release that made the bundle.
    pub tool: String,
    /// The application's command line.
    pub command: Vec<String>,
    /// Whether memory is known by its hashes alone.
    pub hashes_only: bool,
    pub processes: Vec<Process>,
    /// What the capture left out, or what else a reader should know.
    pub notes: Vec<String>,
    /// Whether launches were lost with no exit status to say so. The bundle as a whole is then not judged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    kernels: Vec<Kernel>,
}

/// The launches of one kernel of one program in one process.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Kernel {
    process: u32,
    name: String,
    program: String,
    launches: Numbers,
}

/// What the index knows of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub id: LaunchId,
    pub kernel: &'a str,
    pub program: &'a str,
}

/// The index as runs of launches, in order: the first, the number after the last, and the place of their kernel.
pub(super) struct Runs(Vec<(LaunchId, u64, usize)>);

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
            kernels: Vec::new(),
        }
    }
}

impl Manifest {
    pub(super) fn read(store: &Store) -> Result<Manifest> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        let refuse = |cause: String| Err(store.error(MANIFEST, cause));
        match store.json::<Version>(MANIFEST)?.format {
            FORMAT => {}
            0 => return refuse("damaged: there is no format 0".into()),
            newer => {
                return refuse(format!(
                    "format {newer} is newer than this clreplay reads ({FORMAT}); upgrade clreplay"
                ));
            }
        }
        let manifest: Manifest = store.json(MANIFEST)?;
        if manifest.count() > limits::LAUNCHES {
            return refuse(format!("it lists more than {} launches", limits::LAUNCHES));
        }
        Ok(manifest)
    }

    pub fn count(&self) -> u64 {
        self.kernels.iter().fold(0, |count, kernel| {
            count.saturating_add(kernel.launches.count())
        })
    }

    pub fn rank(&self, process: u32) -> Option<u64> {
        self.processes
            .iter()
            .find(|known| known.index == process)?
            .rank
    }

    /// Every launch, in order.
    pub fn entries(&self) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        for Kernel {
            process,
            name,
            program,
            launches,
        } in &self.kernels
        {
            let id = |number| LaunchId {
                process: *process,
                build: name.is_empty(),
                number,
            };
            entries.extend(launches.iter().map(|number| Entry {
                id: id(number),
                kernel: name,
                program,
            }));
        }
        entries.sort_by_key(|entry| entry.id);
        entries
    }

    /// Fails with a launch that is listed twice.
    pub(super) fn runs(&self) -> std::result::Result<Runs, LaunchId> {
        let mut runs = Vec::new();
        for (
            place,
            Kernel {
                process,
                name,
                launches,
                ..
            },
        ) in self.kernels.iter().enumerate()
        {
            let id = |number| LaunchId {
                process: *process,
                build: name.is_empty(),
                number,
            };
            runs.extend(
                launches
                    .ranges()
                    .map(|range| (id(range.start), range.end, place)),
            );
        }
        runs.sort_unstable();
        let twice = runs.windows(2).find(|pair| {
            pair[1].0
                < LaunchId {
                    number: pair[0].1,
                    ..pair[0].0
                }
        });
        twice.map(|pair| pair[1].0).map_or(Ok(Runs(runs)), Err)
    }

    /// What the index says of one launch.
    pub(super) fn entry(&self, Runs(runs): &Runs, id: LaunchId) -> Option<Entry<'_>> {
        let &(first, end, place) = runs[..runs.partition_point(|run| run.0 <= id)].last()?;
        let Kernel { name, program, .. } = self.kernels.get(place).filter(|_| {
            id < LaunchId {
                number: end,
                ..first
            }
        })?;
        Some(Entry {
            id,
            kernel: name,
            program,
        })
    }

    /// Replaces the index, given the kernel and program of each launch.
    pub(super) fn index<'a>(
        &mut self,
        launches: impl Iterator<Item = (LaunchId, &'a str, &'a str)>,
    ) {
        let mut places = BTreeMap::new();
        self.kernels.clear();
        for (
            LaunchId {
                process, number, ..
            },
            name,
            program,
        ) in launches
        {
            let place = *places.entry((process, name, program)).or_insert_with(|| {
                self.kernels.push(Kernel {
                    process,
                    name: name.into(),
                    program: program.into(),
                    launches: Numbers::default(),
                });
                self.kernels.len() - 1
            });
            self.kernels[place].launches.insert(number);
        }
    }
}
