//! Says how the memory of a new object begins: without values, and then perhaps with the host's.

use super::changes::Origin;
use super::host_data;
use crate::api::{Call, Handle, kind};
use crate::capture::command_log::Noted;
use crate::objects::memory::Mem;
use crate::objects::rows::Rows;
use crate::objects::transfers::Side;
use crate::objects::{Form, allocations};
use clreplay_format::commands::{Change, Extent};
use clreplay_format::memory::AddressApi;
use opencl_sys::{CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR};

impl Origin<'_> {
    /// Returns the commands for a memory object that a call has made. A view has none.
    pub fn of_new_object(&self, call: &Call, mem: &Mem) -> Vec<Noted> {
        let is_its_own = |whole: &Extent| whole.object == mem.serial();
        let Some(whole) = mem.whole(self.context).filter(is_its_own) else {
            return Vec::new();
        };
        let mut commands = vec![self.noted(whole.clone(), Change::Create)];
        commands.extend(self.first_values(call, mem, whole));
        commands
    }

    fn first_values(&self, call: &Call, mem: &Mem, whole: Extent) -> Option<Noted> {
        let flags = call.get::<kind::MemFlags>().unwrap_or(0);
        let layout = mem.layout().ok()?;
        let change = match flags {
            // A vendor's flag may give the host's pointer another meaning.
            _ if mem.is_exposed() => Change::Unexplained { data: None },
            _ if flags & CL_MEM_COPY_HOST_PTR != 0 => Change::Write { data: None },
            _ if flags & CL_MEM_USE_HOST_PTR != 0 => Change::Map { data: None },
            // It is a view of an object that we do not know.
            _ if layout.parent.is_some() => Change::Unexplained { data: None },
            _ => return None,
        };
        // An image's pixels lie in the host's memory with pitches of their own.
        let is_plain = matches!(layout.form, Form::Buffer { .. }) && !mem.is_exposed();
        let Some(address) = call.get::<kind::HostPtr>().filter(|_| is_plain) else {
            return Some(self.noted(whole, change));
        };
        let rows = Rows::run(address as u64, whole.size);
        let given = Side { mem: None, rows };
        Some(match given.extent(self.context) {
            Some(source) => self.noted(whole, Change::Copy { source }),
            None => Noted {
                // SAFETY: the buffer holds or uses these bytes, and the call has not returned.
                data: unsafe { host_data::copy(&given.rows, self.has_room) },
                ..self.noted(whole, change)
            },
        })
    }

    /// Returns the commands for new SVM or USM.
    pub fn of_new_allocation(&self, address: Handle) -> Vec<Noted> {
        let names = || std::iter::once(address);
        let mut commands = self.of_objects(names(), Change::Create);
        let allocation = allocations::containing(self.context, address.word());
        if allocation.is_some_and(|it| !matches!(it.api, AddressApi::Svm | AddressApi::UsmDevice)) {
            commands.extend(self.of_objects(names(), Change::Map { data: None }));
        }
        commands
    }
}
