//! A mistake of the application's that `--hazards` has found, and what it could not look at.

use bincode::{Decode, Encode};
use clreplay_format::kernel_name;
use std::fmt;
use std::ops::Range;

/// One mistake, with the calls that take part in it.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Hazard {
    pub kind: HazardKind,
    pub certainty: Certainty,
    /// The memory that it concerns, if it concerns any.
    pub memory: Option<HazardMemory>,
    /// The calls, in the order in which the application made them.
    pub parties: Vec<Party>,
}

/// The kinds of mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum HazardKind {
    /// Two commands use the same bytes, one writes them, and nothing orders the two.
    Race,
    /// The host changes or frees memory that a transfer has yet to use.
    HostMemory,
    /// A command uses an object that the application has released.
    Released,
    /// A command uses memory that the host has mapped.
    Mapped,
    /// A command reads memory that nothing has written.
    Unset,
    /// A kernel writes to memory that kernels may only read.
    ReadOnlyWrite,
    /// A kernel writes outside a buffer.
    Overflow,
}

impl HazardKind {
    pub const ALL: [HazardKind; 7] = [
        HazardKind::Race,
        HazardKind::HostMemory,
        HazardKind::Released,
        HazardKind::Mapped,
        HazardKind::Unset,
        HazardKind::ReadOnlyWrite,
        HazardKind::Overflow,
    ];

    /// Returns its name in reports and in `--suppress`. Scripts depend on it.
    pub fn code(self) -> &'static str {
        match self {
            HazardKind::Race => "race",
            HazardKind::HostMemory => "host_memory",
            HazardKind::Released => "released",
            HazardKind::Mapped => "mapped",
            HazardKind::Unset => "unset",
            HazardKind::ReadOnlyWrite => "read_only_write",
            HazardKind::Overflow => "overflow",
        }
    }
}

/// How sure we are of a hazard, or of something that one rests on. The surer is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum Certainty {
    /// A correct application could look the same. It is listed, and sets no status.
    Possible,
    /// The application is at fault.
    Certain,
}

/// The memory that a hazard concerns.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct HazardMemory {
    pub kind: MemoryKind,
    /// The handle of an object, or the address of anything else.
    pub handle: u64,
    /// Its size in bytes.
    pub size: u64,
    /// The bytes in question, counted from its start. Those of an overflow lie outside it.
    pub bytes: Range<i64>,
}

/// What memory is, as the application knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum MemoryKind {
    Buffer,
    Image,
    Svm,
    Usm,
    /// The application's own, which it has given to a transfer.
    Host,
}

impl MemoryKind {
    /// Returns the noun for it in reports, the JSON one included.
    pub fn noun(self) -> &'static str {
        match self {
            MemoryKind::Buffer => "buffer",
            MemoryKind::Image => "image",
            MemoryKind::Svm => "SVM allocation",
            MemoryKind::Usm => "USM allocation",
            MemoryKind::Host => "host memory",
        }
    }
}

/// A call that takes part in a hazard.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Party {
    /// The name of its entry point.
    pub function: String,
    pub action: Action,
    /// The handle of its command's queue.
    pub queue: Option<u64>,
    /// The launch that it makes.
    pub launch: Option<PartyLaunch>,
    /// The number of the last launch before its command, which places a transfer in a long run.
    pub after_launch: Option<u64>,
    /// Where the application made it, and then the callers of that code.
    pub callers: Vec<CodePlace>,
}

/// A launch that takes part in a hazard.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct PartyLaunch {
    /// The kernel's name, as the application spells it.
    pub kernel: String,
    /// Its launch number. A call that only sets an argument has none.
    pub number: Option<u64>,
    /// The index of the argument through which it reaches the memory.
    pub argument: Option<u32>,
    /// The name of that argument. The collector looks in the source for one that is missing.
    pub argument_name: Option<String>,
}

/// What a party does with the memory or the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum Action {
    Creates,
    Reads,
    Writes,
    MayRead,
    MayWrite,
    /// It is given the object, whatever it does with it.
    Uses,
    Maps,
    Releases,
    /// The host has changed the memory by the time of this call.
    FindsChanged,
    /// The host has given the memory back to the system by the time of this call.
    FindsFreed,
}

/// An instruction in an executable or a library. It is shown as `file+offset`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct CodePlace {
    pub file: String,
    /// Its address as the file gives it, which is what `addr2line` takes.
    pub offset: u64,
}

impl fmt::Display for CodePlace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}+{:#x}", self.file, self.offset)
    }
}

/// Something in which a hazard would not have been found. It is listed, and sets no status.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, thiserror::Error)]
pub enum Unwatched {
    /// The application has called this function, whose effects on memory and order we do not know.
    #[error("what {0} does with memory and with the order of commands")]
    Function(String),
    #[error("the order of the commands inside a command buffer")]
    OrderInCommandBuffer,
    #[error("the memory of a command buffer that was changed, or has a command that is not known")]
    CommandBuffer,
    #[error("the contents of pipes, and of images with levels or planes")]
    MemoryForm,
    #[error("the oldest of very many commands that the host had not waited for")]
    OldCommands,
    /// A call of this function had not been waited for when we last looked at its memory.
    #[error("the host memory of a non-blocking {0}, to the transfer's end")]
    HostMemory(String),
    #[error("changes to the target of a non-blocking read, on a device that is no CPU")]
    ReadTarget,
    #[error(
        "writes past the end of memory that cannot be padded, such as a CL_MEM_USE_HOST_PTR buffer"
    )]
    EndWithoutPadding,
    #[error("writes past the end of a sub-buffer, to bytes that something else may write")]
    EndOfSubBuffer,
    /// This kernel's read-only memory is too large to be compared whole in each launch.
    #[error(
        "writes of {} to large read-only memory, in some launches or in a part of it",
        kernel_name::readable(.0)
    )]
    PartOfReadOnly(String),
    #[error("writes to read-only bytes that another command or argument may write")]
    SharedReadOnly,
    #[error("writes past an end or to read-only memory, in a command buffer")]
    WritesInCommandBuffer,
    #[error(
        "writes past an end or to read-only memory, behind very many launches that were held up"
    )]
    WritesOfBacklog,
    #[error(
        "writes past an end or to read-only memory, in launches that had not ended at the exit"
    )]
    WritesAtExit,
    #[error("writes past an end or to read-only memory, once a user event has failed")]
    WritesAfterFailedEvent,
    /// A command of ours has failed, with this error in words.
    #[error("writes past an end or to read-only memory, where {0}")]
    WritesUnread(String),
    /// This kernel has no source, or one that could not be followed.
    #[error("which of its arguments {} reads and writes", kernel_name::readable(.0))]
    KernelCode(String),
    /// This kernel was allowed to reach allocations that are not its arguments.
    #[error("the memory that {} reaches through stored pointers", kernel_name::readable(.0))]
    StoredPointers(String),
}
