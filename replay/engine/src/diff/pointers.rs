//! Rewrites the pointers of the second capture's launch to the addresses of the first's.
//!
//! Addresses differ from run to run, so pointers must be compared by where they lead. Bytes that
//! are equal in both launches are left alone: they are numbers that happen to look like addresses.
//! Both launches must have the same layout.

use super::error::DiffError;
use crate::memory::ChunkStore;
use crate::plan::{Move, Relocated, Relocation};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::memory::{Allocation, ChunkId, Contents, Storage};
use std::collections::HashMap;

/// Returns the moves from the addresses of `second` to those of `first`, where they differ.
fn moves(first: &Launch, second: &Launch) -> Vec<Move> {
    let allocations = first.allocations.iter().zip(&second.allocations);
    let moves = allocations.filter_map(|(first, second)| {
        let from = second.storage.address()?;
        let to = first.storage.address()?;
        (from != to).then_some(Move {
            from,
            to: Some(to),
            size: second.size,
        })
    });
    moves.collect()
}

/// Rewrites the pointers in the by-value arguments of `second`.
pub(super) fn relocate_values(first: &Launch, second: &mut Launch) {
    let relocation = Relocation::new(moves(first, second));
    for (theirs, own) in first.arguments.iter().zip(&mut second.arguments) {
        if theirs.value != own.value
            && let Value::Bytes { bytes } = &mut own.value
        {
            relocation.in_value(bytes);
        }
    }
}

/// Rewrites the pointers in memory. A chunk that many launches have is rewritten once.
#[derive(Default)]
pub(super) struct Rewriter(HashMap<Vec<Move>, Rewritten>);

/// One relocation, and what it has made of each chunk.
struct Rewritten {
    relocation: Relocation,
    chunks: HashMap<ChunkId, Option<ChunkId>>,
}

impl Rewriter {
    /// Rewrites the pointers in the inputs and outputs of `second`, and stores the chunks that
    /// change.
    pub(super) fn relocate_memory(
        &mut self,
        first: &Launch,
        second: &mut Launch,
        store: &ChunkStore,
    ) -> Result<(), DiffError> {
        let moves = moves(first, second);
        if moves.is_empty() {
            return Ok(());
        }
        let rewritten = self.0.entry(moves).or_insert_with_key(|moves| Rewritten {
            relocation: Relocation::new(moves.iter().copied()),
            chunks: HashMap::new(),
        });
        for (theirs, own) in first.allocations.iter().zip(&mut second.allocations) {
            // Pixels are not taken for pointers, even where a buffer has the same bytes.
            if matches!(theirs.storage, Storage::Image { .. }) {
                continue;
            }
            rewritten.relocate_state(theirs, &theirs.before, &mut own.before, store)?;
            if let (Some(their_after), Some(own_after)) = (&theirs.after, &mut own.after) {
                rewritten.relocate_state(theirs, their_after, own_after, store)?;
            }
        }
        Ok(())
    }
}

impl Rewritten {
    /// Rewrites the chunks of `own` that differ from `theirs`. Both are states of `allocation`.
    fn relocate_state(
        &mut self,
        allocation: &Allocation,
        theirs: &Contents,
        own: &mut Contents,
        store: &ChunkStore,
    ) -> Result<(), DiffError> {
        let mut bytes = Vec::new();
        for (index, slot) in own.iter_mut().enumerate() {
            let Some(id) = slot.filter(|_| *slot != theirs[index]) else {
                continue;
            };
            if let Some(&known) = self.chunks.get(&id) {
                *slot = known;
                continue;
            }
            bytes.resize(allocation.chunk_len(index), 0);
            store.chunk(Some(id), &mut bytes)?;
            if self.relocation.in_memory(&allocation.storage, &mut bytes) == Relocated::Moved {
                *slot = store.store(&bytes)?;
            }
            self.chunks.insert(id, *slot);
        }
        Ok(())
    }
}
