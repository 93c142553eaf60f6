//! The state of the protocol, and the small steps that its two ways of capturing share.

use super::activity::{Activities, Activity, CallUnderWay};
use super::barrier::Barrier;
use super::driver::{Driver, Queue};
use super::memory_set::MemorySet;
use super::parked::ParkedMarkers;
use super::reuse::LastOutputs;
use super::roster::{Roster, Survey};
use super::snapshot::Snapshot;
use super::staged_list::StagedList;
use super::staging_budget::StagingBudget;
use super::timeouts::Timeouts;
use crate::api::{EventRef, Handle};

/// A launch's outputs, in the form in which the next launch can reuse them.
pub type Reusable<D> = <<D as Driver>::Snapshot as Snapshot>::Reusable;

/// Enqueues the application's kernel behind a wait list. It returns `None` if the driver refuses.
pub type Enqueue<'a, D> = dyn FnMut(&[EventRef]) -> Option<<D as Driver>::Event> + 'a;

/// All the state of the [ordering protocol](super). A process has one.
pub struct Protocol<D: Driver> {
    pub(super) driver: D,
    pub(super) barrier: Barrier,
    activities: Activities,
    roster: Roster,
    pub(super) timeouts: Timeouts,
    pub(super) last_outputs: LastOutputs<Reusable<D>>,
    pub(super) parked: ParkedMarkers<D::Event>,
    pub(super) staged: StagedList<D>,
    pub(super) budget: StagingBudget,
}

impl<D: Driver> Protocol<D> {
    pub const fn new(driver: D) -> Self {
        Protocol {
            driver,
            barrier: Barrier::new(),
            activities: Activities::new(),
            roster: Roster::new(),
            timeouts: Timeouts::new(),
            last_outputs: LastOutputs::new(),
            parked: ParkedMarkers::new(),
            staged: StagedList::new(),
            budget: StagingBudget::new(),
        }
    }

    /// Forgets the parent's threads and launches in the child of a `fork`. It waits for no lock.
    pub fn after_fork(&self) {
        self.staged.after_fork();
        self.parked.after_fork();
        self.barrier.after_fork();
        self.last_outputs.invalidate();
    }

    /// Releases the events that we stopped waiting for, and that have ended since. They would keep
    /// their queue and their context alive.
    pub fn release_ended_events(&self) {
        // Inside a callback, asking about an event can deadlock the driver.
        if !self.driver.is_in_callback() {
            self.parked.release_ended();
            self.driver.release_abandoned_reads();
        }
    }

    /// Starts the queue's commands, unless the flush could block. A simulator runs them inside the
    /// flush, and so would wait there for a user event, a gate, or a callback.
    pub(super) fn flush_if_safe(&self, queue: Queue) {
        let could_block = queue.is_simulator && (self.is_held_up() || !self.staged.is_empty());
        if !could_block {
            self.driver.flush(queue.object);
        }
    }

    /// Returns whether the driver may be waiting for the application.
    pub(super) fn is_held_up(&self) -> bool {
        self.driver.has_pending_user_event() || self.driver.is_callback_running()
    }

    #[inline(always)]
    pub(super) fn activity(&self, queue: Handle) -> &Activity {
        self.activities
            .of(queue, |other| self.driver.has_queue(other))
    }

    /// Counts a call in a queue, whose command may write to `writes`.
    #[inline(always)]
    pub(super) fn begin_call(&self, queue: Handle, writes: MemorySet) -> CallUnderWay<'_> {
        let activity = self.activity(queue);
        let call = activity.begin_call(writes);
        self.roster.note_call(queue, activity);
        call
    }

    /// Returns what there is to see of the queues in the context of `own`, which is among them.
    pub(super) fn survey(&self, own: Queue) -> Survey<'_, D> {
        Survey {
            roster: &self.roster,
            activities: &self.activities,
            driver: &self.driver,
            context: own.context,
        }
    }
}
