//! Stores a launch's new chunks as patches on the chunks that they replace.
//!
//! A chunk arrives before the launch that tells where it lies, so it is first stored whole. It is
//! then *fresh*: no other chunk is a patch on it. When a launch that uses it is saved, it gets its
//! one chance to become a patch, and is *settled* from then on. Only settled chunks serve as bases.
//! So patches form no cycle, a chain never grows at its root, and a launch that is dropped leaves
//! no bytes behind in those that are kept.

use super::error::Error;
use super::sketch::Sketch;
use clreplay_format::bundle::Writer;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{Allocation, ChunkId, Contents};
use foldhash::HashMap;
use rayon::prelude::*;
use std::collections::{BTreeMap, VecDeque};

/// Settled chunks are forgotten once there are this many, which bounds the memory that they take.
const MOST_SETTLED: usize = 500_000;
/// How many allocations' chunks are remembered for one place.
const MOST_OCCUPANTS: usize = 256;

/// A chunk whose file has just been written.
pub struct FreshChunk {
    pub id: ChunkId,
    pub sketch: Sketch,
}

/// What is known of a bundle's chunks, to find a base for each new one.
#[derive(Default)]
pub struct Patcher {
    fresh: HashMap<ChunkId, Sketch>,
    settled: HashMap<ChunkId, Sketch>,
    /// The chunk that was last settled at each place of each allocation, the latest first. These
    /// are the likely bases where the host has changed or copied memory between two launches.
    occupants: HashMap<Place, VecDeque<(Owner, ChunkId)>>,
}

/// Where a chunk lies, in whichever allocation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    index: usize,
    length: usize,
}

/// What tells an allocation from the others, from one launch to the next.
#[derive(Clone, Copy, PartialEq)]
struct Owner {
    process: u32,
    /// The number of its object, and its offset there.
    start: Option<(u64, u64)>,
}

/// One state of an allocation.
struct State<'a> {
    process: u32,
    allocation: &'a Allocation,
    contents: &'a Contents,
    /// The allocation's other state, if it has one.
    other: Option<&'a Contents>,
}

/// What is to become of a fresh chunk.
struct Decision {
    place: Place,
    owner: Owner,
    /// The settled chunk that it is like, if there is one.
    base: Option<ChunkId>,
}

impl Patcher {
    /// Takes note of chunks that have just been written.
    pub fn add(&mut self, chunks: Vec<FreshChunk>) {
        for chunk in chunks {
            self.fresh.insert(chunk.id, chunk.sketch);
        }
    }

    /// Settles the fresh chunks of a launch that is about to be saved.
    pub fn settle(&mut self, launch: &Launch, writer: &Writer) -> Result<(), Error> {
        if self.settled.len() > MOST_SETTLED {
            self.settled.clear();
            self.occupants.clear();
        }
        let inputs = launch.allocations.iter().map(|allocation| State {
            process: launch.process,
            allocation,
            contents: &allocation.before,
            other: allocation.after.as_ref(),
        });
        let outputs = inputs.clone().filter_map(State::reversed);
        // The inputs are settled first, so that they can be the bases of the outputs.
        self.settle_states(inputs, writer)?;
        self.settle_states(outputs, writer)
    }

    /// Settles the fresh chunks of some states. All are decided on before any is rewritten, so none
    /// is the base of another, and they can be rewritten on all cores.
    fn settle_states<'a>(
        &mut self,
        states: impl Iterator<Item = State<'a>>,
        writer: &Writer,
    ) -> Result<(), Error> {
        if self.fresh.is_empty() {
            return Ok(());
        }
        let mut decisions = BTreeMap::new();
        for state in states {
            let indices = 0..state.contents.len();
            decisions.extend(indices.filter_map(|index| self.decide(&state, index)));
        }

        let mut patches = Vec::new();
        for (id, decision) in decisions {
            self.note_settled(id, &decision);
            if let Some(base) = decision.base {
                patches.push((id, decision.place.length, base));
            }
        }
        patches
            .into_par_iter()
            .try_for_each(|(id, length, base)| writer.patch_fresh_chunk(id, length, base))?;
        Ok(())
    }

    /// Decides about the chunk at `index` of a state, if it is fresh.
    fn decide(&self, state: &State, index: usize) -> Option<(ChunkId, Decision)> {
        let id = state.contents[index]?;
        let sketch = self.fresh.get(&id)?;
        let length = state.allocation.chunk_len(index);
        let place = Place { index, length };
        let owner = state.owner();
        let counterpart = state.other.and_then(|other| other[index]);
        let base = counterpart
            .filter(|&counterpart| self.may_be_base(counterpart, sketch))
            .or_else(|| self.likeliest_occupant(place, owner, sketch));
        Some((id, Decision { place, owner, base }))
    }

    /// Returns whether it is worth trying to make a chunk with this sketch a patch on `base`.
    fn may_be_base(&self, base: ChunkId, sketch: &Sketch) -> bool {
        match self.settled.get(&base) {
            Some(settled) => settled.distance(sketch).is_some(),
            // One that an earlier sealer stored, or that was forgotten, has no sketch to go by.
            None => !self.fresh.contains_key(&base),
        }
    }

    /// Returns a chunk at this place that is like the sketch: the owner's own, or else the closest.
    fn likeliest_occupant(&self, place: Place, owner: Owner, sketch: &Sketch) -> Option<ChunkId> {
        let occupants = self.occupants.get(&place)?.iter();
        let ranked = occupants.filter_map(|&(other, id)| {
            let distance = self.settled.get(&id)?.distance(sketch)?;
            Some(((other != owner, distance), id))
        });
        let (_, likeliest) = ranked.min_by_key(|&(rank, _)| rank)?;
        Some(likeliest)
    }

    fn note_settled(&mut self, id: ChunkId, decision: &Decision) {
        self.settled.extend(self.fresh.remove_entry(&id));
        let occupants = self.occupants.entry(decision.place).or_default();
        occupants.retain(|&(owner, _)| owner != decision.owner);
        occupants.push_front((decision.owner, id));
        occupants.truncate(MOST_OCCUPANTS);
    }
}

impl<'a> State<'a> {
    /// Returns the allocation's other state, if it has one.
    fn reversed(self) -> Option<State<'a>> {
        Some(State {
            contents: self.other?,
            other: Some(self.contents),
            ..self
        })
    }

    fn owner(&self) -> Owner {
        let identity = self.allocation.identity;
        Owner {
            process: self.process,
            start: identity.map(|identity| (identity.object, identity.offset)),
        }
    }
}
