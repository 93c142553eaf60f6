//! A launch that is ready to run.

use super::options::Options;
use crate::build::{self, Edits, Provenance};
use crate::input::Input;
use crate::memory::{ChunkStore, Snapshot};
use crate::rules::Rules;
use crate::worker::Timeouts;
use clreplay_format::launch::{Device, Launch};
use clreplay_format::program::Program;
use std::sync::Arc;
use std::time::Duration;

/// A launch and its program, as the bundle holds them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recording {
    /// The launch.
    pub launch: Arc<Launch>,
    /// Its program, without any edit.
    pub program: Arc<Program>,
}

/// What sets a launch of a chain apart, whose inputs are the outputs of earlier replays.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    /// Whether such inputs have gone into its program's variables, so that running the recorded
    /// predecessors would not give them their values.
    pub has_own_variables: bool,
}

/// A launch with everything that a run of it needs. [`Replayer::prepare`](crate::Replayer::prepare)
/// makes it.
///
/// Its fields may be changed to run something other than what was recorded: other work sizes,
/// other inputs, another device. Any replayer can run it.
#[derive(Clone)]
pub struct Prepared {
    /// The bundle that it comes from.
    pub input: Input,
    /// The launch to run.
    pub launch: Launch,
    /// The program to build, with the edits applied.
    pub program: Arc<Program>,
    /// The device to run on. It must be an index into the devices of the replayer that runs it.
    pub device: usize,
    /// How long the kernel may run.
    pub timeout: Duration,
    /// The bytes of every chunk that `launch` names.
    pub chunks: ChunkStore,
    /// What the bundle holds, before any edit or change.
    pub recorded: Recording,
    /// The options that it was prepared with.
    pub(crate) options: Arc<Options>,
    /// The bundle's rules.
    pub(crate) rules: Arc<Rules>,
    /// Where the text of an edited program came from.
    pub(crate) provenance: Provenance,
    /// What `device` is an index into: the devices of the replayer that prepared or judged it.
    pub(crate) devices: Arc<[Device]>,
    /// Its place in a chain, if it has one.
    pub(crate) link: Option<Link>,
}

impl Prepared {
    /// Returns a copy with another launch.
    pub fn with_launch(&self, launch: Launch) -> Prepared {
        let mut copy = self.clone();
        copy.launch = launch;
        copy
    }

    /// Returns a copy with another program.
    pub fn with_program(&self, program: Arc<Program>) -> Prepared {
        let mut copy = self.clone();
        copy.program = program;
        copy
    }

    /// Returns a copy that runs on another device.
    pub fn on_device(&self, device: usize) -> Prepared {
        let mut copy = self.clone();
        copy.device = device;
        copy
    }

    /// Returns a copy whose memory is read from another store.
    pub fn with_chunks(&self, chunks: ChunkStore) -> Prepared {
        let mut copy = self.clone();
        copy.chunks = chunks;
        copy
    }

    /// Returns the outputs that a run on its device is expected to give, if they are known.
    pub fn reference(&self) -> Option<Snapshot> {
        let contents = match self.devices.get(self.device) {
            Some(device) => self.launch.reference_for(device)?,
            None => self.launch.reference()?,
        };
        Some(Snapshot::new(contents, self.chunks.clone()))
    }

    /// Returns the edits that it was prepared with.
    pub fn edits(&self) -> &Edits {
        &self.options.edits
    }

    /// Returns whether the program is other than the recorded one.
    pub(crate) fn has_edited_program(&self) -> bool {
        let recorded = &self.recorded.program;
        !Arc::ptr_eq(&self.program, recorded) && self.program != *recorded
    }

    /// Returns whether the launch is other than the recorded one.
    pub(crate) fn has_changed_launch(&self) -> bool {
        self.launch != *self.recorded.launch
    }

    /// Returns whether the launch is other than the recorded one, and not just by a chain's inputs.
    pub(crate) fn is_changed_outside_chain(&self) -> bool {
        self.link.is_none() && self.has_changed_launch()
    }

    /// Returns the launch as it was recorded, on the same device.
    ///
    /// Returns `None` if the recorded build options need a consent that was not given. They may not
    /// have been checked yet, since an edit can have replaced them.
    pub(crate) fn as_recorded(&self) -> Option<Prepared> {
        let Recording { launch, program } = &self.recorded;
        if !self.edits().trust_options && build::check_options(program).is_err() {
            return None;
        }
        let mut recorded = self.with_launch(Launch::clone(launch));
        recorded.program = program.clone();
        recorded.link = None;
        Some(recorded)
    }

    /// Returns the time limits of a run. The compiler's limit does not shrink if a caller has
    /// shortened the kernel's.
    pub(super) fn timeouts(&self) -> Timeouts {
        let usual = self.options.timeouts();
        Timeouts {
            kernel: self.timeout,
            step: usual.step.max(self.timeout),
            ..usual
        }
    }
}
