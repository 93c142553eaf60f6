//! New references for a bundle, gathered apart from it and then put in place in one step.

use crate::input::Input;
use crate::replay::{Replayer, Subject, policy};
use anyhow::{Context, Result};
use clreplay_format::bundle::{Bundle, Entry, Manifest, Writer};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{ChunkId, Contents};
use clreplay_format::program::Program;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

pub struct Revision {
    /// A bundle of no launches, which holds the new chunks.
    staging: tempfile::TempDir,
    chunks: BTreeMap<ChunkId, usize>,
    /// Each changed launch, with its program if that is new.
    launches: Vec<(Launch, Option<Arc<Program>>)>,
    new_outputs: usize,
}

impl Revision {
    /// Fails, before anything runs, if revising these launches could not leave a bundle that replays.
    pub fn new(replayer: &mut Replayer, input: &Input, entries: &[Entry]) -> Result<Revision> {
        // Only all the launches together tell which files are still used.
        input
            .bundle
            .manifest
            .entries()
            .iter()
            .try_for_each(|entry| input.bundle.launch(entry.id).map(drop))?;
        let (edits, mut seen) = (replayer.config.edits.clone(), HashSet::new());
        if !edits.trust_options && (edits.options.is_some() || edits.add_options.is_some()) {
            let firsts = entries
                .iter()
                .filter(|entry| !entry.id.build && seen.insert(entry.program));
            // The replay reports a launch that will not load.
            let mut subjects = firsts.filter_map(|entry| replayer.load(input, entry.id).ok());
            subjects
                .try_for_each(|it| policy::check(&it.program))
                .context("with these options, a replay would say")?;
        }
        let staging = tempfile::Builder::new()
            .prefix("clreplay-")
            .tempdir()
            .context("cannot make a temporary folder")?;
        Writer::create(staging.path(), Manifest::default())?;
        Ok(Revision {
            staging,
            chunks: BTreeMap::new(),
            launches: Vec::new(),
            new_outputs: 0,
        })
    }

    /// Takes the program of the launch that was just replayed, and its outputs if they are given.
    pub fn add(
        &mut self,
        replayer: &mut Replayer,
        input: &Input,
        subject: Subject,
        after: Option<Vec<Contents>>,
    ) -> Result<()> {
        let program = (subject.program != subject.recorded).then(|| subject.program.clone());
        let mut launch = subject.launch.clone();
        if program.is_some()
            && launch
                .arguments
                .iter()
                .any(|it| it.name.is_some() || it.type_name.is_some())
        {
            // The recorded names and types are those of the old source.
            for (argument, parameter) in launch
                .arguments
                .iter_mut()
                .zip(replayer.signature(&subject))
            {
                [argument.name, argument.type_name] = [parameter.name, parameter.type_name]
                    .map(|text| Some(text).filter(|text| !text.is_empty()));
            }
        }
        if let Some(after) = &after {
            for (allocation, contents) in launch.allocations.iter_mut().zip(after) {
                for (at, &id) in contents
                    .iter()
                    .enumerate()
                    .filter(|(at, id)| **id != allocation.before[*at])
                {
                    let mut bytes = vec![0; allocation.chunk_len(at)];
                    if id.is_some_and(|id| self.chunks.insert(id, bytes.len()).is_none()) {
                        replayer.chunks(input).chunk(id, &mut bytes)?;
                        Writer::chunk_in(self.staging.path(), &bytes)?;
                    }
                }
                allocation.after = Some(contents.clone());
            }
            launch.finished = true;
            // Later replays choose, and name, the device that the reference came from. But a vendor's own options
            // are left out only on another platform than the launch's.
            let device = &replayer.runner.devices()[subject.device].device;
            if device.platform == launch.device.platform
                || !policy::has_vendor_options(&subject.program)
            {
                launch.device = device.clone();
            }
            self.new_outputs += 1;
        }
        if after.is_some() || program.is_some() {
            self.launches.push((launch, program));
        }
        Ok(())
    }

    /// Returns how many launches got new outputs and how many a new program, and whether the files that this or an
    /// interrupted revision left unused could be deleted.
    pub fn commit(mut self, input: &Input) -> Result<((usize, usize), Result<()>)> {
        if self.launches.is_empty() && !Writer::was_interrupted(input.bundle.path()) {
            return Ok(((0, 0), Ok(())));
        }
        let (mut writer, staged) = (
            Writer::revise(input.bundle.path())?,
            Bundle::open(self.staging.path())?,
        );
        self.chunks
            .iter()
            .try_for_each(|(&id, &length)| writer.copy_chunk(&staged, id, length))?;
        let mut new_programs = 0;
        for (launch, program) in &mut self.launches {
            if let Some(program) = program {
                let old = std::mem::replace(&mut launch.program, writer.program(program)?.0);
                new_programs += usize::from(old != launch.program);
            }
            writer.launch(launch)?;
        }
        if !self.launches.is_empty() {
            writer.publish()?;
        }
        Ok((
            (self.new_outputs, new_programs),
            writer.sweep().map_err(Into::into),
        ))
    }
}
