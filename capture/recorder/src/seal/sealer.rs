//! The sealer's loop over the volumes of a spool, and the end of a capture.

use super::error::Error;
use super::retention::{self, Ending};
use super::size_limit::SizeLimit;
use super::summary::Summary;
use super::volume::{EndedLaunch, OpenVolume};
use clreplay_format::bundle::{Manifest, Writer};
use clreplay_format::launch::{Doubt, Launch};
use clreplay_format::program::Program;
use clreplay_format::{names, signature};
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{self, Control, Member, Spool, VolumeId};
use rayon::prelude::*;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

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
    let summary = sealer.finish(Ending::Failed, |progress| {
        on_progress(progress);
        ControlFlow::Continue(())
    })?;
    Ok(Some(summary))
}

/// The one process that may seal a spool. Call [`step`](Self::step) while the application runs,
/// and [`finish`](Self::finish) afterwards.
pub struct Sealer {
    spool: Spool,
    writer: Writer,
    /// Whether another process began the capture. No exit status will then tell of its losses.
    is_resumed: bool,
    open_volumes: BTreeMap<VolumeId, OpenVolume>,
    /// The volumes that are done with. Some are still on disk.
    closed_volumes: HashSet<VolumeId>,
    /// The launches that wait for the end of the capture; see [`retention`].
    waiting: Vec<EndedLaunch>,
    /// The bundle's key of each saved program, by the spool's key.
    program_keys: HashMap<String, String>,
    size_limit: Option<SizeLimit>,
    /// When the oldest launch was saved that the manifest does not list yet.
    unpublished_since: Option<Instant>,
    /// Whether the bundle may hold files that no launch uses.
    needs_sweep: bool,
    /// The error that stopped the sealing.
    failure: Option<Error>,
    summary: Summary,
}

impl Sealer {
    /// Begins a capture of `command` into the folder `settings.output`, which holds no bundle.
    pub fn create(settings: &Settings, command: Vec<String>) -> Result<Sealer, Error> {
        let spool = Spool::create(settings).map_err(|cause| Error::Create {
            bundle: settings.output.clone(),
            cause,
        })?;
        let writer = Writer::create(&settings.output, new_manifest(settings, command))?;
        Ok(Sealer::new(spool, writer))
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
            let manifest = new_manifest(spool.settings(), command.unwrap_or_default());
            Writer::create(bundle, manifest)?;
        }
        let mut sealer = Sealer::new(spool, Writer::resume(bundle)?);
        sealer.is_resumed = true;
        sealer.needs_sweep = true;
        Ok(Some(sealer))
    }

    fn new(spool: Spool, writer: Writer) -> Sealer {
        let mut summary = Summary::default();
        summary.hashes_only = spool.settings().hashes_only;
        Sealer {
            size_limit: spool.settings().max_size.map(SizeLimit::new),
            spool,
            writer,
            is_resumed: false,
            open_volumes: BTreeMap::new(),
            closed_volumes: HashSet::new(),
            waiting: Vec::new(),
            program_keys: HashMap::new(),
            unpublished_since: None,
            needs_sweep: false,
            failure: None,
            summary,
        }
    }

    /// Returns the spool, which tells how the application's processes stand.
    pub fn spool(&self) -> &Spool {
        &self.spool
    }

    /// Seals some of what has arrived, and says whether there was any. An error stops the capture,
    /// and shows in the summary.
    pub fn step(&mut self) -> bool {
        // Under `--last`, most of what arrives is deleted before it is wanted.
        if self.spool.settings().last.is_some() {
            return false;
        }
        self.seal_some()
    }

    /// Seals the rest, and deletes the spool unless a process of the application is still running.
    ///
    /// `on_progress` may break, which gives [`Error::Interrupted`].
    pub fn finish(
        mut self,
        ending: Ending,
        on_progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Summary, Error> {
        let written = self.spool.control().get(Control::Written);
        let is_live = self.spool.members().iter().any(Member::is_running);
        self.seal_rest(written, is_live, on_progress)?;
        // A process that dies while it writes a launch's inputs leaves chunks that nothing names.
        self.needs_sweep |= ending == Ending::Failed;
        self.save_waiting(ending);

        self.summary.conclude(&self.spool);
        if let Some(cause) = self.failure.take() {
            if self.is_resumed {
                return Err(Error::Unfinished {
                    bundle: self.writer.root().into(),
                    cause: Box::new(cause),
                });
            }
            // The disk is probably full, and the manifest needs room.
            for id in self.unsealed_volumes() {
                let _ = self.spool.delete_volume(id);
            }
        }
        let omissions = self.summary.omissions();
        self.writer.manifest.notes = omissions.iter().map(ToString::to_string).collect();
        self.writer.manifest.incomplete |= self.is_resumed && self.summary.has_losses();
        self.publish()?;

        if !is_live {
            if self.needs_sweep {
                self.writer.sweep()?;
            }
            self.spool.delete()?;
        }
        self.summary.saved = self.writer.launches();
        Ok(self.summary)
    }

    /// Seals until nothing is left. A process that is still running could keep that going for ever,
    /// so if `is_live`, this ends once it has dealt with `written` bytes.
    fn seal_rest(
        &mut self,
        written: u64,
        is_live: bool,
        mut on_progress: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        if is_live {
            // An earlier sealer's count must not end this early: its journals are read again.
            self.spool.control().set(Control::Sealed, 0);
        }
        while self.seal_some() {
            let sealed = self.spool.control().get(Control::Sealed);
            if on_progress(Progress { sealed, written }).is_break() {
                return Err(Error::Interrupted);
            }
            if is_live && sealed >= written {
                break;
            }
        }
        Ok(())
    }

    /// Takes a step in the volumes, unless the sealing has failed, and says whether it got further.
    fn seal_some(&mut self) -> bool {
        if self.failure.is_some() {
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
            // A process's volumes are sealed in order, so that `--max-size` keeps its first launches.
            if has_read && self.size_limit.is_some() {
                break;
            }
        }

        let delay = if has_read {
            PUBLISH_DELAY_BUSY
        } else {
            PUBLISH_DELAY_IDLE
        };
        let is_due = self
            .unpublished_since
            .is_some_and(|since| since.elapsed() > delay);
        // A volume is deleted only once the manifest lists its launches.
        if is_due || !complete.is_empty() {
            self.publish()?;
        }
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
            Entry::Vacant(new) => match self.spool.read_volume(id) {
                Ok(reader) => new.insert(OpenVolume::new(reader)),
                Err(_) => return Ok(VolumeState::default()),
            },
        };
        let mut step = volume.step(self.writer.root(), &mut self.summary)?;
        let has_read = step.bytes > 0;
        let is_complete = volume.is_exhausted || (process_has_ended && !has_read);
        if is_complete {
            step.ended.extend(volume.end_unfinished(&mut self.summary));
            self.needs_sweep |= volume.left_unused_chunks;
        }
        if has_read {
            self.spool.control().add(Control::Sealed, step.bytes);
        }

        let settings = self.spool.settings();
        let must_wait = |ended: &mut EndedLaunch| retention::must_wait(ended, settings);
        self.waiting.extend(step.ended.extract_if(.., must_wait));
        self.save(step.ended)?;
        Ok(VolumeState {
            has_read,
            is_complete,
        })
    }

    fn close_volume(&mut self, id: VolumeId) {
        self.open_volumes.remove(&id);
        self.closed_volumes.insert(id);
        // Under `--last` its launches are still waiting, and if we are killed, only the spool has them.
        if self.spool.settings().last.is_none() {
            let _ = self.spool.delete_volume(id);
        }
    }

    /// Saves those of the waiting launches that are to be kept.
    fn save_waiting(&mut self, ending: Ending) {
        let settings = self.spool.settings();
        let already_saved = self.writer.launches();
        let waiting = std::mem::take(&mut self.waiting);
        let chosen = retention::choose(waiting, already_saved.len(), ending, settings);
        if settings.last.is_some() {
            // What an earlier sealer took for the last launches may be so no longer.
            for id in already_saved {
                self.writer.forget(id);
            }
            self.needs_sweep = true;
        }
        if let Err(error) = self.save(chosen) {
            self.give_up(error);
        }
    }

    /// Writes launches and their programs to the bundle, as far as `--max-size` allows.
    fn save(&mut self, ended: Vec<EndedLaunch>) -> Result<(), Error> {
        let mut launches = Vec::new();
        for mut ended in ended {
            dismiss_stray_pointers(&mut ended.launch, &ended.program);
            ended.launch.program = self.save_program(&ended)?;
            if self.take_room_for(&ended) {
                let failure = ended.failure.as_deref();
                self.summary
                    .note_saved(&ended.launch, &ended.program, failure);
                launches.push(ended.launch);
            }
        }
        launches
            .par_iter()
            .try_for_each(|launch| self.writer.launch(launch).map(drop))?;
        if !launches.is_empty() {
            self.unpublished_since.get_or_insert_with(Instant::now);
        }
        Ok(())
    }

    /// Writes a launch's program to the bundle unless it is there, and returns its key in the bundle.
    fn save_program(&mut self, ended: &EndedLaunch) -> Result<String, Error> {
        let key_in_spool = &ended.launch.program;
        if let Some(key) = self.program_keys.get(key_in_spool) {
            return Ok(key.clone());
        }
        let (key, bytes) = self.writer.program(&ended.program)?;
        if let Some(limit) = &mut self.size_limit {
            limit.count_program(bytes);
        }
        self.program_keys.insert(key_in_spool.clone(), key.clone());
        Ok(key)
    }

    /// Counts a launch towards `--max-size`, and says whether it fits. If not, the library is told
    /// to capture no more.
    fn take_room_for(&mut self, ended: &EndedLaunch) -> bool {
        let Some(limit) = &mut self.size_limit else {
            return true;
        };
        limit.count_launch(&ended.launch, &ended.chunks);
        if !limit.is_exceeded() {
            return true;
        }
        self.spool.control().set(Control::Full, 1);
        self.summary.over_max_size += 1;
        self.needs_sweep = true;
        false
    }

    /// Writes the manifest, which makes the saved launches part of the bundle.
    fn publish(&mut self) -> Result<(), Error> {
        let members = self.spool.members().into_iter();
        self.writer.manifest.processes = members.map(|member| member.process).collect();
        self.unpublished_since = None;
        Ok(self.writer.publish()?)
    }

    /// Stops the capture after a failure of ours, so that the application neither waits for us nor
    /// fills the disk. A capture that is not ours is left to run.
    fn give_up(&mut self, error: Error) {
        if !self.is_resumed {
            self.spool.control().set(Control::Full, 1);
            self.spool.control().set(Control::Sealed, EVERYTHING_SEALED);
        }
        if self.failure.is_none() {
            self.summary.sealer_failure = Some(error.to_string());
            self.failure = Some(error);
        }
        self.needs_sweep = true;
    }
}

/// How a volume stands after a step.
#[derive(Default)]
struct VolumeState {
    /// Whether the step found new records.
    has_read: bool,
    /// Whether no further record will come.
    is_complete: bool,
}

fn new_manifest(settings: &Settings, command: Vec<String>) -> Manifest {
    let mut manifest = Manifest::default();
    manifest.command = command;
    manifest.hashes_only = settings.hashes_only;
    manifest
}

/// Drops the doubt that a by-value argument holds a pointer, where the source shows that its type
/// cannot. The library knows no types, and the unused lanes of a vector often hold an old address.
fn dismiss_stray_pointers(launch: &mut Launch, program: &Program) {
    const POINTER_BYTES: usize = 8;
    if launch.doubts.is_empty() {
        return;
    }
    let parameters = signature::without_device(launch, program);
    for (argument, parameter) in parameters.iter().enumerate() {
        let Some(element) = parameter.element else {
            continue;
        };
        let is_by_value = !parameter.type_name.ends_with('*');
        let fits_pointer = !element.scalar.is_float() && element.scalar.size() >= POINTER_BYTES;
        if is_by_value && !fits_pointer {
            let dismissed = Doubt::StrayPointer { argument };
            launch.doubts.retain(|doubt| *doubt != dismissed);
        }
    }
}
