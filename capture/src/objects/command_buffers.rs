//! Command buffers (`cl_khr_command_buffer`), with a copy of the commands that each holds.

use super::allocations;
use super::arguments::{Argument, Arguments};
use super::kernels::Kernel;
use super::recorded_transfer::RecordedTransfer;
use super::table::Table;
use crate::api::{Handle, ProgramRef, QueueRef};
use crate::cl::PrivateKernel;
use clreplay_format::launch::{Gap, Work};
use clreplay_format::memory::AddressApi;
use clreplay_wire::mutex::lock;
use std::sync::{Arc, Mutex};

pub(super) static COMMAND_BUFFERS: Table<Mutex<Recording>> = Table::new();

/// What has been recorded in a command buffer.
#[derive(Clone)]
pub struct Recording {
    /// The first of the queues that it was made for.
    pub queue: Handle,
    /// Its kernels and transfers. Barriers are left out, as we only ever run these in turn.
    pub commands: Vec<Command>,
    /// Why `commands` may not be what the driver will run.
    pub gap: Option<Gap>,
}

#[derive(Clone)]
pub enum Command {
    Kernel(Arc<RecordedKernel>),
    Transfer(Arc<RecordedTransfer>),
}

/// A kernel's launch in a command buffer, with the arguments that it had when it was recorded.
pub struct RecordedKernel {
    pub kernel: Arc<Kernel>,
    pub arguments: Arguments,
    pub work: Work,
}

/// Returns a copy of what a command buffer holds.
pub fn get(handle: Handle) -> Option<Recording> {
    let recording = COMMAND_BUFFERS.get(handle)?;
    Some(lock(&recording).clone())
}

impl RecordedKernel {
    /// Returns a kernel of ours with the recorded arguments, if one can be made for this queue.
    ///
    /// # Safety
    /// The command buffer is alive, and so are the program and the objects among the arguments.
    pub unsafe fn private_copy(&self, queue: QueueRef) -> Option<PrivateKernel> {
        // SAFETY: as the caller promises.
        let program = unsafe { ProgramRef::assume_alive(self.kernel.program.handle) };
        let copy = program.private_kernel(self.kernel.name()).ok()?;
        let context = queue.context().ok()?.handle();
        let device = queue.device().ok()?;
        for (index, argument) in (0..).zip(&self.arguments.values) {
            let set = match *argument {
                Argument::Unset => return None,
                Argument::Empty(size) => copy.set_empty(index, size as usize),
                // SAFETY: as the caller promises.
                Argument::Bytes(ref bytes) => unsafe { copy.set_bytes(index, bytes) },
                Argument::Pointer(address) => {
                    let allocation = allocations::containing(context, address);
                    let api = allocation.map_or(AddressApi::Svm, |allocation| allocation.api);
                    copy.set_pointer(index, address, api, device)
                }
            };
            set.ok()?;
        }
        for (&name, value) in &self.arguments.exec_info {
            // SAFETY: the driver has accepted this value before.
            unsafe { copy.set_exec_info(name, value) }.ok()?;
        }
        Some(copy)
    }
}
