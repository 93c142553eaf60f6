//! Calls of functions that we do not know.

use crate::api::UnknownCall;
use crate::objects::command_buffers::{COMMAND_BUFFERS, Command, RecordedKernel};
use crate::objects::{extensions, kernels, work};
use clreplay_format::launch::Gap;
use clreplay_wire::mutex::lock;
use std::sync::Arc;

/// Brings the registry up to date with a call of an unknown function.
pub fn note_unknown_call(call: &UnknownCall) {
    extensions::note_call(call);
    if call.is_query() {
        return;
    }
    let gap = Gap::CommandBufferUnknownCall(call.name.into());
    let Some(recording) = COMMAND_BUFFERS.get(call.subject()) else {
        // It may reach any of them, through a list or through the handle of a command.
        for recording in COMMAND_BUFFERS.all() {
            lock(&recording).gap.get_or_insert_with(|| gap.clone());
        }
        return;
    };
    lock(&recording).gap = Some(gap);

    // A command that is given a kernel counts as a launch of it.
    if let Some(kernel) = call.leading.into_iter().find_map(kernels::get)
        && call.forward_succeeds()
    {
        let recorded = RecordedKernel::new(kernel, work::unknown());
        let command = Command::Kernel(Arc::new(recorded));
        lock(&recording).commands.push(command);
    }
}
