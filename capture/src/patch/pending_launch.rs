//! The memory of a launch that is about to be enqueued, for dumping and for injecting.

use super::waiting;
use crate::api::{EventRef, Handle, QueueRef};
use crate::cl::{self, Source};
use crate::objects::{Argument, Launch, allocations, memory};
use clreplay_format::launch::ArgumentGap;
use clreplay_wire::trace::{Obstacle, Problem, dump};
use std::path::PathBuf;

/// A launch that the driver has not seen yet, and may still refuse.
pub struct PendingLaunch<'a> {
    pub launch: &'a Launch<'a>,
    /// The process's number.
    pub process: u32,
    pub queue: QueueRef<'a>,
    pub wait_list: &'a [EventRef<'a>],
    /// Tells a capture in the same run that memory is about to be used behind its back.
    pub before_memory_access: fn(),
}

/// An argument that is a buffer or an image, or that points into an SVM or USM allocation.
pub struct MemoryArgument {
    pub index: u64,
    /// The whole object or allocation, or why it cannot be read.
    source: Result<Source, ArgumentGap>,
}

/// What an argument's memory holds.
pub struct Contents<'a> {
    pub source: &'a Source,
    pub bytes: Vec<u8>,
}

impl PendingLaunch<'_> {
    /// Returns the launch number.
    pub fn number(&self) -> u64 {
        self.launch.number.number
    }

    /// Returns the name of the launch's folder in a dump.
    pub fn folder(&self) -> PathBuf {
        dump::launch_folder(self.process, self.number(), self.launch.kernel.name()).into()
    }

    /// Returns the arguments that have memory. Pipes are left out, since the host cannot read one.
    pub fn memory_arguments(&self) -> Vec<MemoryArgument> {
        let mut found = Vec::new();
        for (index, argument) in (0..).zip(&self.launch.arguments().values) {
            match word_of(argument).and_then(|word| self.source_at(word)) {
                None | Some(Err(ArgumentGap::Pipe)) => {}
                Some(source) => found.push(MemoryArgument { index, source }),
            }
        }
        found
    }

    /// Returns the memory object with this handle, or else the allocation around this address.
    fn source_at(&self, word: u64) -> Option<Result<Source, ArgumentGap>> {
        if let Some(object) = memory::get(Handle::from_word(word)) {
            return Some(object.source());
        }
        let context = self.queue.context().ok()?;
        let allocation = allocations::containing(context.handle(), word)?;
        Some(Ok(allocation.source()))
    }

    /// Waits for all that the launch would wait for, so that memory is as the kernel will find it.
    /// The result must be kept while that memory is read or written.
    pub fn wait_for_inputs(&self) -> Result<cl::Diversion, Obstacle> {
        let diversion = waiting::make_safe()?;
        // A command that has failed is the application's affair. Memory is read as it was left.
        let _ = cl::wait_for(self.wait_list);
        let _ = self.queue.finish();
        (self.before_memory_access)();
        Ok(diversion)
    }

    /// Reads the whole of an argument's memory.
    pub fn read<'m>(&self, argument: &'m MemoryArgument) -> Result<Contents<'m>, Problem> {
        let unreadable = |cause: String| Problem::ArgumentUnreadable {
            index: argument.index,
            launch: self.number(),
            cause,
        };
        let source = argument
            .source
            .as_ref()
            .map_err(|gap| unreadable(format!("it {gap}")))?;
        let bytes = source
            .read_all(self.queue)
            .map_err(|error| unreadable(error.to_string()))?;
        Ok(Contents { source, bytes })
    }
}

/// Returns an argument's value, if it is wide enough to be a handle or an address.
fn word_of(argument: &Argument) -> Option<u64> {
    match argument {
        Argument::Pointer(address) => Some(*address),
        Argument::Bytes(bytes) => bytes[..].try_into().ok().map(u64::from_ne_bytes),
        Argument::Unset | Argument::Empty(_) => None,
    }
}
