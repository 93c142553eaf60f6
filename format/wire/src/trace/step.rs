//! What the library tells of the application's objects, commands and waits, for `--hazards`.
//!
//! The library judges nothing. The steps of a process come in one order, on which the collector
//! relies: a step that gives something up or starts a command is sent before the driver hears of
//! it, and one that says what the host has learnt is sent before the application can act on that.

use super::hazard::{CodePlace, MemoryKind};
use bincode::{Decode, Encode};
use clreplay_format::commands::Extent;
use clreplay_format::launch::Work;
use std::ops::Range;

/// The object of an [`Extent`] in the application's own memory. Its offsets are addresses.
pub const HOST_MEMORY: u64 = u64::MAX;

/// One thing that the application does. A command is named by its enqueue number.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Step {
    /// The next call site. Other steps count these from 0.
    Site(Site),
    /// A part of the encoded recipe of the program with this number.
    ProgramPart {
        program: u32,
        bytes: Vec<u8>,
    },
    /// The next function that kernels are made of. Other steps count these from 0.
    Function(KernelFunction),
    /// A function that we do not know has been called, and may have done anything.
    UnknownCall(String),

    /// The application has got its first reference to an object. The handle of an SVM or USM
    /// allocation is its address.
    Made {
        handle: u64,
        site: u32,
        made: Made,
    },
    Retained {
        handle: u64,
    },
    /// The application is giving up a reference.
    Released {
        handle: u64,
        site: u32,
    },
    /// The application is freeing an allocation. The call may first wait for its commands.
    Freed {
        address: u64,
        site: u32,
        waits: bool,
    },
    /// A query has given the application the handle of an object that another keeps alive.
    HandedOut {
        handle: u64,
    },
    /// The application will hear when a memory object is destroyed, and so that its commands ended.
    DestructorSet {
        handle: u64,
    },
    /// The handle of a live object, or an address, is being made a kernel's argument.
    ArgumentSet {
        kernel: u64,
        index: u32,
        word: u64,
    },
    /// A number that was the handle of an object is being made a kernel's argument.
    StaleArgument {
        site: u32,
        function: u32,
        index: u32,
        word: u64,
    },
    /// A queue has changed to running its commands in order, or out of order.
    QueueChanged {
        queue: u64,
        in_order: bool,
    },

    /// One thing that a command does. These come ahead of the command itself.
    Task {
        command: u64,
        task: Task,
    },
    /// A command is about to be given to the driver.
    Enqueuing(Enqueue),
    /// The driver has accepted a command.
    Accepted {
        command: u64,
        event: Option<u64>,
        /// The address at which it maps memory.
        mapped_at: Option<u64>,
    },
    Refused {
        command: u64,
    },

    /// All the commands of a queue are known to have ended.
    Finished {
        queue: u64,
    },
    /// An event's command is known to have come so far.
    Seen {
        event: u64,
        progress: Progress,
    },
    /// A callback is being registered for an event, under a number of its own.
    CallbackSet {
        callback: u64,
        event: u64,
    },
    /// That callback is about to run.
    CallbackRuns {
        callback: u64,
        progress: Progress,
    },
    /// A user event is being set, to an error or not.
    UserEventSet {
        event: u64,
        fails: bool,
    },

    /// The library has stopped looking at the host memory of a command that does not block.
    HostMemory {
        command: u64,
        /// The call at which it looked last.
        site: u32,
        finding: HostFinding,
    },
}

/// An entry point, and the place from which the application calls it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Site {
    pub function: String,
    pub callers: Vec<CodePlace>,
}

/// The function of a kernel.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct KernelFunction {
    pub name: String,
    /// The number of its program, if that has source.
    pub program: Option<u32>,
    pub parameters: Vec<DeclaredParameter>,
}

/// What the driver says of a parameter, if the build kept that.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct DeclaredParameter {
    pub name: Option<String>,
    /// Whether it is an image, or a pointer to global or constant memory.
    pub is_memory: Option<bool>,
    /// Whether it is declared as memory that is not written.
    pub is_constant: bool,
}

/// What an object is.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Made {
    Queue {
        in_order: bool,
    },
    Memory(MadeMemory),
    Sampler,
    UserEvent,
    /// A kernel, a command buffer, or anything else of which only the lifetime is followed.
    Other,
}

/// A buffer, an image or an allocation.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct MadeMemory {
    pub kind: MemoryKind,
    /// Its bytes, in the object that holds them.
    pub whole: Extent,
    /// Whether it has values from the start, or can get them without a command.
    pub is_set: bool,
    /// Whether the application has promised that kernels only read it.
    pub is_read_only: bool,
    pub sharing: Sharing,
    /// Where the host has it, without mapping it.
    pub host_address: Option<u64>,
}

/// How the host and the commands may share memory.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub enum Sharing {
    /// It belongs to the host while it is mapped, and otherwise to the commands.
    ByMapping,
    /// The host needs no mapping.
    Direct,
    /// They may even use it at the same time, and wait for each other in it.
    Atomic,
}

/// A command, and what orders it.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Enqueue {
    pub number: u64,
    pub site: u32,
    pub queue: u64,
    pub role: Role,
    /// Whether its call returns only once it has ended.
    pub blocks: bool,
    /// The events and the semaphores that it waits for.
    pub waits_for: Vec<u64>,
    /// The semaphores that it signals.
    pub signals: Vec<u64>,
    /// The other objects that its call names.
    pub objects: Vec<u64>,
}

/// How a command orders others, beyond its event and its queue's own order.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub enum Role {
    Plain,
    /// Without a wait list, it waits for all the earlier commands of its queue.
    Marker,
    /// It is a marker that all the later commands of its queue wait for.
    Barrier,
    /// It runs a function of the application's, which may tell the host anything.
    CallsHost,
    /// It runs the commands of a command buffer.
    CommandBuffer,
}

/// One thing that a command does. That of a command buffer may do many.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Task {
    Launch(LaunchTask),
    /// A read, a write, a copy or a fill.
    Transfer {
        source: Option<Side>,
        target: Side,
    },
    Map {
        side: Side,
        reads: bool,
        writes: bool,
    },
    /// It ends the mapping at an address, in the object that holds the memory.
    Unmap {
        object: u64,
        address: u64,
    },
    /// It may read and write any part of a memory object.
    Overwrite {
        handle: u64,
    },
    /// It frees an allocation.
    Free {
        address: u64,
    },
    /// It may use any memory.
    Unknown,
}

/// Some bytes that a command names.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Side {
    /// The buffer or image by which it names them, unless it gives their address.
    pub handle: Option<u64>,
    pub bytes: Extent,
}

/// The launch of a kernel.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct LaunchTask {
    pub function: u32,
    pub number: u64,
    /// The handle of the kernel. A command buffer has none, and keeps the arguments alive itself.
    pub kernel: Option<u64>,
    pub work: Work,
    pub arguments: Vec<Given>,
    /// Whether it may reach allocations through pointers that are no arguments.
    pub reaches_further: bool,
}

/// One argument of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub enum Given {
    /// Up to eight bytes: a number, or the handle of an object.
    Word(u64),
    /// An address, with the object that holds its memory and its offset there, if any does.
    Pointer {
        address: u64,
        place: Option<(u64, u64)>,
    },
    Other,
}

/// How far a command has come.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub enum Progress {
    Started,
    Ended,
}

/// What has become of the host memory of a transfer.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum HostFinding {
    /// Some of the bytes at these addresses are not what they were at the transfer's call.
    Changed(Range<u64>),
    /// These addresses cannot be read any more.
    Freed(Range<u64>),
    /// Nothing so far, but looking any longer would cost too much.
    Lapsed,
}
