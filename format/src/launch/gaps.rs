//! What a capture missed (a [`Gap`]), or may have missed (a [`Doubt`]).
//!
//! A new kind is a variant with its sentence, and the variant's name becomes its code. One that is
//! read from a bundle is `Stored`, or `Recorded` if format 1 kept only its sentence. Nothing may
//! depend on what a sentence says.

#![allow(missing_docs, reason = "each variant's sentence is its documentation")]

use super::coded::Coded;
use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use thiserror::Error;

/// Something that a launch needs, and that the capture could not record. A launch with a gap is
/// never run.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, Error, Serialize, Deserialize, Encode, Decode, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum Gap {
    #[error("argument {index} {cause}")]
    Argument { index: usize, cause: ArgumentGap },
    /// It holds the driver's error.
    #[error("its queue could not be examined: {0}")]
    QueueUnknown(String),
    #[error("its program was made by an extension that clreplay does not know")]
    ProgramUnknown,
    #[error("the driver would not describe its kernel")]
    KernelUnknown,
    #[error("it uses system SVM, whose extent is unknown")]
    SystemSvm,
    #[error("its program uses device-side enqueue")]
    DeviceSideEnqueue,
    /// It holds the driver's error.
    #[error("its inputs could not be read: {0}")]
    InputsUnreadable(String),
    /// It holds the driver's error.
    #[error("its outputs could not be read: {0}")]
    OutputsUnreadable(String),
    #[error("it was launched during exit")]
    LaunchedDuringExit,
    #[error("the application ended before this launch could start")]
    NeverStarted,
    #[error("a user event that it may depend on failed")]
    UserEventFailed,
    #[error("its command buffer spans several queues")]
    CommandBufferSpansQueues,
    #[error("its command buffer was changed by mutable dispatch")]
    CommandBufferMutated,
    #[error("its command buffer was remapped to other queues")]
    CommandBufferRemapped,
    #[error("the commands of its command buffer could not be enqueued one by one")]
    CommandBufferNotUnrolled,
    /// It holds the function's name.
    #[error("its command buffer may have been changed by {0}, which clreplay does not know")]
    CommandBufferUnknownCall(String),
    #[error("its command buffer has a property that clreplay does not know")]
    CommandBufferUnknownProperty,
    /// It holds the driver's error.
    #[error("the driver refused to enqueue its command buffer: {0}")]
    CommandBufferRefused(String),
    /// It holds the function's name.
    #[error("it was launched by {0}, which clreplay does not know")]
    UnknownLaunchCall(String),
    /// A capture of the Intercept Layer lacks its program.
    #[error("it holds no source, SPIR-V or device binary")]
    ImportedWithoutProgram,
    /// A gap that is known only by its sentence.
    #[error("{0}")]
    Recorded(String),
    /// A gap that is known by its code and its sentence.
    #[error("{}", .0.text)]
    Stored(Coded),
}

/// Why an argument's value could not be recorded. Its words follow "argument N".
#[derive(Clone, Debug, PartialEq, Eq, Hash, Error, Encode, Decode, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ArgumentGap {
    #[error("was never set, or was set through an extension that clreplay does not know")]
    Unset,
    #[error("points to system memory (system SVM), whose extent is unknown")]
    SystemSvm,
    #[error("is a queue for device-side enqueue")]
    DeviceQueue,
    #[error("is an object that was released, or made by an extension that clreplay does not know")]
    UnknownObject,
    #[error("is an image that shares memory in a way that only an extension allows")]
    UnknownImageSharing,
    /// It holds the driver's error.
    #[error("could not be examined: {0}")]
    Unexamined(String),
    #[error("is a mipmapped or multisampled image")]
    LayeredImage,
    /// It holds the `cl_channel_order` and the `cl_channel_type`.
    #[error("is an image in a planar, packed or unknown format ({0:#x}, {1:#x})")]
    UnknownImageFormat(u32, u32),
    #[error("is a pipe, whose contents the host cannot read")]
    Pipe,
    /// It holds the `cl_mem_object_type`.
    #[error("is a memory object of the unknown type {0:#x}")]
    UnknownMemoryType(u32),
    /// This and the next two are gaps in a capture of the Intercept Layer.
    #[error("was not saved")]
    NotSaved,
    #[error("was saved both as a value and as NULL")]
    SavedTwice,
    #[error("is a sampler with settings that are not known")]
    UnknownSampler,
}

/// Something that the capture may have missed. A replay that matches disproves it; one that does
/// not is not held against the kernel.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, Error, Serialize, Deserialize, Encode, Decode, IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum Doubt {
    /// A by-value argument holds an address of the application's.
    #[error(
        "argument {argument} holds what may be a pointer to system memory, or an object of an \
         unknown extension"
    )]
    StrayPointer { argument: usize },
    /// `clSetKernelExecInfo` named such a pointer.
    #[error("it was told of a pointer that leads to no live allocation")]
    DanglingIndirectPointer,
    /// It holds the function's name. Only bundles of format 1 have it.
    #[error("the application looked up {0}, an unknown extension that may have set arguments")]
    UnknownArgumentSetter(String),
    /// It holds the name of the first such function.
    #[error(
        "the application called {0}, an unknown extension that may have changed its program, \
         arguments or memory"
    )]
    UnknownCall(String),
    #[error("its program has program-scope variables, of which each of its devices has its own")]
    VariablesAcrossDevices,
    #[error("a program-scope variable may hold a pointer from an earlier launch")]
    PointerInVariable,
    #[error("it uses SVM atomics, through which the host may have changed memory while it ran")]
    SvmAtomics,
    #[error("commands on another queue, or out of order, may have run at the same time")]
    ConcurrentCommands,
    #[error("the application went on from its end before its outputs had been read")]
    OutputsReadLate,
    /// It is never stored: whether it applies depends on which launches a bundle holds.
    #[error(
        "its program has program-scope variables, which a launch that is not in the bundle may \
         have set; capture the earlier launches too"
    )]
    UnknownVariables,
    #[error("the Intercept Layer does not record specialization constants")]
    ImportedWithoutConstants,
    #[error("the Intercept Layer does not record program-scope variables")]
    ImportedWithoutVariables,
    /// The Intercept Layer saves a buffer and an SVM allocation alike.
    #[error(
        "the Intercept Layer does not record whether argument {argument} is SVM that the data \
         points into; it was taken for {}",
        if *taken_for_svm { "SVM" } else { "a buffer" }
    )]
    ImportedMemoryKind {
        argument: usize,
        taken_for_svm: bool,
    },
    /// A doubt that is known only by its sentence.
    #[error("{0}")]
    Recorded(String),
    /// A doubt that is known by its code and its sentence.
    #[error("{}", .0.text)]
    Stored(Coded),
}

impl From<String> for Gap {
    fn from(sentence: String) -> Gap {
        Gap::Recorded(sentence)
    }
}

impl From<Gap> for String {
    fn from(gap: Gap) -> String {
        gap.to_string()
    }
}

impl From<String> for Doubt {
    fn from(sentence: String) -> Doubt {
        Doubt::Recorded(sentence)
    }
}

impl From<Doubt> for String {
    fn from(doubt: Doubt) -> String {
        doubt.to_string()
    }
}
