//! The sealer's loop over the volumes of a spool.

mod finish;
mod sifted;

use super::ended::EndedLaunch;
use super::error::Error;
use super::manifest;
use super::output::Output;
use super::retention;
use super::sift::{Judge, Sieve, Sifting};
use super::summary::Summary;
use super::volume::{Context, OpenVolume, Step};
use clreplay_format::bundle::Writer;
use clreplay_format::names;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{self, Control, Spool, VolumeId};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

/// How long a saved launch may go unlisted in the manifest while more are arriving. Writing the
/// manifest is slow for a large bundle.
const PUBLISH_DELAY_BUSY: Duration = Duration::from_secs(2);
/// The same, while nothing is arriving.
const PUBLISH_DELAY_IDLE: Duration = Duration::from_millis(100);
/// A count of sealed bytes that no application reaches, and so never waits for.
const EVERYTHING_SEALED: u64 = u64::MAX / 2;

/// How far the sealing of a spool has come, in the spool's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub sealed: u64,
    pub written: u64,
}

/// Seals the spool that a bundle's folder holds, if it has one and nobody else is sealing it.
/// Returns `None` if there was nothing to do.
pub fn finish_abandoned(
    bundle: &Path,
    mut on_progress: impl FnMut(Progress),
) -> Result<Option<Summary>, Error> {
    if !spool::exists(bundle) {
        return Ok(None);
    }
    let Some(sealer) = Sealer::resume(bundle)? else {
        return Ok(None);
    };
    let summary = sealer.finish(|progress| {
        on_progress(progress);
        ControlFlow::Continue(())
    })?;
    Ok(Some(summary))
}

/// The one process that may seal a spool. Call [`step`](Self::step) while the application runs,
/// and [`finish`](Self::finish) afterwards.
pub struct Sealer {
    spool: Spool,
    output: Output,
    /// Whether another process began the capture.
    is_resumed: bool,
    open_volumes: BTreeMap<VolumeId, OpenVolume>,
    /// The volumes that are done with. Some are still on disk.
    closed_volumes: HashSet<VolumeId>,
    /// The launches that wait for the end of the capture; see [`retention`].
    waiting: Vec<EndedLaunch>,
    /// It is `None` unless the capture is sifted, and this process began it.
    sifting: Option<Sifting>,
    /// The error that stopped the sealing.
    failure: Option<Error>,
    summary: Summary,
}

impl Sealer {
    /// Begins a capture of `command` into the folder `settings.output`, which holds no bundle.
    /// The judge is asked only under `--when`.
    pub fn create(
        settings: &Settings,
        command: Vec<String>,
        judge: Box<dyn Judge>,
    ) -> Result<Sealer, Error> {
        let spool = Spool::create(settings).map_err(|cause| Error::Create {
            bundle: settings.output.clone(),
            cause,
        })?;
        let writer = Writer::create(&settings.output, manifest::begin(settings, command))?;
        let mut sealer = Sealer::new(spool, writer);
        sealer.sifting = settings.is_sifted().then(|| Sifting::new(judge));
        Ok(sealer)
    }

    /// Takes over a spool. Returns `None` if another process is sealing it.
    fn resume(bundle: &Path) -> Result<Option<Sealer>, Error> {
        let spool = Spool::open(bundle)?;
        if !spool.control().become_sealer() {
            return Ok(None);
        }
        // Where the library ran without a launcher, there is nothing but the spool.
        if !bundle.join(names::MANIFEST).exists() {
            let first = spool.members().into_iter().next();
            let command = first.map(|member| member.process.command);
            let begun = manifest::begin(spool.settings(), command.unwrap_or_default());
            Writer::create(bundle, begun)?;
        }
        let mut sealer = Sealer::new(spool, Writer::resume(bundle)?);
        sealer.is_resumed = true;
        sealer.output.needs_sweep = true;
        sealer.summary.setbacks.is_unsifted = sealer.spool.settings().is_sifted();
        Ok(Some(sealer))
    }

    fn new(spool: Spool, writer: Writer) -> Sealer {
        let mut summary = Summary::default();
        summary.hashes_only = spool.settings().hashes_only;
        Sealer {
            output: Output::new(writer, spool.settings()),
            spool,
            is_resumed: false,
            open_volumes: BTreeMap::new(),
            closed_volumes: HashSet::new(),
            waiting: Vec::new(),
            sifting: None,
            failure: None,
            summary,
        }
    }

    /// Returns the spool, which tells how the application's processes stand.
    pub fn spool(&self) -> &Spool {
        &self.spool
    }

    /// Adds a warning that the user has been given to the notes of the finished bundle.
    pub fn keep_warning(&mut self, warning: String) {
        self.summary.warnings.push(warning);
    }

    /// Seals some of what has arrived, and returns whether there was any. An error stops the
    /// capture, and shows in the summary.
    pub fn step(&mut self) -> bool {
        // Under `--last`, most of what arrives is deleted before it is wanted.
        if self.spool.settings().last_in_spool().is_some() {
            return false;
        }
        self.seal_some()
    }

    /// Takes a step in the volumes, unless the sealing has failed, and returns whether it got
    /// further.
    fn seal_some(&mut self) -> bool {
        if self.failure.is_some() || self.summary.setbacks.is_unsifted {
            return false;
        }
        match self.step_through_volumes() {
            Ok(got_further) => got_further,
            Err(error) => {
                self.give_up(error);
                false
            }
        }
    }

    fn step_through_volumes(&mut self) -> Result<bool, Error> {
        let mut has_read = false;
        let mut complete = Vec::new();
        for id in self.unsealed_volumes() {
            let step = self.step_in_volume(id)?;
            has_read |= step.has_read;
            if step.is_complete {
                complete.push(id);
            }
            // A process's volumes are sealed in order, so that `--max-size` keeps its first
            // launches.
            if has_read && self.spool.settings().max_size.is_some() {
                break;
            }
        }

        let delay = if has_read {
            PUBLISH_DELAY_BUSY
        } else {
            PUBLISH_DELAY_IDLE
        };
        // A volume is deleted only once the manifest lists its launches.
        if self.output.has_unpublished_for(delay) || !complete.is_empty() {
            self.output.publish(&self.spool)?;
        }
        self.report_completed_selections()?;
        self.check_sifted_journals()?;
        for &id in &complete {
            self.close_volume(id);
        }
        Ok(has_read || !complete.is_empty())
    }

    fn unsealed_volumes(&self) -> Vec<VolumeId> {
        let mut volumes = self.spool.volumes();
        volumes.retain(|id| !self.closed_volumes.contains(id));
        volumes
    }

    /// Reads on in one volume, and saves the launches that have ended.
    fn step_in_volume(&mut self, id: VolumeId) -> Result<VolumeState, Error> {
        // This is asked before reading: whatever a process wrote before it ended is then all there.
        let process_has_ended = !self.spool.is_running(id.process);
        let volume = match self.open_volumes.entry(id) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(new) => match open_volume(&self.spool, id) {
                Ok(volume) => new.insert(volume),
                Err(_) => return Ok(VolumeState::default()),
            },
        };
        let context = &mut Context {
            spool: &self.spool,
            bundle: self.output.writer.root(),
            summary: &mut self.summary,
            sifting: self.sifting.as_mut(),
        };
        let mut step = volume.step(context)?;
        let has_read = step.bytes > 0;
        let is_complete = volume.is_exhausted || (process_has_ended && !has_read);
        if is_complete {
            volume.end_unfinished(&mut step, context)?;
            volume.end_sifting(&mut step, context)?;
            self.output.needs_sweep |= volume.left_unused_chunks();
        }
        self.save_step(step)?;
        Ok(VolumeState {
            has_read,
            is_complete,
        })
    }

    fn save_step(&mut self, mut step: Step) -> Result<(), Error> {
        self.output.patcher.add(step.fresh_chunks);
        if step.bytes > 0 {
            self.spool.control().add(Control::Sealed, step.bytes);
        }
        let settings = self.spool.settings();
        let must_wait = |ended: &mut EndedLaunch| retention::must_wait(ended, settings);
        self.waiting.extend(step.ended.extract_if(.., must_wait));
        retention::thin_out(&mut self.waiting, settings);
        self.output.save(step.ended, &self.spool, &mut self.summary)
    }

    fn close_volume(&mut self, id: VolumeId) {
        self.open_volumes.remove(&id);
        self.closed_volumes.insert(id);
        // Under `--last` its launches are still waiting, and if we are killed, only the spool has
        // them.
        if self.spool.settings().last_in_spool().is_none() {
            let _ = self.spool.delete_volume(id);
        }
    }

    /// Stops the capture after a failure of ours, so that the application neither waits for us nor
    /// fills the disk. A capture that is not ours is left to run.
    fn give_up(&mut self, error: Error) {
        if !self.is_resumed {
            self.spool.control().set(Control::Full, 1);
            self.spool.control().set(Control::Sealed, EVERYTHING_SEALED);
        }
        if self.failure.is_none() {
            self.summary.setbacks.failure = Some(error.to_string());
            self.failure = Some(error);
        }
        self.output.needs_sweep = true;
    }
}

/// Opens a volume, with a sieve if the capture is sifted.
fn open_volume(spool: &Spool, id: VolumeId) -> io::Result<OpenVolume> {
    let reader = spool.read_volume(id)?;
    let is_sifted = spool.settings().is_sifted();
    let sieve = is_sifted.then(|| Sieve::new(id.process, spool));
    Ok(OpenVolume::new(reader, sieve.transpose()?))
}

/// How a volume stands after a step.
#[derive(Default)]
struct VolumeState {
    /// Whether the step found new records.
    has_read: bool,
    /// Whether no further record will come.
    is_complete: bool,
}
