//! A launch's inputs in the chain: the recorded ones, with the overlay laid on them.
//!
//! A patch has the bytes that the recording had in its place. Where the recorded inputs have
//! others, something has stored a new value since, and the chain takes that value too.

use super::error::Break;
use super::kept::Kept;
use super::overlay::Overlay;
use super::patch::{Patch, PatchReader};
use crate::flow::{self, Window};
use crate::places::Area;
use clreplay_format::launch::Launch;
use clreplay_format::memory::{CHUNK, ChunkId, Contents};
use std::collections::BTreeMap;
use std::ops::Range;

/// A launch's inputs in the chain.
pub(super) struct Fed {
    pub inputs: Vec<Contents>,
    /// Whether a value in which the chain differed was stored over, with no command to say so.
    pub has_lost_values: bool,
}

/// A part of one chunk of the inputs that a patch lies on.
struct Piece {
    /// Where it lies in the allocation.
    bytes: Range<u64>,
    /// The patch, moved so that its offsets are those of the allocation.
    patch: Patch,
}

/// Returns the inputs of a recorded launch, and adds their new chunks to `kept`. `areas` gives the
/// launch's types, and is asked only if something has stored over a patch.
pub(super) fn feed<'a>(
    launch: &'a Launch,
    overlay: &Overlay,
    kept: &'a mut Kept,
    areas: &'a dyn Fn() -> &'a [Area],
) -> Result<Fed, Break> {
    let mut feeder = Feeder {
        launch,
        kept,
        areas,
        reader: PatchReader::default(),
        has_lost_values: false,
    };
    let mut inputs = launch.inputs();
    for ((allocation, index), pieces) in pieces_by_chunk(launch, overlay) {
        inputs[allocation][index] = feeder.chunk(allocation, index, &pieces)?;
    }
    Ok(Fed {
        inputs,
        has_lost_values: feeder.has_lost_values,
    })
}

/// Returns the pieces of each chunk that has any, by the indices of its allocation and its own.
fn pieces_by_chunk(launch: &Launch, overlay: &Overlay) -> BTreeMap<(usize, usize), Vec<Piece>> {
    let mut by_chunk: BTreeMap<_, Vec<Piece>> = BTreeMap::new();
    for window in Window::all_of(launch) {
        for (offsets, patch) in overlay.within(window.start.object, window.offsets()) {
            let mut start = window.bytes.start + (offsets.start - window.start.offset);
            let end = start + (offsets.end - offsets.start);
            let patch = patch.moved(offsets.start, start);
            while start < end {
                let bytes = start..end.min((start + 1).next_multiple_of(CHUNK as u64));
                let key = (window.allocation, start as usize / CHUNK);
                start = bytes.end;
                let pieces = by_chunk.entry(key).or_default();
                pieces.push(Piece { bytes, patch });
            }
        }
    }
    by_chunk
}

struct Feeder<'a> {
    launch: &'a Launch,
    kept: &'a mut Kept,
    areas: &'a dyn Fn() -> &'a [Area],
    reader: PatchReader,
    has_lost_values: bool,
}

impl Feeder<'_> {
    /// Returns the name of a chunk of the inputs, with these pieces laid on it.
    fn chunk(
        &mut self,
        allocation: usize,
        index: usize,
        pieces: &[Piece],
    ) -> Result<Option<ChunkId>, Break> {
        let recorded = &self.launch.allocations[allocation];
        let (name, whole) = (recorded.before[index], recorded.chunk_range(index));

        // Most often the chunk is one that a launch has left, and its name says it all.
        let is_this_chunk = |Piece { patch, .. }: &Piece| {
            (patch.recorded, patch.origin, patch.length)
                == (name, whole.start, recorded.chunk_len(index))
        };
        let changes_nothing = |piece: &Piece| is_this_chunk(piece) && !piece.patch.differs();
        if pieces.iter().all(changes_nothing) {
            return Ok(name);
        }
        if let [piece] = pieces
            && is_this_chunk(piece)
            && piece.bytes == whole
        {
            return Ok(piece.patch.own);
        }

        let mut input = vec![0; recorded.chunk_len(index)];
        self.kept.chunks().chunk(name, &mut input)?;
        let mut fed = input.clone();
        for piece in pieces {
            let in_chunk = shifted(&piece.bytes, whole.start);
            self.lay(
                allocation,
                piece,
                &input[in_chunk.clone()],
                &mut fed[in_chunk],
            )?;
        }
        if fed == input {
            return Ok(name);
        }
        Ok(self.kept.add(&fed)?)
    }

    /// Lays the chain's bytes of a piece on `fed`, wherever `input` still has the recorded ones.
    fn lay(
        &mut self,
        allocation: usize,
        piece: &Piece,
        input: &[u8],
        fed: &mut [u8],
    ) -> Result<(), Break> {
        let Piece { bytes, patch } = piece;
        let [own, recorded] = self.reader.read(self.kept.chunks(), patch, bytes)?;
        let mut laid = 0;
        let mut lay_up_to = |start: usize, end: usize| {
            // Objects that share an allocation each have a patch on it, so only changes are laid.
            for at in (start..end).filter(|&at| own[at] != recorded[at]) {
                fed[at] = own[at];
            }
        };

        while let Some(same) = first_difference(&input[laid..], &recorded[laid..]) {
            // A store replaces a whole scalar, although some of its bytes may stay the same.
            let changed = bytes.start + (laid + same) as u64;
            let scalar = flow::scalar_at((self.areas)(), allocation, changed);
            if !patch.is_exposed {
                let name = flow::name_of((self.areas)(), allocation, &scalar);
                return Err(Break::Unexplained(name.unwrap_or_default()));
            }
            let stored = scalar.start.max(bytes.start)..scalar.end.min(bytes.end);
            let stored = shifted(&stored, bytes.start);
            self.has_lost_values |= own[stored.clone()] != recorded[stored.clone()];
            lay_up_to(laid, stored.start);
            laid = stored.end;
        }
        lay_up_to(laid, input.len());
        Ok(())
    }
}

/// Returns some bytes, counted from `start`.
fn shifted(bytes: &Range<u64>, start: u64) -> Range<usize> {
    (bytes.start - start) as usize..(bytes.end - start) as usize
}

fn first_difference(one: &[u8], other: &[u8]) -> Option<usize> {
    if one == other {
        return None;
    }
    one.iter().zip(other).position(|(one, other)| one != other)
}
