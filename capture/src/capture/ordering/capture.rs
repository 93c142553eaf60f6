//! The capture of one launch inside the application's call: what its two ways,
//! [streaming](super::streaming) and [staging](super::staging), have in common.

use super::activity::{Activity, CallUnderWay};
use super::barrier::Turn;
use super::calls::Command;
use super::driver::{Driver, Queue};
use super::memory_set::MemorySet;
use super::protocol::Protocol;
use super::snapshot::Footprint;
use crate::api::EventRef;

/// A capture that has begun. Other threads' commands are held back until it is dropped.
pub struct Capture<'a, D: Driver> {
    pub(super) protocol: &'static Protocol<D>,
    pub(super) queue: Queue<'a>,
    /// The events for which the application makes the kernel wait.
    pub(super) wait_list: &'a [EventRef<'a>],
    pub(super) footprint: Footprint,
    /// It is dropped before the turn, so that the next capture does not wait for it.
    call: CallUnderWay<'static>,
    pub(super) turn: Turn<'static>,
    _diversion: D::Diversion,
}

impl<D: Driver> Protocol<D> {
    /// Begins the capture of a selected launch, by closing the enqueue barrier.
    pub(super) fn begin_capture<'a>(
        &'static self,
        queue: Queue<'a>,
        wait_list: &'a [EventRef<'a>],
        footprint: Footprint,
    ) -> Capture<'a, D> {
        let diversion = self.driver.divert_callbacks();
        let turn = self.barrier.take_turn(footprint.writes, &self.driver);
        Capture {
            protocol: self,
            queue,
            wait_list,
            footprint,
            call: self.begin_call(queue.handle(), MemorySet::NONE),
            turn,
            _diversion: diversion,
        }
    }
}

impl<D: Driver> Capture<'_, D> {
    /// Returns the activity of the launch's queue.
    pub(super) fn activity(&self) -> &Activity {
        self.call.0
    }

    /// Lets other captures know what the kernel may write. It must be called before the kernel is
    /// enqueued. It returns what the queue's earlier commands may still write.
    pub(super) fn announce_kernel(&self) -> MemorySet {
        let earlier_writes = self.activity().writes();
        self.activity().add_writes(self.footprint.writes);
        self.protocol.disturb_staged(Command {
            queue: self.queue.handle(),
            wait_list: self.wait_list,
            writes: self.footprint.writes,
        });
        earlier_writes
    }

    /// Returns whether a call that has overtaken the capture may write to the launch's memory.
    pub(super) fn is_overtaken_by_writer(&self) -> bool {
        let writes = self.turn.overtaken_by();
        writes.is_some_and(|writes| writes.overlaps(self.footprint.memory))
    }
}
