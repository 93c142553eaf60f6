//! The spool: raw snapshots on their way from the capture library to a sealed bundle.
//!
//! ```text
//! BUNDLE/spool/control           words that every process shares; the sealer holds a lock on it
//!              settings          what the capture was asked for
//!              trigger-N         a selection, from `clreplay trigger`
//!              process-P         words and a description; the process holds a lock on it
//!              volume-P-V/       a journal and its data files
//! ```
//!
//! A volume refers to nothing outside itself, so it can be deleted once sealed, or once `--last` has moved on.
//! Only the release that wrote a spool reads it.

use bincode::{Decode, Encode};
use clreplay_format::launch::{Launch, Work};
use clreplay_format::memory::{ChunkId, Contents};
use clreplay_format::program::Program;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub const FOLDER: &str = "spool";
pub const CONTROL: &str = "control";
pub const SETTINGS: &str = "settings";
pub const JOURNAL: &str = "journal";

/// The control file and each process file start with this many bytes of shared 64-bit words.
pub const WORDS_BYTES: usize = 128;
/// Changes with every change to the records.
pub const VERSION: u64 = 2;

/// The words of the control file.
#[derive(Clone, Copy)]
pub enum Control {
    Version,
    /// How many processes called OpenCL through the library.
    Loaded,
    Triggers,
    /// Bytes written to the spool, and bytes of those that have been sealed.
    Written,
    Sealed,
    /// Set once the bundle has reached its size limit.
    Full,
    /// Selected launches that were dropped because of `Full`.
    Dropped,
    /// Selected launches that could not be written, and the last reason, as an `errno`.
    Lost,
    LostErrno,
    /// Set after a panic in the library.
    Panicked,
    /// Launches that the driver refused.
    Refused,
}

/// The words of a process file.
#[derive(Clone, Copy)]
pub enum Progress {
    Launches,
    /// Set once nothing further can be selected, and all that was selected is in the spool.
    Done,
}

pub fn process_file(spool: &Path, index: u32) -> PathBuf {
    spool.join(format!("process-{index}"))
}

pub fn trigger_file(spool: &Path, index: u64) -> PathBuf {
    spool.join(format!("trigger-{index}"))
}

pub fn volume_folder(spool: &Path, process: u32, index: u32) -> PathBuf {
    spool.join(format!("volume-{process}-{index}"))
}

pub fn data_file(volume: &Path, index: u64) -> PathBuf {
    volume.join(format!("data-{index}"))
}

/// A launch, for `clreplay list`.
#[derive(Debug, PartialEq, Encode, Decode)]
pub struct Listed {
    pub process: u32,
    pub number: u64,
    pub kernel: String,
    pub program: String,
    pub work: Work,
    pub bytes: u64,
}

/// Chunks and programs come before the records that name them.
#[derive(Debug, PartialEq, Encode, Decode)]
pub enum Record {
    /// A kernel of this name was launched, selected or not.
    Kernel(String),
    Listed(Listed),
    Program {
        key: String,
        program: Program,
    },
    Chunk {
        id: ChunkId,
        bytes: Vec<u8>,
    },
    /// A data file is complete, and holds these chunks of these lengths, one after another.
    Data {
        file: u64,
        chunks: Vec<(ChunkId, u32)>,
    },
    /// A kernel or a build is about to start. Tickets pair this with its end.
    Began {
        ticket: u64,
        launch: Box<Launch>,
    },
    /// The contents of each allocation after the kernel, and any further doubts.
    Finished {
        ticket: u64,
        after: Vec<Contents>,
        doubts: Vec<clreplay_format::launch::Doubt>,
    },
    /// The build failed, or the kernel or the reading of its outputs did.
    Failed {
        ticket: u64,
        cause: String,
    },
    /// There is nothing to keep: the build succeeded, or the driver refused the launch.
    Cancelled {
        ticket: u64,
    },
    /// The volume is complete.
    End,
}

const RECORD_BYTES: usize = 1 << 30;
const HEADER: usize = 8;

pub fn encode(value: &impl Encode) -> Vec<u8> {
    bincode::encode_to_vec(value, bincode::config::standard())
        .expect("encoding to memory cannot fail")
}

pub fn decode<T: Decode<()>>(bytes: &[u8]) -> io::Result<T> {
    let decoded = bincode::decode_from_slice(
        bytes,
        bincode::config::standard().with_limit::<RECORD_BYTES>(),
    );
    decoded
        .map(|(value, _)| value)
        .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error.to_string()))
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    (twox_hash::XxHash3_128::oneshot(bytes) as u32).to_le_bytes()
}

/// Appends a record to `out`, after its length and checksum.
pub fn frame(record: &impl Encode, out: &mut Vec<u8>) {
    let body = encode(record);
    out.extend((body.len() as u32).to_le_bytes());
    out.extend(checksum(&body));
    out.extend(body);
}

/// Reads framed records from a file that may still be growing, or whose tail was cut off.
pub struct Frames<R> {
    reader: R,
    buffer: Vec<u8>,
    start: usize,
    /// The bytes of all the records returned so far.
    pub consumed: u64,
}

impl<R: Read> Frames<R> {
    pub fn new(reader: R) -> Self {
        Frames {
            reader,
            buffer: Vec::new(),
            start: 0,
            consumed: 0,
        }
    }

    /// `None` if no whole record is there yet.
    pub fn read<T: Decode<()>>(&mut self) -> io::Result<Option<T>> {
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, "a record is damaged");
        loop {
            if let Some((&[a, b, c, d, ref sum @ ..], rest)) =
                self.buffer[self.start..].split_first_chunk::<HEADER>()
            {
                let length = u32::from_le_bytes([a, b, c, d]) as usize;
                if length > RECORD_BYTES {
                    return Err(damaged());
                }
                if let Some(body) = rest.get(..length) {
                    let record = if checksum(body) == *sum {
                        decode(body)?
                    } else {
                        return Err(damaged());
                    };
                    self.start += HEADER + length;
                    self.consumed += (HEADER + length) as u64;
                    return Ok(Some(record));
                }
            }
            self.buffer.drain(..std::mem::take(&mut self.start));
            if self
                .reader
                .by_ref()
                .take(1 << 18)
                .read_to_end(&mut self.buffer)?
                == 0
            {
                return Ok(None);
            }
        }
    }
}
