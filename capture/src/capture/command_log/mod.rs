//! The commands between launches, from the calls that enqueue them until a selected launch takes
//! them into the spool.
//!
//! Each command is filed under the number of the next launch. So a launch that is not selected does
//! nothing here: the commands before it are dropped when later ones need the room.
//!
//! [`intervals`] holds the commands, and [`order`] finds those that nothing orders.

mod intervals;
mod order;
#[cfg(test)]
mod tests;

pub use intervals::Noted;
pub use order::{Access, Role, Step};

use crate::api::Handle;
use clreplay_wire::mutex::lock;
use intervals::Intervals;
use order::Order;
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// The recent commands of one process.
#[derive(Default)]
pub struct CommandLog {
    /// The first launch before which no command has been [passed over](Self::pass_over).
    complete_from: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    intervals: Intervals,
    order: Order,
    /// One more than the highest number of a launch that `order` has been told of.
    launches_seen: u64,
}

impl State {
    /// Returns the order, as far as it is known just before a launch. One that was not selected may
    /// have ordered any commands, so those before it are forgotten.
    fn order_before(&mut self, launch: u64) -> &mut Order {
        if launch > self.launches_seen {
            self.order = Order::default();
            self.launches_seen = launch;
        }
        &mut self.order
    }
}

impl CommandLog {
    /// Notes that a command before this launch is not recorded. It takes no lock.
    #[inline]
    pub fn pass_over(&self, next_launch: u64) {
        if self.complete_from.load(SeqCst) <= next_launch {
            self.complete_from.fetch_max(next_launch + 1, SeqCst);
        }
    }

    /// Adds what a call has done: the `step` that it put in a queue if any, and its `commands`.
    ///
    /// `next_launch` is asked under the lock, so that no launch can have been given its commands
    /// before the last of them has arrived.
    pub fn add(
        &self,
        next_launch: impl FnOnce() -> u64,
        step: Option<&Step>,
        commands: Vec<Noted>,
    ) {
        let mut state = lock(&self.state);
        let launch = next_launch();
        let accesses = commands.iter().flat_map(Noted::accesses).collect();
        let places = state.intervals.add(launch, commands);
        let Some(step) = step else {
            return;
        };
        let unordered = state.order_before(launch).add(step, accesses, Some(places));
        for places in unordered {
            state.intervals.mark_unordered(&places);
        }
    }

    /// Notes that the commands before some launches are not all known.
    pub fn lose_track(&self, launches: RangeInclusive<u64>) {
        let mut state = lock(&self.state);
        state.order = Order::default();
        for launch in launches {
            state.intervals.abandon(launch);
        }
    }

    /// Returns whether the host's data would be kept with a further command before a launch.
    pub fn has_room_for_data(&self, launch: u64) -> bool {
        lock(&self.state).intervals.has_room_for_data(launch)
    }

    /// Notes that the host knows of an event's end.
    pub fn note_ended(&self, event: Handle) {
        lock(&self.state).order.note_ended(event);
    }

    /// Notes that the host knows of the end of all the commands in a queue.
    pub fn note_finished(&self, queue: Handle) {
        lock(&self.state).order.note_finished(queue);
    }

    /// Marks the commands that nothing orders with a launch which will not wait for them.
    pub fn contest(&self, launch: u64, step: &Step, accesses: &[Access]) {
        let mut state = lock(&self.state);
        for places in state.order_before(launch).rivals(step, accesses) {
            state.intervals.mark_unordered(&places);
        }
    }

    /// Returns the commands since the launch before this one, if all are known. They stay in the
    /// log, since the driver may refuse the launch, and the next one then has its number.
    pub fn before(&self, launch: u64) -> Option<Vec<Noted>> {
        let state = lock(&self.state);
        let is_complete = launch >= self.complete_from.load(SeqCst);
        state.intervals.before(launch).filter(|_| is_complete)
    }

    /// Adds a selected launch. If its `step` blocks, it has ended, and so have all the commands
    /// that it waited for, which are those on its memory.
    pub fn add_launch(&self, launch: u64, step: &Step, accesses: Vec<Access>) {
        let mut state = lock(&self.state);
        // Another thread has enqueued these during the launch's call.
        for places in state.order.filed_after(launch, &accesses) {
            state.intervals.mark_unordered(&places);
        }
        let order = state.order_before(launch);
        if step.blocks {
            order.end_rivals(&accesses);
        }
        order.add(step, accesses, None);
        state.launches_seen = state.launches_seen.max(launch + 1);
    }
}
