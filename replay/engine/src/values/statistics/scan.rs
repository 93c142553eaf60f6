//! Goes through memory of any size, for many launches that share it.
//!
//! A pool is much the same at every launch. So what has been found in a window is remembered by the
//! names of its chunks, and not read again. Windows are a chunk long, and lie within longer ones
//! that are remembered too, which spares adding up thousands of them for each launch.

use super::layout::Layout;
use super::recent::RecentChunks;
use super::summary::Summary;
use clreplay_format::bundle::{ChunkSource, Error, Reader};
use clreplay_format::element::Element;
use clreplay_format::memory::{Allocation, CHUNK, Contents};
use clreplay_format::types::{DataType, Kind};
use clreplay_format::view::View;
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The bytes in a window at each level, the outermost first.
const WINDOW_SIZES: [u64; 2] = [64 * CHUNK as u64, CHUNK as u64];
/// Everything is forgotten once this many summaries are remembered, which is under 100 MiB.
const MOST_REMEMBERED: usize = 250_000;

/// A reader of statistics, which remembers what it has read. Any number of threads may use it.
pub struct Scanner<'a> {
    chunks: RecentChunks<'a>,
    findings: Mutex<Findings>,
}

#[derive(Default)]
struct Findings {
    /// A number for each layout that has been met, which is quicker to look up.
    layouts: HashMap<Layout, usize>,
    windows: HashMap<Window, Arc<[Summary]>>,
    /// The summaries in `windows`.
    summaries: usize,
}

/// Some whole elements, by all that their statistics depend on.
#[derive(PartialEq, Eq, Hash)]
struct Window {
    layout: usize,
    chunks: Contents,
    /// Where the first row starts in the first chunk.
    offset: u64,
    row_bytes: u64,
    row_pitch: u64,
    rows: u64,
}

/// One state of an allocation.
#[derive(Clone, Copy)]
pub(super) struct Memory<'a> {
    pub allocation: &'a Allocation,
    pub contents: &'a Contents,
}

impl<'a> Scanner<'a> {
    /// Makes a scanner of launches whose chunks are in `chunks`.
    pub fn new(chunks: &'a dyn ChunkSource) -> Scanner<'a> {
        Scanner {
            chunks: RecentChunks::new(chunks),
            findings: Mutex::default(),
        }
    }

    /// Returns a summary for each leaf of a type, over the whole elements of it in a view.
    pub(super) fn summarise(
        &self,
        memory: Memory,
        view: &View,
        data_type: &DataType,
    ) -> Result<Vec<Summary>, Error> {
        let layout = Layout::of(data_type);
        if layout.size == 0 {
            return Ok(Vec::new());
        }
        if layout.size <= CHUNK {
            let scan = Scan {
                scanner: self,
                memory,
                layout_number: self.findings().number_of(&layout),
                layout: &layout,
            };
            return scan.of_parts(view, &WINDOW_SIZES);
        }

        let mut total = layout.summarise_zeros(0);
        for row in view.ranges() {
            for index in 0..view.row_bytes / data_type.size() {
                let start = row.start + index * data_type.size();
                let found = self.summarise_large(memory, view.allocation, start, data_type)?;
                total = added(total, &found);
            }
        }
        Ok(total)
    }

    /// Sums up one element that is too large for a window, part by part.
    fn summarise_large(
        &self,
        memory: Memory,
        allocation: usize,
        start: u64,
        data_type: &DataType,
    ) -> Result<Vec<Summary>, Error> {
        let of_part = |offset: u64, size: u64, element: &DataType| {
            let bytes = start + offset..start + offset + size;
            self.summarise(memory, &View::linear(None, allocation, bytes), element)
        };
        match data_type.kind() {
            Kind::Array { element, .. } => of_part(0, data_type.size(), &element),
            Kind::Struct(members) | Kind::Union(members) => {
                let mut summaries = Vec::new();
                for member in members {
                    let size = member.of_type.size();
                    summaries.extend(of_part(member.offset, size, &member.of_type)?);
                }
                Ok(summaries)
            }
            // Of these only unknown bytes can be so large.
            Kind::Opaque | Kind::Number(_) | Kind::Pointer { .. } => {
                of_part(0, data_type.size(), &DataType::of_element(Element::BYTE))
            }
        }
    }

    fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Findings {
    fn number_of(&mut self, layout: &Layout) -> usize {
        let next = self.layouts.len();
        *self.layouts.entry(layout.clone()).or_insert(next)
    }

    fn remember(&mut self, window: Window, summaries: Arc<[Summary]>) {
        if self.summaries > MOST_REMEMBERED {
            self.windows.clear();
            self.summaries = 0;
        }
        self.summaries += summaries.len().max(1);
        self.windows.insert(window, summaries);
    }
}

/// A scan of one state of an allocation, for elements that are no larger than a chunk.
struct Scan<'a> {
    scanner: &'a Scanner<'a>,
    memory: Memory<'a>,
    layout: &'a Layout,
    layout_number: usize,
}

impl Scan<'_> {
    /// Sums up a view by windows of each of these sizes, one within the other.
    fn of_parts(&self, view: &View, window_sizes: &[u64]) -> Result<Vec<Summary>, Error> {
        let Some((&window_size, inner_sizes)) = window_sizes.split_first() else {
            return self.read(view);
        };
        let nothing = || self.layout.summarise_zeros(0);
        cuts(view, self.layout.size as u64, window_size)
            .par_iter()
            .map(|part| self.of_window(part, inner_sizes))
            .try_fold(nothing, |total, found| Ok(added(total, &found?)))
            .try_reduce(nothing, |total, found| Ok(added(total, &found)))
    }

    fn of_window(&self, view: &View, inner_sizes: &[u64]) -> Result<Arc<[Summary]>, Error> {
        let end = view.offset + (view.rows - 1) * view.row_pitch + view.row_bytes;
        let chunks = view.offset as usize / CHUNK..(end as usize).div_ceil(CHUNK);
        let chunks = &self.memory.contents[chunks];
        if chunks.iter().all(Option::is_none) {
            let elements = view.elements(self.layout.size);
            return Ok(self.layout.summarise_zeros(elements).into());
        }

        let window = Window {
            layout: self.layout_number,
            chunks: chunks.to_vec(),
            offset: view.offset % CHUNK as u64,
            row_bytes: view.row_bytes,
            row_pitch: view.row_pitch,
            rows: view.rows,
        };
        if let Some(known) = self.scanner.findings().windows.get(&window) {
            return Ok(known.clone());
        }
        let found: Arc<[Summary]> = self.of_parts(view, inner_sizes)?.into();
        self.scanner.findings().remember(window, found.clone());
        Ok(found)
    }

    fn read(&self, view: &View) -> Result<Vec<Summary>, Error> {
        let Memory {
            allocation,
            contents,
        } = self.memory;
        let mut reader = Reader::new(&self.scanner.chunks, allocation, contents);
        let mut total = self.layout.summarise_zeros(0);
        let mut bytes = Vec::new();
        for (_, window) in view.windows(self.layout.size) {
            reader.read(window, &mut bytes)?;
            total = added(total, &self.layout.summarise(&bytes));
        }
        Ok(total)
    }
}

fn added(mut total: Vec<Summary>, further: &[Summary]) -> Vec<Summary> {
    for (summary, further) in total.iter_mut().zip(further) {
        summary.add(further);
    }
    total
}

/// Cuts a view into parts of about `size` bytes, which hold whole elements.
///
/// Rows are only grouped. One row is cut at the first element after each multiple of `size`, so the
/// cuts stay put when an argument's offset in a pool changes.
fn cuts(view: &View, element_size: u64, size: u64) -> Vec<View> {
    let row_bytes = view.row_bytes - view.row_bytes % element_size;
    if view.rows > 1 {
        let rows_in_group = (size / view.row_pitch).max(1);
        let group = |first_row: u64| View {
            offset: view.offset + first_row * view.row_pitch,
            rows: rows_in_group.min(view.rows - first_row),
            ..view.clone()
        };
        let first_rows = (0..view.rows).step_by(rows_in_group as usize);
        return first_rows.map(group).collect();
    }

    let mut parts = Vec::new();
    let mut start = view.offset;
    let row_end = view.offset + row_bytes;
    while start < row_end {
        let to_next_multiple = size - start % size;
        let end = row_end.min(start + to_next_multiple.next_multiple_of(element_size));
        parts.push(View::linear(None, view.allocation, start..end));
        start = end;
    }
    parts
}
