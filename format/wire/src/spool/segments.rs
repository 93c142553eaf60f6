//! A growing file in *segments*, of which the reader deletes each that it has read.
//!
//! A sifted capture has one volume for each process, however long that runs. Its journal would
//! otherwise grow with the run.

use crate::os::{GrowingFile, GrowingFileReader};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A segment is complete from this length on. That is a little less than a file has set aside by
/// then, so that its last bytes seldom make it grow.
const SEGMENT_BYTES: u64 = 240 << 10;

/// Whether a file is ever continued in a further segment.
#[derive(Clone, Copy, PartialEq)]
pub enum Segments {
    One,
    Many,
}

/// Returns the path of a segment, given that of the first.
fn path_of(first: &Path, index: u64) -> PathBuf {
    match index {
        0 => first.into(),
        _ => first.with_extension(index.to_string()),
    }
}

/// The writing end.
pub struct SegmentWriter {
    first: PathBuf,
    segments: Segments,
    index: u64,
    file: GrowingFile,
}

impl SegmentWriter {
    /// Makes the first segment. The path must be absolute.
    pub fn create(first: PathBuf, segments: Segments) -> io::Result<SegmentWriter> {
        Ok(SegmentWriter {
            file: GrowingFile::create(first.clone())?,
            first,
            segments,
            index: 0,
        })
    }

    /// Returns how many bytes the current segment has.
    pub fn length(&self) -> u64 {
        self.file.length()
    }

    /// Appends the bytes. A reader gets all of them or none.
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.segments == Segments::Many && self.file.length() >= SEGMENT_BYTES {
            self.file = GrowingFile::create(path_of(&self.first, self.index + 1))?;
            self.index += 1;
        }
        self.file.append(bytes)
    }
}

/// The reading end. After it has reached the end, a later read may find more.
pub struct SegmentReader {
    first: PathBuf,
    index: u64,
    file: GrowingFileReader,
}

impl SegmentReader {
    /// Opens the first segment.
    pub fn open(first: &Path) -> io::Result<SegmentReader> {
        Ok(SegmentReader {
            first: first.into(),
            index: 0,
            file: GrowingFileReader::open(first)?,
        })
    }
}

impl Read for SegmentReader {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        loop {
            // This is asked before reading: a segment gets nothing more once the next exists.
            let next = path_of(&self.first, self.index + 1);
            let is_complete = next.exists();
            let count = self.file.read(bytes)?;
            if count > 0 || bytes.is_empty() || !is_complete {
                return Ok(count);
            }
            self.file = GrowingFileReader::open(&next)?;
            // One that stays goes with its volume.
            let _ = fs::remove_file(path_of(&self.first, self.index));
            self.index += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reader_gets_every_byte_and_leaves_only_the_last_segment() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let mut writer = SegmentWriter::create(path.clone(), Segments::Many).unwrap();
        let mut reader = SegmentReader::open(&path).unwrap();
        let written: Vec<u8> = (0..=250).cycle().take(5 * SEGMENT_BYTES as usize).collect();

        let mut read = Vec::new();
        for half in written.chunks(written.len() / 2) {
            for piece in half.chunks(1000) {
                writer.append(piece).unwrap();
            }
            reader.read_to_end(&mut read).unwrap();
            assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        }
        assert!(read == written);
    }
}
