//! What a parameter or a result means. The table gives each one a kind.
//!
//! A kind has four forms, all of one name: a variant of [`Kind`], to look at a row at run time; a
//! type in this module, to ask a call for that argument; its Rust type in [`value`]; and its C type
//! in [`c`].

use super::handle::{
    CommandBufferRef, ContextRef, DeviceRef, EventRef, Handle, KernelRef, MemRef, PlatformRef,
    ProgramRef, QueueRef, SamplerRef,
};
use super::pointers::{self, List, Out, OutList};
use super::word::Value;

/// A kind as a type, as in `call.get::<kind::Queue>()`.
pub trait Meaning {
    const KIND: Kind;
    type Value<'a>: Value;
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident: $type:ty,)*) => {
        /// What a parameter or a result means.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($(#[$doc])* $kind,)*
        }

        $(
            #[allow(dead_code, reason = "only some kinds are ever asked for")]
            pub enum $kind {}

            impl Meaning for $kind {
                const KIND: Kind = Kind::$kind;
                type Value<'a> = $type;
            }
        )*

        /// The Rust type of each kind.
        pub mod value {
            use crate::api::kind::*;
            $(pub type $kind<'a> = $type;)*
        }

        /// The C type of each kind.
        pub mod c {
            use crate::api::kind::value;
            use crate::api::word::Value;

            $(pub type $kind = <value::$kind<'static> as Value>::C;)*
        }
    };
}

kinds! {
    // Results.
    Void: (),
    Status: i32,

    // Numbers.
    Int: i32,
    Uint: u32,
    Ulong: u64,
    Size: usize,
    Bool: u32,
    /// One of OpenCL's named constants.
    Enum: u32,
    /// A value whose meaning differs between the revisions of an extension.
    Word: u64,
    /// How many bytes the call allocates, or its command moves.
    ByteCount: usize,
    WorkDim: u32,
    /// `CL_COMPLETE` and its like, or an error.
    ExecutionStatus: i32,
    MemFlags: u64,
    MapFlags: u64,
    QueueFlags: u64,
    MigrationFlags: u64,
    DeviceType: u64,

    // Objects. As a result, each is one that the call creates.
    Platform: PlatformRef<'a>,
    Device: DeviceRef<'a>,
    Context: ContextRef<'a>,
    Queue: QueueRef<'a>,
    Mem: MemRef<'a>,
    /// A memory object whose regions count in pixels.
    Image: MemRef<'a>,
    Sampler: SamplerRef<'a>,
    Program: ProgramRef<'a>,
    Kernel: KernelRef<'a>,
    Event: EventRef<'a>,
    CommandBuffer: CommandBufferRef<'a>,

    // The application's references. These are bare handles, since the call may end the object.
    /// The object to which the call adds a reference.
    Retained: Handle,
    /// The object from which the call takes a reference.
    Released: Handle,
    /// The address of the allocation that the call frees.
    Freed: Handle,
    /// The addresses that the command frees, unless it is given a callback to do that.
    FreedList: List<'a, Handle>,

    // What a command waits for, and how its end is seen.
    /// Whether the call returns only once its command has ended.
    Blocking: u32,
    WaitCount: u32,
    WaitList: List<'a, EventRef<'a>>,
    EventOut: Out<'a, Handle>,

    // Lists that a call reads.
    Devices: List<'a, DeviceRef<'a>>,
    Queues: List<'a, QueueRef<'a>>,
    Mems: List<'a, MemRef<'a>>,
    Programs: List<'a, ProgramRef<'a>>,
    Events: List<'a, EventRef<'a>>,
    /// SVM pointers, or objects of an extension.
    Addresses: List<'a, Handle>,
    WorkSizes: List<'a, u64>,
    /// A small value, such as a kernel's argument or a pattern to fill with.
    Bytes: List<'a, u8>,
    /// Data that is not worth showing, such as a SPIR-V module.
    Blob: List<'a, u8>,
    /// The addresses of a program's source strings or binaries.
    Parts: List<'a, u64>,
    /// The lengths of those parts.
    PartLengths: List<'a, u64>,
    Texts: List<'a, pointers::Text<'a>>,

    // Other memory that a call reads.
    Text: pointers::Text<'a>,
    Properties: pointers::Properties<'a>,
    /// Three sizes that say where a transfer starts.
    Origin: usize,
    /// Three sizes that say how much a transfer covers.
    Region: usize,
    /// Four 32-bit channels, or for a depth image one float.
    FillColor: usize,
    /// A `cl_buffer_region`.
    BufferRegion: usize,
    ImageFormat: usize,
    ImageDesc: usize,
    /// The memory that a new memory object uses or copies.
    HostPtr: usize,
    /// An address that we never look behind.
    Ptr: usize,

    // Callbacks.
    Callback: usize,
    UserData: usize,

    // A `clGet...Info` query.
    QueryName: u32,
    QuerySize: usize,
    QueryValue: OutList<'a, u8>,
    /// Where the size of a query's answer goes.
    SizeOut: Out<'a, usize>,

    // Other places that a call writes to.
    ErrorOut: Out<'a, i32>,
    /// Where the number of things that the call found or made goes.
    CountOut: Out<'a, u32>,
    FlagsOut: Out<'a, u64>,
    StatusesOut: OutList<'a, i32>,
    /// Where the kernels that the call creates go.
    KernelsOut: OutList<'a, Handle>,
    /// Where the sub-devices that the call creates go.
    DevicesOut: OutList<'a, Handle>,
}

impl Kind {
    /// Returns whether it is a list of handles or addresses that the call reads.
    pub fn is_handle_list(self) -> bool {
        matches!(
            self,
            Kind::FreedList
                | Kind::WaitList
                | Kind::Devices
                | Kind::Queues
                | Kind::Mems
                | Kind::Programs
                | Kind::Events
                | Kind::Addresses
        )
    }
}
