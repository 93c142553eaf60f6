//! Making command buffers, and recording commands in them.
//!
//! A command that the driver accepts is either copied whole, or leaves the recording with a gap.

use crate::api::{Call, CommandBufferRef, Handle, Properties, args, kind};
use crate::objects::command_buffers::{
    self, COMMAND_BUFFERS, Command, RecordedKernel, Recording, STATE_PENDING,
};
use crate::objects::recorded_transfer::RecordedTransfer;
use crate::objects::revision::Revision;
use crate::objects::{kernels, work};
use clreplay_format::launch::Gap;
use clreplay_wire::mutex::lock;
use opencl_sys::CL_COMMAND_BUFFER_STATE_KHR;
use std::sync::{Arc, Mutex};

const CL_COMMAND_BUFFER_FLAGS_KHR: u64 = 0x1293;
const SIMULTANEOUS_USE: u64 = 1 << 0;
const MUTABLE: u64 = 1 << 1;
const DEVICE_SIDE_SYNC: u64 = 1 << 2;
const KNOWN_FLAGS: u64 = SIMULTANEOUS_USE | MUTABLE | DEVICE_SIDE_SYNC;

/// The properties of mutable dispatch, which matter only once a command is changed: a command's
/// updatable fields, and the assertions of a command buffer and of a command.
const MUTABLE_DISPATCH_PROPERTIES: [u64; 3] = [0x12B1, 0x12B7, 0x12B8];

/// Adds an empty command buffer.
pub fn create(call: &Call, args: args::clCreateCommandBufferKHR) {
    let Some(buffer) = call.forward_for_handle() else {
        return;
    };
    let queues = args.queues.items();
    let device = queues.first().and_then(|queue| queue.device().ok());
    let gap = match queues {
        [_] => gap_for_properties(args.properties),
        _ => Some(Gap::CommandBufferSpansQueues),
    };
    let asks_for_simultaneous_use = |&(name, value): &(u64, u64)| {
        name == CL_COMMAND_BUFFER_FLAGS_KHR && value & SIMULTANEOUS_USE != 0
    };
    let recording = Recording {
        queue: queues.first().map_or(Handle::NULL, |queue| queue.handle()),
        commands: Vec::new(),
        gap,
        revision: device.and_then(Revision::of),
        allows_simultaneous_use: args
            .properties
            .pairs()
            .iter()
            .any(asks_for_simultaneous_use),
        unrolled_end: None,
    };
    COMMAND_BUFFERS.insert(buffer, Mutex::new(recording));
}

/// Returns a gap if a command buffer or a command has a property that we do not know.
fn gap_for_properties(properties: Properties) -> Option<Gap> {
    let is_known = |(name, value): (u64, u64)| match name {
        CL_COMMAND_BUFFER_FLAGS_KHR => value & !KNOWN_FLAGS == 0,
        _ => MUTABLE_DISPATCH_PROPERTIES.contains(&name),
    };
    let are_known = properties.pairs().into_iter().all(is_known);
    (!are_known).then_some(Gap::CommandBufferUnknownProperty)
}

/// Adds a copy of a command buffer for other queues, where we cannot follow it.
pub fn remap(call: &Call, args: args::clRemapCommandBufferKHR) {
    if let Some(copy) = call.forward_for_handle()
        && let Some(mut recording) = command_buffers::get(args.command_buffer.handle())
    {
        // The original's queue may be gone by the time that the copy is enqueued.
        let queues = args.queues.items();
        recording.queue = queues.first().map_or(Handle::NULL, |queue| queue.handle());
        recording.gap = Some(Gap::CommandBufferRemapped);
        recording.unrolled_end = None;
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
    let Some(recording) = changed_recording(call, args.command_buffer) else {
        return;
    };
    let kernel = kernels::get_or_adopt(args.kernel);
    let command = kernel.zip(work::of_call(call)).map(|(kernel, work)| {
        let recorded = RecordedKernel::new(kernel, work);
        Command::Kernel(Arc::new(recorded))
    });
    add(&recording, command);
    if let Some(gap) = gap_for_properties(args.properties) {
        lock(&recording).gap = Some(gap);
    }
}

/// Adds a copy or a fill to a command buffer.
pub fn record_transfer(call: &Call) {
    let buffer = call.get::<kind::CommandBuffer>();
    let Some(recording) = buffer.and_then(|buffer| changed_recording(call, buffer)) else {
        return;
    };
    let revision = lock(&recording).revision;
    // SAFETY: the driver has this revision, and has accepted the call.
    let transfer = revision.and_then(|revision| unsafe { RecordedTransfer::of(call, revision) });
    add(&recording, transfer.map(Arc::new).map(Command::Transfer));
}

/// Adds a command that the driver has accepted, or a gap if it could not be copied.
fn add(recording: &Mutex<Recording>, command: Option<Command>) {
    let mut recording = lock(recording);
    match command {
        Some(command) => recording.commands.push(command),
        None => recording.gap = Some(Gap::CommandBufferNotUnrolled),
    }
}

/// Forwards a call that changes a command buffer, and if it succeeds returns that one's recording.
fn changed_recording(call: &Call, buffer: CommandBufferRef) -> Option<Arc<Mutex<Recording>>> {
    if !call.forward_succeeds() {
        return None;
    }
    // The launches in one that we have not seen made must still be counted.
    let adopt = || {
        let recording = Recording {
            queue: Handle::NULL,
            commands: Vec::new(),
            gap: Some(Gap::CommandBufferNotUnrolled),
            revision: None,
            allows_simultaneous_use: false,
            unrolled_end: None,
        };
        COMMAND_BUFFERS.insert(buffer.handle(), Mutex::new(recording))
    };
    Some(COMMAND_BUFFERS.get(buffer.handle()).unwrap_or_else(adopt))
}

/// Corrects the driver's answer about the state of a command buffer whose commands we are running.
pub fn show_pending(call: &Call, args: args::clGetCommandBufferInfoKHR) {
    if args.name == CL_COMMAND_BUFFER_STATE_KHR
        && call.forward_succeeds()
        && command_buffers::would_be_pending(args.command_buffer.handle())
    {
        args.value.write(&STATE_PENDING.to_ne_bytes());
    }
}
