//! One staged launch, from the return of the application's call until its outputs are in the spool.
//!
//! Its commands are all in the queue: the reads of the inputs, the kernel behind a gate, and the
//! reads of the outputs. Two steps remain for the host. Once the inputs have been read, it saves
//! them and opens the gate. Once the outputs have been read, it saves those.

use super::activity::Mark;
use super::driver::{Driver, Event, Queue};
use super::memory_set::MemorySet;
use super::snapshot::{Failure, Milestone, Snapshot, StagedReads};
use super::staging_budget::Budgeted;
use crate::api::Handle;
use crate::cl::EventState;
use clreplay_format::launch::{Doubt, Gap};
use clreplay_wire::mutex::lock;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// The reads of one side of a launch.
pub type Reads<D> = Budgeted<<<D as Driver>::Snapshot as Snapshot>::Reads>;

/// A launch whose kernel is in the queue, and whose outputs are not in the spool yet.
pub struct StagedLaunch<D: Driver> {
    /// This is dropped first. It may run frees that were postponed for its sake, and the events
    /// keep the context alive for those.
    work: Mutex<Work<D>>,
    kernel: D::Event,
    outputs_read: D::Event,
    /// It is not retained: releasing a queue flushes it, which can block behind the application's
    /// own wait.
    pub(super) queue: Handle,
    is_queue_in_order: bool,
    /// Whether it is sure to follow the launches that are staged before it in its queue, and to
    /// precede those after it, as far as they stand in line too.
    pub(super) stands_in_line: bool,
    /// Whether its kernel was put behind a gate, since its inputs were not streamed.
    pub(super) has_gate: bool,
    /// The point in the queue's history up to which all commands end before this launch does.
    pub(super) mark: Option<Mark>,
    /// What is saved with it, and the size of that.
    pub(super) memory: MemorySet,
    pub(super) bytes: u64,
    /// Whether something else may have written to the memory before our reads had ended.
    is_disturbed: AtomicBool,
    /// Whether the application has been let go on, knowing that the kernel has ended, before the
    /// outputs were read.
    is_overdue: AtomicBool,
    /// Whether a user event has failed since the launch was staged.
    saw_user_event_fail: AtomicBool,
    /// A callback must be able to wait until the outputs have been saved.
    _diversion: D::Diversion,
}

/// Where a launch stands among the application's commands.
pub struct Position<'a> {
    pub queue: Queue<'a>,
    /// See [`StagedLaunch::mark`].
    pub mark: Option<Mark>,
    /// Whether its capture has overtaken another. The two may enqueue their kernels in one order,
    /// and be staged in the other.
    pub has_overtaken: bool,
}

/// What remains to be done for a launch.
pub struct Work<D: Driver> {
    pub snapshot: D::Snapshot,
    pub inputs: Inputs<D>,
    /// The reads of the outputs, until those have been saved.
    pub outputs: Option<Reads<D>>,
}

/// How a launch's inputs stand.
pub enum Inputs<D: Driver> {
    Reading(GatedInputs<D>),
    /// They are in the spool.
    Saved,
    /// They never will be, so the outputs are of no use.
    Lost,
}

/// Inputs that are being read, while the kernel waits for a gate.
pub struct GatedInputs<D: Driver> {
    pub staged: Reads<D>,
    pub gate: D::Gate,
}

impl<D: Driver> Inputs<D> {
    /// Takes the inputs that are being read, if `condition` holds. They then count as lost.
    fn take_reading_if(
        &mut self,
        condition: impl FnOnce(&GatedInputs<D>) -> bool,
    ) -> Option<GatedInputs<D>> {
        match std::mem::replace(self, Inputs::Lost) {
            Inputs::Reading(inputs) if condition(&inputs) => Some(inputs),
            other => {
                *self = other;
                None
            }
        }
    }
}

/// What an attempt to [advance](StagedLaunch::advance) a launch came to.
pub enum Advance<D: Driver> {
    /// It is waiting for the device.
    Pending,
    /// This attempt has dealt with its inputs. Dropping the gate lets the kernel go.
    Released(D::Gate),
    /// This attempt finished it.
    Finished,
    /// Another thread had finished it.
    AlreadyFinished,
}

impl<D: Driver> StagedLaunch<D> {
    pub(super) fn new(
        work: Work<D>,
        position: Position,
        kernel: D::Event,
        outputs_read: D::Event,
        driver: &D,
    ) -> Self {
        let queue = position.queue;
        StagedLaunch {
            memory: work.snapshot.footprint().memory,
            bytes: work.snapshot.bytes(),
            has_gate: matches!(work.inputs, Inputs::Reading(_)),
            is_disturbed: AtomicBool::new(false),
            is_overdue: AtomicBool::new(false),
            saw_user_event_fail: AtomicBool::new(false),
            work: Mutex::new(work),
            kernel,
            outputs_read,
            queue: queue.handle(),
            is_queue_in_order: queue.in_order,
            stands_in_line: queue.in_order && !position.has_overtaken,
            mark: position.mark,
            _diversion: driver.divert_callbacks(),
        }
    }

    /// Returns the kernel's event, which is the one that the application knows.
    pub fn kernel(&self) -> &D::Event {
        &self.kernel
    }

    /// Returns an event that ends once the kernel has, and its outputs have been read.
    pub fn outputs_read(&self) -> &D::Event {
        &self.outputs_read
    }

    /// Returns its queue if that is in order, so that all later commands there follow it.
    pub(super) fn in_order_queue(&self) -> Option<Handle> {
        self.is_queue_in_order.then_some(self.queue)
    }

    /// Notes that a user event is about to fail, which makes unread inputs worthless.
    pub(super) fn note_failing_user_event(&self) {
        self.saw_user_event_fail.store(true, SeqCst);
    }

    /// Keeps the launch from being advanced, until the result is dropped.
    pub(super) fn hold(&self) -> impl Sized {
        lock(&self.work)
    }

    /// Notes that another command may write to the memory before our reads have ended.
    pub(super) fn disturb(&self) {
        self.is_disturbed.store(true, SeqCst);
    }

    /// Notes that the application goes on before the outputs of an ended kernel have been read.
    pub(super) fn note_overdue(&self) {
        self.is_overdue.store(true, SeqCst);
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.is_overdue.load(SeqCst)
    }

    fn doubts(&self) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        if self.is_disturbed.load(SeqCst) {
            doubts.push(Doubt::ConcurrentCommands);
        }
        if self.is_overdue() {
            doubts.push(Doubt::OutputsReadLate);
        }
        doubts
    }

    /// Takes the next step, if that needs no waiting.
    pub(super) fn advance(&self) -> Advance<D> {
        let mut work = lock(&self.work);
        let have_been_read = |inputs: &GatedInputs<D>| !inputs.staged.reads.is_busy();
        if let Some(mut inputs) = work.inputs.take_reading_if(have_been_read) {
            self.save_inputs(&mut work, &mut inputs.staged);
            // Dropping the reads calls the driver.
            drop(work);
            return Advance::Released(inputs.gate);
        }

        let is_reading = matches!(work.inputs, Inputs::Reading(_))
            || self.outputs_read.state() == EventState::Running
            || work.outputs.as_ref().is_some_and(|it| it.reads.is_busy());
        if is_reading {
            return Advance::Pending;
        }
        let Some(mut outputs) = work.outputs.take() else {
            return Advance::AlreadyFinished;
        };
        if matches!(work.inputs, Inputs::Saved) {
            self.save_outputs(&work, &mut outputs);
        }
        work.snapshot.record(Milestone::Unstaged);
        // Dropping the reads calls the driver.
        drop(work);
        Advance::Finished
    }

    fn save_inputs(&self, work: &mut Work<D>, inputs: &mut Reads<D>) {
        if self.saw_user_event_fail.load(SeqCst) {
            work.snapshot.record(Milestone::Gap(Gap::UserEventFailed));
            return;
        }
        match work.snapshot.save_staged_inputs(&mut inputs.reads) {
            Ok(()) => {
                work.inputs = Inputs::Saved;
                work.snapshot.record(Milestone::Started);
            }
            Err(failure) => work.snapshot.record(Milestone::InputsFailed(failure)),
        }
    }

    fn save_outputs(&self, work: &Work<D>, outputs: &mut Reads<D>) {
        let stored = match self.kernel.state() {
            EventState::Failed(status) => Err(Failure::of_kernel(status)),
            _ => work.snapshot.store_staged_outputs(&mut outputs.reads),
        };
        work.snapshot.record(match stored {
            Ok(outputs) => Milestone::Finished {
                outputs,
                doubts: self.doubts(),
            },
            Err(failure) => Milestone::OutputsFailed(failure),
        });
    }

    /// Lets the kernel go without saving its inputs, unless it has gone already.
    pub(super) fn abandon(&self) {
        let inputs = lock(&self.work).inputs.take_reading_if(|_| true);
        drop(inputs);
    }
}
