//! Sets aside the differences that two launches inherited: the values that differed before them,
//! and that neither changed. Those are not their work, and padding that nothing ever set must not
//! make an innocent launch the first to differ.
//!
//! A value counts as a whole, so a float is changed if any of its bytes is. With hashes, only whole
//! chunks can be set aside.

use super::error::DiffError;
use super::ledger::Outcome;
use crate::memory::ChunkStore;
use crate::plan::{self, Lattice, Region};
use crate::rules::{Check, Checks};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{ChunkId, Contents};
use clreplay_format::types::Repeat;
use clreplay_format::view::View;
use rayon::prelude::*;
use std::ops::Range;

// What is known of one byte.
const DIFFERS_AFTER: u8 = 1;
const WAS_CHANGED: u8 = 2;
const DIFFERED_BEFORE: u8 = 4;

/// The outputs of two launches, without what they inherited.
pub(super) struct Separated {
    /// The second launch's outputs, with the first's values for the inherited ones.
    pub written: Vec<Contents>,
    /// Whether some value differs that agreed before.
    pub spreads: bool,
    pub outcomes: Vec<Outcome>,
}

/// The same for one chunk.
struct Piece {
    written: Option<ChunkId>,
    spreads: bool,
    /// The part of the allocation outside which the chunk agrees.
    differing: Range<u64>,
    /// The part outside which the launches wrote nothing that differs.
    at_fault: Range<u64>,
}

/// The names of one chunk, in each capture before the launch and after it.
#[derive(Clone, Copy)]
pub(super) struct States {
    pub before: [Option<ChunkId>; 2],
    pub after: [Option<ChunkId>; 2],
}

impl States {
    /// A launch that did not end counts as having changed nothing.
    pub fn of(pair: &[Launch; 2], allocation: usize, chunk: usize) -> States {
        let both = pair.each_ref().map(|it| &it.allocations[allocation]);
        States {
            before: both.map(|it| it.before[chunk]),
            after: both.map(|it| it.after.as_ref().unwrap_or(&it.before)[chunk]),
        }
    }

    /// Returns whether the names do not tell which differences are inherited.
    fn is_mixed(&self) -> bool {
        let States { before, after } = self;
        before[0] != before[1] && after[0] != after[1] && before != after
    }

    /// Reads the chunk's bytes: before in each capture, and then after in each.
    pub fn read(&self, stores: [&ChunkStore; 2], length: usize) -> Result<[Vec<u8>; 4], DiffError> {
        let mut bytes = [(); 4].map(|()| vec![0; length]);
        let [first_before, second_before, first_after, second_after] = &mut bytes;
        let sides = [(first_before, first_after), (second_before, second_after)];
        for (side, (before, after)) in sides.into_iter().enumerate() {
            stores[side].chunk(self.before[side], before)?;
            if self.after[side] == self.before[side] {
                after.copy_from_slice(before);
            } else {
                stores[side].chunk(self.after[side], after)?;
            }
        }
        Ok(bytes)
    }
}

/// Separates the outputs of two launches that have ended. `stores` hold each capture's chunks if
/// both have bytes, and the second takes those that this makes.
pub(super) fn separate(
    pair: &[Launch; 2],
    checks: &Checks,
    stores: Option<[&ChunkStore; 2]>,
) -> Result<Separated, DiffError> {
    let mut separated = Separated {
        written: Vec::new(),
        spreads: false,
        outcomes: Vec::new(),
    };
    let mut regions = None;
    for (index, allocation) in pair[0].allocations.iter().enumerate() {
        let chunks = 0..allocation.before.len();
        let states: Vec<States> = chunks.map(|chunk| States::of(pair, index, chunk)).collect();
        let stores = stores.filter(|_| states.iter().any(States::is_mixed));
        let values = stores.map_or_else(Values::default, |[first, _]| {
            let regions = regions.get_or_insert_with(|| plan::regions(&pair[0], checks, first));
            Values::of(regions, index)
        });
        let pieces = states.par_iter().enumerate().map(|(chunk, states)| {
            let bytes = allocation.chunk_range(chunk);
            match stores.filter(|_| states.is_mixed()) {
                Some(stores) => Piece::by_values(states, bytes, &values, stores),
                None => Ok(Piece::by_names(states, bytes)),
            }
        });
        separated.add(allocation.size, pieces.collect::<Result<_, _>>()?);
    }
    Ok(separated)
}

impl Separated {
    /// Adds the chunks of the next allocation, which has this size.
    fn add(&mut self, size: u64, pieces: Vec<Piece>) {
        let allocation = self.written.len();
        let mut note = |bytes: Range<u64>, agrees| {
            let outcome = Outcome {
                allocation,
                bytes,
                agrees,
            };
            self.outcomes
                .extend(Some(outcome).filter(|it| !it.bytes.is_empty()));
        };
        let mut agrees_from = 0;
        for piece in pieces.iter().filter(|piece| !piece.differing.is_empty()) {
            note(agrees_from..piece.differing.start, true);
            note(piece.at_fault.clone(), false);
            agrees_from = piece.differing.end;
        }
        note(agrees_from..size, true);
        self.spreads |= pieces.iter().any(|piece| piece.spreads);
        self.written
            .push(pieces.iter().map(|piece| piece.written).collect());
    }
}

impl Piece {
    fn by_names(&States { before, after }: &States, bytes: Range<u64>) -> Piece {
        let differs = after[0] != after[1];
        let is_at_fault = differs && before != after;
        let only_if = |holds| if holds { bytes.clone() } else { 0..0 };
        Piece {
            written: after[usize::from(is_at_fault)],
            spreads: differs && before[0] == before[1],
            differing: only_if(differs),
            at_fault: only_if(is_at_fault),
        }
    }

    fn by_values(
        states: &States,
        bytes: Range<u64>,
        values: &Values,
        stores: [&ChunkStore; 2],
    ) -> Result<Piece, DiffError> {
        let read = states.read(stores, (bytes.end - bytes.start) as usize)?;
        let mut facts = facts_of(&read);
        values.for_each_in(&bytes, |value| share_among(&mut facts[value]));

        let is_at_fault = |fact: u8| fact & DIFFERS_AFTER != 0 && fact & WAS_CHANGED != 0;
        let is_inherited = |fact: u8| fact & DIFFERS_AFTER != 0 && fact & WAS_CHANGED == 0;
        let at_fault = hull(&facts, bytes.start, is_at_fault);
        let written = if at_fault.is_empty() {
            states.after[0]
        } else if !facts.iter().copied().any(is_inherited) {
            states.after[1]
        } else {
            let [_, _, first, mut second] = read;
            for index in (0..facts.len()).filter(|&index| is_inherited(facts[index])) {
                second[index] = first[index];
            }
            stores[1].store(&second)?
        };
        Ok(Piece {
            written,
            spreads: facts.contains(&(DIFFERS_AFTER | WAS_CHANGED)),
            differing: hull(&facts, bytes.start, |fact| fact & DIFFERS_AFTER != 0),
            at_fault,
        })
    }
}

fn facts_of([first_before, second_before, first, second]: &[Vec<u8>; 4]) -> Vec<u8> {
    let fact_of = |index: usize| {
        let is_changed =
            first[index] != first_before[index] || second[index] != second_before[index];
        (u8::from(first[index] != second[index]) * DIFFERS_AFTER)
            | (u8::from(is_changed) * WAS_CHANGED)
            | (u8::from(first_before[index] != second_before[index]) * DIFFERED_BEFORE)
    };
    (0..first.len()).map(fact_of).collect()
}

/// Makes what is known of any byte of a value hold for all of them.
fn share_among(facts: &mut [u8]) {
    facts.fill(facts.iter().fold(0, |all, fact| all | fact));
}

/// Returns the least range that holds the bytes of which something holds. The first is at `start`.
fn hull(facts: &[u8], start: u64, holds: impl Fn(u8) -> bool) -> Range<u64> {
    let first = facts.iter().position(|&fact| holds(fact));
    let last = facts.iter().rposition(|&fact| holds(fact));
    first.zip(last).map_or(0..0, |(first, last)| {
        start + first as u64..start + last as u64 + 1
    })
}

/// Where the values of one allocation lie that have several bytes.
#[derive(Default)]
struct Values {
    /// Numbers, vectors and pointers, each with the size of its scalars.
    lattices: Vec<(Lattice, u64)>,
}

impl Values {
    fn of(regions: &[Region], allocation: usize) -> Values {
        let scalar_size = |check: &Check| check.element.map_or(1, |it| it.scalar.size() as u64);
        let mut lattices = Vec::new();
        for region in regions.iter().filter(|it| it.view.allocation == allocation) {
            let Some(layout) = region.layout() else {
                let size = scalar_size(&region.check);
                lattices.extend(scalars_in(&region.view, size).map(|it| (it, size)));
                continue;
            };
            for run in layout.runs {
                lattices.push((run.values, scalar_size(&layout.fields[run.field].check)));
            }
        }
        lattices.retain(|&(_, scalar_size)| scalar_size > 1);
        Values { lattices }
    }

    /// Calls `visit` with the part of each scalar that lies in a chunk, counted from its start.
    fn for_each_in(&self, chunk: &Range<u64>, mut visit: impl FnMut(Range<usize>)) {
        let in_chunk = |byte: u64| (byte.clamp(chunk.start, chunk.end) - chunk.start) as usize;
        for (lattice, scalar_size) in &self.lattices {
            lattice.for_each_in(chunk, |value| {
                for start in (value..value + lattice.size).step_by(*scalar_size as usize) {
                    visit(in_chunk(start)..in_chunk(start + scalar_size));
                }
            });
        }
    }
}

/// Returns where scalars of one size lie that fill a view, unless it has room for none.
fn scalars_in(view: &View, size: u64) -> Option<Lattice> {
    let dimensions = [(view.rows, view.row_pitch), (view.row_bytes / size, size)];
    let lattice = Lattice {
        offset: view.offset,
        repeats: dimensions
            .map(|(count, stride)| Repeat { count, stride })
            .into(),
        size,
    };
    (lattice.count() > 0).then_some(lattice)
}
