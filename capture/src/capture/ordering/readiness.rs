//! Waiting until a kernel could start, and nothing else is writing to its memory.

use super::barrier::Turn;
use super::driver::{Driver, Event, Queue};
use super::protocol::Protocol;
use crate::api::EventRef;
use crate::cl::{self, EventState};
use std::time::Duration;

/// How long each queue gets to end the commands that the kernel does not depend on.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(1);

/// What came of waiting for a launch's turn in its queue.
#[derive(Clone, Copy, PartialEq)]
pub enum Readiness {
    /// The kernel could start, and no other command is in flight.
    Ready,
    /// The kernel could start, but other commands may still be in flight.
    Unsettled,
    /// The kernel could not start yet.
    NotYet,
}

impl<D: Driver> Protocol<D> {
    /// Waits for what a kernel with `bytes` of memory would wait for, and then for other commands.
    pub(super) fn wait_until_ready(
        &self,
        queue: Queue,
        wait_list: &[EventRef],
        bytes: u64,
        turn: &Turn,
    ) -> cl::Result<Readiness> {
        self.release_ended_events();
        let Some(timeout) = self.timeout_for_queue(queue, bytes) else {
            return Ok(Readiness::NotYet);
        };
        if !self.marker_completes(queue, wait_list, timeout)? {
            self.back_off();
            return Ok(Readiness::NotYet);
        }
        let readiness = self.settle(queue, wait_list, turn);
        // Earlier staged launches come first in the journal, and give their memory back.
        self.catch_up();
        Ok(readiness)
    }

    /// Returns how long to wait for what is ahead of the kernel, or `None` if waiting is no use.
    fn timeout_for_queue(&self, queue: Queue, bytes: u64) -> Option<Duration> {
        if self.driver.is_in_callback() {
            return None;
        }
        if !self.driver.has_pending_user_event() {
            return Some(self.timeouts.usual(bytes));
        }
        let held_up = self
            .staged
            .newest(|launch| launch.queue == queue.handle() && !launch.is_released());
        if held_up.is_some() {
            return None;
        }
        Some(self.timeouts.with_user_event(bytes))
    }

    /// Returns whether a marker completes in time. Where an earlier command has failed, it does
    /// not.
    fn marker_completes(
        &self,
        queue: Queue,
        wait_list: &[EventRef],
        timeout: Duration,
    ) -> cl::Result<bool> {
        let marker = self.driver.marker(queue.object, wait_list)?;
        self.flush_if_safe(queue);
        let state = marker.wait(timeout);
        if state == EventState::Running {
            self.parked.park(queue.handle(), marker);
        }
        Ok(state == EventState::Complete)
    }

    /// Lets the context's other commands end, since they may write to parts of the kernel's
    /// buffers.
    fn settle(&self, own: Queue, wait_list: &[EventRef], turn: &Turn) -> Readiness {
        let marker_covered_own_queue = own.in_order || wait_list.is_empty();
        let mut readiness = Readiness::Ready;
        for queue in self.driver.queues_of(own.context, turn) {
            if queue.handle() == own.handle() && marker_covered_own_queue {
                continue;
            }
            if !self.becomes_idle(queue) {
                readiness = Readiness::Unsettled;
            }
        }
        readiness
    }

    fn becomes_idle(&self, queue: Queue) -> bool {
        // A flush can block behind another thread's wait for a user event that this thread is yet
        // to set. So we go by what we have seen of the queue.
        if self.driver.has_pending_user_event() {
            return self.barrier.is_finished(queue.handle());
        }
        if self.parked.has_one_in(queue.handle()) {
            return false;
        }
        self.marker_completes(queue, &[], SETTLE_TIMEOUT)
            .unwrap_or(false)
    }
}
