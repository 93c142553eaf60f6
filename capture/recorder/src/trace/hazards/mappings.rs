//! Finds commands that use memory while the host has it mapped.
//!
//! What is mapped for writing belongs to the host alone. What is mapped for reading, commands may
//! read as well.

use super::access::{Access, Reach};
use clreplay_wire::trace::{Action, Certainty, Hazard, HazardKind, MemoryKind};
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;

/// How many mappings of one object are remembered. An application need never end those for reading.
const MAX_MAPPINGS: usize = 256;

/// Bytes that the host has mapped.
pub struct Mapping {
    pub address: u64,
    /// What the host may do with them, and the command that lets it.
    pub access: Access,
}

impl Mapping {
    /// Returns where the host has them. The rows of an image may lie further apart.
    pub fn addresses(&self) -> Range<u64> {
        let span = self.access.bytes.span();
        self.address..self.address.saturating_add(span.end - span.start)
    }

    fn hazard_of(&self, access: &Access) -> Option<Hazard> {
        if !self.access.writes() && !access.writes() {
            return None;
        }
        let shared = self.access.shared_with(access)?;
        // Behind a user event, either command may run at another time than it was enqueued.
        let is_gated = |it: &Access| it.command.waits_for.is_gated();
        // A transfer may be given mapped SVM as it is given any other memory of the host's.
        let may_be_as_host =
            access.memory.made.kind == MemoryKind::Svm && matches!(access.reach, Reach::All);
        let certainty = if is_gated(&self.access) || is_gated(access) || may_be_as_host {
            Certainty::Possible
        } else {
            shared.certainty
        };
        Some(Hazard {
            kind: HazardKind::Mapped,
            certainty,
            memory: Some(access.memory.describe(shared.bytes)),
            parties: vec![
                self.access.party_that(Action::Maps),
                access.party(shared.certainty),
            ],
        })
    }
}

/// The mappings of one object.
#[derive(Default)]
pub struct Mappings {
    /// The oldest comes first.
    open: VecDeque<Mapping>,
}

impl Mappings {
    pub fn add(&mut self, mapping: Mapping) {
        if self.open.len() == MAX_MAPPINGS {
            self.open.pop_front();
        }
        self.open.push_back(mapping);
    }

    /// Ends the mapping at an address. Of several, it is the one that forbids most.
    pub fn end(&mut self, address: u64) -> Option<Mapping> {
        let there = (0..self.open.len()).filter(|&at| self.open[at].address == address);
        let strictness = |&at: &usize| {
            let access = &self.open[at].access;
            (access.writes(), access.bytes.bytes())
        };
        self.open.remove(there.max_by_key(strictness)?)
    }

    /// Ends the mappings that were made through an object, which the application has released.
    pub fn end_those_of(&mut self, handle: u64) {
        self.open.retain(|it| it.access.memory.handle != handle);
    }

    /// Returns the surest hazard of the accesses that one command makes to the object.
    pub fn hazard_of(&self, accesses: &[&Access]) -> Option<Hazard> {
        let of_mapping = |mapping: &Mapping| {
            let hazards = accesses.iter().filter_map(|it| mapping.hazard_of(it));
            hazards.min_by_key(|hazard| Reverse(hazard.certainty))
        };
        let hazards = self.open.iter().filter_map(of_mapping);
        hazards.max_by_key(|hazard| hazard.certainty)
    }
}
