//! The names under which commands are timed. Each is sent once, and then given by its number.

use crate::api::{Call, Effect, Kind, kind};
use crate::cl::Info;
use crate::objects::Launch;
use clreplay_format::launch::sizes;
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::{CommandName, Record, Sender, truncated};
use opencl_sys::CL_KERNEL_FUNCTION_NAME;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// The names that one process has sent.
#[derive(Default)]
pub struct Names {
    sent: Mutex<Sent>,
}

#[derive(Default)]
struct Sent {
    /// The numbers of kernels, by name and then by work size.
    kernels: BTreeMap<String, BTreeMap<Option<String>, u32>>,
    /// The numbers of other commands, by the index of their entry point.
    transfers: BTreeMap<u16, u32>,
    count: u32,
}

impl Names {
    /// Returns the number for the command of a call that the driver has accepted.
    pub fn number_of(&self, sender: &Sender, call: &Call, launch: Option<&Launch>) -> u32 {
        if !call.entry.has(Effect::Launches) {
            return lock(&self.sent).transfer(sender, call);
        }
        let function = kernel_name(call, launch);
        let is_timed_by_size = sender.config.by_size && call.entry.takes(Kind::WorkDim);
        let work_size = launch.filter(|_| is_timed_by_size).and_then(work_size);
        lock(&self.sent).kernel(sender, &function, work_size)
    }
}

impl Sent {
    fn transfer(&mut self, sender: &Sender, call: &Call) -> u32 {
        if let Some(&number) = self.transfers.get(&call.entry.index()) {
            return number;
        }
        let number = self.send(sender, CommandName::Transfer(call.entry.name.into()));
        self.transfers.insert(call.entry.index(), number);
        number
    }

    fn kernel(&mut self, sender: &Sender, function: &str, work_size: Option<String>) -> u32 {
        let by_size = self.kernels.get(function);
        if let Some(&number) = by_size.and_then(|by_size| by_size.get(&work_size)) {
            return number;
        }
        let name = CommandName::Kernel {
            function: truncated(function.into()),
            work_size: work_size.clone(),
        };
        let number = self.send(sender, name);
        let by_size = self.kernels.entry(function.into()).or_default();
        by_size.insert(work_size, number);
        number
    }

    /// Sends a name, and returns its number. The collector numbers names in the order in which
    /// they come, so this is done under the lock.
    fn send(&mut self, sender: &Sender, name: CommandName) -> u32 {
        let number = self.count;
        self.count += 1;
        sender.send(&Record::Name(name));
        number
    }
}

fn kernel_name<'a>(call: &Call, launch: Option<&'a Launch>) -> Cow<'a, str> {
    if let Some(launch) = launch {
        return launch.kernel.name().into();
    }
    // The registry does not know a kernel that an unknown extension has made.
    let kernel = call.get::<kind::Kernel>();
    let name = kernel.and_then(|kernel| kernel.text(CL_KERNEL_FUNCTION_NAME).ok());
    name.unwrap_or_default().into()
}

/// Words the global and local size that the application gave, whatever the patches made of them.
fn work_size(launch: &Launch) -> Option<String> {
    let work = launch.work()?;
    let local = work.local.map_or("NULL".into(), |local| sizes(&local));
    Some(format!("global {} local {local}", sizes(&work.global)))
}
