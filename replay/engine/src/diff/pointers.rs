//! Rewrites the pointers of the second capture's launch to the addresses of the first's.
//!
//! Addresses differ from run to run, so pointers must be compared by where they lead. Bytes that
//! are equal in both launches are left alone: they are numbers that happen to look like addresses.
//! Both launches must have the same layout.

use super::error::DiffError;
use crate::memory::ChunkStore;
use crate::plan::{Move, Relocated, Relocation};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{Allocation, Contents};

/// Returns the relocation from the addresses of `second` to those of `first`, where they differ.
pub(super) fn relocation(first: &Launch, second: &Launch) -> Relocation {
    let allocations = first.allocations.iter().zip(&second.allocations);
    Relocation::new(allocations.filter_map(|(first, second)| {
        let from = second.storage.address()?;
        let to = first.storage.address()?;
        (from != to).then_some(Move {
            from,
            to: Some(to),
            size: second.size,
        })
    }))
}

/// Rewrites the pointers in the by-value arguments of `second`.
pub(super) fn relocate_values(relocation: &Relocation, first: &Launch, second: &mut Launch) {
    for (theirs, own) in first.arguments.iter().zip(&mut second.arguments) {
        if theirs.value != own.value
            && let Value::Bytes { bytes } = &mut own.value
        {
            relocation.in_value(bytes);
        }
    }
}

/// Rewrites the pointers in the inputs and outputs of `second`, and stores the chunks that change.
pub(super) fn relocate_memory(
    relocation: &Relocation,
    first: &Launch,
    second: &mut Launch,
    chunks: &ChunkStore,
) -> Result<(), DiffError> {
    if relocation.is_empty() {
        return Ok(());
    }
    for (theirs, own) in first.allocations.iter().zip(&mut second.allocations) {
        relocate_state(relocation, theirs, &theirs.before, &mut own.before, chunks)?;
        if let (Some(their_after), Some(own_after)) = (&theirs.after, &mut own.after) {
            relocate_state(relocation, theirs, their_after, own_after, chunks)?;
        }
    }
    Ok(())
}

/// Rewrites the chunks of `own` that differ from `theirs`. Both are states of `allocation`.
fn relocate_state(
    relocation: &Relocation,
    allocation: &Allocation,
    theirs: &Contents,
    own: &mut Contents,
    chunks: &ChunkStore,
) -> Result<(), DiffError> {
    let mut bytes = Vec::new();
    for (index, id) in own.iter_mut().enumerate() {
        if *id == theirs[index] {
            continue;
        }
        bytes.resize(allocation.chunk_len(index), 0);
        chunks.chunk(*id, &mut bytes)?;
        if relocation.in_memory(&allocation.storage, &mut bytes) == Relocated::Moved {
            *id = chunks.store(&bytes)?;
        }
    }
    Ok(())
}
