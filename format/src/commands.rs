//! What happens to memory between launches: the commands that write it, each by object and range.
//!
//! A launch lists the commands that took effect since the launch with the number before its own. So
//! wherever a bundle has consecutive launches, the writer of each byte is known.

use crate::memory::Contents;
use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};

/// One change to the memory of one object.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Command {
    /// The name of the OpenCL function, if a call made the change.
    pub call: Option<String>,
    /// The bytes that it wrote.
    pub target: Extent,
    /// Where their values came from.
    pub change: Change,
    /// Whether nothing ordered it against a launch or another command on those bytes, so that its
    /// place in the list is only the likeliest one.
    pub is_unordered: bool,
}

/// Where the bytes that a command wrote came from.
///
/// `data` holds the bytes of the command's target, row after row, if they were recorded.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Change {
    /// The object was made, and its bytes have no values yet.
    Create,
    /// The host gave them in a call.
    Write { data: Option<Contents> },
    /// The host had them mapped for writing.
    Map { data: Option<Contents> },
    /// They repeat a pattern. For an image it is one pixel.
    Fill { pattern: Vec<u8> },
    /// They are those of `source`, in order.
    Copy { source: Extent },
    /// They were found changed, and no recorded command explains it.
    Unexplained { data: Option<Contents> },
}

impl Change {
    /// Returns the bytes that were written, if the change holds them.
    pub fn data(&self) -> Option<&Contents> {
        match self {
            Change::Write { data } | Change::Map { data } | Change::Unexplained { data } => {
                data.as_ref()
            }
            Change::Create | Change::Fill { .. } | Change::Copy { .. } => None,
        }
    }
}

/// Some bytes of an object: one run of them, a rectangle or a box.
///
/// A command on a view is recorded on the object that holds the memory. An image counts as tightly
/// packed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Extent {
    /// The object's number, as in an allocation's identity.
    pub object: u64,
    /// Where the first run starts in the object.
    pub offset: u64,
    /// The bytes in each run.
    pub size: u64,
    /// How the run repeats to make rows, and then how those repeat to make slices.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub strides: Vec<Stride>,
}

/// One dimension of an [`Extent`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Stride {
    /// How many rows or slices there are.
    pub count: u64,
    /// The distance from the start of one to the start of the next.
    pub pitch: u64,
}

impl Extent {
    /// Returns how many bytes it covers, or `u64::MAX` if there are more.
    pub fn bytes(&self) -> u64 {
        let counts = self.strides.iter().map(|stride| stride.count);
        counts.fold(self.size, u64::saturating_mul)
    }
}
