//! What a traced process tells the collector.
//!
//! The library only reports what happens. All counting is left to the collector, so that the
//! application pays little. Times are in nanoseconds, on the host's monotonic clock unless they
//! are said to be the device's.

use super::hazard::{Hazard, Unwatched};
use super::problem::Problem;
use super::ring::RING_BYTES;
use super::step::Step;
use bincode::{Decode, Encode};
use std::fmt;
use std::path::PathBuf;

/// The most that a record holds of one text of the application's or the driver's.
const MAX_TEXT_BYTES: usize = RING_BYTES / 8;

/// One thing that happened in a traced process.
///
/// An *enqueue number* is a call's place among the process's calls that enqueue a command.
#[derive(Debug, PartialEq, Encode, Decode)]
pub enum Record {
    /// The process has begun to be traced. This is the first record of each ring.
    Process {
        pid: u32,
        /// The first word of its command line.
        program: String,
        /// The entry points, which [`Record::Call`] gives by their index here.
        entry_points: Vec<EntryPoint>,
    },
    /// The process has taken its process number, which it does when it first builds or launches.
    Numbered { process: u32 },
    /// The next name for commands. [`Command::name`] counts these records from 0.
    Name(CommandName),
    /// A queue was made on the device of this name.
    Queue { handle: u64, device: String },
    /// A call that goes in the log is about to be made.
    Enter {
        thread: u32,
        time: u64,
        /// How many commands were enqueued before it.
        enqueue: u64,
        call: CallText,
    },
    /// The call that the thread entered last has returned.
    Leave {
        thread: u32,
        result: String,
        refusal: Option<Refusal>,
    },
    /// A call has returned. This is sent for every call, logged or not.
    Call {
        thread: u32,
        entry_point: u16,
        span: Span,
        failed: bool,
    },
    /// The compiler wrote this log for the device of this name.
    BuildLog { device: String, log: String },
    /// The driver has accepted a command that is being timed.
    Enqueued(Command),
    /// The command with this enqueue number has ended.
    Ended { enqueue: u64, times: DeviceTimes },
    /// The application has got its first reference to an object. The handle of an SVM or USM
    /// allocation is its address.
    Made { handle: u64, object: Object },
    /// The application has taken a further reference.
    Retained { handle: u64 },
    /// The application is giving up a reference.
    Released { handle: u64 },
    /// The application has done something in which the collector looks for mistakes.
    Step(Step),
    /// The library has found a mistake of the application's.
    Hazard(Hazard),
    /// The library could not look for hazards in something.
    Unwatched(Unwatched),
    /// Something was dumped or injected.
    File(FileEvent),
    /// Something that was asked for was not done.
    Problem(Problem),
}

/// What the library has done with a dump, or with the folder to inject from.
#[derive(Debug, PartialEq, Encode, Decode)]
pub enum FileEvent {
    /// A build is being dumped to this folder.
    DumpedBuild(PathBuf),
    /// A launch's memory was dumped.
    DumpedLaunch(DumpedLaunch),
    /// This file was not dumped, since an edited one is in its place.
    Kept(PathBuf),
    /// This file, named from the folder to inject from, has replaced what the application gave.
    Injected(PathBuf),
    /// This file, named likewise, is the same as what the application gave.
    Unchanged(PathBuf),
    /// The driver refused the launch whose folder has this name, so nothing that was dumped or
    /// injected for it counts.
    LaunchRefused(PathBuf),
}

/// A launch whose memory was dumped.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub struct DumpedLaunch {
    /// The number of its process.
    pub process: u32,
    /// Its number within that process.
    pub number: u64,
    /// The name of its kernel.
    pub kernel: String,
    /// The folder that it was dumped to.
    pub folder: PathBuf,
}

/// A function of the OpenCL API.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct EntryPoint {
    pub name: String,
    /// Whether it puts a command in a queue.
    pub enqueues: bool,
}

/// A call in words. It is shown as `function(arguments)`.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct CallText {
    pub function: String,
    /// Each argument as `name=value`, with commas between them.
    pub arguments: String,
}

impl fmt::Display for CallText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}({})", self.function, self.arguments)
    }
}

/// A call that the driver has refused.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Refusal {
    pub function: String,
    /// The name of the kernel that it takes, as the application spells it.
    pub kernel: Option<String>,
    /// The number that its launch would have had, and that the next launch gets instead.
    pub launch: Option<u64>,
    /// The limit or the rule that it has broken, in words.
    pub reason: Option<String>,
    /// Where it was made, as `file+offset`. It is empty if that could not be found.
    pub caller: String,
}

/// A stretch of time on the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode)]
pub struct Span {
    pub start: u64,
    pub duration: u64,
}

/// The name under which commands are timed together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub enum CommandName {
    /// The launches of a kernel.
    Kernel {
        /// The kernel's name, as the application spells it.
        function: String,
        /// The global and local size in words, where each size is timed apart.
        work_size: Option<String>,
    },
    /// The commands of any other entry point, which has this name.
    Transfer(String),
}

/// A command that is being timed.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Command {
    /// Its enqueue number.
    pub enqueue: u64,
    /// Its launch number, if it is a launch.
    pub launch: Option<u64>,
    /// The index of its [`Record::Name`].
    pub name: u32,
    /// The thread that enqueued it.
    pub thread: u32,
    /// The handle of its queue.
    pub queue: u64,
    /// How many bytes it moves.
    pub bytes: u64,
    /// The call that enqueued it.
    pub call: Span,
}

/// A command's profiling times, by the device's clock. One that the driver did not give is 0.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub struct DeviceTimes {
    pub queued: u64,
    pub start: u64,
    pub end: u64,
}

/// Something that the application must release, and where it came from.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Object {
    pub kind: ObjectKind,
    /// The size of a memory object or an allocation, and 0 for anything else.
    pub bytes: u64,
    /// The call that made it.
    pub call: CallText,
    /// Where that call was made, as `file+offset`. It is empty if that could not be found.
    pub caller: String,
}

/// The kinds of thing that an application can leak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum ObjectKind {
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
    CommandBuffer,
    SubDevice,
    SvmAllocation,
    UsmAllocation,
}

impl ObjectKind {
    /// Returns the noun for it in reports, the JSON one included.
    pub fn noun(self) -> &'static str {
        match self {
            ObjectKind::Context => "context",
            ObjectKind::Queue => "queue",
            ObjectKind::Memory => "memory object",
            ObjectKind::Sampler => "sampler",
            ObjectKind::Program => "program",
            ObjectKind::Kernel => "kernel",
            ObjectKind::Event => "event",
            ObjectKind::CommandBuffer => "command buffer",
            ObjectKind::SubDevice => "sub-device",
            ObjectKind::SvmAllocation => "SVM allocation",
            ObjectKind::UsmAllocation => "USM allocation",
        }
    }
}

/// Cuts a text of unbounded length down to what a record may hold.
pub fn truncated(mut text: String) -> String {
    let end = text.ceil_char_boundary(MAX_TEXT_BYTES);
    if end < text.len() {
        text.replace_range(end.., " [cut short]");
    }
    text
}
