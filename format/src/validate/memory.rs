//! The checks that all recorded memory shares: its list of chunks, and its place in an object.

use super::invalid::{InvalidMemory, require};
use crate::limits::ALIGNMENT_BYTES;
use crate::memory::{CHUNK, Contents, Identity};

/// Fails unless `contents` has a chunk for each part of `size` bytes.
pub(super) fn check_contents(contents: &Contents, size: u64) -> Result<(), InvalidMemory> {
    let listed = contents.len();
    let needed = size.div_ceil(CHUNK as u64);
    let fault = InvalidMemory::ChunkCount {
        listed,
        size,
        needed,
    };
    require(listed as u64 == needed, fault)
}

/// Checks the identity of an allocation of `size` bytes.
pub(super) fn check_identity(identity: &Identity, size: u64) -> Result<(), InvalidMemory> {
    let starts_inside = identity.object_size.is_none_or(|end| identity.offset < end);
    let has_end = identity.offset.checked_add(size).is_some();
    require(starts_inside && has_end, InvalidMemory::OutsideObject)?;
    match identity.alignment {
        Some(alignment) if !is_alignment(alignment) => Err(InvalidMemory::Alignment(alignment)),
        _ => Ok(()),
    }
}

pub(super) fn is_alignment(bytes: u64) -> bool {
    bytes.is_power_of_two() && bytes <= ALIGNMENT_BYTES
}
