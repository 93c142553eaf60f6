//! Hands each call to the patch that concerns it.

use super::binaries::{self, Policy};
use super::dump_names::DumpNames;
use super::pending_launch::PendingLaunch;
use super::queues::PatchedQueues;
use super::{buffers, commands, memory, programs, queries, waiting};
use crate::api::{Call, Effect, Id, Kind};
use clreplay_wire::trace::Sender;

/// The patches of one process.
pub struct Patcher {
    /// The patches that are asked for, and the way to report on them.
    sender: &'static Sender,
    /// The folders that the process's programs have in a dump.
    pub names: DumpNames,
    queues: PatchedQueues,
}

impl Patcher {
    /// Makes a process's patcher. The child of a `fork` passes its `parent`'s, since it still has
    /// that process's queues.
    pub fn new(sender: &'static Sender, parent: Option<&Patcher>) -> Patcher {
        Patcher {
            sender,
            names: DumpNames::default(),
            queues: parent.map_or_else(PatchedQueues::default, |parent| parent.queues.inherit()),
        }
    }

    /// The stage that changes a call as was asked, or answers it.
    ///
    /// `enqueue` is the call's enqueue number. `launch` is given for a launch, if memory may be
    /// injected.
    pub fn patch(&self, call: &Call, enqueue: u64, launch: Option<&PendingLaunch>) {
        if call.entry.has(Effect::Enqueues) {
            self.patch_command(call, enqueue, launch);
        } else if call.entry.has(Effect::Builds) || call.entry.has(Effect::Links) {
            programs::change_options(self.sender, &self.names, call);
        } else {
            self.patch_other(call);
        }
    }

    fn patch_command(&self, call: &Call, enqueue: u64, launch: Option<&PendingLaunch>) {
        let config = &self.sender.config;
        // Most traces change no command, and each stage would add to the time of every launch.
        if !(config.finish_each || config.flush_each || config.null_local_size || launch.is_some())
        {
            return;
        }
        call.forward_through(&[
            &|call| commands::finish_or_flush(self.sender, call, enqueue),
            &|call| memory::inject(self.sender, call, launch),
            &|call| commands::drop_local_size(config, call),
        ]);
    }

    fn patch_other(&self, call: &Call) {
        let config = &self.sender.config;
        match call.entry.id() {
            Id::clGetPlatformInfo | Id::clGetDeviceInfo => queries::answer(self.sender, call),
            Id::clGetCommandQueueInfo => self.queues.hide_properties(call),
            Id::clGetEventProfilingInfo => self.queues.hide_profiling(call),
            Id::clSetCommandQueueProperty => self.queues.set_property(config, call),
            Id::clSetEventCallback => waiting::wrap_event_callback(call),
            _ => match call.entry.result {
                Kind::Queue => self.queues.create(config, call),
                Kind::Program => self.create_program(call),
                Kind::Mem if config.zero_buffers => buffers::fill_with_zeros(self.sender, call),
                _ if call.entry.takes(Kind::DeviceType) => queries::find_devices(config, call),
                _ => {}
            },
        }
    }

    fn create_program(&self, call: &Call) {
        let config = &self.sender.config;
        if config.reject_binaries && binaries::reject(call, Policy::All) {
            return;
        }
        if config.touches_programs() {
            programs::inject_code(self.sender, &self.names, call);
        }
    }
}
