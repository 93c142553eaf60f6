//! Making command buffers, and recording commands in them.

use crate::api::{Call, CommandBufferRef, Handle, QueueRef, args, kind};
use crate::objects::command_buffers::{self, COMMAND_BUFFERS, Command, RecordedKernel, Recording};
use crate::objects::recorded_transfer::{RecordedTransfer, Revision};
use crate::objects::{kernels, work};
use clreplay_format::launch::Gap;
use clreplay_wire::mutex::lock;
use std::sync::{Arc, Mutex};

const EXTENSION: &str = "cl_khr_command_buffer";
/// Revision 0.9.5, as a `cl_version`, in which every command gained a property list.
const FIRST_WITH_PROPERTIES: u32 = 9 << 12 | 5;

/// Adds an empty command buffer.
pub fn create(call: &Call, args: args::clCreateCommandBufferKHR) {
    let Some(buffer) = call.forward_for_handle() else {
        return;
    };
    let queues = args.queues.items();
    let recording = Recording {
        queue: queues.first().map_or(Handle::NULL, |queue| queue.handle()),
        commands: Vec::new(),
        gap: (queues.len() != 1).then_some(Gap::CommandBufferSpansQueues),
    };
    COMMAND_BUFFERS.insert(buffer, Mutex::new(recording));
}

/// Adds a copy of a command buffer for other queues, where we cannot follow it.
pub fn remap(call: &Call, args: args::clRemapCommandBufferKHR) {
    if let Some(copy) = call.forward_for_handle()
        && let Some(mut recording) = command_buffers::get(args.command_buffer.handle())
    {
        recording.gap = Some(Gap::CommandBufferRemapped);
        COMMAND_BUFFERS.insert(copy, Mutex::new(recording));
    }
}

/// Notes that a command buffer's commands have been changed in ways that we do not follow.
pub fn update(call: &Call, args: args::clUpdateMutableCommandsKHR) {
    if let Some(recording) = changed_recording(call, args.command_buffer) {
        lock(&recording).gap = Some(Gap::CommandBufferMutated);
    }
}

/// Adds a launch to a command buffer, with the arguments that its kernel has now.
pub fn record_kernel(call: &Call, args: args::clCommandNDRangeKernelKHR) {
    if let Some(recording) = changed_recording(call, args.command_buffer)
        && let Some(kernel) = kernels::get(args.kernel.handle())
        && let Some(work) = work::of_call(call)
    {
        let recorded = RecordedKernel {
            arguments: kernel.arguments(),
            kernel,
            work,
        };
        let command = Command::Kernel(Arc::new(recorded));
        lock(&recording).commands.push(command);
    }
}

/// Adds a copy or a fill to a command buffer.
pub fn record_transfer(call: &Call) {
    let buffer = call.get::<kind::CommandBuffer>();
    let Some(recording) = buffer.and_then(|buffer| changed_recording(call, buffer)) else {
        return;
    };
    let queue = lock(&recording).queue;
    // SAFETY: a command buffer keeps its queues alive, and the driver has accepted the call.
    let transfer = unsafe { RecordedTransfer::of(call, revision(QueueRef::assume_alive(queue))) };
    if let Some(transfer) = transfer {
        let command = Command::Transfer(Arc::new(transfer));
        lock(&recording).commands.push(command);
    }
}

/// Forwards a call that changes a command buffer, and if it succeeds returns that one's recording.
fn changed_recording(call: &Call, buffer: CommandBufferRef) -> Option<Arc<Mutex<Recording>>> {
    call.forward_succeeds()
        .then(|| COMMAND_BUFFERS.get(buffer.handle()))?
}

/// Returns the revision that a queue's device has, which is taken for a recent one if not told.
fn revision(queue: QueueRef) -> Revision {
    let device = queue.device().ok();
    match device.and_then(|device| device.extension_version(EXTENSION)) {
        Some(..FIRST_WITH_PROPERTIES) => Revision::WithoutProperties,
        _ => Revision::WithProperties,
    }
}
