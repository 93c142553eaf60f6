//! Both ends of a volume's journal, which grows with what launches change, not with their memory.
//!
//! A launch on a pool of 4 GiB lists 4,096 chunks twice, and nearly all are those of the launch
//! before. So a long list is cut into *pages*. A page is written once, and then goes by its number.
//! Whoever writes or reads records sees whole lists.

use super::frames::{Frames, frame};
use super::record::Record;
use super::segments::{SegmentReader, SegmentWriter, Segments};
use bincode::{Decode, Encode};
use clreplay_format::limits;
use clreplay_format::memory::{ChunkId, Contents};
use foldhash::HashMap;
use std::io;
use std::path::{Path, PathBuf};

/// The chunks in a full page. A list that is no longer stays in its record.
const PAGE_LENGTH: usize = 32;
/// Both ends forget all pages once they hold this many beyond twice those of one record. That is
/// about 4 MiB.
const MOST_SPARE_PAGES: usize = 4096;

/// A page's place among those that were written since the last ones were forgotten.
type PageNumber = usize;

/// What one frame of a journal holds.
#[derive(Encode, Decode)]
pub struct Entry {
    /// The record, whose long lists are empty.
    record: Record,
    /// Those lists, if it has any.
    long_lists: Option<LongLists>,
}

#[derive(Encode, Decode)]
struct LongLists {
    /// The number of the first new page. If it is 0, the earlier pages are forgotten.
    first_new: PageNumber,
    new_pages: Vec<Contents>,
    /// The pages of each list of the record. A short list has none.
    lists: Vec<Vec<PageNumber>>,
}

/// The writing end of a journal.
pub struct JournalWriter {
    file: SegmentWriter,
    packer: Packer,
}

impl JournalWriter {
    /// Makes an empty journal. The path must be absolute.
    pub fn create(path: PathBuf, segments: Segments) -> io::Result<JournalWriter> {
        Ok(JournalWriter {
            file: SegmentWriter::create(path, segments)?,
            packer: Packer::default(),
        })
    }

    /// Returns how many bytes its current segment has.
    pub fn length(&self) -> u64 {
        self.file.length()
    }

    /// Appends records, and returns how many bytes they took. A reader gets all of them or none.
    pub fn append(&mut self, records: Vec<Record>) -> io::Result<u64> {
        let mut bytes = Vec::new();
        for record in records {
            frame(&self.packer.pack(record), &mut bytes);
        }
        if let Err(error) = self.file.append(&bytes) {
            // The reader will never see the new pages.
            self.packer = Packer::default();
            return Err(error);
        }
        Ok(bytes.len() as u64)
    }
}

/// Turns a journal's records into its entries.
#[derive(Default)]
pub struct Packer {
    /// The pages that the reader will know when it has come this far.
    pages: HashMap<Contents, PageNumber>,
}

impl Packer {
    /// Returns the entry of the next record.
    pub fn pack(&mut self, mut record: Record) -> Entry {
        let long_lists = self.take_long_lists(&mut record);
        Entry { record, long_lists }
    }

    /// Empties a record's long lists, and returns them as pages.
    fn take_long_lists(&mut self, record: &mut Record) -> Option<LongLists> {
        let lists = lists_in(record);
        let is_long = |list: &Contents| list.len() > PAGE_LENGTH;
        let long_ones = lists.iter().filter(|list| is_long(list));
        let page_count: usize = long_ones.map(|list| list.len().div_ceil(PAGE_LENGTH)).sum();
        if page_count == 0 {
            return None;
        }
        if self.pages.len() > 2 * page_count + MOST_SPARE_PAGES {
            self.pages.clear();
        }

        let mut taken = LongLists {
            first_new: self.pages.len(),
            new_pages: Vec::new(),
            lists: Vec::new(),
        };
        for list in lists {
            let mut numbers = Vec::new();
            if is_long(list) {
                for page in std::mem::take(list).chunks(PAGE_LENGTH) {
                    numbers.push(self.number_page(page, &mut taken.new_pages));
                }
            }
            taken.lists.push(numbers);
        }
        Some(taken)
    }

    /// Returns the number of a page. Adds the page to `new_pages` if it had none.
    fn number_page(
        &mut self,
        page: &[Option<ChunkId>],
        new_pages: &mut Vec<Contents>,
    ) -> PageNumber {
        if let Some(&number) = self.pages.get(page) {
            return number;
        }
        let number = self.pages.len();
        self.pages.insert(page.into(), number);
        new_pages.push(page.into());
        number
    }
}

/// The reading end of a journal, which may still be growing.
pub struct JournalReader {
    frames: Frames<SegmentReader>,
    unpacker: Unpacker,
}

impl JournalReader {
    /// Opens a journal to read it from its start.
    pub fn open(path: &Path) -> io::Result<JournalReader> {
        Ok(JournalReader {
            frames: Frames::new(SegmentReader::open(path)?),
            unpacker: Unpacker::default(),
        })
    }

    /// Returns how many bytes the records so far took up.
    pub fn position(&self) -> u64 {
        self.frames.consumed
    }

    /// Returns the next record, or `None` if no whole record is there yet.
    pub fn read(&mut self) -> io::Result<Option<Record>> {
        let entry = self.frames.read()?;
        entry.map(|entry| self.unpacker.unpack(entry)).transpose()
    }
}

/// Turns a journal's entries back into its records.
#[derive(Default)]
pub struct Unpacker {
    pages: Vec<Contents>,
}

impl Unpacker {
    /// Returns the record of the next entry.
    pub fn unpack(&mut self, mut entry: Entry) -> io::Result<Record> {
        if let Some(long_lists) = entry.long_lists {
            self.put_back(long_lists, &mut entry.record)?;
        }
        Ok(entry.record)
    }

    /// Fills a record's long lists from their pages.
    fn put_back(&mut self, long_lists: LongLists, record: &mut Record) -> io::Result<()> {
        let damaged = || io::Error::new(io::ErrorKind::InvalidData, "a list of chunks is damaged");
        if long_lists.first_new == 0 {
            self.pages.clear();
        }
        if long_lists.first_new != self.pages.len() {
            return Err(damaged());
        }
        self.pages.extend(long_lists.new_pages);

        // A few bytes could otherwise stand for more than any machine's memory holds.
        let mut room = limits::INDIRECT_CHUNKS;
        for (list, numbers) in lists_in(record).into_iter().zip(long_lists.lists) {
            for number in numbers {
                let page = self.pages.get(number).ok_or_else(damaged)?;
                room = room.checked_sub(page.len()).ok_or_else(damaged)?;
                list.extend(page);
            }
        }
        Ok(())
    }
}

/// Returns the lists of chunks in a record.
fn lists_in(record: &mut Record) -> Vec<&mut Contents> {
    match record {
        Record::Began { launch, .. } => {
            let allocations = launch.allocations.iter_mut();
            allocations.map(|it| &mut it.before).collect()
        }
        Record::Finished { after, .. } => after.iter_mut().collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tempfile::TempDir;

    /// Both ends of a new journal.
    struct Ends {
        _folder: TempDir,
        writer: JournalWriter,
        reader: JournalReader,
    }

    impl Ends {
        fn new() -> Ends {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("journal");
            Ends {
                writer: JournalWriter::create(path.clone(), Segments::One).unwrap(),
                reader: JournalReader::open(&path).unwrap(),
                _folder: folder,
            }
        }

        /// Writes a record with these lists, checks that it is read back, and returns its bytes.
        fn pass(&mut self, lists: &[Contents]) -> u64 {
            let bytes = self.writer.append(vec![finished(lists)]).unwrap();
            assert!(self.reader.read().unwrap() == Some(finished(lists)));
            bytes
        }
    }

    fn finished(lists: &[Contents]) -> Record {
        Record::Finished {
            ticket: 0,
            after: lists.into(),
            doubts: Vec::new(),
        }
    }

    /// Returns a list with another chunk for each number.
    fn list(numbers: std::ops::Range<usize>) -> Contents {
        let chunk = |number: usize| Some(ChunkId::fast(&number.to_le_bytes()));
        numbers.map(chunk).collect()
    }

    #[test]
    fn a_record_that_changes_one_chunk_of_4_gib_takes_about_a_kib() {
        let mut ends = Ends::new();
        let mut lists = [list(0..3), list(0..4096), Contents::new(), list(0..33)];
        ends.pass(&lists);
        for step in 0..10 {
            lists[1][step * 401] = None;
            let bytes = ends.pass(&lists);
            assert!(bytes < 1 << 10, "{bytes}");
        }
    }

    #[test]
    fn both_ends_forget_the_pages_of_a_long_run_in_step() {
        const PAGES: usize = 100;
        const LENGTH: usize = PAGES * PAGE_LENGTH;
        let mut ends = Ends::new();
        for step in 0..2 * MOST_SPARE_PAGES / PAGES {
            ends.pass(&[list(0..LENGTH), list(step * LENGTH..(step + 1) * LENGTH)]);
            assert!(ends.reader.unpacker.pages.len() <= MOST_SPARE_PAGES + 6 * PAGES);
        }
    }

    #[test]
    fn a_record_that_names_a_page_which_never_came_is_an_error() {
        let mut ends = Ends::new();
        let lists = [list(0..100)];
        ends.writer.packer.pack(finished(&lists));
        ends.writer.append(vec![finished(&lists)]).unwrap();
        assert!(ends.reader.read().is_err());
    }
}
