//! The bytes in which a chunk differs from another of the same length, its *base*.
//!
//! Stored, a patch is a count of *runs*, then two numbers for each run, and then the bytes of all
//! the runs. The first number says how many bytes to leave as they are, and the second how many to
//! replace. Each number is a little-endian 32-bit word.

use crate::bundle::error::Damage;
use std::ops::Range;

const NUMBER_BYTES: usize = size_of::<u32>();
/// What a run takes, besides its bytes.
const RUN_BYTES: usize = 2 * NUMBER_BYTES;
/// Chunks are compared in units of this many bytes. To skip a shorter stretch would cost more than
/// to store it.
const UNIT_BYTES: usize = RUN_BYTES;
/// Equal stretches are skipped in blocks of this many bytes, which is far quicker than in units.
const BLOCK_BYTES: usize = 512;

/// Some runs of a chunk, with their new bytes.
#[derive(Debug, Default, PartialEq)]
pub struct Patch {
    /// They are in order, and do not overlap.
    runs: Vec<Range<usize>>,
    /// The bytes of all the runs, one after another.
    bytes: Vec<u8>,
}

impl Patch {
    /// Returns the patch that turns `base` into `chunk`, which has the same length, or `None` if it
    /// would take more than `most_bytes`.
    pub fn between(base: &[u8], chunk: &[u8], most_bytes: usize) -> Option<Patch> {
        let mut patch = Patch::default();
        for (block_start, old_block, new_block) in differing_pieces(base, chunk, BLOCK_BYTES) {
            for (start, _, new_unit) in differing_pieces(old_block, new_block, UNIT_BYTES) {
                patch.replace(block_start + start, new_unit);
            }
            if patch.stored_bytes() > most_bytes {
                return None;
            }
        }
        Some(patch)
    }

    /// Adds bytes that lie behind all the runs so far.
    fn replace(&mut self, start: usize, bytes: &[u8]) {
        let end = start + bytes.len();
        match self.runs.last_mut() {
            Some(last) if last.end == start => last.end = end,
            _ => self.runs.push(start..end),
        }
        self.bytes.extend_from_slice(bytes);
    }

    /// Turns the base into the chunk.
    pub fn apply(&self, base: &mut [u8]) {
        let mut unused = &self.bytes[..];
        for run in &self.runs {
            let (bytes, rest) = unused.split_at(run.len());
            base[run.clone()].copy_from_slice(bytes);
            unused = rest;
        }
    }

    /// Returns the length of what [`Patch::to_stored`] gives.
    pub fn stored_bytes(&self) -> usize {
        NUMBER_BYTES + self.runs.len() * RUN_BYTES + self.bytes.len()
    }

    /// Returns the patch as it is stored, before compression.
    pub fn to_stored(&self) -> Vec<u8> {
        let mut stored = Vec::with_capacity(self.stored_bytes());
        let mut write_number = |number: usize| stored.extend((number as u32).to_le_bytes());
        write_number(self.runs.len());
        let mut position = 0;
        for run in &self.runs {
            write_number(run.start - position);
            write_number(run.len());
            position = run.end;
        }
        stored.extend_from_slice(&self.bytes);
        stored
    }

    /// Reads a stored patch, and checks that it can be applied to a base of `chunk_length` bytes.
    pub fn from_stored(mut stored: &[u8], chunk_length: usize) -> Result<Patch, Damage> {
        let count = take_number(&mut stored)?;
        let mut runs = Vec::new();
        let mut position: usize = 0;
        for _ in 0..count {
            let start = position.saturating_add(take_number(&mut stored)?);
            let end = start.saturating_add(take_number(&mut stored)?);
            if end > chunk_length {
                return Err(Damage::PatchOutside { end, chunk_length });
            }
            runs.push(start..end);
            position = end;
        }
        let replaced_bytes: usize = runs.iter().map(Range::len).sum();
        if replaced_bytes != stored.len() {
            return Err(Damage::PatchLength);
        }
        let bytes = stored.into();
        Ok(Patch { runs, bytes })
    }
}

/// Cuts two slices into pieces of `size` bytes. Returns those that differ, behind their offset.
fn differing_pieces<'a>(
    old: &'a [u8],
    new: &'a [u8],
    size: usize,
) -> impl Iterator<Item = (usize, &'a [u8], &'a [u8])> {
    let pairs = old.chunks(size).zip(new.chunks(size)).enumerate();
    pairs
        .filter(|(_, (old, new))| old != new)
        .map(move |(index, (old, new))| (index * size, old, new))
}

/// Takes a number off the start of a stored patch.
fn take_number(stored: &mut &[u8]) -> Result<usize, Damage> {
    let (&number, rest) = stored.split_first_chunk().ok_or(Damage::PatchLength)?;
    *stored = rest;
    Ok(u32::from_le_bytes(number) as usize)
}
