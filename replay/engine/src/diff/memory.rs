//! Tells which memory differs between two captures.
//!
//! If both hold the memory's bytes, those are compared under the rules. If one was made with
//! `--hashes-only`, only hashes can be compared, and the other's chunks are hashed in the same way.

use super::error::DiffError;
use super::pointers::{self, Rewriter};
use crate::compare::{self, Difference, MemoryState, Screening};
use crate::input::Input;
use crate::memory::ChunkStore;
use crate::plan::arguments_in;
use crate::rules::{Check, Checks};
use clreplay_format::bundle::{self, ChunkSource};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{ChunkId, Contents};
use std::collections::HashMap;

/// The memory that differs between two states by more than the rules allow.
#[derive(Default)]
pub(super) struct MemoryChanges {
    pub names: Vec<String>,
    /// The details. There are none if only hashes were compared.
    pub differences: Vec<Difference>,
}

/// Compares states of a launch's memory, of which each capture has one.
pub(super) struct MemoryComparer {
    /// Each capture's chunks. The second also takes those whose pointers were rewritten.
    chunks: [ChunkStore; 2],
    /// Whether both captures hold bytes, and not only hashes.
    has_bytes: bool,
    /// The fast hash of each stored chunk that has been read, by its name in its bundle.
    fast_hashes: HashMap<ChunkId, ChunkId>,
    rewriter: Rewriter,
    screening: Screening,
}

impl MemoryComparer {
    pub fn new(inputs: [&Input; 2]) -> Result<MemoryComparer, DiffError> {
        Ok(MemoryComparer {
            chunks: [inputs[0].chunks(), inputs[1].chunks().with_scratch()?],
            has_bytes: inputs.iter().all(|it| !it.bundle.manifest.hashes_only),
            fast_hashes: HashMap::new(),
            rewriter: Rewriter::default(),
            screening: Screening::default(),
        })
    }

    /// Changes two launches with the same layout, so that what means the same is equal in both.
    pub fn make_comparable(&mut self, pair: &mut [Launch; 2]) -> Result<(), DiffError> {
        let [first, second] = pair;
        pointers::relocate_values(first, second);
        if self.has_bytes {
            return self
                .rewriter
                .relocate_memory(first, second, &self.chunks[1]);
        }
        for (launch, chunks) in pair.iter_mut().zip(&self.chunks) {
            use_fast_hashes(launch, chunks, &mut self.fast_hashes)?;
        }
        Ok(())
    }

    /// Returns what differs between a state in the first capture and one in the second. `launch`
    /// gives the layout of both. The second state may name chunks of the first.
    pub fn changes(
        &self,
        launch: &Launch,
        states: [&[Contents]; 2],
        checks: &Checks,
    ) -> Result<MemoryChanges, bundle::Error> {
        if !self.has_bytes {
            return Ok(changed_hashes(launch, states, checks));
        }
        let [expected, actual] = in_stores(&self.chunks, states);
        let chunks = &Borrowing {
            own: actual.chunks,
            lender: expected,
        };
        let actual = MemoryState { chunks, ..actual };
        let mut differences = compare::differences(launch, expected, actual, checks)?;
        differences.retain(Difference::is_beyond_tolerance);
        Ok(MemoryChanges {
            names: differences.iter().map(|it| it.name.clone()).collect(),
            differences,
        })
    }

    /// Returns only the names of [`MemoryComparer::changes`], and reads nothing twice for that.
    pub fn changed_names(
        &mut self,
        launch: &Launch,
        states: [&[Contents]; 2],
        checks: &Checks,
    ) -> Result<Vec<String>, bundle::Error> {
        if !self.has_bytes {
            return Ok(changed_hashes(launch, states, checks).names);
        }
        let states = in_stores(&self.chunks, states);
        self.screening
            .names_beyond_tolerance(launch, states, checks)
    }
}

/// The chunks of one capture, and those of a state in the other.
struct Borrowing<'a> {
    own: &'a dyn ChunkSource,
    lender: MemoryState<'a>,
}

impl ChunkSource for Borrowing<'_> {
    fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<(), bundle::Error> {
        if self.lender.contents.iter().any(|it| it.contains(&id)) {
            self.lender.chunks.chunk(id, out)
        } else {
            self.own.chunk(id, out)
        }
    }
}

/// Joins each capture's state to its chunks.
fn in_stores<'a>(stores: &'a [ChunkStore; 2], states: [&'a [Contents]; 2]) -> [MemoryState<'a>; 2] {
    [0, 1].map(|capture| MemoryState {
        chunks: &stores[capture],
        contents: states[capture],
    })
}

/// Names a launch's chunks by their fast hashes, as a capture of hashes does.
fn use_fast_hashes(
    launch: &mut Launch,
    chunks: &dyn ChunkSource,
    fast_hashes: &mut HashMap<ChunkId, ChunkId>,
) -> Result<(), bundle::Error> {
    for (id, length) in launch.chunks() {
        if matches!(id, ChunkId::Sha256(_)) && !fast_hashes.contains_key(&id) {
            let mut bytes = vec![0; length];
            chunks.chunk(Some(id), &mut bytes)?;
            fast_hashes.insert(id, ChunkId::fast(&bytes));
        }
    }
    for allocation in &mut launch.allocations {
        let after = allocation.after.iter_mut().flatten();
        for id in allocation.before.iter_mut().chain(after).flatten() {
            if let Some(fast_hash) = fast_hashes.get(id) {
                *id = *fast_hash;
            }
        }
    }
    Ok(())
}

/// Names the allocations whose hashes differ.
fn changed_hashes(
    launch: &Launch,
    [first, second]: [&[Contents]; 2],
    checks: &[Check],
) -> MemoryChanges {
    let changed = (0..first.len()).filter(|&index| first[index] != second[index]);
    MemoryChanges {
        names: changed
            .map(|index| allocation_name(launch, index, checks))
            .collect(),
        differences: Vec::new(),
    }
}

/// Names an allocation by all the arguments that see it, since a hash does not tell them apart.
fn allocation_name(launch: &Launch, allocation: usize, checks: &[Check]) -> String {
    let names: Vec<&str> = arguments_in(launch, allocation)
        .map(|argument| checks[argument].name.as_str())
        .collect();
    if names.is_empty() {
        return format!("memory{allocation}");
    }
    names.join(" or ")
}
