//! The ways in which a launch or a program can contradict itself, or exceed a limit.

use crate::limits::{
    ALL_PATHS_BYTES, ALLOCATION_BYTES, ALLOCATIONS, ARGUMENTS, OPTIONS_BYTES, PATH_BYTES,
    PATH_PARTS, ROW_BYTES, VALUE_BYTES,
};
use thiserror::Error;

/// What is wrong with a launch or a program.
#[derive(Clone, Debug, PartialEq, Error)]
#[non_exhaustive]
pub enum Invalid {
    #[error("the kernel's name is not a name")]
    KernelName,
    #[error("it has more than {ARGUMENTS} arguments")]
    TooManyArguments,
    #[error("it has more than {ALLOCATIONS} allocations")]
    TooManyAllocations,
    #[error("it follows a launch that is not earlier")]
    FollowsLaterLaunch,
    #[error("it names no kernel, yet has a work size, arguments or memory")]
    BuildWithWork,
    #[error("its work size has {0} dimensions")]
    Dimensions(usize),
    #[error("its global size, local size and offset differ in dimensions")]
    DimensionsDiffer,
    #[error("its work size overflows")]
    WorkOverflows,
    #[error("allocation {0} {1}")]
    Allocation(usize, InvalidMemory),
    #[error("argument {0} {1}")]
    Argument(usize, InvalidMemory),

    #[error("its options have more than {OPTIONS_BYTES} bytes")]
    OptionsTooLong,
    #[error("a path has more than {PATH_BYTES} bytes")]
    PathTooLong,
    #[error("a path has more than {PATH_PARTS} parts")]
    PathTooDeep,
    #[error("a path holds a NUL")]
    PathWithNul,
    #[error("its paths have more than {ALL_PATHS_BYTES} bytes together")]
    PathsTooLong,
}

/// What is wrong with an allocation or an argument. Its words follow "allocation N" or
/// "argument N".
#[derive(Clone, Debug, PartialEq, Error)]
#[non_exhaustive]
pub enum InvalidMemory {
    #[error("has {0} bytes; the limit is 1 to {ALLOCATION_BYTES}")]
    AllocationSize(u64),
    #[error("and `finished` disagree on whether there is a reference")]
    ReferenceMismatch,
    #[error("lists {listed} chunks, where {size} bytes need {needed}")]
    ChunkCount {
        listed: usize,
        size: u64,
        needed: u64,
    },
    #[error("is an image of {image_bytes} bytes, not {size}")]
    ImageSizeMismatch { image_bytes: u64, size: u64 },
    #[error("is a buffer image without a buffer")]
    BufferImageWithoutBuffer,
    #[error("has rows of more than {ROW_BYTES} bytes")]
    RowsTooLong,
    #[error("has an impossible address")]
    Address,

    #[error("has pixels of {0} bytes")]
    PixelSize(u64),
    #[error("is an image of an impossible size")]
    ImageSize,
    #[error("has more dimensions than its kind of image")]
    ImageDimensions,

    #[error("names allocation {0}, which does not exist")]
    NoSuchAllocation(usize),
    #[error("has {0} bytes; the limit is 1 to {VALUE_BYTES}")]
    ValueSize(usize),
    #[error("is a buffer inside an image")]
    BufferInImage,
    #[error("is an empty buffer")]
    EmptyBuffer,
    #[error("points into memory that has no address")]
    PointerWithoutAddress,
    #[error("points outside its allocation")]
    PointerOutside,
    #[error("has rows that overlap")]
    RowsOverlap,
    #[error("differs in shape from its image")]
    ShapeMismatch,
    #[error("cannot lie in a buffer")]
    ImageKindInBuffer,
    #[error("is missing, and no gap says why")]
    MissingWithoutGap,
    #[error("ends at byte {end}, outside its allocation of {size} bytes")]
    EndsOutside { end: u64, size: u64 },
}

/// Fails with `fault` unless the condition holds.
pub(super) fn require<E>(condition: bool, fault: E) -> Result<(), E> {
    if condition { Ok(()) } else { Err(fault) }
}
