//! The manifest's index, which names the kernel and program of every launch.
//!
//! Launches are selected by the index alone, so choosing one of a million reads one launch's file.

use crate::launch::LaunchId;
use crate::select::Numbers;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// What the index says of one launch.
#[derive(Clone, Copy, Debug)]
pub struct IndexEntry<'a> {
    /// The launch.
    pub id: LaunchId,
    /// The name of its kernel, which is empty for a build.
    pub kernel: &'a str,
    /// The key of its program.
    pub program: &'a str,
}

/// The index as it is stored: the launches, grouped by their kernel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Index {
    groups: Vec<Group>,
}

/// The launches of one kernel of one program in one process.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Group {
    process: u32,
    name: String,
    program: String,
    launches: Numbers,
}

/// The builds of one program in one process. Format 2 lists them apart from the launches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildGroup {
    process: u32,
    program: String,
    builds: Numbers,
}

impl Group {
    fn is_of_builds(&self) -> bool {
        self.name.is_empty()
    }

    fn id(&self, number: u64) -> LaunchId {
        LaunchId {
            process: self.process,
            build: self.is_of_builds(),
            number,
        }
    }

    fn entry(&self, number: u64) -> IndexEntry<'_> {
        IndexEntry {
            id: self.id(number),
            kernel: &self.name,
            program: &self.program,
        }
    }
}

impl Index {
    /// Groups launches. The groups stand in the order of their first launches.
    pub fn new<'a>(entries: impl Iterator<Item = IndexEntry<'a>>) -> Index {
        let mut groups = Vec::new();
        let mut places = HashMap::new();
        for entry in entries {
            let key = (entry.id.process, entry.kernel, entry.program);
            let place = *places.entry(key).or_insert(groups.len());
            if place == groups.len() {
                groups.push(Group {
                    process: entry.id.process,
                    name: entry.kernel.into(),
                    program: entry.program.into(),
                    launches: Numbers::default(),
                });
            }
            groups[place].launches.insert(entry.id.number);
        }
        Index { groups }
    }

    /// Returns whether it lists a build.
    pub fn has_builds(&self) -> bool {
        self.groups.iter().any(Group::is_of_builds)
    }

    /// Takes the builds off it, and returns them.
    pub fn take_builds(&mut self) -> Vec<BuildGroup> {
        let builds = self.groups.extract_if(.., |group| group.is_of_builds());
        let builds = builds.map(|group| BuildGroup {
            process: group.process,
            program: group.program,
            builds: group.launches,
        });
        builds.collect()
    }

    /// Lists these builds too.
    pub fn add_builds(&mut self, builds: Vec<BuildGroup>) {
        self.groups.extend(builds.into_iter().map(|group| Group {
            process: group.process,
            name: String::new(),
            program: group.program,
            launches: group.builds,
        }));
    }

    /// Returns how many launches it lists, or `u64::MAX` if there are more.
    pub fn count(&self) -> u64 {
        self.groups
            .iter()
            .map(|group| group.launches.count())
            .fold(0, u64::saturating_add)
    }

    /// Returns every launch, in order.
    pub fn entries(&self) -> Vec<IndexEntry<'_>> {
        let mut entries = Vec::new();
        for group in &self.groups {
            entries.extend(group.launches.iter().map(|number| group.entry(number)));
        }
        entries.sort_by_key(|entry| entry.id);
        entries
    }
}

/// A table for finding one launch in an [`Index`] by binary search.
pub struct Lookup {
    /// They are sorted, and no two overlap.
    runs: Vec<Run>,
}

/// Consecutive launches of one group.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    first: LaunchId,
    /// The launch that would come after the last.
    end: LaunchId,
    /// The group's place in the index.
    group: usize,
}

impl Lookup {
    /// Makes the table, or fails with a launch that the index lists twice.
    pub fn new(index: &Index) -> Result<Lookup, LaunchId> {
        let mut runs = Vec::new();
        for (place, group) in index.groups.iter().enumerate() {
            runs.extend(group.launches.ranges().map(|numbers| Run {
                first: group.id(numbers.start),
                end: group.id(numbers.end),
                group: place,
            }));
        }
        runs.sort_unstable();
        for [earlier, later] in runs.array_windows() {
            if later.first < earlier.end {
                return Err(later.first);
            }
        }
        Ok(Lookup { runs })
    }

    /// Returns what `index`, from which the table was made, says of a launch.
    pub fn find<'a>(&self, index: &'a Index, id: LaunchId) -> Option<IndexEntry<'a>> {
        let starting_before = self.runs.partition_point(|run| run.first <= id);
        let run = self.runs[..starting_before].last()?;
        let group = index.groups.get(run.group)?;
        (id < run.end).then(|| group.entry(id.number))
    }
}
