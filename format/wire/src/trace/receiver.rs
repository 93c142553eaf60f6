//! The collector's end of a trace.

use super::config::Config;
use super::folder::{config_file, ring_file};
use super::record::Record;
use super::ring::{self, RING_BYTES};
use crate::os::liveness::{self, Holder};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The traced process that a record came from. Unlike a process id, it is never used again, and
/// sources are ordered by when their processes began to be traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source(pub u32);

/// Reads the records of every process of a trace.
///
/// A process whose ring is full waits for the receiver, until that is dropped.
pub struct Receiver {
    folder: PathBuf,
    /// The configuration's file, whose lock shows the processes that we are still reading.
    _config_file: File,
    /// The rings whose processes have not been seen to end.
    rings: Vec<Ring>,
    /// The index of the first ring that has not appeared yet.
    next_ring: u32,
    /// How many times a ring held something that was not a record.
    damaged: usize,
    /// The bytes that are being decoded. They are kept to spare an allocation for each read.
    buffer: Vec<u8>,
}

/// The ring of one process.
struct Ring {
    source: Source,
    file: File,
    /// The mapping, once the process has given the file its size.
    reader: Option<ring::Reader>,
    /// The process's id, once its first record has come.
    pid: Option<u32>,
}

impl Receiver {
    /// Sets up a trace in an empty folder.
    pub fn create(folder: &Path, config: &Config) -> io::Result<Receiver> {
        let encoded = bincode::encode_to_vec(config, bincode::config::standard());
        let mut file = File::create(config_file(folder))?;
        file.write_all(&encoded.map_err(io::Error::other)?)?;
        // Where the file system has no locks, the trace must still go ahead.
        liveness::try_hold(&file);
        Ok(Receiver {
            folder: folder.into(),
            _config_file: file,
            rings: Vec::new(),
            next_ring: 0,
            damaged: 0,
            buffer: Vec::new(),
        })
    }

    /// Hands each new record to `take`, and returns how many bytes they had.
    ///
    /// One process's records come in order. Those of different processes do not.
    pub fn receive(&mut self, mut take: impl FnMut(Source, Record)) -> usize {
        self.open_new_rings();
        let mut total_bytes = 0;
        for mut ring in std::mem::take(&mut self.rings) {
            // This is asked before the read, so that the last read misses nothing.
            let has_ended = ring.has_ended();
            ring.read_new(&mut self.buffer);
            total_bytes += self.buffer.len();
            if ring.decode(&self.buffer, &mut take).is_err() {
                self.damaged += 1;
            }
            if has_ended {
                ring.discard();
            } else {
                self.rings.push(ring);
            }
        }
        total_bytes
    }

    /// Returns the processes that hold their ring's lock, and so may still send records.
    pub fn live_processes(&mut self) -> Vec<Holder> {
        self.open_new_rings();
        let files = self.rings.iter().map(|ring| &ring.file);
        files.filter_map(liveness::holder).collect()
    }

    /// Returns how many processes could not be traced, or not to their end. One whose ring was
    /// damaged more than once counts each time.
    pub fn lost_processes(&self) -> usize {
        let silent = self.rings.iter().filter(|ring| ring.pid.is_none());
        self.damaged + silent.count()
    }

    fn open_new_rings(&mut self) {
        let mut options = File::options();
        options.read(true).write(true);
        while let Ok(file) = options.open(ring_file(&self.folder, self.next_ring)) {
            self.rings.push(Ring {
                source: Source(self.next_ring),
                file,
                reader: None,
                pid: None,
            });
            self.next_ring += 1;
        }
    }
}

impl Ring {
    /// Returns whether the process is certainly gone. A missing lock alone does not prove it, since
    /// a file system may have no locks.
    fn has_ended(&self) -> bool {
        let Some(pid) = self.pid else {
            return false;
        };
        liveness::holder(&self.file).is_none() && !liveness::process_exists(pid)
    }

    /// Replaces the contents of `bytes` with what the process has written since the last call.
    fn read_new(&mut self, bytes: &mut Vec<u8>) {
        if self.reader.is_none() {
            self.reader = ring::Reader::open(&self.file).ok();
        }
        match &mut self.reader {
            Some(reader) => reader.read_new(bytes),
            None => bytes.clear(),
        }
    }

    /// Hands the records in `bytes` to `take`, up to the first that is damaged.
    fn decode(
        &mut self,
        mut bytes: &[u8],
        take: &mut impl FnMut(Source, Record),
    ) -> Result<(), bincode::error::DecodeError> {
        let encoding = bincode::config::standard().with_limit::<RING_BYTES>();
        while !bytes.is_empty() {
            let (record, length) = bincode::decode_from_slice(bytes, encoding)?;
            bytes = &bytes[length..];
            if let Record::Process { pid, .. } = record {
                self.pid = Some(pid);
            }
            take(self.source, record);
        }
        Ok(())
    }

    /// Gives the ring's space back. The empty file stays, so that its index is not used again.
    fn discard(self) {
        drop(self.reader);
        let _ = self.file.set_len(0);
    }
}
