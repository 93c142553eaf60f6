//! Follows the journal of one volume, and puts its records together into whole launches.

use super::chunks::SealedChunks;
use super::error::Error;
use super::patcher::FreshChunk;
use super::reasons::Damage;
use super::summary::Summary;
use clreplay_format::launch::Launch;
use clreplay_format::program::Program;
use clreplay_format::validate;
use clreplay_wire::spool::{Record, Ticket, VolumeReader};
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

/// One step reads at most this many records and chunks in data files, so that an application that
/// is waiting for room in the spool soon hears of the progress. Fewer would leave cores idle, since
/// a step ends only with its last chunk.
const STEP_RECORDS: usize = 4096;
const STEP_DATA_CHUNKS: usize = 256;
/// Nor does a step read on once its launches list this many chunks, which take 16 MiB of memory.
const STEP_LISTED_CHUNKS: usize = 500_000;

/// A launch or a build that has ended. Its chunks are in the bundle, and it is not yet.
pub struct EndedLaunch {
    /// The launch, which still names its program by the spool's key.
    pub launch: Launch,
    pub program: Arc<Program>,
    /// Why the launch has no outputs, or the log of the failed build.
    pub failure: Option<String>,
}

/// What one step through a journal brought.
pub struct Step {
    pub ended: Vec<EndedLaunch>,
    pub fresh_chunks: Vec<FreshChunk>,
    /// How many of the spool's bytes were dealt with.
    pub bytes: u64,
}

/// A volume that is being sealed.
pub struct OpenVolume {
    reader: VolumeReader,
    chunks: SealedChunks,
    programs: HashMap<String, Arc<Program>>,
    /// The launches and builds that have begun, and not ended.
    running: BTreeMap<Ticket, Launch>,
    /// Whether the journal has been read to its last record, or to a damaged one.
    pub is_exhausted: bool,
    /// Whether it may have stored chunks that no saved launch uses.
    pub left_unused_chunks: bool,
}

impl OpenVolume {
    /// Starts at the beginning of the journal, even if an earlier sealer came further.
    pub fn new(reader: VolumeReader) -> OpenVolume {
        OpenVolume {
            chunks: SealedChunks::recover(&reader),
            reader,
            programs: HashMap::new(),
            running: BTreeMap::new(),
            is_exhausted: false,
            left_unused_chunks: false,
        }
    }

    /// Reads some of the records that have arrived, and stores their chunks in `bundle`.
    pub fn step(&mut self, bundle: &Path, summary: &mut Summary) -> Result<Step, Error> {
        let start = self.reader.journal_position();
        let records = self.read_records(summary);
        let journal_bytes = self.reader.journal_position() - start;
        let moved = self.chunks.store(&records, &self.reader, bundle)?;
        let ended = records
            .into_iter()
            .filter_map(|record| self.apply(record, summary))
            .collect();
        Ok(Step {
            ended,
            fresh_chunks: moved.fresh,
            bytes: journal_bytes + moved.data_bytes,
        })
    }

    /// Ends the launches and builds whose end the application did not live to see.
    pub fn end_unfinished(&mut self, summary: &mut Summary) -> Vec<EndedLaunch> {
        self.left_unused_chunks |= !self.running.is_empty();
        std::mem::take(&mut self.running)
            .into_values()
            .filter_map(|launch| self.end(launch, None, summary))
            .collect()
    }

    fn read_records(&mut self, summary: &mut Summary) -> Vec<Record> {
        let mut records = Vec::new();
        let mut size = StepSize::default();
        while !size.is_full() && !self.is_exhausted {
            match self.reader.next_record() {
                Ok(None) => break,
                Ok(Some(Record::End)) => self.is_exhausted = true,
                Ok(Some(record)) => {
                    size.count(&record);
                    records.push(record);
                }
                Err(error) => {
                    summary.setbacks.damage.push(Damage::Journal {
                        path: self.reader.journal_path(),
                        cause: error.to_string(),
                    });
                    self.is_exhausted = true;
                }
            }
        }
        records
    }

    /// Takes in a record whose chunks have been stored, and returns the launch that it ends, if
    /// any.
    fn apply(&mut self, record: Record, summary: &mut Summary) -> Option<EndedLaunch> {
        match record {
            Record::Kernel(name) => {
                summary.kernels.insert(name);
            }
            Record::Listed(listed) => {
                let key = (listed.process, listed.number);
                summary.listed.insert(key, listed);
            }
            Record::Program { key, program } => {
                self.programs.insert(key, Arc::new(program));
            }
            Record::Began { ticket, launch } => {
                self.running.insert(ticket, *launch);
            }
            Record::Cancelled { ticket } => {
                let cancelled = self.running.remove(&ticket);
                // A build has no memory. A launch may have stored some even before it began.
                let was_build = cancelled.is_some_and(|launch| launch.is_build());
                self.left_unused_chunks |= !was_build;
            }
            Record::Failed { ticket, cause } => {
                let launch = self.running.remove(&ticket)?;
                self.left_unused_chunks |= !launch.is_build();
                return self.end(launch, Some(cause), summary);
            }
            Record::Finished {
                ticket,
                after,
                doubts,
            } => {
                let mut launch = self.running.remove(&ticket)?;
                for (allocation, contents) in launch.allocations.iter_mut().zip(after) {
                    allocation.after = Some(contents);
                }
                launch.doubts.extend(doubts);
                launch.finished = true;
                return self.end(launch, None, summary);
            }
            Record::Key(_) | Record::Chunk { .. } | Record::Data { .. } | Record::End => {}
        }
        None
    }

    /// Makes a launch ready for the bundle, or else notes the damage.
    fn end(
        &mut self,
        launch: Launch,
        failure: Option<String>,
        summary: &mut Summary,
    ) -> Option<EndedLaunch> {
        match self.resolve(launch, failure, summary) {
            Ok(ended) => Some(ended),
            Err(damage) => {
                self.left_unused_chunks = true;
                summary.setbacks.damage.push(damage);
                None
            }
        }
    }

    /// Checks a launch, and finds its chunks and its program.
    fn resolve(
        &self,
        mut launch: Launch,
        failure: Option<String>,
        summary: &Summary,
    ) -> Result<EndedLaunch, Damage> {
        let id = launch.id();
        // A bundle of hashes keeps the spool's, and holds no chunks.
        let has_its_memory = summary.hashes_only || self.chunks.rename_in(&mut launch);
        validate::check(&launch).map_err(|cause| Damage::InvalidLaunch {
            launch: id,
            cause: cause.to_string(),
        })?;
        if !has_its_memory {
            return Err(Damage::MissingMemory(id));
        }
        let program = self.programs.get(&launch.program);
        Ok(EndedLaunch {
            program: program.ok_or(Damage::MissingProgram(id))?.clone(),
            launch,
            failure,
        })
    }
}

/// How much a step has read.
#[derive(Default)]
struct StepSize {
    records: usize,
    data_chunks: usize,
    listed_chunks: usize,
}

impl StepSize {
    fn count(&mut self, record: &Record) {
        self.records += 1;
        match record {
            Record::Data { chunks, .. } => self.data_chunks += chunks.len(),
            Record::Began { launch, .. } => {
                let inputs = launch.allocations.iter().map(|it| it.before.len());
                // As many will follow for the outputs.
                self.listed_chunks += 2 * inputs.sum::<usize>();
            }
            _ => {}
        }
    }

    fn is_full(&self) -> bool {
        self.records >= STEP_RECORDS
            || self.data_chunks >= STEP_DATA_CHUNKS
            || self.listed_chunks >= STEP_LISTED_CHUNKS
    }
}
