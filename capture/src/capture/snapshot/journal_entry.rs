//! Writes the records of one launch to the spool's journal.

use super::used_data;
use crate::capture::command_log::Noted;
use crate::capture::ordering::{Failure, Milestone};
use crate::capture::session::Session;
use crate::objects;
use clreplay_format::commands::{Command, Extent};
use clreplay_format::launch::{Gap, Launch, Value};
use clreplay_format::memory::{Allocation, Identity};
use clreplay_wire::spool::{Record, Ticket, VolumeWriter};
use std::io;
use std::sync::Arc;

/// A launch's place in the spool. All its records and chunks go to one volume.
pub struct JournalEntry {
    session: &'static Session,
    volume: Arc<VolumeWriter>,
    ticket: Ticket,
    /// The launch without its allocations and its commands.
    launch: Launch,
    /// The commands before it, if all are known.
    commands: Option<Vec<Noted>>,
}

impl JournalEntry {
    pub fn new(
        session: &'static Session,
        volume: Arc<VolumeWriter>,
        launch: Launch,
        commands: Option<Vec<Noted>>,
    ) -> Self {
        let ticket = volume.new_ticket();
        volume.pin_chunks(ticket);
        JournalEntry {
            session,
            ticket,
            volume,
            launch,
            commands,
        }
    }

    pub fn has_gaps(&self) -> bool {
        !self.launch.gaps.is_empty()
    }

    pub(super) fn volume(&self) -> &Arc<VolumeWriter> {
        &self.volume
    }

    /// Writes the launch with its inputs. From then on, it survives the application's death.
    pub(super) fn write_with_inputs(&self, allocations: Vec<Allocation>) -> io::Result<()> {
        let mut launch = self.launch.clone();
        launch.commands = self.stored_commands(&allocations);
        launch.allocations = allocations;
        self.volume.write(self.began(launch))
    }

    /// Must be called before the outputs are stored, so that their chunks stay in the volume.
    pub(super) fn begin_outputs(&self) {
        self.volume.pin_chunks(self.ticket);
    }

    /// Writes the launch without its memory, with the gaps that it has and `further_gap`.
    pub fn write_without_memory(&self, further_gap: Option<Gap>) {
        let mut launch = self.launch.clone();
        launch.commands = self.stored_commands(&[]);
        if let Some(gap) = further_gap {
            launch.gaps.push(gap);
        }
        for argument in &mut launch.arguments {
            if let Value::Buffer { .. } | Value::Pointer { .. } | Value::Image { .. } =
                argument.value
            {
                argument.value = Value::Missing;
            }
        }
        if let Err(error) = self.volume.write(self.began(launch)) {
            self.session.count_loss(self.launch.number, &error);
        }
    }

    /// Tells the sealer to keep nothing of the launch.
    pub fn cancel(&self) {
        let ticket = self.ticket;
        let _ = self.volume.write(Record::Cancelled { ticket });
    }

    pub(super) fn record(&self, milestone: Milestone) {
        match milestone {
            Milestone::Refused => self.cancel(),
            Milestone::Started => self.volume.count_launch(),
            Milestone::Staged => self.session.hold_off_stop(),
            Milestone::Unstaged => self.session.allow_stop(),
            Milestone::Gap(gap) => self.write_without_memory(Some(gap)),
            Milestone::InputsFailed(Failure::Driver(error)) => {
                self.write_without_memory(Some(Gap::InputsUnreadable(error.to_string())));
            }
            Milestone::InputsFailed(Failure::Disk(error)) => {
                self.session.count_loss(self.launch.number, &error);
                self.cancel();
            }
            Milestone::OutputsFailed(Failure::Driver(error)) => self.fail(error.to_string()),
            Milestone::OutputsFailed(Failure::Disk(error)) => {
                self.fail(format!("its outputs could not be written: {error}"));
            }
            Milestone::Finished { outputs, doubts } => self.write_or_count_loss(Record::Finished {
                ticket: self.ticket,
                after: outputs,
                doubts,
            }),
        }
    }

    /// Returns the commands, having stored the data that the launch's allocations get from them.
    /// Where that fails, a command does without.
    fn stored_commands(&self, allocations: &[Allocation]) -> Option<Vec<Command>> {
        let mut noted = self.commands.clone()?;
        let reached = allocations.iter().filter_map(|allocation| {
            let Identity { object, offset, .. } = allocation.identity?;
            Some(Extent::run(object, offset..offset + allocation.size))
        });
        used_data::drop_unused(&mut noted, reached.collect());

        let mut commands = Vec::new();
        for Noted { mut command, data } in noted {
            if let (Some(bytes), Some(place)) = (data, command.change.data_mut()) {
                *place = self.volume.store(&[&bytes]).ok().map(|runs| runs.concat());
            }
            commands.push(command);
        }
        Some(commands)
    }

    fn fail(&self, cause: String) {
        let ticket = self.ticket;
        self.write_or_count_loss(Record::Failed { ticket, cause });
    }

    fn began(&self, launch: Launch) -> Record {
        Record::Began {
            ticket: self.ticket,
            launch: Box::new(launch),
        }
    }

    fn write_or_count_loss(&self, record: Record) {
        if let Err(error) = self.volume.write(record) {
            self.session.count_failed_write(&error);
        }
    }
}

impl Drop for JournalEntry {
    fn drop(&mut self) {
        self.volume.close_launch(self.ticket, objects::live_objects);
    }
}
