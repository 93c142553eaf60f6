//! Judges the changes that the library finds in the host memory of non-blocking transfers.
//!
//! A change is a hazard unless the host has seen the transfer end, or a command may have made it.

use super::access::Access;
use super::command::{Command, party_at};
use super::memory::common;
use super::order::Clock;
use clreplay_wire::trace::step::{HostFinding, Site};
use clreplay_wire::trace::{Action, Certainty, Hazard, HazardKind, MemoryKind, Unwatched};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// How many transfers are remembered, and how many writes by commands.
const MAX_IN_FLIGHT: usize = 512;

/// What commands in flight do with memory that the host can reach.
#[derive(Default)]
pub struct HostMemory {
    transfers: VecDeque<Transfer>,
    writes: VecDeque<Write>,
    /// The commands of the writes that there was no room for.
    forgotten: Clock,
    /// The launches that may write to any allocation.
    indirect: Clock,
}

/// The host's side of a transfer, which nothing but the host could change.
struct Transfer {
    /// The enqueue number of its command.
    number: u64,
    access: Access,
    addresses: Range<u64>,
    /// Whether a user event held it back when it was enqueued.
    is_gated: bool,
}

/// Addresses whose contents a command may change.
struct Write {
    command: Arc<Command>,
    addresses: Range<u64>,
}

impl HostMemory {
    /// Notes that the command with this number does not block, and transfers bytes at `addresses`.
    pub fn add_transfer(&mut self, number: u64, access: &Access, addresses: Range<u64>) {
        let may_change_it = |write: &Write| {
            let is_own = Arc::ptr_eq(&write.command, &access.command);
            !is_own
                && write.command.is_in_flight()
                && common(&write.addresses, &addresses).is_some()
        };
        let is_reached = access.memory.made.kind != MemoryKind::Host && !self.indirect.is_seen();
        if is_reached || !self.forgotten.is_seen() || self.writes.iter().any(may_change_it) {
            return;
        }
        self.transfers.retain(|it| it.access.command.is_in_flight());
        if self.transfers.len() == MAX_IN_FLIGHT {
            self.transfers.pop_front();
        }
        self.transfers.push_back(Transfer {
            number,
            access: access.clone(),
            addresses,
            is_gated: access.command.waits_for.is_gated(),
        });
    }

    /// Notes that a launch may write to any allocation.
    pub fn add_indirect_write(&mut self, command: &Command) {
        self.transfers
            .retain(|it| it.access.memory.made.kind == MemoryKind::Host);
        self.indirect.extend([&command.stamp]);
    }

    /// Notes that a command may write anywhere in the host's memory.
    pub fn add_any_write(&mut self, command: &Arc<Command>) {
        self.add_write(command, 0..u64::MAX);
    }

    /// Notes that a command may change what lies at some addresses, or take them away.
    pub fn add_write(&mut self, command: &Arc<Command>, addresses: Range<u64>) {
        self.transfers.retain(|transfer| {
            let is_own = Arc::ptr_eq(&transfer.access.command, command);
            is_own || common(&transfer.addresses, &addresses).is_none()
        });
        let is_replaced =
            |it: &Write| it.addresses == addresses && command.waits_for.includes(&it.command.stamp);
        self.writes
            .retain(|it| it.command.is_in_flight() && !is_replaced(it));
        if self.writes.len() == MAX_IN_FLIGHT
            && let Some(oldest) = self.writes.pop_front()
        {
            self.forgotten.extend([&oldest.command.stamp]);
        }
        let command = command.clone();
        self.writes.push_back(Write { command, addresses });
    }

    /// Judges what the library has found at a call. The error says that it has looked too briefly.
    pub fn judge(
        &mut self,
        number: u64,
        site: &Site,
        finding: &HostFinding,
    ) -> Result<Option<Hazard>, Unwatched> {
        let is_meant = |it: &Transfer| {
            let is_there = match finding {
                HostFinding::Changed(at) | HostFinding::Freed(at) => {
                    it.addresses.contains(&at.start)
                }
                HostFinding::Lapsed => true,
            };
            it.number == number && it.access.command.is_in_flight() && is_there
        };
        let meant = self.transfers.iter().position(is_meant);
        let Some(transfer) = meant.and_then(|at| self.transfers.remove(at)) else {
            return Ok(None);
        };
        let is_gated = transfer.is_gated;
        let (addresses, action, certainty) = match finding {
            HostFinding::Lapsed => return Err(transfer.unwatched()),
            HostFinding::Freed(at) => (at, Action::FindsFreed, Certainty::Certain),
            // The host may have held the transfer back on purpose, until its data were ready.
            HostFinding::Changed(at) if is_gated => (at, Action::FindsChanged, Certainty::Possible),
            HostFinding::Changed(at) => (at, Action::FindsChanged, Certainty::Certain),
        };
        let access = &transfer.access;
        let in_object = |address: u64| address - transfer.addresses.start + access.bytes.offset;
        let bytes = in_object(addresses.start)..in_object(addresses.end);
        Ok(Some(Hazard {
            kind: HazardKind::HostMemory,
            certainty,
            memory: Some(access.memory.describe(bytes)),
            parties: vec![access.party(certainty), party_at(site, action)],
        }))
    }

    /// Returns what was not watched to its end, once the process has ended.
    pub fn left_in_flight(&self) -> impl Iterator<Item = Unwatched> {
        let in_flight = self
            .transfers
            .iter()
            .filter(|it| it.access.command.is_in_flight());
        in_flight.map(Transfer::unwatched)
    }
}

impl Transfer {
    fn unwatched(&self) -> Unwatched {
        Unwatched::HostMemory(self.access.command.site.function.clone())
    }
}
