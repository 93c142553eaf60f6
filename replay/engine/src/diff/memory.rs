//! Tells which memory differs between two captures.
//!
//! If both hold the memory's bytes, those are compared under the rules. If one was made with
//! `--hashes-only`, only hashes can be compared, and the other's chunks are hashed in the same way.

use super::error::DiffError;
use super::inherited::{self, Separated};
use super::pointers::{self, Rewriter};
use crate::compare::{self, Difference, MemoryState, Screening};
use crate::input::Input;
use crate::memory::{ChunkStore, ScratchSpace};
use crate::plan::{self, arguments_in};
use crate::rules::{Check, Checks};
use clreplay_format::bundle::{self, ChunkSource, Hashes};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{ChunkId, Contents};
use clreplay_format::view::View;
use std::collections::HashSet;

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
    scratch: ScratchSpace,
    /// Whether each capture holds bytes, and not only hashes.
    has_bytes: [bool; 2],
    hashes: Hashes,
    rewriter: Rewriter,
    screening: Screening,
}

impl MemoryComparer {
    pub fn new(inputs: [&Input; 2]) -> Result<MemoryComparer, DiffError> {
        let scratch = ScratchSpace::new()?;
        let manifests = inputs.map(|input| &input.bundle.manifest);
        let hashes_addresses = manifests.iter().any(|it| it.hashes_only && it.format == 1);
        Ok(MemoryComparer {
            chunks: [
                inputs[0].chunks(),
                inputs[1].chunks().with_scratch_in(&scratch),
            ],
            scratch,
            has_bytes: manifests.map(|manifest| !manifest.hashes_only),
            hashes: Hashes::new(!hashes_addresses),
            rewriter: Rewriter::default(),
            screening: Screening::default(),
        })
    }

    /// Returns each capture's chunks, if both hold bytes.
    pub fn stores(&self) -> Option<[&ChunkStore; 2]> {
        (self.has_bytes == [true; 2]).then(|| self.chunks.each_ref())
    }

    /// Changes two launches with the same layout, so that what means the same is equal in both.
    pub fn make_comparable(&mut self, pair: &mut [Launch; 2]) -> Result<(), DiffError> {
        let [first, second] = pair;
        pointers::relocate_values(first, second);
        if self.stores().is_some() {
            return self
                .rewriter
                .relocate_memory(first, second, &self.chunks[1]);
        }
        for side in (0..2).filter(|&side| self.has_bytes[side]) {
            self.hashes.rename(&mut pair[side], &self.chunks[side])?;
        }
        Ok(())
    }

    /// Returns what two launches that have ended wrote differently. `expected` is the first's
    /// outputs.
    pub fn written_changes(
        &self,
        pair: &[Launch; 2],
        expected: &[Contents],
        checks: &Checks,
    ) -> Result<(MemoryChanges, Separated), DiffError> {
        let Some([first, second]) = self.stores() else {
            let separated = inherited::separate(pair, checks, None)?;
            let changes = changed_hashes(&pair[0], [expected, &separated.written], checks);
            return Ok((changes, separated));
        };
        // The chunks that are made for this pair go with this store.
        let stores = [first.clone(), second.with_scratch_in(&self.scratch)];
        let separated = inherited::separate(pair, checks, Some(stores.each_ref()))?;
        let [expected, actual] = in_stores(&stores, [expected, &separated.written]);
        let chunks = &Borrowing {
            own: actual.chunks,
            lender: expected,
        };
        let actual = MemoryState { chunks, ..actual };
        let mut differences = compare::differences(&pair[0], expected, actual, checks)?;
        differences.retain(Difference::is_beyond_tolerance);
        let names = differences.iter().map(|it| it.name.clone()).collect();
        Ok((MemoryChanges { names, differences }, separated))
    }

    /// Returns the names of the memory that differs between a state in the first capture and one in
    /// the second, and reads nothing twice for that. `launch` gives the layout of both.
    pub fn changed_names(
        &mut self,
        launch: &Launch,
        states: [&[Contents]; 2],
        checks: &Checks,
    ) -> Result<Vec<String>, bundle::Error> {
        if self.stores().is_none() {
            return Ok(changed_hashes(launch, states, checks).names);
        }
        let states = in_stores(&self.chunks, states);
        self.screening
            .names_beyond_tolerance(launch, states, checks)
    }

    /// Returns where the memory lies that has one of some such names.
    pub fn views(&self, launch: &Launch, names: &[String], checks: &Checks) -> Vec<(String, View)> {
        let mut views: Vec<(String, View)> = match self.stores() {
            Some([first, _]) => {
                let regions = plan::regions(launch, checks, first).into_iter();
                regions.map(|it| (it.check.name, it.view)).collect()
            }
            None => (launch.allocations.iter().enumerate())
                .map(|(index, allocation)| {
                    let whole = View::linear(None, index, 0..allocation.size);
                    (allocation_name(launch, index, checks), whole)
                })
                .collect(),
        };
        let names: HashSet<&String> = names.iter().collect();
        views.retain(|(name, _)| names.contains(name));
        views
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
