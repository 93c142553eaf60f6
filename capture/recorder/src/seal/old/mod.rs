//! Turns a spool into a bundle: while the application runs, or afterwards if that was cut short.

pub mod control;
mod summary;
mod volume;

pub use summary::Summary;

use anyhow::{Context, Result};
use clreplay_format::bundle::{self, Manifest, Writer};
use clreplay_format::launch::Launch;
use clreplay_format::memory::ChunkId;
use clreplay_format::program::Program;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{self, Control};
use control::Spool;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use volume::Volume;

/// A launch whose chunks are in the bundle.
struct Ready {
    launch: Launch,
    program: Arc<Program>,
    /// Its chunks, with the sizes of their files.
    chunks: Vec<(ChunkId, u64)>,
    /// Why it has no reference, or the log of a failed build.
    failure: Option<String>,
}

pub struct Sealer {
    pub spool: Spool,
    writer: Writer,
    volumes: BTreeMap<(u32, u32), Volume>,
    /// Launches that wait for the end of the capture to be kept or dropped.
    held: Vec<Ready>,
    /// The bundle's key for each of the spool's.
    programs: HashMap<String, String>,
    /// What counts towards `--max-size`.
    counted: HashSet<ChunkId>,
    size: u64,
    published: Option<Instant>,
    /// Whether there may be files that no launch uses.
    untidy: bool,
    /// Whether another process began the capture, and so no exit status will tell of its losses.
    resumed: bool,
    pub summary: Summary,
}

impl Sealer {
    /// Begins a capture into an empty folder.
    pub fn create(settings: &Settings, command: Vec<String>) -> Result<Sealer> {
        let spool = Spool::create(settings)
            .with_context(|| format!("cannot write to {}", settings.output.display()))?;
        Ok(Sealer::new(
            spool,
            Writer::create(&settings.output, manifest(settings, command))?,
        ))
    }

    /// Takes over a spool, unless a running `clreplay` is sealing it.
    pub fn resume(root: &Path) -> Result<Option<Sealer>> {
        let spool = Spool::open(root)?;
        if !spool.claim() {
            return Ok(None);
        }
        if !root.join(bundle::MANIFEST).exists() {
            let command = spool
                .members()
                .first()
                .map(|member| member.process.command.clone());
            Writer::create(root, manifest(&spool.settings, command.unwrap_or_default()))?;
        }
        Ok(Some(Sealer {
            untidy: true,
            resumed: true,
            ..Sealer::new(spool, Writer::resume(root)?)
        }))
    }

    fn new(spool: Spool, writer: Writer) -> Sealer {
        let (volumes, held, programs, counted) = Default::default();
        let mut summary = Summary::default();
        summary.hashes_only = spool.settings.hashes_only;
        Sealer {
            spool,
            writer,
            volumes,
            held,
            programs,
            counted,
            size: 1024,
            published: None,
            untidy: false,
            resumed: false,
            summary,
        }
    }

    /// Seals some of what has arrived, and says whether there was any.
    pub fn step(&mut self) -> Result<bool> {
        // With `--last`, most of what arrives is never wanted.
        if self.spool.settings.last.is_some() {
            return Ok(false);
        }
        self.seal()
    }

    fn seal(&mut self) -> Result<bool> {
        if self.summary.error.is_some() {
            return Ok(false);
        }
        let (mut progressed, mut ended) = (false, Vec::new());
        for key in self.spool.volumes() {
            // Asked first: what a dead process wrote is all there.
            let is_dead = !self.spool.is_alive(key.0);
            let volume = match self.volumes.entry(key) {
                std::collections::btree_map::Entry::Occupied(open) => open.into_mut(),
                new => match Volume::open(spool::volume_folder(&self.spool.folder, key.0, key.1)) {
                    Some(volume) => new.or_insert(volume),
                    None => continue,
                },
            };
            let (mut ready, bytes) = volume.advance(self.writer.root(), &mut self.summary)?;
            progressed |= bytes > 0;
            if volume.has_ended || is_dead && bytes == 0 {
                ready.extend(volume.unfinished(&mut self.summary));
                self.untidy |= volume.untidy;
                ended.push(key);
            }
            self.spool.add(Control::Sealed, bytes);
            let is_held = |ready: &Ready| {
                let is_failed_build = ready.launch.id().build
                    && ready.failure.is_some()
                    && !self.spool.settings.failed_builds;
                is_failed_build || self.spool.settings.last.is_some()
            };
            let (held, now): (Vec<_>, _) = ready.into_iter().partition(is_held);
            self.held.extend(held);
            self.commit(now)?;
            // Volumes of a process are sealed in order, so that `--max-size` keeps the first launches.
            if progressed && self.spool.settings.max_size.is_some() {
                break;
            }
        }
        let is_due = self.published.is_some_and(|since| {
            since.elapsed() > Duration::from_millis(if progressed { 2000 } else { 100 })
        });
        if is_due || !ended.is_empty() {
            self.publish()?;
        }
        for key in &ended {
            // What is held back exists only in the spool, should we be killed.
            self.volumes.remove(key);
            self.spool.retire(*key, self.spool.settings.last.is_none());
        }
        Ok(progressed || !ended.is_empty())
    }

    fn commit(&mut self, ready: Vec<Ready>) -> Result<()> {
        let mut launches = Vec::new();
        for Ready {
            mut launch,
            program,
            chunks,
            failure,
        } in ready
        {
            dismiss_doubts(&mut launch, &program);
            let mut size = 0;
            if !self.programs.contains_key(&launch.program) {
                let (key, bytes) = self.writer.program(&program)?;
                self.programs.insert(launch.program.clone(), key);
                size += bytes;
            }
            launch.program = self.programs[&launch.program].clone();
            if let Some(limit) = self.spool.settings.max_size {
                size += chunks
                    .iter()
                    .filter(|chunk| self.counted.insert(chunk.0))
                    .map(|chunk| chunk.1)
                    .sum::<u64>();
                // Its file, and its line in the index.
                self.size += size
                    + serde_json::to_vec_pretty(&launch)?.len() as u64
                    + 200
                    + launch.kernel.len() as u64;
                if self.size > limit {
                    self.spool.set(Control::Full, 1);
                    self.summary.dropped += 1;
                    self.untidy = true;
                    continue;
                }
            }
            self.summary.note(&launch, &program, failure);
            launches.push(launch);
        }
        launches
            .par_iter()
            .try_for_each(|launch| self.writer.launch(launch).map(drop))?;
        if !launches.is_empty() {
            self.published.get_or_insert_with(Instant::now);
        }
        Ok(())
    }

    fn publish(&mut self) -> Result<()> {
        self.writer.manifest.processes = self
            .spool
            .members()
            .into_iter()
            .map(|member| member.process)
            .collect();
        self.published = None;
        Ok(self.writer.publish()?)
    }

    /// Stops the capture after a failure of ours, so that the application neither waits nor fills the disk.
    pub fn give_up(&mut self, error: anyhow::Error) {
        if !self.resumed {
            self.spool.set(Control::Full, 1);
            self.spool.set(Control::Sealed, u64::MAX / 2);
        }
        self.summary.error.get_or_insert(format!("{error:#}"));
        self.untidy = true;
    }

    /// Seals the rest. `failed` says whether the application did, which makes its failed builds worth keeping.
    /// `between` is told the bytes sealed and written, and may end the work early, to be resumed.
    pub fn finish(
        mut self,
        failed: bool,
        mut between: impl FnMut(u64, u64) -> Result<()>,
    ) -> Result<Summary> {
        let written = self.spool.get(Control::Written);
        // A process that still runs could keep this going for ever.
        let is_live = self
            .spool
            .members()
            .iter()
            .any(|member| member.pid.is_some());
        self.spool.set(
            Control::Sealed,
            if is_live {
                0
            } else {
                self.spool.get(Control::Sealed)
            },
        );
        while self
            .seal()
            .unwrap_or_else(|error| (self.give_up(error), false).1)
        {
            between(self.spool.get(Control::Sealed), written)?;
            if is_live && self.spool.get(Control::Sealed) >= written {
                break;
            }
        }
        // A process that dies while it writes a launch's inputs leaves chunks that nothing names.
        self.untidy |= failed;
        let held = self.choose_held(failed);
        self.commit(held)
            .unwrap_or_else(|error| self.give_up(error));
        self.summary.read_counters(&self.spool);
        self.writer.manifest.processes = self
            .spool
            .members()
            .into_iter()
            .map(|member| member.process)
            .collect();
        self.writer.manifest.notes = self.summary.omissions();
        self.writer.manifest.incomplete |= self.resumed && self.summary.has_losses();
        if let Some(error) = &self.summary.error {
            anyhow::ensure!(
                !self.resumed,
                "cannot finish the capture in {}, which is left as it was: {error}",
                self.writer.root().display()
            );
            // The disk is probably full, and the manifest needs room.
            self.spool
                .volumes()
                .into_iter()
                .for_each(|key| self.spool.retire(key, true));
        }
        self.writer.publish()?;
        if !is_live {
            if self.untidy {
                self.writer.sweep()?;
            }
            self.spool.remove()?;
        }
        self.summary.saved = self.writer.launches();
        Ok(self.summary)
    }

    /// The last launches, newest first, and the failed builds if they may be the story.
    fn choose_held(&mut self, failed: bool) -> Vec<Ready> {
        let mut held = std::mem::take(&mut self.held);
        let no_launch =
            self.writer.launches().is_empty() && held.iter().all(|ready| ready.launch.id().build);
        let (settings, mut kept) = (&self.spool.settings, HashMap::<u32, u64>::new());
        let unfiltered = settings.selection == Default::default() && !settings.on_demand;
        held.sort_by_key(|ready| std::cmp::Reverse(ready.launch.id()));
        held.retain(
            |Ready {
                 launch, failure, ..
             }| {
                if launch.id().build {
                    return failure.is_none()
                        || settings.failed_builds
                        || no_launch && (failed || unfiltered);
                }
                // Launches that never started must not push out the one that crashed.
                let count = kept.entry(launch.process).or_default();
                let keep = settings.last.is_none_or(|last| *count < last);
                *count += u64::from(launch.gaps.is_empty());
                keep
            },
        );
        if settings.last.is_some() {
            self.writer
                .launches()
                .into_iter()
                .for_each(|id| self.writer.forget(id));
            self.untidy = true;
        }
        held
    }
}

/// Unused lanes of a vector often hold an old address, but floats and narrow integers are not pointers.
fn dismiss_doubts(launch: &mut Launch, program: &Program) {
    if !launch.doubts.is_empty() {
        for (index, parameter) in clreplay_format::signature::without_device(launch, program)
            .iter()
            .enumerate()
        {
            let by_value = parameter
                .element
                .filter(|_| !parameter.type_name.ends_with('*'));
            if by_value
                .is_some_and(|element| element.scalar.is_float() || element.scalar.size() < 8)
            {
                launch.doubts.retain(|doubt| {
                    *doubt != clreplay_format::launch::Doubt::StrayPointer { argument: index }
                });
            }
        }
    }
}

fn manifest(settings: &Settings, command: Vec<String>) -> Manifest {
    let mut manifest = Manifest::default();
    (manifest.command, manifest.hashes_only) = (command, settings.hashes_only);
    manifest
}
