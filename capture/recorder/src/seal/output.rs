//! The bundle that a sealer writes: adds launches and their programs to it, as far as `--max-size`
//! allows, and lists them in its manifest.

use super::ended::EndedLaunch;
use super::error::Error;
use super::patcher::Patcher;
use super::size_limit::SizeLimit;
use super::summary::Summary;
use clreplay_format::bundle::{StoredProgram, Writer};
use clreplay_format::launch::{Doubt, Launch};
use clreplay_format::program::Program;
use clreplay_format::signature;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{Control, Spool};
use rayon::prelude::*;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// A bundle that is being written from a spool.
pub struct Output {
    pub writer: Writer,
    pub patcher: Patcher,
    /// Whether the bundle may hold files that no launch uses.
    pub needs_sweep: bool,
    /// The bundle's key of each saved program, by the spool's key.
    program_keys: HashMap<String, String>,
    size_limit: Option<SizeLimit>,
    /// When the oldest launch was saved that the manifest does not list yet.
    unpublished_since: Option<Instant>,
}

impl Output {
    pub fn new(writer: Writer, settings: &Settings) -> Output {
        Output {
            writer,
            patcher: Patcher::default(),
            needs_sweep: false,
            program_keys: HashMap::new(),
            size_limit: settings.max_size.map(SizeLimit::new),
            unpublished_since: None,
        }
    }

    /// Writes launches and their programs to the bundle. Once one does not fit, the library is told
    /// to capture no more.
    pub fn save(
        &mut self,
        ended: Vec<EndedLaunch>,
        spool: &Spool,
        summary: &mut Summary,
    ) -> Result<(), Error> {
        let mut launches = Vec::new();
        for mut ended in ended {
            dismiss_stray_pointers(&mut ended.launch, &ended.program);
            ended.launch.program = self.save_program(&ended)?;
            self.patcher.settle(&ended.launch, &self.writer)?;
            if self.take_room_for(&ended)? {
                summary.note_saved(&ended.launch, &ended.program, ended.failure.as_deref());
                launches.push(ended.launch);
            } else {
                spool.control().set(Control::Full, 1);
                summary.setbacks.over_max_size.push(ended.launch.id());
                self.needs_sweep = true;
            }
        }
        launches
            .par_iter()
            .try_for_each(|launch| self.writer.add_launch(launch).map(drop))?;
        if !launches.is_empty() {
            self.unpublished_since.get_or_insert_with(Instant::now);
        }
        Ok(())
    }

    /// Writes a launch's program to the bundle unless it is there, and returns its key in the
    /// bundle.
    fn save_program(&mut self, ended: &EndedLaunch) -> Result<String, Error> {
        let key_in_spool = &ended.launch.program;
        if let Some(key) = self.program_keys.get(key_in_spool) {
            return Ok(key.clone());
        }
        let StoredProgram { key, bytes } = self.writer.add_program(&ended.program)?;
        if let Some(limit) = &mut self.size_limit {
            limit.count_program(bytes);
        }
        self.program_keys.insert(key_in_spool.clone(), key.clone());
        Ok(key)
    }

    /// Counts a launch towards `--max-size`, and returns whether it fits.
    fn take_room_for(&mut self, ended: &EndedLaunch) -> Result<bool, Error> {
        let Some(limit) = &mut self.size_limit else {
            return Ok(true);
        };
        limit.count_launch(&ended.launch, &self.writer)?;
        Ok(!limit.is_exceeded())
    }

    /// Returns whether a saved launch has been missing from the manifest for longer than `delay`.
    pub fn has_unpublished_for(&self, delay: Duration) -> bool {
        self.unpublished_since
            .is_some_and(|since| since.elapsed() > delay)
    }

    /// Returns whether the manifest lists every saved launch.
    pub fn is_published(&self) -> bool {
        self.unpublished_since.is_none()
    }

    /// Writes the manifest, which makes the saved launches part of the bundle.
    pub fn publish(&mut self, spool: &Spool) -> Result<(), Error> {
        let members = spool.members().into_iter();
        self.writer.manifest.processes = members.map(|member| member.process).collect();
        self.unpublished_since = None;
        Ok(self.writer.publish()?)
    }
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
