//! The commands that have not been seen to end, each with our reference to its event.

use crate::api::Handle;
use crate::cl::{Event, EventState, Info, ProfileOf};
use crate::trace::watcher::Outstanding;
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::{DeviceTimes, Record, Sender};
use opencl_sys::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
};
use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Mutex;

/// How far to look for commands that have ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// In each queue, up to the first command that has not. This costs little, however many wait.
    Oldest,
    /// At every command, since those of an out-of-order queue may end in any order.
    All,
}

/// The commands of one process that are being timed.
pub struct RunningCommands {
    sender: &'static Sender,
    /// The commands of each queue, oldest first.
    by_queue: Mutex<BTreeMap<Handle, VecDeque<RunningCommand>>>,
    /// Their events, with those that a thread has taken out to look at.
    events: Mutex<HashSet<Handle>>,
    /// How many of the application's callbacks on each event have not returned. A driver may run
    /// one with the event locked, so that to ask about the event would be to wait for it.
    callbacks: Mutex<BTreeMap<Handle, u32>>,
}

struct RunningCommand {
    enqueue: u64,
    event: Event,
}

impl RunningCommands {
    pub fn new(sender: &'static Sender) -> RunningCommands {
        RunningCommands {
            sender,
            by_queue: Mutex::default(),
            events: Mutex::default(),
            callbacks: Mutex::default(),
        }
    }

    pub fn add(&self, queue: Handle, enqueue: u64, event: Event) {
        // An earlier event with this handle may have been released with a callback that never ran.
        lock(&self.callbacks).remove(&event.handle());
        lock(&self.events).insert(event.handle());
        let mut by_queue = lock(&self.by_queue);
        let commands = by_queue.entry(queue).or_default();
        commands.push_back(RunningCommand { enqueue, event });
    }

    /// Returns whether we hold a reference to an event.
    pub fn holds(&self, event: Handle) -> bool {
        lock(&self.events).contains(&event)
    }

    /// Leaves an event alone until the matching [`RunningCommands::callback_ended`].
    pub fn callback_registered(&self, event: Handle) {
        *lock(&self.callbacks).entry(event).or_default() += 1;
    }

    /// Notes that one of an event's callbacks has returned, or was refused.
    pub fn callback_ended(&self, event: Handle) {
        let mut callbacks = lock(&self.callbacks);
        match callbacks.get_mut(&event) {
            Some(count) if *count > 1 => *count -= 1,
            _ => {
                callbacks.remove(&event);
            }
        }
    }

    /// Sends the times of the commands that have ended, and releases their events.
    pub fn report_ended(&self, depth: Depth) {
        // They are taken out, so that no lock is held while the driver is called.
        let taken = std::mem::take(&mut *lock(&self.by_queue));
        for (queue, mut commands) in taken {
            while commands
                .front()
                .is_some_and(|oldest| self.report_if_ended(oldest))
            {
                commands.pop_front();
            }
            if depth == Depth::All {
                commands.retain(|command| !self.report_if_ended(command));
            }
            if !commands.is_empty() {
                self.put_back(queue, commands);
            }
        }
    }

    /// Puts commands back in front of those that were added meanwhile.
    fn put_back(&self, queue: Handle, mut commands: VecDeque<RunningCommand>) {
        let mut by_queue = lock(&self.by_queue);
        let newer = by_queue.remove(&queue).unwrap_or_default();
        commands.extend(newer);
        by_queue.insert(queue, commands);
    }

    /// Sends a command's times and returns true, if it has ended.
    fn report_if_ended(&self, RunningCommand { enqueue, event }: &RunningCommand) -> bool {
        let has_callback = lock(&self.callbacks).contains_key(&event.handle());
        if has_callback || event.state() == EventState::Running {
            return false;
        }
        let time = |name| ProfileOf(event.as_ref()).word(name).unwrap_or(0);
        let times = DeviceTimes {
            queued: time(CL_PROFILING_COMMAND_QUEUED),
            start: time(CL_PROFILING_COMMAND_START),
            end: time(CL_PROFILING_COMMAND_END),
        };
        self.sender.send(&Record::Ended {
            enqueue: *enqueue,
            times,
        });
        lock(&self.events).remove(&event.handle());
        true
    }
}

impl Outstanding for RunningCommands {
    fn is_empty(&self) -> bool {
        lock(&self.events).is_empty()
    }

    fn look(&self) {
        self.report_ended(Depth::All);
    }

    fn look_at_exit(&self) {
        // An application may exit as soon as its last callback has told it to, before that returns.
        lock(&self.callbacks).clear();
        self.look();
    }
}
