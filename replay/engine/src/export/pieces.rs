//! Where each chunk lies in an export's files, so that a state can be listed as pieces of those.
//!
//! A list has a line for each piece: its offset in the memory, its size, its file, and its offset
//! in that. All the rest of the memory is zero. `load` in the templates reads such lists.

use clreplay_format::memory::{Allocation, CHUNK, ChunkId, Contents};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// A range of a file, and the place in a chunk or an allocation where it belongs.
#[derive(Clone, Copy)]
struct Piece {
    offset: u64,
    size: u64,
    /// An index into the files.
    file: usize,
    offset_in_file: u64,
}

impl Piece {
    /// Returns whether `next` lies right after it, both in memory and in the file.
    fn is_continued_by(&self, next: &Piece) -> bool {
        self.file == next.file
            && self.offset + self.size == next.offset
            && self.offset_in_file + self.size == next.offset_in_file
    }
}

/// A chunk's name and length. A damaged bundle may give one name two lengths.
type Chunk = (ChunkId, usize);

/// One state of an allocation.
#[derive(Clone, Copy)]
pub(super) struct State<'a> {
    pub allocation: &'a Allocation,
    pub contents: &'a Contents,
}

impl State<'_> {
    /// Returns the chunk with this index, unless it is all zeros.
    fn chunk(self, index: usize) -> Option<Chunk> {
        Some((self.contents[index]?, self.allocation.chunk_len(index)))
    }

    /// Returns each chunk that is not all zeros, after its index.
    fn chunks(self) -> impl DoubleEndedIterator<Item = (usize, Chunk)> {
        let indices = 0..self.contents.len();
        indices.filter_map(move |index| Some((index, self.chunk(index)?)))
    }
}

/// The chunks that have been written.
#[derive(Default)]
pub(super) struct Places {
    files: Vec<String>,
    /// The piece that holds all of a chunk but for some zeros at its ends.
    chunks: HashMap<Chunk, Piece>,
}

impl Places {
    /// Returns whether most of a file of this state would be zeros or repetition. One file is
    /// easier to look at, and by this rule the files are at most twice the distinct chunks.
    pub(super) fn is_best_in_pieces(&self, state: State) -> bool {
        let mut indices = state.chunks().map(|(index, _)| index);
        let (Some(first), Some(last)) = (indices.next(), indices.next_back()) else {
            return false;
        };
        last - first + 1 > 2 * self.new_chunks(state).len()
    }

    /// Returns the index of each distinct chunk of a state that has not been written.
    pub(super) fn new_chunks(&self, state: State) -> Vec<usize> {
        let mut seen = HashSet::new();
        let chunks = state.chunks();
        let new = chunks.filter(|(_, it)| !self.chunks.contains_key(it) && seen.insert(*it));
        new.map(|(index, _)| index).collect()
    }

    /// Notes that a file holds these ranges of a state, one after the other. The rest of any chunk
    /// that they touch must be zero.
    pub(super) fn add_file(&mut self, path: &str, ranges: &[Range<u64>], state: State) {
        let chunk = CHUNK as u64;
        let mut offset_in_file = 0;
        for range in ranges {
            for index in range.start / chunk..range.end.div_ceil(chunk) {
                let start = range.start.max(index * chunk);
                let piece = Piece {
                    offset: start % chunk,
                    size: range.end.min((index + 1) * chunk) - start,
                    file: self.files.len(),
                    offset_in_file,
                };
                offset_in_file += piece.size;
                if let Some(written) = state.chunk(index as usize) {
                    self.chunks.entry(written).or_insert(piece);
                }
            }
        }
        self.files.push(path.into());
    }

    /// Returns the list of a state whose chunks have all been written.
    pub(super) fn list_of(&self, state: State) -> String {
        let mut pieces = Vec::<Piece>::new();
        for (index, chunk) in state.chunks() {
            let mut piece = self.chunks[&chunk];
            piece.offset += (index * CHUNK) as u64;
            match pieces.last_mut() {
                Some(last) if last.is_continued_by(&piece) => last.size += piece.size,
                _ => pieces.push(piece),
            }
        }
        pieces.iter().map(|piece| self.line_of(piece)).collect()
    }

    fn line_of(&self, piece: &Piece) -> String {
        let Piece {
            offset,
            size,
            file,
            offset_in_file,
        } = *piece;
        format!("{offset} {size} {} {offset_in_file}\n", self.files[file])
    }
}
