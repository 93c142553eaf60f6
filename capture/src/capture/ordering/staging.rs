//! Stages a launch: puts our reads into the application's queue, so that its call can return.

use super::driver::{Driver, Event, Gate, Queue};
use super::protocol::{Enqueue, Protocol};
use super::snapshot::{Milestone, Snapshot, StagedReads};
use super::staged_launch::{GatedInputs, Inputs, StagedLaunch, Work};
use super::staged_list::Thread;
use crate::api::EventRef;
use crate::cl;
use clreplay_format::launch::{Doubt, Gap};

/// How many of the newest staged launches are searched for one on the same memory. It bounds the
/// cost of staging thousands of launches.
const RIVALS_SEARCHED: usize = 16;

impl<D: Driver> Protocol<D> {
    /// Stages both sides of a launch whose kernel cannot start yet, and enqueues the kernel.
    pub(super) fn stage_launch(
        &'static self,
        mut snapshot: D::Snapshot,
        queue: Queue,
        wait_list: &[EventRef],
        enqueue: &mut Enqueue<D>,
    ) {
        // The background thread has stopped, so nothing would open the gate.
        if self.staged.is_closed() {
            if enqueue(wait_list).is_some() {
                snapshot.record(Milestone::Gap(Gap::LaunchedDuringExit));
            }
            return;
        }
        self.budget.wait_for_backlog(&self.driver);
        snapshot.include_all_addressable();
        let inputs = match self.stage_inputs(&snapshot, queue, wait_list) {
            Ok(inputs) => inputs,
            Err(error) => {
                if enqueue(wait_list).is_some() {
                    snapshot.record(Milestone::InputsFailed(error.into()));
                }
                return;
            }
        };
        // Some drivers report a command's end only with that of its whole batch, so the reads must
        // not be in one batch with the kernel that waits for them.
        self.flush_if_safe(queue);
        let gated_list = [wait_list, &[inputs.gate.as_ref()]].concat();
        let Some(kernel) = enqueue(&gated_list) else {
            return;
        };
        // This stands only if the application ends before the inputs are saved.
        snapshot.record(Milestone::Gap(Gap::NeverStarted));
        self.stage_outputs(snapshot, Inputs::Reading(inputs), queue, kernel);
    }

    fn stage_inputs(
        &'static self,
        snapshot: &D::Snapshot,
        queue: Queue,
        wait_list: &[EventRef],
    ) -> cl::Result<GatedInputs<D>> {
        Ok(GatedInputs {
            staged: self
                .budget
                .stage(snapshot, queue.object, wait_list, &self.driver)?,
            gate: self.driver.gate(queue.object)?,
        })
    }

    /// Stages the outputs of a kernel that is in the queue, and leaves the launch to the
    /// background.
    pub(super) fn stage_outputs(
        &'static self,
        snapshot: D::Snapshot,
        inputs: Inputs<D>,
        queue: Queue,
        kernel: D::Event,
    ) {
        let mut work = Work {
            snapshot,
            inputs,
            outputs: None,
            doubts: Vec::new(),
        };
        let outputs_read = match self.enqueue_output_reads(&mut work, queue, &kernel) {
            Ok(marker) => marker,
            Err(error) => {
                // A launch that was saved without outputs would look like one that crashed.
                work.snapshot.record(Milestone::InputsFailed(error.into()));
                return;
            }
        };
        if !queue.is_simulator {
            self.driver.flush(queue.object);
        }
        work.doubts = self.doubts_of(&work, queue);
        work.snapshot.record(Milestone::Staged);

        let launch = StagedLaunch::new(work, queue, kernel, outputs_read);
        let thread = self.staged.add(launch);
        if thread == Thread::Needed && self.driver.start_background_thread().is_err() {
            self.staged.abandon_all();
        }
    }

    /// Returns a marker that ends after the kernel and the reads.
    fn enqueue_output_reads(
        &'static self,
        work: &mut Work<D>,
        queue: Queue,
        kernel: &D::Event,
    ) -> cl::Result<D::Event> {
        let after_kernel = [kernel.as_ref()];
        let outputs =
            self.budget
                .stage(&work.snapshot, queue.object, &after_kernel, &self.driver)?;
        let mut events = outputs.reads.events();
        events.push(kernel.as_ref());
        let marker = self.driver.marker(queue.object, &events)?;
        work.outputs = Some(outputs);
        Ok(marker)
    }

    fn doubts_of(&self, work: &Work<D>, queue: Queue) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        // Staged inputs are read behind the command of a callback that has overtaken us. Streamed
        // ones may have been read before it.
        if matches!(work.inputs, Inputs::Saved)
            && let Some(doubt) = self.barrier.doubt()
        {
            doubts.push(doubt);
        }
        if self.has_rival(&work.snapshot, queue) {
            doubts.push(Doubt::ConcurrentLaunch);
        }
        doubts
    }

    /// Returns whether a staged launch uses the same memory, without the queue keeping the two
    /// apart.
    fn has_rival(&self, snapshot: &D::Snapshot, queue: Queue) -> bool {
        let others = self.staged.all();
        others
            .iter()
            .rev()
            .filter(|other| !queue.in_order || other.queue != queue.handle())
            .take(RIVALS_SEARCHED)
            .any(|other| other.overlaps(snapshot))
    }
}
