//! A fake device: queues, commands, one byte of memory, and a log of what reaches the spool.
//!
//! Of the commands that could run, it always runs the newest. So a command of the application's
//! overtakes a read of ours wherever nothing forbids that.

use crate::api::{EventRef, Handle, QueueRef};
use crate::cl::EventState;
use clreplay_format::launch::{Doubt, Gap};
use opencl_sys::{CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_OUT_OF_RESOURCES};
use std::time::Duration;

/// A slow device runs its commands only once in so much [work](Device::work).
const WORK_PER_SLOW_RUN: usize = 10;

/// Something that reached the spool, or a kernel's run among those.
#[derive(Clone, Debug, PartialEq)]
pub enum Logged {
    Inputs(u8),
    KernelRan,
    Outputs(u8),
    Doubt(Doubt),
    Gap(Gap),
    Refused,
    InputsFailed,
    OutputsFailed,
}

/// What a command does.
#[derive(Clone, Copy)]
pub enum Action {
    Nothing,
    Read,
    Write(u8),
    Kernel,
    FailingKernel,
}

/// Names a command, or an event that the host ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EventId(usize);

/// Names a queue.
#[derive(Clone, Copy, PartialEq)]
pub struct QueueId(usize);

struct Command {
    /// `None` for an event that only [`Device::end`] ends.
    queue: Option<QueueId>,
    action: Action,
    wait_list: Vec<EventId>,
    /// The earlier commands that the queue's order puts before it.
    predecessors: Vec<EventId>,
    state: EventState,
    /// The memory as the command found it.
    found: u8,
}

#[derive(Default)]
pub struct Device {
    pub memory: u8,
    pub log: Vec<Logged>,
    /// The virtual time since the start.
    pub time: Duration,
    pub pending_user_events: usize,
    /// How many callbacks have a thread of the driver's.
    pub running_callbacks: usize,
    /// Whether they have all of them, so that no command runs.
    pub is_stalled: bool,
    /// Whether that comes about as soon as a kernel has run.
    pub stalls_after_kernel: bool,
    /// How many reasons there are to divert callbacks.
    pub diversions: usize,
    pub has_unseen_commands: bool,
    /// How often a launch's inputs were read from an idle queue.
    pub streamed_input_reads: usize,
    pub background_threads_started: usize,
    pub fails_to_start_threads: bool,
    /// How often the protocol has used an event, or asked about a queue.
    pub work: usize,
    /// Whether the protocol must look several times before it finds that a command has run.
    pub is_slow: bool,
    /// Whether a command may have become able to run.
    has_changed: bool,
    /// Whether each queue is in order.
    queues: Vec<bool>,
    commands: Vec<Command>,
}

impl Device {
    pub fn add_queue(&mut self, in_order: bool) -> QueueId {
        self.queues.push(in_order);
        QueueId(self.queues.len() - 1)
    }

    /// Returns the queue that has a handle.
    pub fn queue(&self, handle: Handle) -> Option<QueueId> {
        let index = index_of(handle);
        (index < self.queues.len()).then_some(QueueId(index))
    }

    pub fn is_in_order(&self, queue: QueueId) -> bool {
        self.queues[queue.0]
    }

    pub fn enqueue(&mut self, queue: QueueId, action: Action, wait_list: &[EventRef]) -> EventId {
        let is_marker_for_all = matches!(action, Action::Nothing) && wait_list.is_empty();
        let newest_first = (0..self.commands.len()).rev().map(EventId);
        let earlier = newest_first.filter(|id| self.commands[id.0].queue == Some(queue));
        let predecessors = if self.is_in_order(queue) {
            earlier.take(1).collect()
        } else if is_marker_for_all {
            earlier.collect()
        } else {
            Vec::new()
        };
        self.add(Command {
            queue: Some(queue),
            action,
            wait_list: wait_list.iter().map(|&event| event.into()).collect(),
            predecessors,
            state: EventState::Running,
            found: 0,
        })
    }

    /// Makes an event that runs until it is [ended](Self::end).
    pub fn open_event(&mut self) -> EventId {
        self.add(Command {
            queue: None,
            action: Action::Nothing,
            wait_list: Vec::new(),
            predecessors: Vec::new(),
            state: EventState::Running,
            found: 0,
        })
    }

    fn add(&mut self, command: Command) -> EventId {
        self.has_changed = true;
        self.commands.push(command);
        EventId(self.commands.len() - 1)
    }

    pub fn end(&mut self, event: EventId, state: EventState) {
        self.commands[event.0].state = state;
        self.has_changed = true;
        self.run();
    }

    pub fn state(&mut self, event: EventId) -> EventState {
        self.work += 1;
        self.run();
        self.commands[event.0].state
    }

    /// Returns what a read has read.
    pub fn result(&self, read: EventId) -> u8 {
        self.commands[read.0].found
    }

    /// Lets a callback block the driver's only thread.
    pub fn stall(&mut self) {
        self.running_callbacks += 1;
        self.is_stalled = true;
    }

    /// Lets that callback return.
    pub fn resume(&mut self) {
        self.running_callbacks -= 1;
        self.is_stalled = false;
        self.has_changed = true;
        self.run();
    }

    /// Runs commands until none can.
    pub fn run(&mut self) {
        let is_due = !self.is_slow || self.work.is_multiple_of(WORK_PER_SLOW_RUN);
        if !is_due || !std::mem::take(&mut self.has_changed) {
            return;
        }
        while let Some(index) = self.commands.iter().rposition(|it| self.can_run(it)) {
            self.commands[index].found = self.memory;
            self.commands[index].state = self.execute(index);
        }
    }

    fn can_run(&self, command: &Command) -> bool {
        let mut awaited = command.wait_list.iter().chain(&command.predecessors);
        command.queue.is_some()
            && !self.is_stalled
            && command.state == EventState::Running
            && awaited.all(|id| self.commands[id.0].state != EventState::Running)
    }

    fn execute(&mut self, index: usize) -> EventState {
        let command = &self.commands[index];
        let has_failed = |id: &EventId| self.commands[id.0].state != EventState::Complete;
        if command.wait_list.iter().any(has_failed) {
            return EventState::Failed(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
        match command.action {
            Action::Nothing | Action::Read => {}
            Action::Write(value) => self.memory = value,
            Action::Kernel => {
                self.memory *= 2;
                self.log.push(Logged::KernelRan);
                if std::mem::take(&mut self.stalls_after_kernel) {
                    self.stall();
                }
            }
            Action::FailingKernel => return EventState::Failed(CL_OUT_OF_RESOURCES),
        }
        EventState::Complete
    }
}

impl EventId {
    pub fn to_ref(self) -> EventRef<'static> {
        // SAFETY: it is passed only to the fake, which keeps every event for ever.
        unsafe { EventRef::assume_alive(handle_at(self.0)) }
    }
}

impl QueueId {
    pub fn to_ref(self) -> QueueRef<'static> {
        // SAFETY: it is passed only to the fake, which keeps every queue for ever.
        unsafe { QueueRef::assume_alive(handle_at(self.0)) }
    }
}

impl From<EventRef<'_>> for EventId {
    fn from(event: EventRef) -> EventId {
        EventId(index_of(event.handle()))
    }
}

impl From<QueueRef<'_>> for QueueId {
    fn from(queue: QueueRef) -> QueueId {
        QueueId(index_of(queue.handle()))
    }
}

/// Handles lie this far apart, as a driver's objects might.
const HANDLE_STEP: u64 = 0x1040;

fn handle_at(index: usize) -> Handle {
    Handle::from_word((index as u64 + 1) * HANDLE_STEP)
}

fn index_of(handle: Handle) -> usize {
    (handle.word() / HANDLE_STEP - 1) as usize
}
