//! The record of a launch, and the name by which a bundle knows it.

use super::argument::Argument;
use super::gaps::{Doubt, Gap};
use super::origin::Device;
use super::work::Work;
use crate::memory::{Allocation, ChunkId, Contents};
use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The name of a launch within its bundle. Launches sort by process, and then by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub struct LaunchId {
    /// The index of the process that made it.
    pub process: u32,
    /// Whether it is a build that was saved without a launch. Those are numbered apart.
    pub build: bool,
    /// Its number within its process, counted from 0.
    pub number: u64,
}

impl fmt::Display for LaunchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.build { "build" } else { "launch" };
        write!(f, "{noun} {}", self.number)?;
        if self.process > 0 {
            write!(f, " of process {}", self.process)?;
        }
        Ok(())
    }
}

/// Everything that is recorded of one launch, apart from its program and the bytes of its memory.
///
/// A build that failed is recorded in the same form; see [`Launch::is_build`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    /// The index of the process that made it.
    pub process: u32,
    /// Its number within its process, counted from 0.
    pub number: u64,
    /// The name of its kernel, which is empty for a build.
    pub kernel: String,
    /// How many launches of a kernel of this name came earlier in the process.
    pub occurrence: u64,
    /// The key of its program, in the bundle or spool that holds the launch.
    pub program: String,
    /// The device that it ran on.
    pub device: Device,
    /// Its work sizes.
    pub work: Work,
    /// The kernel's arguments, in order.
    pub arguments: Vec<Argument>,
    /// The memory that the kernel could reach, by its arguments or by pointers.
    pub allocations: Vec<Allocation>,
    /// Whether the kernel was seen to end. Only then is there a reference.
    pub finished: bool,
    /// The number of the launch that last used the program's program-scope variables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<u64>,
    /// What the capture could not record. A launch with a gap is never run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
    /// What the capture may have missed. A doubt explains a mismatch, and a match disproves it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
}

impl Launch {
    /// Returns its name within its bundle.
    pub fn id(&self) -> LaunchId {
        LaunchId {
            process: self.process,
            build: self.is_build(),
            number: self.number,
        }
    }

    /// Returns whether this records only a build, which has a program and nothing to run.
    pub fn is_build(&self) -> bool {
        self.kernel.is_empty()
    }

    /// Returns the launch that last used the program's program-scope variables.
    pub fn predecessor(&self) -> Option<LaunchId> {
        self.follows.map(|number| LaunchId {
            number,
            ..self.id()
        })
    }

    /// Returns what each of its allocations held when the kernel started.
    pub fn inputs(&self) -> Vec<Contents> {
        let allocations = self.allocations.iter();
        allocations.map(|it| it.before.clone()).collect()
    }

    /// Returns what the launch left in its allocations when it was recorded, if that is known.
    pub fn reference(&self) -> Option<Vec<Contents>> {
        if !self.finished {
            return None;
        }
        self.allocations
            .iter()
            .map(|allocation| allocation.after.clone())
            .collect()
    }

    /// Makes it a launch whose outputs are not known, as they are not once its inputs have changed.
    pub fn forget_reference(&mut self) {
        self.finished = false;
        for allocation in &mut self.allocations {
            allocation.after = None;
        }
    }

    /// Returns the size of its allocations together.
    pub fn memory_bytes(&self) -> u64 {
        let sizes = self.allocations.iter().map(|allocation| allocation.size);
        sizes.fold(0, u64::saturating_add)
    }

    /// Returns the name and length of every chunk that is not all zeros, as often as it is used.
    pub fn chunks(&self) -> impl Iterator<Item = (ChunkId, usize)> {
        self.allocations.iter().flat_map(|allocation| {
            allocation
                .states()
                .flat_map(|contents| contents.iter().enumerate())
                .filter_map(|(index, id)| id.map(|id| (id, allocation.chunk_len(index))))
        })
    }
}
