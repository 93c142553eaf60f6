//! Waiting until a kernel could start, and nothing else is writing to its memory.

use super::barrier::Turn;
use super::driver::{Driver, Queue};
use super::memory_set::MemorySet;
use super::protocol::Protocol;
use super::timeouts::CommandTimeouts;
use super::waiting::{Expiry, Wait};
use crate::api::{EventRef, Handle};
use crate::cl::{self, EventState};

/// The calls under way in a capture's own queue that are the capture itself.
pub(super) const OWN_CALL: u32 = 1;

/// Returns how many of the calls under way in `queue` are those of a capture in the queue `own`.
fn own_calls(own: Queue, queue: Handle) -> u32 {
    if queue == own.handle() { OWN_CALL } else { 0 }
}

/// Whether other commands are keeping away from a launch's memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Settled {
    Yes,
    /// One that the kernel does not depend on may still write to it.
    No,
}

impl<D: Driver> Protocol<D> {
    /// Waits for what the kernel would wait for, and returns whether the kernel could start.
    pub(super) fn wait_for_predecessors(
        &self,
        queue: Queue,
        wait_list: &[EventRef],
        timeouts: &CommandTimeouts,
        turn: &Turn,
    ) -> cl::Result<bool> {
        self.release_ended_events();
        if self.is_behind_held_up_launch(queue) {
            return Ok(false);
        }
        let wait = Wait::begin(&self.driver, Some(turn), timeouts.for_queue());
        let note_expiry = |expiry: &Expiry| {
            if *expiry == Expiry::TooSlow {
                timeouts.back_off();
            }
        };

        // Another thread's call could otherwise put its command between our marker and the kernel.
        let activity = self.activity(queue.handle());
        let Ok(mark) = wait.for_calls(activity, OWN_CALL).inspect_err(note_expiry) else {
            return Ok(false);
        };

        if !self.is_held_up() && !queue.is_simulator {
            // The application need not have started those commands yet.
            self.driver.flush_queues_of(wait_list);
        }
        let state = self.wait_for_marker(queue, wait_list, &wait)?;
        // Where an earlier command has failed, so has the marker.
        let could_start = state.inspect_err(note_expiry) == Ok(EventState::Complete);
        if could_start && (queue.in_order || wait_list.is_empty()) {
            activity.note_ended(mark);
        }
        Ok(could_start)
    }

    /// Returns whether an earlier launch in the queue is still waiting, probably for the same cause.
    fn is_behind_held_up_launch(&self, queue: Queue) -> bool {
        self.is_held_up() && self.staged.has_gated_in(queue.handle())
    }

    /// Enqueues a marker behind `wait_list`, and returns how it ends.
    fn wait_for_marker(
        &self,
        queue: Queue,
        wait_list: &[EventRef],
        wait: &Wait<D>,
    ) -> cl::Result<Result<EventState, Expiry>> {
        let marker = self.driver.marker(queue.object, wait_list)?;
        self.flush_if_safe(queue);
        let state = wait.for_event(&marker);
        if state.is_err() {
            self.parked.park(queue.handle(), marker);
        }
        Ok(state)
    }

    /// Lets the context's other commands end that may write to `memory`. They may be at work on
    /// other parts of the kernel's buffers.
    pub(super) fn settle(
        &self,
        own: Queue,
        memory: MemorySet,
        timeouts: &CommandTimeouts,
        turn: &Turn,
    ) -> Settled {
        let wait = Wait::begin(&self.driver, Some(turn), timeouts.for_other_queues());
        let mut settled = Settled::Yes;
        // The kernel follows all that is in its own queue, if that is in order.
        let is_unordered = |&queue: &Handle| queue != own.handle() || !own.in_order;
        for queue in self.survey(own).writers(memory).filter(is_unordered) {
            // A flush can block behind another thread's wait for a user event that this thread is
            // yet to set, and a marker behind a callback for the queue's last command.
            if self.is_held_up() {
                return Settled::No;
            }
            if !self.becomes_idle(queue, own_calls(own, queue), &wait, turn) {
                settled = Settled::No;
            }
        }
        settled
    }

    fn becomes_idle(&self, handle: Handle, own_calls: u32, wait: &Wait<D>, turn: &Turn) -> bool {
        let activity = self.activity(handle);
        // An earlier capture has waited for this in vain.
        if self.parked.has_one_in(handle) || activity.is_lingering() {
            return false;
        }
        let Ok(mark) = wait.for_calls(activity, own_calls) else {
            activity.note_lingering();
            return false;
        };
        // It may have been one of those calls that released the queue.
        let Some(queue) = self.driver.queue(handle, mark, turn) else {
            return false;
        };
        let is_idle = matches!(self.wait_for_marker(queue, &[], wait), Ok(Ok(_)));
        if is_idle {
            activity.note_ended(mark);
        }
        is_idle
    }

    /// Returns whether an unfinished command in another queue may write to `memory`.
    pub(super) fn has_writer_in_other_queue(&self, own: Queue, memory: MemorySet) -> bool {
        let mut writers = self.survey(own).writers(memory);
        writers.any(|queue| queue != own.handle())
    }

    /// Returns whether another thread is adding a command to a queue in the context of `own`.
    pub(super) fn is_another_call_under_way(&self, own: Queue) -> bool {
        let has_another = |queue| self.activity(queue).mark(own_calls(own, queue)).is_none();
        self.survey(own).with_calls().into_iter().any(has_another)
    }
}
