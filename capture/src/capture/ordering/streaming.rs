//! Streams a launch inside the application's call. Whenever a wait expires, it hands what is left
//! over to [staging](super::staging).

use super::capture::Capture;
use super::driver::{Driver, Queue};
use super::memory_set::MemorySet;
use super::protocol::{Enqueue, Protocol, Reusable};
use super::readiness::{OWN_CALL, Settled};
use super::snapshot::{Failure, Milestone, Snapshot, StreamError};
use super::timeouts::{CommandTimeouts, Timeout};
use super::waiting::{Expiry, Wait};
use crate::api::EventRef;
use crate::cl::EventState;
use clreplay_format::launch::{Doubt, Gap};
use clreplay_format::memory::Contents;

/// A kernel that is in the queue, with its inputs in the spool.
struct Started<D: Driver> {
    snapshot: D::Snapshot,
    kernel: D::Event,
    settled: Settled,
    /// What the queue's earlier commands may still write.
    earlier_writes: MemorySet,
}

impl<D: Driver> Protocol<D> {
    /// Saves a launch's memory around its kernel. It calls `enqueue` once, whatever else happens.
    pub fn capture(
        &'static self,
        snapshot: D::Snapshot,
        queue: Queue,
        wait_list: &[EventRef],
        enqueue: &mut Enqueue<D>,
    ) {
        let capture = self.begin_capture(queue, wait_list, snapshot.footprint());
        let is_in_callback = self.driver.is_in_callback();
        if !is_in_callback && self.driver.has_failed_user_event(wait_list) {
            // Intel's driver reports such a kernel as complete, although it never ran.
            self.last_outputs.invalidate();
            capture.announce_kernel();
            if enqueue(wait_list).is_some() {
                snapshot.record(Milestone::Gap(Gap::UserEventFailed));
            }
        } else if capture.turn.has_overtaken() || is_in_callback {
            self.last_outputs.invalidate();
            capture.stage(snapshot, enqueue);
        } else {
            capture.stream(snapshot, enqueue);
        }
    }
}

impl<D: Driver> Capture<'_, D> {
    fn stream(&self, mut snapshot: D::Snapshot, enqueue: &mut Enqueue<D>) {
        let inputs = match self.stream_inputs(&mut snapshot) {
            Ok(settled) => Ok(settled),
            Err(StreamError::Failed(failure)) => Err(failure),
            Err(StreamError::Abandoned) => return self.stage(snapshot, enqueue),
        };
        let earlier_writes = self.announce_kernel();
        let Some(kernel) = enqueue(self.wait_list) else {
            return snapshot.record(Milestone::Refused);
        };
        match inputs {
            Ok(settled) => {
                snapshot.record(Milestone::Started);
                self.finish(Started {
                    snapshot,
                    kernel,
                    settled,
                    earlier_writes,
                });
            }
            Err(failure) => snapshot.record(Milestone::InputsFailed(failure)),
        }
    }

    fn stream_inputs(&self, snapshot: &mut D::Snapshot) -> Result<Settled, StreamError> {
        let protocol = self.protocol;
        let timeouts = protocol.timeouts.for_size(snapshot.bytes_if_staged());
        // Nothing has been enqueued since outputs that can be reused were read.
        let reused = self.take_reusable_outputs(snapshot);
        let could_start = reused.is_some()
            || protocol.wait_for_predecessors(self.queue, self.wait_list, timeouts, &self.turn)?;
        if !could_start {
            return Err(StreamError::Abandoned);
        }
        let settled = protocol.settle(self.queue, self.footprint.memory, timeouts, &self.turn);
        // Earlier staged launches come first in the journal, and give their memory back.
        protocol.catch_up();

        let wait = |bytes, have_ended: &dyn Fn() -> bool| self.wait_for_reads(bytes, have_ended);
        snapshot.stream_inputs(self.queue.object, reused.as_ref(), &wait)?;
        Ok(settled)
    }

    fn take_reusable_outputs(&self, snapshot: &D::Snapshot) -> Option<Reusable<D>> {
        // A call that is under way may not have ended the reuse yet. One that has returned has, so
        // the calls are looked at first.
        let is_alone = !self.protocol.is_another_call_under_way(self.queue);
        let kept = self.protocol.last_outputs.take()?;
        if !is_alone || self.protocol.driver.has_unseen_commands() {
            return None;
        }
        let outputs = kept.for_launch(self.queue, self.wait_list)?;
        snapshot.can_reuse(&outputs).then_some(outputs)
    }

    fn wait_for_reads(&self, bytes: u64, have_ended: &dyn Fn() -> bool) -> Result<(), StreamError> {
        let wait = self.begin_wait(Timeout::for_reads(bytes));
        wait.until(have_ended).map_err(|_| StreamError::Abandoned)
    }

    fn begin_wait(&self, timeout: Timeout) -> Wait<'_, D> {
        Wait::begin(&self.protocol.driver, Some(&self.turn), timeout)
    }

    /// Streams the outputs, or stages them if the kernel or the reads take too long.
    fn finish(&self, started: Started<D>) {
        match self.stream_outputs(&started.snapshot, &started.kernel) {
            Ok(outputs) => self.record_outputs(started, outputs),
            Err(StreamError::Failed(failure)) => {
                started.snapshot.record(Milestone::OutputsFailed(failure));
            }
            Err(StreamError::Abandoned) => {
                self.stage_outputs_only(started.snapshot, started.kernel, started.settled);
            }
        }
    }

    fn stream_outputs(
        &self,
        snapshot: &D::Snapshot,
        kernel: &D::Event,
    ) -> Result<Vec<Contents>, StreamError> {
        let timeouts = self.kernel_timeouts(snapshot);
        if self.queue.in_order && snapshot.can_queue_reads_behind_kernel() {
            return self.stream_behind_kernel(snapshot, kernel, timeouts);
        }
        self.wait_for_kernel(kernel, timeouts)?;
        let wait = |bytes, have_ended: &dyn Fn() -> bool| self.wait_for_reads(bytes, have_ended);
        snapshot.stream_outputs(self.queue.object, &wait)
    }

    /// Enqueues the reads at once, since the in-order queue runs them after the kernel anyway.
    /// That spares a small launch one of its two round trips to the driver's threads.
    fn stream_behind_kernel(
        &self,
        snapshot: &D::Snapshot,
        kernel: &D::Event,
        timeouts: &CommandTimeouts,
    ) -> Result<Vec<Contents>, StreamError> {
        let wait = |bytes, have_ended: &dyn Fn() -> bool| {
            self.wait_for_kernel(kernel, timeouts)?;
            self.wait_for_reads(bytes, have_ended)
        };
        let outputs = snapshot.stream_outputs(self.queue.object, &wait);
        // There may have been nothing to read, or the kernel's fault may have spoilt a read.
        if !matches!(outputs, Err(StreamError::Abandoned)) {
            self.wait_for_kernel(kernel, timeouts)?;
        }
        outputs
    }

    /// Waits until the kernel has ended well.
    fn wait_for_kernel(
        &self,
        kernel: &D::Event,
        timeouts: &CommandTimeouts,
    ) -> Result<(), StreamError> {
        self.protocol.driver.flush(self.queue.object);
        match self.begin_wait(timeouts.for_kernel()).for_event(kernel) {
            Ok(EventState::Failed(status)) => Err(Failure::of_kernel(status).into()),
            Ok(_) => Ok(()),
            Err(expiry) => {
                if expiry == Expiry::TooSlow {
                    timeouts.back_off();
                }
                Err(StreamError::Abandoned)
            }
        }
    }

    fn kernel_timeouts(&self, snapshot: &D::Snapshot) -> &CommandTimeouts {
        // Such a kernel may not end before the call returns, however much its staging costs.
        let bytes = if snapshot.talks_to_host() {
            0
        } else {
            snapshot.bytes()
        };
        self.protocol.timeouts.for_size(bytes)
    }

    fn record_outputs(&self, started: Started<D>, outputs: Vec<Contents>) {
        let Started {
            snapshot,
            settled,
            earlier_writes,
            ..
        } = started;

        // The mark comes first: a call that overtakes after it makes it void.
        let mark = self.activity().mark(OWN_CALL);
        if self.turn.overtaken_by().is_none() {
            if let Some(mark) = mark.filter(|_| earlier_writes == MemorySet::NONE) {
                self.activity().note_ended(mark);
            }
            // Commands that are still in flight may yet change the memory.
            if settled == Settled::Yes {
                let reusable = snapshot.to_reusable(&outputs);
                self.protocol
                    .last_outputs
                    .keep(self.queue.handle(), reusable);
            }
        }
        let mut doubts = Vec::new();
        if settled == Settled::No || self.is_overtaken_by_writer() {
            doubts.push(Doubt::ConcurrentCommands);
        }
        snapshot.record(Milestone::Finished { outputs, doubts });
    }
}
