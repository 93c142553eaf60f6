//! What the collector passes on while the application runs.

use super::summary::Summary;
use clreplay_wire::trace::{CallText, Command, DeviceTimes, Refusal, Span};
use std::time::Duration;

/// Whoever shows a trace as it happens. It is called on the collector's thread, and an application
/// that fills its ring waits for it.
pub trait Observer: Send {
    /// Takes the next event. Those of one process come in order.
    fn observe(&mut self, event: Event<'_>);

    /// Returns whether to stop waiting for the processes that the application has left running.
    fn is_interrupted(&mut self) -> bool;
}

/// A thread of a traced process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    pub pid: u32,
    /// The system's id for the thread.
    pub id: u32,
}

/// Something that has happened in the application, or in the collector. Times are in nanoseconds.
#[derive(Debug)]
pub enum Event<'a> {
    /// A process has made its first OpenCL call.
    ProcessStarted { pid: u32, program: &'a str },
    /// A queue was made on the device of this name.
    QueueCreated {
        pid: u32,
        handle: u64,
        device: &'a str,
    },
    /// A call that goes in the log is about to be made, after `enqueue` commands.
    CallEntered {
        thread: Thread,
        time: u64,
        enqueue: u64,
        call: CallText,
    },
    /// The call that the thread entered last has returned.
    CallReturned {
        thread: Thread,
        result: &'a str,
        refusal: Option<&'a Refusal>,
    },
    /// A call has taken this long. This comes for every call, logged or not.
    CallTimed {
        thread: Thread,
        function: &'a str,
        span: Span,
    },
    /// The compiler wrote a log for the device of this name.
    BuildLog { device: &'a str, log: &'a str },
    /// A command has ended, and the driver has given times for it that make sense.
    CommandTimed {
        pid: u32,
        name: &'a str,
        command: &'a Command,
        times: DeviceTimes,
    },
    /// The interval between reports has passed. These are the totals so far.
    Interim(&'a Summary),
    /// The collector has caught up. No record has come for the time `idle`.
    CaughtUp { idle: Duration },
    /// The application has ended, and has left this traced process running. It is told once.
    WaitingFor { pid: Option<u32> },
}
