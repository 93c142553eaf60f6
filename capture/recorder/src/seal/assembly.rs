//! Puts the records of one journal together into whole launches.

use super::ended::EndedLaunch;
use super::reasons::Damage;
use super::summary::Summary;
use clreplay_format::launch::Launch;
use clreplay_format::program::Program;
use clreplay_format::validate;
use clreplay_wire::spool::{Record, Ticket};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// The launches of a journal that have begun, and the programs that they name.
#[derive(Default)]
pub struct Assembly {
    programs: HashMap<String, Arc<Program>>,
    /// The launches and builds that have begun, and not ended.
    running: BTreeMap<Ticket, Launch>,
    /// Whether chunks may have come that no ended launch uses.
    pub left_unused_chunks: bool,
}

impl Assembly {
    /// Takes in a record, and returns the launch that it ends, if any.
    pub fn apply(&mut self, record: Record, summary: &mut Summary) -> Option<EndedLaunch> {
        match record {
            Record::Kernel(name) => {
                summary.kernels.insert(name);
            }
            Record::Listed(listed) => summary.note_listed(listed),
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
            Record::Closed { ticket } => {
                let launch = self.running.remove(&ticket)?;
                return self.end(launch, None, summary);
            }
            Record::Key(_)
            | Record::Chunk { .. }
            | Record::Data { .. }
            | Record::Forgotten(_)
            | Record::End => {}
        }
        None
    }

    /// Returns the launches and builds that have begun, and not ended.
    pub fn running(&self) -> impl Iterator<Item = &Launch> {
        self.running.values()
    }

    /// Ends the launches and builds whose end the application did not live to see.
    pub fn end_unfinished(&mut self, summary: &mut Summary) -> Vec<EndedLaunch> {
        self.left_unused_chunks |= !self.running.is_empty();
        std::mem::take(&mut self.running)
            .into_values()
            .filter_map(|launch| self.end(launch, None, summary))
            .collect()
    }

    /// Returns a launch with its program, or else notes the damage.
    fn end(
        &mut self,
        launch: Launch,
        failure: Option<String>,
        summary: &mut Summary,
    ) -> Option<EndedLaunch> {
        match self.check(&launch) {
            Ok(program) => Some(EndedLaunch {
                launch,
                program,
                failure,
            }),
            Err(damage) => {
                self.left_unused_chunks = true;
                summary.setbacks.damage.push(damage);
                None
            }
        }
    }

    /// Checks a launch, and returns its program.
    fn check(&self, launch: &Launch) -> Result<Arc<Program>, Damage> {
        let id = launch.id();
        validate::check(launch).map_err(|cause| Damage::InvalidLaunch {
            launch: id,
            cause: cause.to_string(),
        })?;
        let program = self.programs.get(&launch.program);
        program.cloned().ok_or(Damage::MissingProgram(id))
    }
}
