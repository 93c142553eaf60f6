//! The protocol's part in the application's calls that are not captured.

use super::barrier::Admission;
use super::driver::{Driver, Event};
use super::protocol::Protocol;
use super::staged_launch::StagedLaunch;
use crate::api::{EventRef, Handle};
use std::sync::Arc;

/// An application's wait list, with our reads of the outputs of the staged kernels in it.
pub struct ExtendedWaitList<'a, D: Driver> {
    original: &'a [EventRef<'a>],
    launches: Vec<Arc<StagedLaunch<D>>>,
}

impl<D: Driver> ExtendedWaitList<'_, D> {
    pub fn events(&self) -> Vec<EventRef<'_>> {
        let mut events = self.original.to_vec();
        for launch in &self.launches {
            events.push(launch.outputs_read().as_ref());
        }
        events
    }
}

impl<D: Driver> Protocol<D> {
    /// Admits a call that adds a command to `queue`, or releases the queue. It waits while another
    /// thread is capturing, and ends the reuse of outputs.
    #[inline(always)]
    pub fn admit(&self, queue: Handle) -> Admission<'_> {
        let admission = self.barrier.admit(queue, &self.driver);
        // This comes second, because a capture that we waited for has left outputs to reuse.
        self.last_outputs.invalidate();
        admission
    }

    /// Notes something besides a command that may change memory or the order of commands.
    #[inline]
    pub fn note_side_effect(&self) {
        self.last_outputs.invalidate();
    }

    /// Prepares for code that may use a kernel's memory without any call that we see.
    pub fn before_outside_access(&self) {
        self.note_side_effect();
        self.catch_up();
    }

    /// Runs the application's `clFinish`, which returns whether it succeeded.
    pub fn finish_queue(&self, queue: Handle, finish: impl FnOnce() -> bool) {
        self.barrier.finish(queue, finish);
        self.catch_up();
    }

    /// Returns whether any launch is staged. If none is, wait lists and callbacks need no change.
    #[inline(always)]
    pub fn has_staged(&self) -> bool {
        !self.staged.is_empty()
    }

    /// Returns the staged launch whose kernel has this event.
    pub fn staged_launch(&self, event: Handle) -> Option<Arc<StagedLaunch<D>>> {
        self.staged
            .newest(|launch| launch.kernel().as_ref().handle() == event)
    }

    /// Makes a command that waits for a staged kernel also wait until its outputs have been read.
    /// Returns `None` if the list names no such kernel.
    pub fn extend_wait_list<'a>(
        &self,
        wait_list: &'a [EventRef<'a>],
    ) -> Option<ExtendedWaitList<'a, D>> {
        let launches: Vec<_> = wait_list
            .iter()
            .filter_map(|event| self.staged_launch(event.handle()))
            .collect();
        if launches.is_empty() {
            return None;
        }
        Some(ExtendedWaitList {
            original: wait_list,
            launches,
        })
    }

    /// Notes that the application is about to give a user event an error status. Intel's driver
    /// then reports the commands behind it as complete, although none of them ran.
    pub fn user_event_will_fail(&self) {
        for launch in self.staged.all() {
            launch.note_failing_user_event();
        }
    }
}
