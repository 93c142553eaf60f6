//! The application's end of a trace.

use super::config::Config;
use super::folder::{config_file, process_file, ring_file};
use super::problem::Problem;
use super::record::Record;
use super::ring::{self, RING_BYTES};
use crate::mutex::lock;
use crate::numbered::claim_lowest_free;
use crate::os::liveness;
use crate::{codec, os};
use bincode::enc::write::Writer;
use bincode::error::EncodeError;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

/// The longest record that is sent.
const MAX_RECORD_BYTES: usize = RING_BYTES / 2;
/// How long a process sleeps before it looks again for room in a full ring.
const FULL_RING_PAUSE: Duration = Duration::from_micros(500);

/// One process's connection to the collector: what was asked for, and the way to report back.
pub struct Sender {
    /// What the collector has asked for.
    pub config: Config,
    folder: PathBuf,
    /// All threads share one ring, which keeps their records in order.
    output: Mutex<Output>,
}

struct Output {
    /// The ring, until the collector is found to have gone.
    ring: Option<ring::Writer>,
    /// The record that is being sent. It is kept to spare an allocation for each.
    encoded: Vec<u8>,
}

impl Sender {
    /// Reads the configuration in a trace's folder, and makes this process's ring there.
    pub fn connect(folder: &Path) -> io::Result<Sender> {
        os::with_own_descriptors(|| Sender::open(folder))
    }

    fn open(folder: &Path) -> io::Result<Sender> {
        let config = codec::decode(&fs::read(config_file(folder))?)?;
        let (index, file) = claim_lowest_free(|index| ring_file(folder, index))?;
        liveness::hold_for_life(&ring_file(folder, index));
        let output = Output {
            ring: Some(ring::Writer::create(&file)?),
            encoded: Vec::new(),
        };
        Ok(Sender {
            config,
            folder: folder.into(),
            output: Mutex::new(output),
        })
    }

    /// Takes the lowest process number that no other process of this trace has.
    pub fn claim_process_number(&self) -> io::Result<u32> {
        os::with_own_descriptors(|| {
            let (number, _file) = claim_lowest_free(|number| process_file(&self.folder, number))?;
            Ok(number)
        })
    }

    /// Sends a record. While the ring is full, this waits for the collector, unless that has gone.
    pub fn send(&self, record: &Record) {
        let mut output = lock(&self.output);
        let Output { ring, encoded } = &mut *output;
        encode_into(encoded, record);
        if encoded.len() > MAX_RECORD_BYTES {
            encode_into(encoded, &Record::Problem(Problem::RecordTooLong));
        }
        while let Some(writer) = ring {
            if writer.try_write(encoded) {
                return;
            }
            if self.collector_has_gone() {
                *ring = None;
            }
            std::thread::sleep(FULL_RING_PAUSE);
        }
    }

    /// Tells the collector that something which it asked for was not done.
    pub fn report(&self, problem: Problem) {
        self.send(&Record::Problem(problem));
    }

    fn collector_has_gone(&self) -> bool {
        !liveness::is_held_at(&config_file(&self.folder))
    }
}

fn encode_into(buffer: &mut Vec<u8>, record: &Record) {
    buffer.clear();
    bincode::encode_into_writer(record, Appender(buffer), bincode::config::standard())
        .expect("a record's paths are made from the configuration's, which are UTF-8");
}

/// Appends to a vector. A record is many small writes, for which this costs less than `io::Write`.
struct Appender<'a>(&'a mut Vec<u8>);

impl Writer for Appender<'_> {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) -> Result<(), EncodeError> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}
