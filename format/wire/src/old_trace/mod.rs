//! How `clreplay trace` and the library talk: a folder with the launcher's [`Config`], and a ring of [`Record`]s for
//! each process. Both sides come from one executable, so nothing here outlives a run.

pub mod dump;

use bincode::{Decode, Encode};

/// Names the folder. Without it the library traces nothing.
pub const FOLDER: &str = "CLREPLAY_TRACE";
/// The launcher holds a lock on this file for as long as it reads.
pub const CONFIG: &str = "config";

/// A ring's file starts with two counts of bytes, on cache lines of their own: written, and read.
pub const WRITTEN_AT: usize = 0;
pub const READ_AT: usize = 128;
pub const RING_AT: usize = 4096;
pub const RING_BYTES: usize = 4 << 20;

/// Rings are numbered from 0, without holes.
pub fn ring_file(index: usize) -> String {
    format!("ring-{index}")
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Config {
    pub calls: bool,
    pub errors: bool,
    /// Report the log of every build, and not only of those that fail.
    pub build_logs: bool,
    pub device_times: bool,
    /// Time each work size of a kernel apart.
    pub by_size: bool,
    pub leaks: bool,
    /// Absolute paths, as are the next two.
    pub dump_programs: Option<String>,
    pub dump_buffers: Option<BufferDump>,
    pub inject: Option<String>,
    pub build_options: Option<String>,
    pub link_options: Option<String>,
    pub finish_each: bool,
    pub flush_each: bool,
    pub in_order: bool,
    pub null_local_size: bool,
    pub zero_buffers: bool,
    pub reject_binaries: bool,
    pub overrides: Vec<(u32, Answer)>,
    /// Capture only launches between these places among all enqueued commands, both included.
    pub capture_enqueues: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct BufferDump {
    pub folder: String,
    /// The selection, as `Settings::to_lines` writes it.
    pub selection: String,
    pub enqueues: Option<(u64, u64)>,
}

/// What a query of a platform or device is to say.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Answer {
    Text(String),
    /// Each as wide as the driver's own.
    Numbers(Vec<u64>),
}

/// Times are nanoseconds: of the host's monotonic clock, unless they are said to be the device's.
#[derive(Debug, PartialEq, Encode, Decode)]
pub enum Record {
    /// The first in each ring. `entries` are the names of the entry points, which other records give by number.
    Process {
        pid: u32,
        command: Vec<String>,
        entries: Vec<String>,
    },
    /// The process first builds or launches, which gives it its number in a capture.
    Joined {
        number: u32,
    },
    /// The next name for commands; they are numbered from 0.
    Name {
        text: String,
        kernel: bool,
    },
    Queue {
        handle: u64,
        device: String,
    },
    /// A call that is about to be made.
    Enter {
        thread: u32,
        time: u64,
        enqueue: u64,
        call: String,
    },
    /// How the call that the thread entered last has ended.
    Leave {
        thread: u32,
        result: String,
    },
    /// Follows every call.
    Call {
        thread: u32,
        entry: u16,
        start: u64,
        duration: u64,
        failed: bool,
    },
    BuildLog {
        device: String,
        log: String,
    },
    Enqueued(Command),
    /// By the device's clock; all zero where the driver gave no times.
    Ended {
        enqueue: u64,
        queued: u64,
        start: u64,
        end: u64,
    },
    Made {
        handle: u64,
        kind: String,
        bytes: u64,
        call: String,
        caller: String,
    },
    Retained {
        handle: u64,
    },
    Released {
        handle: u64,
    },
    /// A program or a launch was written to this folder.
    Dumped {
        folder: String,
    },
    /// A file was not dumped, since an edited one is in its place.
    Kept {
        file: String,
    },
    /// The driver refused the launch with a folder of this name, so what was said of that does not count.
    Refused {
        folder: String,
    },
    /// A file of the folder to inject from was read.
    Injected {
        file: String,
        changed: bool,
    },
    /// Something that was asked for and not done.
    Problem {
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Command {
    /// Its place among all of the process's enqueue calls.
    pub enqueue: u64,
    /// The number that a capture gives it.
    pub launch: Option<u64>,
    pub name: u32,
    pub thread: u32,
    pub queue: u64,
    pub bytes: u64,
    /// When the call that enqueued it began, and how long it took.
    pub called: u64,
    pub duration: u64,
}

impl Config {
    #[inline]
    pub fn touches_memory(&self) -> bool {
        self.inject.is_some() || self.dump_buffers.is_some()
    }
}

impl Record {
    pub fn append_to(&self, out: &mut Vec<u8>) {
        bincode::encode_into_std_write(self, out, bincode::config::standard())
            .expect("memory takes every write");
    }

    /// Takes the first record off the front, unless it is damaged.
    pub fn take(bytes: &mut &[u8]) -> Option<Record> {
        let config = bincode::config::standard().with_limit::<RING_BYTES>();
        let (record, length) = bincode::decode_from_slice(bytes, config).ok()?;
        *bytes = &bytes[length..];
        Some(record)
    }
}
