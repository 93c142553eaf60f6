//! Says what a command does to memory, in the words of a bundle.

use super::host_data;
use crate::api::{Args, Call, Effect, Handle, Kind, kind};
use crate::capture::command_log::Noted;
use crate::objects::transfers::{Side, Transfer};
use crate::objects::{allocations, memory};
use clreplay_format::commands::{Change, Extent};
use opencl_sys::{CL_MAP_READ, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED};

/// What the commands of one call have in common.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub function: &'static str,
    pub context: Handle,
    /// It says whether the host's data would be kept.
    pub has_room: &'a dyn Fn() -> bool,
}

/// The bytes of a command are not known, as they are not in an image with mipmaps.
pub struct Unknown;

impl Origin<'_> {
    /// Returns a command of this call.
    pub fn noted(&self, target: Extent, change: Change) -> Noted {
        Noted::new(self.function, target, change)
    }

    /// Returns what the command of a call does, unless it is a launch or ends a mapping.
    pub fn of_command(&self, call: &Call) -> Result<Vec<Noted>, Unknown> {
        if call.entry.has(Effect::Transfers) {
            return Ok(Vec::from_iter(self.of_transfer_call(call)?));
        }
        if call.entry.has(Effect::Overwrites) {
            return Ok(self.of_whole_objects(call, Change::Unexplained { data: None }));
        }
        let flags = call.get::<kind::MigrationFlags>().unwrap_or(0);
        if flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED == 0 {
            return Ok(Vec::new());
        }
        match call.args() {
            Args::clEnqueueMigrateMemObjects(_) => Ok(self.of_whole_objects(call, Change::Create)),
            _ => Err(Unknown),
        }
    }

    fn of_transfer_call(&self, call: &Call) -> Result<Option<Noted>, Unknown> {
        let is_map_without_reading = |flags| flags & CL_MAP_READ == 0;
        if call
            .get::<kind::MapFlags>()
            .is_some_and(is_map_without_reading)
        {
            return Ok(None);
        }
        let transfer = Transfer::of(call).ok_or(Unknown)?;
        let Some(mut noted) = self.of_transfer(&transfer)? else {
            return Ok(None);
        };
        // The source of a write that does not block may not hold its values yet.
        if let (Change::Write { .. }, Some(source)) = (&noted.command.change, &transfer.source)
            && call.blocks()
        {
            // SAFETY: the driver has just read them, and the call has not returned.
            noted.data = unsafe { host_data::copy(&source.rows, self.has_room) };
        }
        Ok(Some(noted))
    }

    /// Returns what a transfer does, which is nothing if it stays in the host's own memory.
    pub fn of_transfer(&self, transfer: &Transfer) -> Result<Option<Noted>, Unknown> {
        let source = self.extent_of(&transfer.source)?;
        let Some(target) = self.extent_of(&transfer.target)? else {
            return Ok(source.map(|source| self.noted(source, Change::Read)));
        };
        let change = match (source, transfer.pattern.clone()) {
            (Some(source), _) => Change::Copy { source },
            (None, Some(pattern)) => Change::Fill { pattern },
            (None, None) => Change::Write { data: None },
        };
        Ok(Some(self.noted(target, change)))
    }

    /// Returns the bytes of one side of a transfer, if it has that side in an object.
    fn extent_of(&self, side: &Option<Side>) -> Result<Option<Extent>, Unknown> {
        match side {
            Some(side) if side.mem.is_some() => side.extent(self.context).map(Some).ok_or(Unknown),
            Some(side) => Ok(side.extent(self.context)),
            None => Ok(None),
        }
    }

    /// Returns a change to all of each memory object that a call is given.
    fn of_whole_objects(&self, call: &Call, change: Change) -> Vec<Noted> {
        let listed = call
            .get::<kind::Mems>()
            .map_or(&[][..], |list| list.items());
        let images = call.arguments().filter(|it| it.kind == Kind::Image);
        let images = images.map(|argument| Handle::from_word(argument.word));
        let objects = listed.iter().map(|mem| mem.handle()).chain(images);
        self.of_objects(objects, change)
    }

    /// Returns a change to all of each object that some handles or addresses name.
    pub fn of_objects(&self, names: impl Iterator<Item = Handle>, change: Change) -> Vec<Noted> {
        let objects = names.filter_map(|name| self.whole(name));
        objects.map(|it| self.noted(it, change.clone())).collect()
    }

    /// Returns all the bytes of a memory object, or of the allocation around an address.
    pub fn whole(&self, name: Handle) -> Option<Extent> {
        if let Some(mem) = memory::get(name) {
            return mem.whole(self.context);
        }
        let addresses = allocations::range_around(self.context, name.word())?;
        let size = addresses.end - addresses.start;
        let (object, offset) = allocations::place_of(self.context, addresses)?;
        Some(Extent::run(object, offset..offset + size))
    }
}
