//! The contents of memory in an export: in the program's text if small, and otherwise in a file.
//!
//! A large pool that changes little is not written again for each launch. Such a state is a list of
//! *pieces*: ranges of the files of earlier states, and of a file with the chunks that are new.

use super::error::ExportError;
use super::files::{NewFile, write_file};
use super::literals::Literals;
use super::pieces::{Places, State};
use crate::pack::Output;
use clreplay_format::bundle::{self, ChunkSource, Reader};
use clreplay_format::element::Element;
use clreplay_format::memory::{Allocation, Contents};
use serde::Serialize;
use std::collections::HashMap;
use std::ops::Range;

/// The most bytes that stand in the program's text as one array.
const MAX_INLINE_BYTES: u64 = 2048;
/// The size of the largest scalar. Zeros are cut off only at its multiples, to keep values whole.
const ALIGNMENT: u64 = 8;

/// One state of an allocation: some bytes at an offset, with zeros around them. With no array,
/// file or list of pieces, it is all zeros.
#[derive(Clone, Default, Serialize)]
pub(super) struct Data {
    offset: u64,
    size: u64,
    /// The name of the [`InlineArray`] that holds the bytes.
    array: Option<String>,
    /// The path of the file that holds them, in the export's folder.
    file: Option<String>,
    /// The path of the list of its pieces.
    pieces: Option<String>,
}

/// An array in the program's text.
#[derive(Serialize)]
pub(super) struct InlineArray {
    name: String,
    #[serde(flatten)]
    literals: Literals,
}

/// Writes the data of an export. Equal contents are written once.
pub(super) struct DataWriter<'a> {
    pub chunks: &'a dyn ChunkSource,
    output: &'a Output,
    /// What has been written, by the allocation's size and its contents.
    written: HashMap<(u64, Contents), Data>,
    places: Places,
    arrays: Vec<InlineArray>,
}

impl<'a> DataWriter<'a> {
    pub fn new(chunks: &'a dyn ChunkSource, output: &'a Output) -> DataWriter<'a> {
        DataWriter {
            chunks,
            output,
            written: HashMap::new(),
            places: Places::default(),
            arrays: Vec::new(),
        }
    }

    /// Writes `contents`, which is a state of `allocation` and holds such elements. `name` must be
    /// an identifier that nothing else in the export has.
    pub fn add(
        &mut self,
        name: String,
        allocation: &Allocation,
        contents: &Contents,
        element: Option<Element>,
    ) -> Result<Data, ExportError> {
        let key = (allocation.size, contents.clone());
        if let Some(data) = self.written.get(&key) {
            return Ok(data.clone());
        }
        let state = State {
            allocation,
            contents,
        };
        let data = if self.places.is_best_in_pieces(state) {
            self.write_pieces(&name, state)?
        } else {
            self.write_whole(name, state, element)?
        };
        self.written.insert(key, data.clone());
        Ok(data)
    }

    /// Writes a state as one array or file.
    fn write_whole(
        &mut self,
        name: String,
        state: State,
        element: Option<Element>,
    ) -> Result<Data, ExportError> {
        let mut reader = Reader::new(self.chunks, state.allocation, state.contents);
        let Some(range) = without_outer_zeros(&mut reader, state.allocation, state.contents)?
        else {
            return Ok(Data::default());
        };
        let mut data = Data {
            offset: range.start,
            size: range.end - range.start,
            ..Data::default()
        };
        if data.size <= MAX_INLINE_BYTES {
            let mut bytes = Vec::new();
            reader.read(range, &mut bytes)?;
            let literals = Literals::new(&bytes, element);
            data.array = Some(name.clone());
            self.arrays.push(InlineArray { name, literals });
        } else {
            data.file = Some(self.write_ranges(&name, &mut reader, &[range], state)?);
        }
        Ok(data)
    }

    /// Writes the chunks of a state that no file has yet, and the list of the state's pieces.
    fn write_pieces(&mut self, name: &str, state: State) -> Result<Data, ExportError> {
        let new_chunks = self.places.new_chunks(state).into_iter();
        let ranges: Vec<_> = new_chunks
            .map(|it| state.allocation.chunk_range(it))
            .collect();
        if !ranges.is_empty() {
            let mut reader = Reader::new(self.chunks, state.allocation, state.contents);
            self.write_ranges(name, &mut reader, &ranges, state)?;
        }
        let path = self.add_list(name, &self.places.list_of(state))?;
        Ok(Data {
            pieces: Some(path),
            ..Data::default()
        })
    }

    /// Writes a list that the program reads, and returns its path.
    pub fn add_list(&self, name: &str, list: &str) -> Result<String, ExportError> {
        let path = format!("data/{name}.txt");
        write_file(self.output.folder().join(&path), list.as_bytes())?;
        Ok(path)
    }

    /// Writes these ranges of a state to a new file, one after the other. Returns the file's path.
    fn write_ranges(
        &mut self,
        name: &str,
        reader: &mut Reader,
        ranges: &[Range<u64>],
        state: State,
    ) -> Result<String, ExportError> {
        let path = format!("data/{name}.bin");
        let mut file = NewFile::create(self.output.folder().join(&path))?;
        for range in ranges {
            reader.stream(range.clone(), |piece| {
                self.output.check_cancel()?;
                file.append(piece)
            })?;
        }
        self.places.add_file(&path, ranges, state);
        Ok(path)
    }

    /// Returns the arrays that belong in the program's text.
    pub fn into_arrays(self) -> Vec<InlineArray> {
        self.arrays
    }
}

/// Returns the bytes from the first that is not zero to the last, or `None` if all are zero.
fn without_outer_zeros(
    reader: &mut Reader,
    allocation: &Allocation,
    contents: &Contents,
) -> Result<Option<Range<u64>>, bundle::Error> {
    let first_chunk = contents.iter().position(Option::is_some);
    let last_chunk = contents.iter().rposition(Option::is_some);
    let (Some(first_chunk), Some(last_chunk)) = (first_chunk, last_chunk) else {
        return Ok(None);
    };
    let start_of = |chunk: usize| allocation.chunk_range(chunk).start;
    let is_set = |byte: &u8| *byte != 0;

    let mut bytes = Vec::new();
    reader.read(allocation.chunk_range(first_chunk), &mut bytes)?;
    let first = start_of(first_chunk) + bytes.iter().position(is_set).unwrap_or(0) as u64;
    reader.read(allocation.chunk_range(last_chunk), &mut bytes)?;
    let last = start_of(last_chunk) + bytes.iter().rposition(is_set).unwrap_or(0) as u64;

    let start = first - first % ALIGNMENT;
    let end = (last + 1).next_multiple_of(ALIGNMENT).min(allocation.size);
    Ok(Some(start..end))
}
