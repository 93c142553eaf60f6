//! What a launch can need that a device does not have: a feature, or a higher limit.

use crate::worker::api_version::ApiVersion;
use bincode::{Decode, Encode};
use clreplay_format::image::ImageShape;
use clreplay_format::launch::{Work, sizes};
use clreplay_format::text::size;
use std::fmt;

/// Something that a device either has or lacks. It displays as the object of "it needs".
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) enum Feature {
    /// The byte order of the capturing device.
    ByteOrder,
    /// Addresses of this many bits, since the launch's memory holds pointers.
    AddressBits(u32),
    /// Variables that keep their values from one launch to the next.
    ProgramScopeVariables,
    /// Memory that a kernel reaches by its address.
    SharedVirtualMemory,
    /// Enough free memory at the moment of the launch.
    FreeMemory,
    /// Images and samplers.
    Images,
    /// Images with the channel order and type of this one.
    ImageFormat(ImageShape),
    /// Images of this width, height and depth.
    ImageSize([u64; 3]),
    /// A global size that is not a multiple of the local size, as in this work.
    NonUniformWorkGroups(Box<Work>),
    /// The functions of this version of OpenCL.
    Api(ApiVersion),
    /// Programs in SPIR-V.
    SpirV,
    /// The type `double`.
    DoublePrecision,
    /// Arithmetic on the type `half`.
    HalfPrecision,
    /// Arguments that are structs with pointers in them.
    PointersInStructs,
    /// The extension of this name.
    Extension(String),
    /// This value of `-cl-std`.
    LanguageVersion(String),
    /// One of these build options, which may change what the program means.
    BuildOption(Vec<String>),
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Feature::ByteOrder => write!(f, "the byte order of the device that it was captured on"),
            Feature::AddressBits(bits) => write!(f, "{bits}-bit addresses"),
            Feature::ProgramScopeVariables => write!(f, "program-scope variables"),
            Feature::SharedVirtualMemory => write!(f, "shared virtual memory"),
            Feature::FreeMemory => write!(f, "more free memory"),
            Feature::Images => write!(f, "images"),
            Feature::ImageFormat(shape) => write!(f, "the image format {}", shape.format_name()),
            Feature::ImageSize(region) => write!(f, "images of {} pixels", sizes(region)),
            Feature::NonUniformWorkGroups(work) => {
                write!(f, "work-groups of unequal size ({work})")
            }
            Feature::Api(version) => version.fmt(f),
            Feature::SpirV => write!(f, "SPIR-V"),
            Feature::DoublePrecision => write!(f, "cl_khr_fp64 (double precision)"),
            Feature::HalfPrecision => write!(f, "cl_khr_fp16 (half precision)"),
            Feature::PointersInStructs => write!(f, "pointers in by-value structs"),
            Feature::Extension(name) => write!(f, "{name}"),
            Feature::LanguageVersion(version) => write!(f, "the language version {version}"),
            Feature::BuildOption(options) => write!(
                f,
                "the build option {} (unless --options leaves that out)",
                options.join(" or ")
            ),
        }
    }
}

/// A limit of a device that a launch exceeds.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) enum Limit {
    /// The size of one allocation.
    Allocation {
        /// The bytes of the launch's largest allocation.
        needed: u64,
        /// The most bytes that the device allows.
        allowed: u64,
    },
    /// The size of all allocations together.
    Memory {
        /// The bytes that the launch needs.
        needed: u64,
        /// The bytes that the device has.
        allowed: u64,
    },
    /// The size of a work-group's local memory.
    LocalMemory {
        /// The bytes that the launch needs.
        needed: u64,
        /// The bytes that the device has.
        allowed: u64,
    },
    /// The size of a work-group, for any kernel.
    WorkGroup {
        /// The launch's local size.
        needed: Vec<u64>,
        /// The most work-items in all.
        allowed: u64,
        /// The most work-items in each dimension.
        allowed_each: Vec<u64>,
    },
    /// The size of a work-group for one kernel, which its use of registers can make smaller.
    KernelWorkGroup {
        /// The work-items in one of the launch's work-groups.
        needed: u64,
        /// The most work-items that the kernel can run with.
        allowed: u64,
    },
}

impl Limit {
    /// Words what the launch needs.
    pub(super) fn needed(&self) -> String {
        match self {
            Limit::Allocation { needed, .. } => format!("an allocation of {}", size(*needed)),
            Limit::Memory { needed, .. } => format!("{} of memory", size(*needed)),
            Limit::LocalMemory { needed, .. } => format!("{} of local memory", size(*needed)),
            Limit::WorkGroup { needed, .. } => format!("a work-group size of {}", sizes(needed)),
            Limit::KernelWorkGroup { needed, .. } => format!("a work-group size of {needed}"),
        }
    }

    /// Words what the device allows.
    pub(super) fn allowed(&self) -> String {
        match self {
            Limit::Allocation { allowed, .. }
            | Limit::Memory { allowed, .. }
            | Limit::LocalMemory { allowed, .. } => size(*allowed),
            Limit::WorkGroup {
                allowed,
                allowed_each,
                ..
            } => {
                format!("{allowed} work-items, within {}", sizes(allowed_each))
            }
            Limit::KernelWorkGroup { allowed, .. } => format!("{allowed} for this kernel"),
        }
    }
}
