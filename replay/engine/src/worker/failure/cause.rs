//! Everything that can stop a run, and which kind of failure each is.

use super::cl_error::{ClError, code_name};
use super::lack::{Feature, Limit};
use super::stage::Stage;
use crate::worker::device_info::DeviceInfo;
use bincode::{Decode, Encode};
use clreplay_format::kernel_name::readable;
use clreplay_format::launch::{self, Work};
use clreplay_format::text;
use std::fmt;
use std::time::Duration;

/// The broad kinds of failure, from which a verdict is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FailureKind {
    /// No launch at all could have run, since the device is not to be had.
    NothingRuns,
    /// This launch cannot run on this device.
    Unsupported,
    /// The program does not build, though the device seems to have all that it needs.
    BuildFailed,
    /// The kernel, the compiler or the driver crashed.
    Crashed,
    /// The kernel, the compiler or the driver did not finish in time.
    TimedOut,
    /// The bundle is damaged, the launch does not fit the kernel, or a temporary file failed us.
    BadInput,
}

/// What stopped a run.
#[derive(Clone, Debug, PartialEq, thiserror::Error, Encode, Decode)]
pub(crate) enum Cause {
    /// The device gives no context or no queue.
    #[error("the device cannot be opened: {0}")]
    DeviceUnopened(ClError),

    /// No worker could be started in place of one that had died. This holds the message of the
    /// [`StartError`](crate::worker::StartError).
    #[error("{0}")]
    WorkerUnavailable(String),

    /// The worker that replaced a dead one lists other devices.
    #[error("a device has gone since the last crash")]
    DeviceGone,

    /// The device lacks a feature.
    #[error("it needs {feature}, which \"{device}\" lacks")]
    Lacks {
        /// The device's name.
        device: String,
        /// The feature.
        feature: Feature,
    },

    /// The launch exceeds a limit of the device.
    #[error("it needs {}, and \"{device}\" allows {}", limit.needed(), limit.allowed())]
    Exceeds {
        /// The device's name.
        device: String,
        /// The limit.
        limit: Limit,
    },

    /// The program was recorded as a binary for this other device.
    #[error(
        "its program is a binary for {0}, which this driver does not take; capture again with \
         --reject-binaries"
    )]
    ForeignBinary(Box<launch::Device>),

    /// The driver lists the built-in kernels of these names, but their code is not installed.
    #[error("it needs the built-in kernels {0}, which this driver fails to load")]
    BuiltInKernelsUnloadable(String),

    /// The driver refused a request, and nothing that is known of the device says why.
    #[error("{request}: {error}")]
    Refused {
        /// What was asked of it.
        request: Refusal,
        /// Its answer.
        error: ClError,
    },

    /// The capture has no value for the argument with this index.
    #[error("argument {0} was not recorded")]
    UnrecordedArgument(usize),

    /// The compiler or the linker rejected the program.
    #[error("the {step} failed with {}", code_name(*code))]
    Compiler {
        /// Which of the two it was.
        step: BuildStep,
        /// The error code.
        code: i32,
    },

    /// The driver made no program or kernel object.
    #[error("{0}")]
    NotCreated(ClError),

    /// The program was built, and has no kernel of this name.
    #[error("the program has no kernel named {}", readable(.0))]
    NoSuchKernel(String),

    /// The kernel has more or fewer parameters than the launch has arguments.
    #[error(
        "the kernel's signature has changed: it takes {parameters} arguments, and the launch has \
         {arguments}"
    )]
    ArgumentCount {
        /// How many the kernel takes.
        parameters: usize,
        /// How many the launch has.
        arguments: usize,
    },

    /// The worker could not use a file: a chunk, a header or a temporary one. This holds the
    /// message of that error.
    #[error("{0}")]
    Unreadable(String),

    /// Memory could not be copied to the device or back.
    #[error("{0}")]
    CopyFailed(ClError),

    /// The kernel started, and ended with this error code.
    #[error("the kernel ended with {}", code_name(*.0))]
    KernelFailed(i32),

    /// The worker process died.
    #[error("the worker process {how} while {}", during.activity())]
    WorkerEnded {
        /// How it ended.
        how: ProcessEnd,
        /// What it was doing.
        during: Stage,
    },

    /// The worker's answer was not one to the question.
    #[error("the worker's memory was corrupted")]
    WorkerCorrupted,

    /// The worker was silent for too long, and was killed.
    #[error(
        "{} still after {} s; --timeout sets the limit",
        during.activity(),
        after.as_secs_f64()
    )]
    TimedOut {
        /// The timeout.
        after: Duration,
        /// What it was doing.
        during: Stage,
    },
}

impl Cause {
    /// Returns which kind of failure this is.
    pub fn kind(&self) -> FailureKind {
        match self {
            Cause::DeviceUnopened(_) | Cause::WorkerUnavailable(_) | Cause::DeviceGone => {
                FailureKind::NothingRuns
            }
            Cause::Lacks { .. }
            | Cause::Exceeds { .. }
            | Cause::ForeignBinary(_)
            | Cause::BuiltInKernelsUnloadable(_)
            | Cause::Refused { .. }
            | Cause::UnrecordedArgument(_) => FailureKind::Unsupported,
            Cause::Compiler { .. } | Cause::NotCreated(_) | Cause::NoSuchKernel(_) => {
                FailureKind::BuildFailed
            }
            Cause::ArgumentCount { .. } | Cause::Unreadable(_) => FailureKind::BadInput,
            Cause::CopyFailed(_)
            | Cause::KernelFailed(_)
            | Cause::WorkerEnded { .. }
            | Cause::WorkerCorrupted => FailureKind::Crashed,
            Cause::TimedOut { .. } => FailureKind::TimedOut,
        }
    }

    pub(in crate::worker) fn lacks(info: &DeviceInfo, feature: Feature) -> Cause {
        let device = info.device.name.clone();
        Cause::Lacks { device, feature }
    }

    pub(in crate::worker) fn exceeds(info: &DeviceInfo, limit: Limit) -> Cause {
        let device = info.device.name.clone();
        Cause::Exceeds { device, limit }
    }

    pub(in crate::worker) fn refused(request: Refusal, error: ClError) -> Cause {
        Cause::Refused { request, error }
    }

    /// Makes the cause for an error about a file, which can cross to the parent only as text.
    pub(in crate::worker) fn unreadable(error: impl std::error::Error) -> Cause {
        Cause::Unreadable(error.to_string())
    }
}

/// A request that a driver has refused.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) enum Refusal {
    /// To set a specialization constant of a SPIR-V module.
    SpecializationConstant,
    /// To make a program of the built-in kernels of these names.
    BuiltInKernels(String),
    /// To allocate this many bytes.
    Allocation(u64),
    /// To find room for memory when it is first used, which is when many drivers allocate it.
    FirstUse,
    /// To make the buffer or image for the argument with this index.
    ArgumentObject(usize),
    /// To set the argument with this index.
    Argument(usize),
    /// To let the kernel follow the pointers that are stored in its memory.
    StoredPointers,
    /// To enqueue the kernel.
    Launch {
        /// The device's name.
        device: String,
        /// The launch's sizes.
        work: Box<Work>,
    },
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::SpecializationConstant => write!(f, "a specialization constant was refused"),
            Refusal::BuiltInKernels(names) => write!(f, "it needs the built-in kernels {names}"),
            Refusal::Allocation(bytes) => {
                write!(
                    f,
                    "{} of memory cannot be had on this device",
                    text::size(*bytes)
                )
            }
            Refusal::FirstUse => write!(f, "there is too little free memory"),
            Refusal::ArgumentObject(index) => {
                write!(f, "argument {index} cannot be made on this device")
            }
            Refusal::Argument(index) => write!(f, "the driver refused argument {index}"),
            Refusal::StoredPointers => write!(f, "the driver refused pointers stored in memory"),
            Refusal::Launch { device, work } => {
                write!(f, "\"{device}\" refused the launch ({work})")
            }
        }
    }
}

/// One of the two steps from source to a program that runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum BuildStep {
    /// `clBuildProgram` or `clCompileProgram`.
    Build,
    /// `clLinkProgram`.
    Link,
}

impl fmt::Display for BuildStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            BuildStep::Build => "build",
            BuildStep::Link => "link",
        })
    }
}

/// The way in which a process ended.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum ProcessEnd {
    /// It was killed by the signal of this name.
    Killed(String),
    /// It exited with this status.
    Exited(i32),
    /// The operating system does not say.
    Unknown,
}

impl fmt::Display for ProcessEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ProcessEnd::Killed(signal) => write!(f, "was killed by {signal}"),
            ProcessEnd::Exited(status) => write!(f, "exited with status {status}"),
            ProcessEnd::Unknown => write!(f, "ended"),
        }
    }
}
