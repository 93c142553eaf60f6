//! One kernel launch: what ran, where, and on which arguments.

use crate::image::ImageShape;
use crate::memory::{Allocation, ChunkId, Contents};
use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use std::fmt;

pub use crate::gaps::{ArgumentGap, Doubt, Gap};

/// Names a launch within a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub struct LaunchId {
    pub process: u32,
    /// Builds that were saved without a launch are numbered apart.
    pub build: bool,
    pub number: u64,
}

impl fmt::Display for LaunchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}",
            if self.build { "build" } else { "launch" },
            self.number
        )?;
        if self.process > 0 {
            write!(f, " of process {}", self.process)
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    pub process: u32,
    pub number: u64,
    /// Empty for a build that failed, which has nothing to run.
    pub kernel: String,
    /// How many launches of a kernel of this name came earlier in the process.
    pub occurrence: u64,
    /// The key of the program, in the bundle or spool that holds the launch.
    pub program: String,
    pub device: Device,
    pub work: Work,
    pub arguments: Vec<Argument>,
    pub allocations: Vec<Allocation>,
    /// Whether the kernel was seen to end. Only then is there a reference.
    pub finished: bool,
    /// The launch that last used this program's program-scope variables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<u64>,
    /// What the capture could not record. A launch with a gap is never run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
    /// What the capture may have missed. It explains a mismatch, and a match disproves it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
}

impl Launch {
    pub fn id(&self) -> LaunchId {
        LaunchId {
            process: self.process,
            build: self.kernel.is_empty(),
            number: self.number,
        }
    }

    /// Returns the launch that last used the program's program-scope variables.
    pub fn predecessor(&self) -> Option<LaunchId> {
        self.follows.map(|number| LaunchId {
            number,
            ..self.id()
        })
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

    /// Every chunk that is not all zeros, with its length, as often as it is used.
    pub fn chunks(&self) -> impl Iterator<Item = (ChunkId, usize)> {
        self.allocations.iter().flat_map(|allocation| {
            let sides = std::iter::once(&allocation.before).chain(&allocation.after);
            let chunks = sides.flat_map(|side| side.iter().enumerate());
            chunks.filter_map(|(index, id)| Some(((*id)?, allocation.chunk_len(index))))
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
pub struct Device {
    pub name: String,
    pub platform: String,
    pub driver: String,
    pub version: String,
    pub address_bits: u32,
    pub big_endian: bool,
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.driver.is_empty() {
            true => write!(f, "{}", self.name),
            false => write!(
                f,
                "{} ({}, driver {})",
                self.name, self.platform, self.driver
            ),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Work {
    pub global: Vec<u64>,
    /// `None` where the application let the driver choose.
    pub local: Option<Vec<u64>>,
    pub offset: Option<Vec<u64>>,
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "global {}", sizes(&self.global))?;
        if let Some(local) = &self.local {
            write!(f, ", local {}", sizes(local))?;
        }
        match &self.offset {
            Some(offset) if offset.iter().any(|&n| n > 0) => {
                write!(f, ", offset {}", sizes(offset))
            }
            _ => Ok(()),
        }
    }
}

/// Work sizes as people write them: `16x4x4`.
pub fn sizes(sizes: &[u64]) -> String {
    sizes
        .iter()
        .map(u64::to_string)
        .collect::<Vec<_>>()
        .join("x")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Argument {
    /// Present where the application's own build kept argument information.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    #[serde(flatten)]
    pub value: Value,
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Argument {
            name: None,
            type_name: None,
            value,
        }
    }
}

/// What an argument was set to. Memory arguments are views into the launch's allocations, so aliasing survives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Value {
    /// A scalar, vector or struct.
    Bytes {
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
    Local {
        size: u64,
    },
    /// A NULL buffer. Eight bytes of local memory look the same to the API, and replay the same.
    Null,
    Buffer {
        allocation: usize,
        offset: u64,
        size: u64,
    },
    /// An SVM, USM or device address. The kernel can reach the whole allocation from it.
    Pointer {
        allocation: usize,
        offset: u64,
    },
    /// An image, which is an allocation of its own or lies in a linear one.
    Image {
        allocation: usize,
        offset: u64,
        row_pitch: u64,
        shape: ImageShape,
    },
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
    /// Not recorded; the launch's gaps say why.
    Missing,
}

impl Value {
    /// The allocation that the argument leads to, and the bytes of it that the kernel may use.
    pub fn view(&self, allocations: &[Allocation]) -> Option<(usize, std::ops::Range<u64>)> {
        match *self {
            Value::Buffer {
                allocation,
                offset,
                size,
            } => Some((allocation, offset..offset.saturating_add(size))),
            Value::Pointer { allocation, .. } => {
                Some((allocation, 0..allocations.get(allocation)?.size))
            }
            Value::Image {
                allocation,
                offset,
                row_pitch,
                ref shape,
            } => {
                let size = row_pitch
                    .saturating_mul(shape.rows().saturating_sub(1))
                    .saturating_add(shape.row_bytes());
                Some((allocation, offset..offset.saturating_add(size)))
            }
            Value::Bytes { .. }
            | Value::Local { .. }
            | Value::Null
            | Value::Sampler { .. }
            | Value::Missing => None,
        }
    }
}

/// One of the application's processes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Process {
    /// Counted from 0, in the order in which processes first build a program.
    pub index: u32,
    pub pid: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<u64>,
    pub command: Vec<String>,
}
