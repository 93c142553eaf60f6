//! What one process keeps for `--hazards`.

use super::functions::Functions;
use super::host_memory::HostMemory;
use super::sites::Sites;
use crate::api::{Call, Handle};
use clreplay_wire::trace::step::Step;
use clreplay_wire::trace::{Record, Sender};
use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// How many released handles are kept at most.
const RELEASED_SLOTS: usize = 1024;

/// Sends the steps of one process.
pub struct Reporter {
    pub(super) sender: &'static Sender,
    pub(super) sites: Sites,
    pub(super) functions: Functions,
    pub(super) host_memory: HostMemory,
    /// The context of each queue. A command buffer may use a queue that has been released.
    pub(super) contexts: Mutex<HashMap<Handle, Handle>>,
    /// How many callbacks have been registered for events.
    pub(super) callbacks: AtomicU64,
    pub(super) has_told_of_unknown_call: AtomicBool,
    /// Some memory objects that have lost a reference, each in the slot of its handle.
    released: Box<[AtomicU64]>,
}

impl Reporter {
    /// Returns a reporter, if the configuration asks for one.
    pub fn new(sender: &'static Sender) -> Option<Reporter> {
        sender.config.hazards.then(|| Reporter {
            sender,
            sites: Sites::default(),
            functions: Functions::default(),
            host_memory: HostMemory::new(sender),
            contexts: Mutex::default(),
            callbacks: AtomicU64::new(0),
            has_told_of_unknown_call: AtomicBool::new(false),
            released: (0..RELEASED_SLOTS).map(|_| AtomicU64::new(0)).collect(),
        })
    }

    pub(super) fn send(&self, step: Step) {
        self.sender.send(&Record::Step(step));
    }

    /// Returns the number of the place from which the application is making a call.
    pub(super) fn site_of(&self, call: &Call) -> u32 {
        self.sites.current(self.sender, call.entry.name)
    }

    pub(super) fn note_release(&self, handle: Handle) {
        self.released[handle.slot(RELEASED_SLOTS)].store(handle.word(), Relaxed);
    }

    /// Returns whether a memory object with this handle has lost a reference. It may forget one.
    pub(super) fn was_released(&self, handle: Handle) -> bool {
        self.released[handle.slot(RELEASED_SLOTS)].load(Relaxed) == handle.word()
    }
}
