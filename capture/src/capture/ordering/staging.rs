//! Stages a launch: puts our reads into the application's queue, so that its call can return.

use super::capture::Capture;
use super::driver::{Driver, Event, Gate};
use super::protocol::Enqueue;
use super::readiness::{OWN_CALL, Settled};
use super::snapshot::{Milestone, Snapshot, StagedReads};
use super::staged_launch::{GatedInputs, Inputs, Position, StagedLaunch, Work};
use super::staged_list::Thread;
use crate::cl;
use clreplay_format::launch::Gap;
use std::sync::Arc;

/// A staged launch holds its memory twice: as it is before the kernel, and after.
const SIDES: u64 = 2;

impl<D: Driver> Capture<'_, D> {
    /// Stages both sides of a launch whose kernel cannot start yet, and enqueues the kernel.
    pub(super) fn stage(&self, mut snapshot: D::Snapshot, enqueue: &mut Enqueue<D>) {
        let protocol = self.protocol;
        protocol
            .budget
            .wait_for_backlog(&protocol.driver, &self.turn);
        let settled = self.announce_staged_kernel();
        // The background thread has stopped, so nothing would open the gate.
        if protocol.staged.is_closed() {
            if enqueue(self.wait_list).is_some() {
                snapshot.record(Milestone::Gap(Gap::LaunchedDuringExit));
            }
            return;
        }
        snapshot.include_all_addressable();
        let inputs = match self.stage_inputs(&snapshot) {
            Ok(inputs) => inputs,
            Err(error) => {
                if enqueue(self.wait_list).is_some() {
                    snapshot.record(Milestone::InputsFailed(error.into()));
                }
                return;
            }
        };
        // Some drivers report a command's end only with that of its whole batch, so the reads must
        // not be in one batch with the kernel that waits for them.
        protocol.flush_if_safe(self.queue);
        let gated_list = [self.wait_list, &[inputs.gate.as_ref()]].concat();
        let Some(kernel) = enqueue(&gated_list) else {
            return;
        };
        // This stands only if the application ends before the inputs are saved.
        snapshot.record(Milestone::Gap(Gap::NeverStarted));
        self.stage_outputs(snapshot, Inputs::Reading(inputs), kernel, settled);
    }

    /// Announces the kernel, and returns whether it is sure to follow every command so far that may
    /// write to its memory.
    fn announce_staged_kernel(&self) -> Settled {
        let memory = self.footprint.memory;
        // Such a call's command may land on either side of the kernel.
        let shares_queue_with_call = self.activity().mark(OWN_CALL).is_none();
        let earlier_writes = self.announce_kernel();
        let has_unordered_writer = shares_queue_with_call
            || (!self.queue.in_order && earlier_writes.overlaps(memory))
            || self.protocol.has_writer_in_other_queue(self.queue, memory);
        if has_unordered_writer {
            Settled::No
        } else {
            Settled::Yes
        }
    }

    fn stage_inputs(&self, snapshot: &D::Snapshot) -> cl::Result<GatedInputs<D>> {
        let budget = &self.protocol.budget;
        let driver = &self.protocol.driver;
        budget.check_room(snapshot.bytes() * SIDES, driver)?;
        Ok(GatedInputs {
            gate: driver.gate(self.queue.object)?,
            staged: budget.stage(snapshot, self.queue.object, self.wait_list, driver)?,
        })
    }

    /// Stages the outputs of a kernel whose inputs were streamed.
    pub(super) fn stage_outputs_only(
        &self,
        snapshot: D::Snapshot,
        kernel: D::Event,
        settled: Settled,
    ) {
        self.stage_outputs(snapshot, Inputs::Saved, kernel, settled);
    }

    /// Stages the outputs of a kernel that is in the queue, and leaves the launch to the
    /// background.
    fn stage_outputs(
        &self,
        snapshot: D::Snapshot,
        inputs: Inputs<D>,
        kernel: D::Event,
        settled: Settled,
    ) {
        let protocol = self.protocol;
        let mut work = Work {
            snapshot,
            inputs,
            outputs: None,
        };
        let outputs_read = match self.enqueue_output_reads(&mut work, &kernel) {
            Ok(outputs_read) => outputs_read,
            Err(error) => {
                // A launch that was saved without outputs would look like one that crashed.
                let gap = Gap::OutputsUnreadable(error.to_string());
                return work.snapshot.record(Milestone::Gap(gap));
            }
        };
        if !self.queue.is_simulator {
            protocol.driver.flush(self.queue.object);
        }
        work.snapshot.record(Milestone::Staged);

        // The queue is idle at the launch's end only if no other command can be behind it.
        let mark = self.activity().mark(OWN_CALL);
        let is_last =
            self.queue.in_order && settled == Settled::Yes && self.turn.overtaken_by().is_none();
        let mark = mark.filter(|_| is_last);
        let position = Position {
            queue: self.queue,
            mark,
            has_overtaken: self.turn.has_overtaken(),
        };
        let launch = StagedLaunch::new(work, position, kernel, outputs_read, &protocol.driver);
        self.hand_to_background(Arc::new(launch), settled);
    }

    /// Returns an event that ends after the kernel and the reads.
    fn enqueue_output_reads(&self, work: &mut Work<D>, kernel: &D::Event) -> cl::Result<D::Event> {
        let budget = &self.protocol.budget;
        let driver = &self.protocol.driver;
        let after_kernel = [kernel.as_ref()];
        let outputs = budget.stage(&work.snapshot, self.queue.object, &after_kernel, driver)?;
        let commands = [&after_kernel[..], &outputs.reads.events()].concat();
        let outputs_read = driver.after_all(self.queue, &commands)?;
        work.outputs = Some(outputs);
        Ok(outputs_read)
    }

    fn hand_to_background(&self, launch: Arc<StagedLaunch<D>>, settled: Settled) {
        let protocol = self.protocol;
        // The launch cannot be finished before it has all its doubts.
        let held = launch.hold();
        let thread = protocol.staged.add(launch.clone());
        // From here on, a new command disturbs the launch by itself. These came before that. A turn
        // that this one has overtaken may have enqueued its kernel meanwhile.
        let is_disturbed = settled == Settled::No
            || self.is_overtaken_by_writer()
            || protocol.has_writer_in_other_queue(self.queue, self.footprint.memory);
        if is_disturbed {
            launch.disturb();
        }
        drop(held);

        if thread == Thread::Needed && protocol.driver.start_background_thread().is_err() {
            protocol.staged.abandon_all();
        }
    }
}
