//! Says what a command does with memory.

use super::host_memory::addresses_of;
use super::reporter::Reporter;
use crate::api::{Args, Call, CommandBufferRef, Effect, Handle, KernelRef, Kind, kind};
use crate::objects::command_buffers::{self, Command};
use crate::objects::queues::Queue;
use crate::objects::transfers::{self, Transfer};
use crate::objects::{Argument, Launch, allocations, memory};
use clreplay_wire::trace::step::{Given, LaunchTask, Side, Task};
use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION};

/// Describes the commands of one queue.
pub struct Tasks<'a> {
    pub reporter: &'a Reporter,
    pub context: Handle,
    pub queue: Option<&'a Queue>,
}

impl Tasks<'_> {
    /// Returns what the command of a call does, given the call's transfer and its launches.
    pub fn of(&self, call: &Call, transfer: Option<&Transfer>, launches: &[Launch]) -> Vec<Task> {
        if let Some(task) = transfer.and_then(|it| self.transfer(it, call.get::<kind::MapFlags>()))
        {
            return vec![task];
        }
        if call.entry.has(Effect::Transfers) || call.entry.has(Effect::Overwrites) {
            let overwrite = |handle| Task::Overwrite { handle };
            return memory_objects(call).map(overwrite).collect();
        }
        let task = match call.args() {
            Args::clEnqueueCommandBufferKHR(args) => {
                let recorded = self.recorded(args.command_buffer, launches);
                return recorded.unwrap_or_else(|| vec![Task::Unknown]);
            }
            Args::clEnqueueSVMFree(_) => {
                let free = |it: &Handle| Task::Free { address: it.word() };
                return call.released().iter().map(free).collect();
            }
            Args::clEnqueueUnmapMemObject(args) => {
                let mem = memory::get(args.memobj.handle());
                let whole = mem.and_then(|mem| mem.whole(self.context));
                whole.map(|whole| unmap(whole.object, args.mapped_ptr))
            }
            Args::clEnqueueSVMUnmap(args) => {
                let place = self.place_of(args.svm_ptr as u64);
                place.map(|(object, _)| unmap(object, args.svm_ptr))
            }
            _ => launches
                .first()
                .and_then(|it| self.launch(it, call.get::<kind::Kernel>())),
        };
        task.into_iter().collect()
    }

    /// Returns what a command buffer does, unless we do not know all of that.
    fn recorded(&self, buffer: CommandBufferRef, launches: &[Launch]) -> Option<Vec<Task>> {
        let Some(recording) = command_buffers::get(buffer.handle()) else {
            return Some(Vec::new());
        };
        let mut launches = launches.iter();
        let task_of = |command: &Command| match command {
            Command::Kernel(_) => self.launch(launches.next()?, None),
            Command::Transfer(recorded) => self.transfer(&recorded.transfer()?, None),
        };
        let is_whole = recording.gap.is_none();
        is_whole.then(|| recording.commands.iter().map(task_of).collect())?
    }

    fn transfer(&self, transfer: &Transfer, map_flags: Option<u64>) -> Option<Task> {
        let source = match &transfer.source {
            Some(source) => Some(self.side(source)?),
            None => None,
        };
        Some(match map_flags {
            // Drivers take no flags to mean both reading and writing.
            Some(flags) => Task::Map {
                side: source?,
                reads: flags & CL_MAP_WRITE_INVALIDATE_REGION == 0,
                writes: flags != CL_MAP_READ,
            },
            None => Task::Transfer {
                source,
                target: self.side(transfer.target.as_ref()?)?,
            },
        })
    }

    fn side(&self, side: &transfers::Side) -> Option<Side> {
        let on_host = || side.mem.is_none().then(|| addresses_of(side));
        Some(Side {
            handle: side.mem.as_ref().map(|mem| mem.handle.word()),
            bytes: side.extent(self.context).or_else(on_host)?,
        })
    }

    /// Describes a launch. `kernel` is that of the current call, unless a command buffer makes it.
    fn launch(&self, launch: &Launch, kernel: Option<KernelRef>) -> Option<Task> {
        let Reporter {
            functions, sender, ..
        } = self.reporter;
        let arguments = launch.arguments();
        let says_something = |value: &Vec<u8>| value.iter().any(|&byte| byte != 0);
        Some(Task::Launch(LaunchTask {
            function: functions.number_of(sender, &launch.kernel, kernel, self.queue),
            number: launch.number.number,
            kernel: kernel.map(|kernel| kernel.handle().word()),
            work: launch.work()?,
            arguments: arguments.values.iter().map(|it| self.given(it)).collect(),
            reaches_further: arguments.exec_info.values().any(says_something)
                || arguments.values.iter().any(|it| self.holds_pointer(it)),
        }))
    }

    fn given(&self, argument: &Argument) -> Given {
        match *argument {
            Argument::Bytes(ref bytes) => match bytes[..] {
                [a] => Given::Word(a.into()),
                [a, b] => Given::Word(u16::from_ne_bytes([a, b]).into()),
                [a, b, c, d] => Given::Word(u32::from_ne_bytes([a, b, c, d]).into()),
                _ => bytes[..]
                    .try_into()
                    .map_or(Given::Other, |it| Given::Word(u64::from_ne_bytes(it))),
            },
            Argument::Pointer(0) => Given::Word(0),
            Argument::Pointer(address) => Given::Pointer {
                address,
                place: self.place_of(address),
            },
            Argument::Unset | Argument::Empty(_) => Given::Other,
        }
    }

    /// Returns whether an argument that is passed by value has the address of an allocation in it.
    fn holds_pointer(&self, argument: &Argument) -> bool {
        let Argument::Bytes(bytes) = argument else {
            return false;
        };
        let mut words = bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        words.any(|word| {
            self.place_of(word).is_some() && memory::get(Handle::from_word(word)).is_none()
        })
    }

    fn place_of(&self, address: u64) -> Option<(u64, u64)> {
        allocations::place_of(self.context, address..address)
    }
}

fn unmap(object: u64, address: usize) -> Task {
    let address = address as u64;
    Task::Unmap { object, address }
}

/// Returns the handles of the memory objects that a call names.
pub fn memory_objects(call: &Call) -> impl Iterator<Item = u64> {
    let is_memory = |kind| matches!(kind, Kind::Mem | Kind::Image);
    let single = call.arguments().filter(move |it| is_memory(it.kind));
    let list = call.get::<kind::Mems>().map(|list| list.items());
    let listed = list.into_iter().flatten().map(|mem| mem.handle().word());
    single.map(|argument| argument.word).chain(listed)
}
