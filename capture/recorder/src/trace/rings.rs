//! Reads each process's ring of records.

use crate::os::{self, FileExt};
use clreplay_wire::trace::{READ_AT, RING_AT, RING_BYTES, Record, WRITTEN_AT, ring_file};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// After reading this much, there is no time to sleep.
pub const PLENTY: usize = RING_BYTES / 8;

struct Ring {
    index: usize,
    file: File,
    read: u64,
    pid: Option<u32>,
}

pub struct Rings {
    folder: PathBuf,
    open: Vec<Ring>,
    found: usize,
    damaged: usize,
    bytes: Vec<u8>,
}

impl Rings {
    pub fn new(folder: &Path) -> Rings {
        Rings {
            folder: folder.into(),
            open: Vec::new(),
            found: 0,
            damaged: 0,
            bytes: Vec::new(),
        }
    }

    fn discover(&mut self) {
        while let Ok(file) = File::options()
            .read(true)
            .write(true)
            .open(self.folder.join(ring_file(self.found)))
        {
            self.open.push(Ring {
                index: self.found,
                file,
                read: 0,
                pid: None,
            });
            self.found += 1;
        }
    }

    /// The processes that may still write.
    pub fn living(&mut self) -> Vec<u32> {
        self.discover();
        self.open
            .iter()
            .filter_map(|ring| os::lock_holder(&ring.file))
            .collect()
    }

    /// How many processes could not be traced, or not to their end.
    pub fn lost(&self) -> usize {
        self.damaged + self.open.iter().filter(|ring| ring.pid.is_none()).count()
    }

    /// Hands over each new record with its ring's index, and returns how many bytes they had.
    pub fn read(&mut self, take: &mut impl FnMut(usize, Record)) -> usize {
        self.discover();
        let mut total = 0;
        self.open.retain_mut(|ring| {
            // The lock alone does not tell: an application may close every descriptor.
            let is_gone = |pid| {
                os::lock_holder(&ring.file).is_none()
                    && !Path::new(&format!("/proc/{pid}")).exists()
            };
            let has_ended = ring.pid.is_some_and(is_gone);
            if ring.fetch(&mut self.bytes).is_err() {
                // The library has yet to give the file its size.
                return true;
            }
            total += self.bytes.len();
            let mut rest = &self.bytes[..];
            while let Some(record) = Record::take(&mut rest) {
                if let Record::Process { pid, .. } = record {
                    ring.pid = Some(pid);
                }
                take(ring.index, record);
            }
            self.damaged += usize::from(!rest.is_empty());
            if has_ended {
                // The name stays taken, and the space is given back.
                let _ = ring.file.set_len(0);
            }
            !has_ended
        });
        total
    }
}

impl Ring {
    fn written(&self) -> io::Result<u64> {
        let mut word = [0; 8];
        self.file
            .read_exact_at(&mut word, WRITTEN_AT as u64)
            .map(|()| u64::from_ne_bytes(word))
    }

    fn fetch(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        // A read of a file is not atomic, so only a steady count is believed.
        let mut written = self.written()?;
        while std::mem::replace(&mut written, self.written()?) != written {}
        bytes.resize(
            (written.saturating_sub(self.read) as usize).min(RING_BYTES),
            0,
        );
        let at = self.read as usize % RING_BYTES;
        let before_the_turn = bytes.len().min(RING_BYTES - at);
        let (first, second) = bytes.split_at_mut(before_the_turn);
        self.file.read_exact_at(first, (RING_AT + at) as u64)?;
        self.file.read_exact_at(second, RING_AT as u64)?;
        if written != self.read {
            self.file
                .write_all_at(&written.to_ne_bytes(), READ_AT as u64)?;
            self.read = written;
        }
        Ok(())
    }
}
