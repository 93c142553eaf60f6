//! What the protocol needs from the OpenCL driver.

use super::activity::Mark;
use super::barrier::Turn;
use super::host::Host;
use super::snapshot::Snapshot;
use crate::api::{EventRef, Handle, QueueRef};
use crate::cl::{self, EventState};

/// What the protocol knows of a command queue.
#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub object: QueueRef<'a>,
    pub context: Handle,
    pub in_order: bool,
    /// Whether it is Oclgrind's, which runs all of a queue's commands inside a flush.
    pub is_simulator: bool,
}

impl Queue<'_> {
    pub fn handle(&self) -> Handle {
        self.object.handle()
    }
}

/// The OpenCL driver.
pub trait Driver: Host {
    type Event: Event;
    type Gate: Gate;
    type Snapshot: Snapshot;

    /// Enqueues a marker, which ends after `wait_list`, or after all that is in the queue if the
    /// list is empty.
    fn marker(&self, queue: QueueRef, wait_list: &[EventRef]) -> cl::Result<Self::Event>;

    /// Returns an event that ends after the queue's latest commands, which are given in their order.
    /// It waits for nothing that they do not wait for.
    fn after_all(&self, queue: Queue, commands: &[EventRef]) -> cl::Result<Self::Event>;

    /// Returns whether one of the events is a user event that has failed, or has failed with one.
    fn has_failed_user_event(&self, events: &[EventRef]) -> bool;

    /// Makes a closed gate in the queue's context.
    fn gate(&self, queue: QueueRef) -> cl::Result<Self::Gate>;

    fn flush(&self, queue: QueueRef);

    /// Flushes the queues in which the commands of these events are.
    fn flush_queues_of(&self, events: &[EventRef]);

    /// Returns the context of a queue, if the application can add commands to that queue.
    fn context_of(&self, queue: Handle) -> Option<Handle>;

    /// Returns whether the application has such a queue with this handle.
    fn has_queue(&self, queue: Handle) -> bool {
        self.context_of(queue).is_some()
    }

    /// Returns one of the application's queues, unless it has been released.
    ///
    /// It stays alive during the turn. The mark, taken in the turn, shows that no release was under
    /// way, and the barrier holds a new one back.
    fn queue<'a>(&self, queue: Handle, mark: Mark, turn: &'a Turn) -> Option<Queue<'a>>;

    /// Lets go of the reads that have ended since their [`StagedReads`](super::StagedReads) were
    /// dropped.
    fn release_abandoned_reads(&self);
}

/// A reference to an event, which is released when this is dropped.
pub trait Event: Send + Sync {
    fn as_ref(&self) -> EventRef<'_>;

    fn state(&self) -> EventState;
}

/// A user event of ours that holds a kernel back. Dropping the gate opens it, so that no path of
/// ours leaves a kernel waiting. The driver may run the application's callbacks inside the drop.
pub trait Gate: Send {
    fn as_ref(&self) -> EventRef<'_>;
}
