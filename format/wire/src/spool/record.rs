//! The records of a volume's journal.

use bincode::{Decode, Encode};
use clreplay_format::launch::{Doubt, Launch, Work};
use clreplay_format::memory::{ChunkId, Contents};
use clreplay_format::program::Program;

/// A number that pairs the start of a launch or a build with its end, within one volume.
pub type Ticket = u64;

/// One entry of a journal. Chunks and programs come before the records that name them.
#[derive(Debug, PartialEq, Encode, Decode)]
pub enum Record {
    /// The words of the fingerprints' key. Unless the capture is of hashes only, the volume names
    /// each chunk by its fingerprint, and this comes before the first.
    Key(Vec<u64>),
    /// A kernel of this name was launched, whether it was selected or not.
    Kernel(String),
    /// A launch was selected under `clreplay list`, which saves none.
    Listed(Listed),
    /// A program, which launches name by `key`.
    Program { key: String, program: Program },
    /// A chunk of memory that is small enough to stand in the journal.
    Chunk { id: ChunkId, bytes: Vec<u8> },
    /// Data file number `file` is complete, and holds these chunks of these lengths, one after
    /// another.
    Data {
        file: u64,
        chunks: Vec<(ChunkId, u32)>,
    },
    /// A kernel or a build is about to start. A later `Began` with the same ticket replaces this.
    Began { ticket: Ticket, launch: Box<Launch> },
    /// The kernel has ended. `after` has the contents of each allocation, and `doubts` those that
    /// arose since `Began`.
    Finished {
        ticket: Ticket,
        after: Vec<Contents>,
        doubts: Vec<Doubt>,
    },
    /// The build failed, or the kernel or the reading of its outputs did. `cause` is the build's
    /// log or a message, and is only ever shown.
    Failed { ticket: Ticket, cause: String },
    /// There is nothing to keep: the build succeeded, or the driver refused the launch.
    Cancelled { ticket: Ticket },
    /// The volume is complete.
    End,
    /// No further record has this ticket. Only a sifted capture says so, since it must decide about
    /// a launch with a gap before the volume ends.
    Closed { ticket: Ticket },
    /// No later record names these chunks, unless they are written again first.
    Forgotten(Vec<ChunkId>),
}

impl Record {
    /// Returns the ticket of the launch or the build that it is about, if it is about one.
    pub(super) fn ticket(&self) -> Option<Ticket> {
        match *self {
            Record::Began { ticket, .. }
            | Record::Finished { ticket, .. }
            | Record::Failed { ticket, .. }
            | Record::Cancelled { ticket }
            | Record::Closed { ticket } => Some(ticket),
            _ => None,
        }
    }
}

/// What `clreplay list` shows of a launch.
#[derive(Debug, PartialEq, Encode, Decode)]
pub struct Listed {
    /// The index of its process.
    pub process: u32,
    /// Its number within the process.
    pub number: u64,
    /// The name of its kernel.
    pub kernel: String,
    /// A key that differs between programs.
    pub program: String,
    /// Its work sizes.
    pub work: Work,
    /// How much memory its arguments cover.
    pub bytes: u64,
}
