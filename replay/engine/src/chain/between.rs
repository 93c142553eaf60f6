//! What the commands between two launches do to the overlay.

use super::caveats::Caveats;
use super::error::Break;
use super::links::Objects;
use super::overlay::Overlay;
use crate::memory::ChunkStore;
use clreplay_format::commands::{Change, Command, Extent};
use clreplay_format::launch::Launch;

/// What stands for the function of a command that names none.
const UNNAMED_CALL: &str = "an unnamed call";

/// The state of a chain that commands act on.
pub(super) struct Between<'a> {
    pub overlay: &'a mut Overlay,
    pub caveats: &'a mut Caveats,
    pub objects: &'a Objects,
    pub chunks: &'a ChunkStore,
}

impl Between<'_> {
    /// Carries out the commands before a launch.
    pub fn carry_out(&mut self, launch: &Launch) -> Result<(), Break> {
        // An unordered command may really have come at any point among the others.
        self.check_order(launch)?;
        for command in launch.commands.iter().flatten() {
            self.check_order_of(command)?;
            self.apply(command, launch.number)?;
        }
        self.check_order(launch)
    }

    /// Fails if the chain differs in the bytes of a command before a launch that has no fixed
    /// place. Where it does not, any place gives the recorded bytes.
    pub fn check_order(&mut self, launch: &Launch) -> Result<(), Break> {
        let mut commands = launch.commands.iter().flatten();
        commands.try_for_each(|command| self.check_order_of(command))
    }

    fn check_order_of(&mut self, command: &Command) -> Result<(), Break> {
        // What the host has read is as recorded in any order.
        if !command.is_unordered || command.change == Change::Read {
            return Ok(());
        }
        let source = match &command.change {
            Change::Copy { source } => Some(source),
            _ => None,
        };
        for extent in source.into_iter().chain([&command.target]) {
            if self.overlay.differs_in(extent, self.chunks)? {
                return Err(Break::UnorderedCommand(call_of(command).into()));
            }
            self.overlay.expose(extent);
        }
        Ok(())
    }

    fn apply(&mut self, command: &Command, launch: u64) -> Result<(), Break> {
        let target = &command.target;
        match &command.change {
            Change::Read => self.note_read(command, launch)?,
            Change::Create => self.overlay.clear(target),
            Change::Write { .. } | Change::Fill { .. } => {
                self.caveats.note_write(launch);
                self.overlay.clear(target);
            }
            // The host often changes only a few of the bytes that it maps.
            Change::Map { .. } | Change::Unexplained { .. } => {
                self.note_read(command, launch)?;
                self.caveats.note_write(launch);
                self.overlay.expose(target);
            }
            Change::Copy { source } => self.copy(command, source, launch)?,
        }
        Ok(())
    }

    /// Carries out a copy. One to or from the host's own memory is also how it reads or writes.
    fn copy(&mut self, command: &Command, source: &Extent, launch: u64) -> Result<(), Break> {
        let [from_open, to_open] =
            [source, &command.target].map(|it| self.objects.is_open_to_host(it.object));
        let stays_private = from_open == Some(false) && to_open == Some(false);
        self.overlay.copy(source, &command.target, !stays_private);
        if from_open == Some(true) {
            self.caveats.note_write(launch);
        }
        if to_open == Some(true) {
            self.note_read(command, launch)?;
        }
        Ok(())
    }

    /// Notes that the host has read a command's target, if that matters.
    fn note_read(&mut self, command: &Command, launch: u64) -> Result<(), Break> {
        if !self.caveats.has_read() && self.overlay.differs_in(&command.target, self.chunks)? {
            self.caveats.note_read(launch, call_of(command));
        }
        Ok(())
    }
}

fn call_of(command: &Command) -> &str {
    command.call.as_deref().unwrap_or(UNNAMED_CALL)
}
