//! Which commands surely end before another begins.
//!
//! It follows only the plain ways in which commands are ordered. Where it misses one, two commands
//! count as overlapping, which makes a finding less sure, and never makes one up.

use crate::api::Handle;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// With more events than this, all are forgotten. An application need not release any.
const MAX_EVENTS: usize = 1 << 16;
/// It stands for the host among the queues that wait for others.
const HOST: Handle = Handle::NULL;

/// A command of the application's. Its times count the calls that have begun and returned.
pub struct Command {
    pub queue: Handle,
    pub is_in_order: bool,
    /// When its call began, which also tells it from every other command.
    pub began: u64,
    /// When its call returned. Until then, other threads' commands may get in on either side of it.
    returned: AtomicU64,
    has_ended: AtomicBool,
}

impl Command {
    /// Returns a command that stands for several of one queue. Only a wait for all of it ends them.
    pub fn standing_for(one: &Command, other: &Command) -> Command {
        let returned = one.returned.load(Relaxed).max(other.returned.load(Relaxed));
        Command {
            queue: one.queue,
            is_in_order: one.is_in_order,
            began: one.began.max(other.began),
            returned: returned.into(),
            has_ended: false.into(),
        }
    }

    pub fn returned_before(&self, time: u64) -> bool {
        self.returned.load(Relaxed) < time
    }

    /// Returns whether its end means that of another command, or that is this one.
    fn covers(&self, other: &Command) -> bool {
        let follows = self.is_in_order && self.queue == other.queue;
        self.began == other.began || (follows && other.returned_before(self.began))
    }
}

/// What is known of the order of one process's commands.
#[derive(Default)]
pub struct Order {
    time: u64,
    by_event: HashMap<Handle, Arc<Command>>,
    /// For a queue or the host, and a queue: all that the first enqueues from now on follows the
    /// commands of the second whose calls returned before this time.
    follows: HashMap<(Handle, Handle), u64>,
}

impl Order {
    /// Returns the time of a call that begins.
    pub fn tick(&mut self) -> u64 {
        self.time += 1;
        self.time
    }

    /// Returns a command whose call begins.
    pub fn begin(&mut self, queue: Handle, is_in_order: bool) -> Arc<Command> {
        Arc::new(Command {
            queue,
            is_in_order,
            began: self.tick(),
            returned: u64::MAX.into(),
            has_ended: false.into(),
        })
    }

    /// Notes that a command's call returns. `awaited` are the commands of its wait list.
    pub fn end_call(
        &mut self,
        command: &Arc<Command>,
        event: Option<Handle>,
        awaited: &[Arc<Command>],
    ) {
        command.returned.store(self.tick(), Relaxed);
        if self.by_event.len() == MAX_EVENTS {
            self.by_event.clear();
        }
        if let Some(event) = event {
            self.by_event.insert(event, command.clone());
        }
        if command.is_in_order {
            for other in awaited.iter().filter(|other| other.is_in_order) {
                self.note_following(command.queue, other.queue, other.returned.load(Relaxed) + 1);
            }
        }
    }

    /// Returns the command of an event. That of a handle which has been used again has ended.
    pub fn command_of(&self, event: Handle) -> Option<Arc<Command>> {
        self.by_event.get(&event).cloned()
    }

    fn note_following(&mut self, follower: Handle, queue: Handle, time: u64) {
        let known = self.follows.entry((follower, queue)).or_default();
        *known = time.max(*known);
    }

    /// Notes a barrier without a wait list.
    pub fn note_barrier(&mut self, barrier: &Command) {
        self.note_following(barrier.queue, barrier.queue, barrier.began);
    }

    /// Notes that a wait for all of a queue, which began at this time, is over.
    pub fn note_finished(&mut self, queue: Handle, time: u64) {
        self.note_following(HOST, queue, time);
    }

    /// Notes that a command has ended, or was refused.
    pub fn note_ended(&mut self, command: &Command) {
        command.has_ended.store(true, Relaxed);
    }

    /// Notes that the host has waited for a command.
    pub fn note_awaited(&mut self, command: &Command) {
        self.note_ended(command);
        if command.is_in_order {
            self.note_finished(command.queue, command.began);
        }
    }

    fn is_followed_by(&self, command: &Command, follower: Handle) -> bool {
        let time = self.follows.get(&(follower, command.queue));
        time.is_some_and(|&time| command.returned_before(time))
    }

    pub fn has_ended(&self, command: &Command) -> bool {
        command.has_ended.load(Relaxed) || self.is_followed_by(command, HOST)
    }

    /// Returns whether its own queue holds a new command back until an earlier one has ended, and
    /// all that we have enqueued with that.
    pub fn is_behind_in_queue(&self, earlier: &Command, new: &Command) -> bool {
        let is_behind = new.is_in_order || self.is_followed_by(earlier, new.queue);
        earlier.queue == new.queue && earlier.returned_before(new.began) && is_behind
    }

    /// Returns whether a command ends before a new one begins, which waits for the `awaited` ones.
    pub fn precedes(&self, earlier: &Command, new: &Command, awaited: &[Arc<Command>]) -> bool {
        self.is_behind_in_queue(earlier, new)
            || self.has_ended(earlier)
            || self.is_followed_by(earlier, new.queue)
            || awaited.iter().any(|it| it.covers(earlier))
    }
}
