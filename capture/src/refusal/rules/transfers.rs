//! Reads, writes, copies, fills and maps of consecutive bytes, and what the host may do with memory.

use super::flags;
use crate::refusal::reason::Reason;
use opencl_sys::*;

/// The largest pattern that memory can be filled with, a `long16`.
const LARGEST_PATTERN: u64 = 128;

/// A buffer that a command uses, from an offset on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    pub parameter: &'static str,
    pub offset: u64,
    /// The size of the buffer.
    pub capacity: u64,
    /// The number of the buffer that holds its memory, and where it starts there.
    pub root: u64,
    pub root_offset: u64,
}

/// What the host does with a memory object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostUse {
    Read,
    Write,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TransferReason {
    #[error("the size is 0")]
    Empty,
    #[error("`{0}` is NULL")]
    Null(&'static str),
    #[error(
        "{size} bytes at offset {} end past the {} bytes of `{}`",
        .side.offset, .side.capacity, .side.parameter
    )]
    PastEnd { side: Side, size: u64 },
    #[error("the source and the destination are {distance} bytes apart, and {size} are copied")]
    Overlap { distance: u64, size: u64 },
    #[error("the host may not read memory that was made with {}", flags::words(*.0))]
    HostMayNotRead(u64),
    #[error("the host may not write to memory that was made with {}", flags::words(*.0))]
    HostMayNotWrite(u64),
    #[error("`pattern_size` is {0}, and must be a power of two up to {LARGEST_PATTERN}")]
    PatternSize(u64),
    #[error("the {what} {value} is not a multiple of the pattern's {pattern} bytes")]
    NotWholePatterns {
        what: &'static str,
        value: u64,
        pattern: u64,
    },
    #[error("CL_MAP_WRITE_INVALIDATE_REGION excludes CL_MAP_READ and CL_MAP_WRITE")]
    MapFlags,
    #[error("the memory object is not mapped")]
    NotMapped,
}

impl Reason for TransferReason {
    fn statuses(&self) -> &'static [i32] {
        match self {
            TransferReason::Overlap { .. } => &[CL_MEM_COPY_OVERLAP],
            TransferReason::HostMayNotRead(_) | TransferReason::HostMayNotWrite(_) => {
                &[CL_INVALID_OPERATION]
            }
            _ => &[CL_INVALID_VALUE],
        }
    }
}

/// Checks that `size` bytes lie in a buffer.
pub fn check_range(side: Side, size: u64) -> Option<TransferReason> {
    let is_past_end = side.offset.saturating_add(size) > side.capacity;
    is_past_end.then_some(TransferReason::PastEnd { side, size })
}

/// Checks that a command has bytes to move.
pub fn check_size(size: u64) -> Option<TransferReason> {
    (size == 0).then_some(TransferReason::Empty)
}

/// Checks a pointer that may not be NULL.
pub fn check_pointer(parameter: &'static str, address: u64) -> Option<TransferReason> {
    (address == 0).then_some(TransferReason::Null(parameter))
}

/// Checks that a copy between buffers does not overlap.
pub fn check_copy(source: Side, destination: Side, size: u64) -> Option<TransferReason> {
    if source.root != destination.root {
        return None;
    }
    let start = |side: Side| side.root_offset.saturating_add(side.offset);
    check_distance(start(source), start(destination), size)
}

/// Checks the same for two places in one memory.
pub fn check_distance(source: u64, destination: u64, size: u64) -> Option<TransferReason> {
    let distance = source.abs_diff(destination);
    (distance < size).then_some(TransferReason::Overlap { distance, size })
}

/// Checks that the flags of a memory object let the host use it so.
pub fn check_host_use(host_use: HostUse, flags: u64) -> Option<TransferReason> {
    let (only_other_use, reason): (u64, fn(u64) -> TransferReason) = match host_use {
        HostUse::Read => (CL_MEM_HOST_WRITE_ONLY, TransferReason::HostMayNotRead),
        HostUse::Write => (CL_MEM_HOST_READ_ONLY, TransferReason::HostMayNotWrite),
    };
    let forbidding = flags & (only_other_use | CL_MEM_HOST_NO_ACCESS);
    (forbidding != 0).then(|| reason(forbidding))
}

/// Checks the flags of a mapping against each other, and against those of its memory object.
pub fn check_mapping(map_flags: u64, flags: u64) -> Vec<TransferReason> {
    let mut reasons = Vec::new();
    let invalidates = map_flags & CL_MAP_WRITE_INVALIDATE_REGION != 0;
    if invalidates && map_flags & (CL_MAP_READ | CL_MAP_WRITE) != 0 {
        reasons.push(TransferReason::MapFlags);
    }
    if map_flags & CL_MAP_READ != 0 {
        reasons.extend(check_host_use(HostUse::Read, flags));
    }
    if invalidates || map_flags & CL_MAP_WRITE != 0 {
        reasons.extend(check_host_use(HostUse::Write, flags));
    }
    reasons
}

/// Checks the size of a pattern, and that each of the named `multiples` is one of it.
pub fn check_pattern(pattern: u64, multiples: [(&'static str, u64); 2]) -> Option<TransferReason> {
    if !pattern.is_power_of_two() || pattern > LARGEST_PATTERN {
        return Some(TransferReason::PatternSize(pattern));
    }
    let mut multiples = multiples.into_iter();
    let (what, value) = multiples.find(|(_, value)| !value.is_multiple_of(pattern))?;
    Some(TransferReason::NotWholePatterns {
        what,
        value,
        pattern,
    })
}
