//! What a walk reads: the launches before one, and a few bytes of each.

use clreplay_format::bundle::{Bundle, Error};
use clreplay_format::launch::{Launch, LaunchId};
use clreplay_format::memory::{CHUNK, ChunkId, Contents};
use rayon::prelude::*;
use std::collections::HashMap;
use std::ops::Range;

/// The most launches that are read ahead.
const MOST_AHEAD: u64 = 32;
/// Chunks are remembered in lines of this many bytes.
const LINE: usize = 256;
/// All lines are forgotten once there are this many, which take about 20 MiB.
const MOST_LINES: usize = 64 << 10;

/// The launches before one, latest first, down to the first that the bundle lacks.
pub(super) struct Earlier<'a> {
    bundle: &'a Bundle,
    /// The earliest launch that has been read.
    reached: LaunchId,
    /// Those that have been read ahead, the latest last.
    ahead: Vec<Result<Launch, Error>>,
    /// How many are read next. It starts small, since most histories are short.
    batch: u64,
}

impl<'a> Earlier<'a> {
    pub fn than(id: LaunchId, bundle: &'a Bundle) -> Earlier<'a> {
        Earlier {
            bundle,
            reached: id,
            ahead: Vec::new(),
            batch: 1,
        }
    }

    fn read_ahead(&mut self) {
        let Earlier {
            bundle, reached, ..
        } = *self;
        let numbers = reached.number.saturating_sub(self.batch)..reached.number;
        let ids = numbers.rev().map(|number| LaunchId { number, ..reached });
        let held: Vec<_> = ids.take_while(|&id| bundle.entry(id).is_some()).collect();
        self.ahead = held.par_iter().rev().map(|&id| bundle.launch(id)).collect();
        self.reached.number -= held.len() as u64;
        self.batch = MOST_AHEAD.min(2 * self.batch);
    }
}

impl Iterator for Earlier<'_> {
    type Item = Result<Launch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ahead.is_empty() {
            self.read_ahead();
        }
        self.ahead.pop()
    }
}

/// A reader of a few bytes from each of many states of memory.
///
/// It goes by the chunks' names, so memory that a launch left alone is not read again. A chunk that
/// changes little is stored as patches on its earlier states, and one reading gives them all.
pub(super) struct Excerpts<'a> {
    bundle: &'a Bundle,
    /// Lines by the name and the length of their chunk, and by where they start in it.
    lines: HashMap<(ChunkId, usize, usize), Vec<u8>>,
    /// The last line whose chunk had the right hash, by where it starts.
    checked: HashMap<usize, Vec<u8>>,
    /// The chunk that was read last, and its name.
    chunk: Vec<u8>,
    loaded: Option<ChunkId>,
}

impl<'a> Excerpts<'a> {
    pub fn new(bundle: &'a Bundle) -> Excerpts<'a> {
        Excerpts {
            bundle,
            lines: HashMap::new(),
            checked: HashMap::new(),
            chunk: Vec::new(),
            loaded: None,
        }
    }

    /// Returns some of the `size` bytes that `contents` names, unless the bundle holds hashes only.
    pub fn read(
        &mut self,
        contents: &Contents,
        size: u64,
        bytes: &Range<u64>,
    ) -> Result<Option<Vec<u8>>, Error> {
        if self.bundle.manifest.hashes_only {
            return Ok(None);
        }
        let mut excerpt = Vec::new();
        let (mut at, end) = (bytes.start as usize, bytes.end as usize);
        while at < end {
            let in_line = at % LINE..LINE.min(at % LINE + end - at);
            let length = CHUNK.min(size as usize - at / CHUNK * CHUNK);
            match contents[at / CHUNK] {
                Some(id) => {
                    let line = self.line(id, length, at % CHUNK - in_line.start)?;
                    excerpt.extend_from_slice(&line[in_line.clone()]);
                }
                None => excerpt.resize(excerpt.len() + in_line.len(), 0),
            }
            at += in_line.len();
        }
        Ok(Some(excerpt))
    }

    /// Returns the line that starts at `start` in a chunk of this length.
    fn line(&mut self, id: ChunkId, length: usize, start: usize) -> Result<&[u8], Error> {
        if !self.lines.contains_key(&(id, length, start)) {
            if self.lines.len() > MOST_LINES {
                self.lines.clear();
            }
            self.load(id, length, start)?;
        }
        Ok(&self.lines[&(id, length, start)])
    }

    /// Adds that line of a chunk, and of each that it is a patch on.
    fn load(&mut self, id: ChunkId, length: usize, start: usize) -> Result<(), Error> {
        let checked = self.checked.entry(start).or_default();
        let mut damaged = None;
        let mut remember = |id, chunk: &[u8]| {
            let line = &chunk[start..length.min(start + LINE)];
            // Hashing costs more than all else, and a line that is as it was needs no proof.
            if line != checked && ChunkId::sha256(chunk) != id {
                damaged.get_or_insert(id);
            }
            *checked = line.to_vec();
            self.lines.insert((id, length, start), line.to_vec());
        };
        if self.loaded == Some(id) && self.chunk.len() == length {
            remember(id, &self.chunk);
        } else {
            self.chunk.resize(length, 0);
            (self.bundle).chunk_with_bases(id, &mut self.chunk, &mut remember)?;
            self.loaded = Some(id);
        }
        // The bundle tells which file is at fault.
        damaged.map_or(Ok(()), |id| self.bundle.chunk(Some(id), &mut self.chunk))
    }
}

/// Returns whether the names of the chunks show some bytes to be the same in two states.
pub(super) fn has_same_chunks([one, other]: [&Contents; 2], bytes: &Range<u64>) -> bool {
    let chunks = bytes.start as usize / CHUNK..(bytes.end as usize).div_ceil(CHUNK);
    one[chunks.clone()] == other[chunks]
}
