//! Follows the journal of one volume, and moves the chunks of its launches into the bundle.

use super::assembly::Assembly;
use super::chunks::SealedChunks;
use super::ended::EndedLaunch;
use super::error::Error;
use super::patcher::FreshChunk;
use super::reasons::Damage;
use super::sift::{Sieve, Sifting};
use super::summary::Summary;
use clreplay_format::bundle::Hashes;
use clreplay_wire::spool::{Record, Spool, VolumeReader};
use std::path::Path;

/// One step reads at most this many records and chunks in data files, so that an application that
/// is waiting for room in the spool soon hears of the progress. Fewer would leave cores idle, since
/// a step ends only with its last chunk.
const STEP_RECORDS: usize = 4096;
const STEP_DATA_CHUNKS: usize = 256;
/// Nor does a step read on once its launches list this many chunks, which take 16 MiB of memory.
const STEP_LISTED_CHUNKS: usize = 500_000;

/// What a volume needs of the whole capture.
pub struct Context<'a> {
    pub spool: &'a Spool,
    /// The bundle's folder.
    pub bundle: &'a Path,
    pub summary: &'a mut Summary,
    /// It is `None` unless the capture is sifted.
    pub sifting: Option<&'a mut Sifting>,
}

/// What one step through a journal brought.
#[derive(Default)]
pub struct Step {
    /// The launches that are to be saved. Their chunks are in the bundle.
    pub ended: Vec<EndedLaunch>,
    pub fresh_chunks: Vec<FreshChunk>,
    /// How many of the spool's bytes were dealt with.
    pub bytes: u64,
}

/// A volume that is being sealed.
pub struct OpenVolume {
    reader: VolumeReader,
    chunks: SealedChunks,
    assembly: Assembly,
    /// It is `None` unless the capture is sifted.
    sieve: Option<Sieve>,
    /// Whether the journal has been read to its last record, or to a damaged one.
    pub is_exhausted: bool,
    /// Whether it has a damaged record.
    pub is_damaged: bool,
}

impl OpenVolume {
    /// Starts at the beginning of the journal, even if an earlier sealer came further.
    pub fn new(reader: VolumeReader, sieve: Option<Sieve>) -> OpenVolume {
        OpenVolume {
            chunks: SealedChunks::recover(&reader),
            reader,
            assembly: Assembly::default(),
            sieve,
            is_exhausted: false,
            is_damaged: false,
        }
    }

    /// Reads some of the records that have arrived.
    pub fn step(&mut self, context: &mut Context) -> Result<Step, Error> {
        let start = self.reader.journal_position();
        let records = self.read_records(context.summary);
        let mut step = Step {
            bytes: self.reader.journal_position() - start,
            ..Step::default()
        };
        if let Some(sieve) = &mut self.sieve {
            step.bytes += sieve.follow(&records, context.spool);
        } else {
            let moved = self.chunks.store(&records, &self.reader, context.bundle)?;
            step.bytes += moved.data_bytes;
            step.fresh_chunks = moved.fresh;
        }

        for record in records {
            if let Some(ended) = self.assembly.apply(record, context.summary) {
                self.take(ended, &mut step, context)?;
            }
        }
        if let Some(sieve) = &mut self.sieve {
            sieve.tidy(&self.reader, context.spool, self.assembly.running());
        }
        Ok(step)
    }

    /// Adds to a step the launches whose end the application did not live to see.
    pub fn end_unfinished(&mut self, step: &mut Step, context: &mut Context) -> Result<(), Error> {
        for ended in self.assembly.end_unfinished(context.summary) {
            self.take(ended, step, context)?;
        }
        Ok(())
    }

    /// Adds to a step the launches that the sieve has held back until the end.
    pub fn end_sifting(&mut self, step: &mut Step, context: &mut Context) -> Result<(), Error> {
        let (Some(sieve), Some(sifting)) = (&mut self.sieve, &mut context.sifting) else {
            return Ok(());
        };
        let kept = sieve.close(sifting);
        self.keep_sifted(kept, step, context)
    }

    /// Returns whether it may have stored chunks that no saved launch uses.
    pub fn left_unused_chunks(&self) -> bool {
        self.assembly.left_unused_chunks
    }

    /// Returns its sieve and the number of its selections, if all that they take has been saved.
    pub fn completed(&self, spool: &Spool) -> Option<(&Sieve, u64)> {
        let sieve = self.sieve.as_ref()?;
        Some((sieve, sieve.completed(spool, self.assembly.running())?))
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
                    self.is_damaged = true;
                }
            }
        }
        records
    }

    /// Adds to a step what is to be saved, now that a launch or a build has ended.
    fn take(
        &mut self,
        ended: EndedLaunch,
        step: &mut Step,
        context: &mut Context,
    ) -> Result<(), Error> {
        match (&mut self.sieve, &mut context.sifting) {
            (Some(_), _) if ended.was_refused() => {}
            (Some(sieve), Some(sifting)) if !ended.launch.is_build() => {
                let kept = sieve.sift(ended, &self.reader, context.spool, sifting);
                self.keep_sifted(kept, step, context)?;
            }
            _ => self.keep(ended, step, context.summary),
        }
        Ok(())
    }

    /// Stores the chunks of launches that the sieve has let through, and adds those to a step.
    fn keep_sifted(
        &mut self,
        kept: Vec<EndedLaunch>,
        step: &mut Step,
        context: &mut Context,
    ) -> Result<(), Error> {
        let settings = context.spool.settings();
        for mut ended in kept {
            if settings.list {
                context.summary.note_listed(ended.into_listed());
                continue;
            }
            if let Some(sieve) = &self.sieve {
                let source = sieve.chunks(&self.reader, context.spool);
                let launch = &mut ended.launch;
                if !settings.hashes_only {
                    let fresh = self.chunks.store_from(&source, launch, context.bundle)?;
                    step.fresh_chunks.extend(fresh);
                } else if settings.when.is_some() && !launch.address_ranges().is_empty() {
                    // The library has left the hashes of pointers to us, since we read their
                    // chunks.
                    Hashes::new(true).rename(launch, &source)?;
                }
            }
            self.keep(ended, step, context.summary);
        }
        Ok(())
    }

    /// Adds a launch whose chunks have been stored to a step, or else notes the damage.
    fn keep(&mut self, mut ended: EndedLaunch, step: &mut Step, summary: &mut Summary) {
        // A bundle of hashes keeps the spool's, and holds no chunks.
        if summary.hashes_only || self.chunks.rename_in(&mut ended.launch) {
            step.ended.push(ended);
        } else {
            self.assembly.left_unused_chunks = true;
            let damage = Damage::MissingMemory(ended.launch.id());
            summary.setbacks.damage.push(damage);
        }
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
