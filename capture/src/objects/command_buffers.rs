//! Command buffers (`cl_khr_command_buffer`), with a copy of the commands that each holds.

use super::allocations;
use super::arguments::{Argument, Arguments};
use super::kernels::Kernel;
use super::recorded_transfer::RecordedTransfer;
use super::revision::Revision;
use super::table::Table;
use crate::api::{CommandBufferRef, Handle, ProgramRef, QueueRef};
use crate::cl::{self, Event, EventState, PrivateKernel};
use clreplay_format::launch::{Gap, Work};
use clreplay_format::memory::AddressApi;
use clreplay_wire::mutex::lock;
use opencl_sys::CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
use std::sync::{Arc, Mutex};

/// The pending state, in the revisions that have one. Later ones use its number for another.
pub(super) const STATE_PENDING: u32 = 2;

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
    /// That of its queue's device, if we know it.
    pub(super) revision: Option<Revision>,
    /// Whether it may be enqueued while it is pending.
    pub(super) allows_simultaneous_use: bool,
    /// The last of the commands that we have enqueued in its place, of which the driver knows
    /// nothing. It is kept only where there is a pending state.
    pub(super) unrolled_end: Option<Arc<Event>>,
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

/// Returns whether a command buffer would be pending, had we not enqueued its commands instead.
pub(super) fn would_be_pending(handle: Handle) -> bool {
    let recording = COMMAND_BUFFERS.get(handle);
    let unrolled_end = recording.and_then(|recording| lock(&recording).unrolled_end.clone());
    unrolled_end.as_deref().is_some_and(is_running)
}

fn is_running(unrolled_end: &Event) -> bool {
    !cl::is_in_callback() && unrolled_end.state() == EventState::Running
}

/// Notes that we have enqueued a command buffer's commands in its place, and which is the last.
pub fn note_unrolled(handle: Handle, last: Event) {
    let Some(recording) = COMMAND_BUFFERS.get(handle) else {
        return;
    };
    if lock(&recording).has_pending_state() {
        let earlier = lock(&recording).unrolled_end.replace(Arc::new(last));
        // The driver is not called under the lock.
        drop(earlier);
    }
}

impl Recording {
    fn has_pending_state(&self) -> bool {
        self.revision.is_some_and(Revision::has_pending_state)
    }

    /// Returns whether the command buffer's state lets it be enqueued. `queue` is its own.
    pub fn is_executable(&self, buffer: CommandBufferRef, queue: QueueRef) -> bool {
        match queue.device().and_then(|device| buffer.state(device)) {
            Ok(CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR) => true,
            Ok(STATE_PENDING) => self.has_pending_state() && self.allows_simultaneous_use,
            _ => false,
        }
    }

    /// Returns whether the driver would refuse to enqueue it, since it [would be
    /// pending](would_be_pending).
    pub fn would_be_busy(&self) -> bool {
        !self.allows_simultaneous_use && self.unrolled_end.as_deref().is_some_and(is_running)
    }
}

impl RecordedKernel {
    /// Returns a launch of a kernel with the arguments that it has now.
    pub(super) fn new(kernel: Arc<Kernel>, work: Work) -> RecordedKernel {
        RecordedKernel {
            arguments: kernel.arguments(),
            kernel,
            work,
        }
    }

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
