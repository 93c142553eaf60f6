//! Exit statuses. Scripts depend on their numbers.

use crate::interrupt;
use clreplay_engine::verdict::{Interrupted, NothingToJudge, Status};

pub const PASSED: u8 = 0; // OLD
pub const NOT_JUDGED: u8 = 125; // OLD

/// What a shell adds to a signal's number, for a process that the signal ended.
const SIGNAL_BASE: u8 = 128;

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// With our own status.
    Status(Status),
    /// With the exit status of the application that it ran.
    Application(u8),
    /// As a shell reports a process that this signal ended.
    Signal(i32),
}

impl Exit {
    /// Returns how a command ends that fails with `error`.
    pub fn of_error(error: &anyhow::Error) -> Exit {
        // OLD
        if let Some(Interrupted(signal)) = error.downcast_ref() {
            return Exit::Signal(*signal);
        }
        match interrupt::signal() {
            Some(signal) => Exit::Signal(signal),
            None => Exit::Status(status_of(error)),
        }
    }

    /// Returns the process's exit status.
    pub fn code(self) -> u8 {
        match self {
            Exit::Status(status) => code(status),
            Exit::Application(code) => code,
            Exit::Signal(signal) => SIGNAL_BASE + signal as u8,
        }
    }
}

impl From<Status> for Exit {
    fn from(status: Status) -> Exit {
        Exit::Status(status)
    }
}

// OLD
impl From<u8> for Exit {
    fn from(code: u8) -> Exit {
        Exit::Application(code)
    }
}

/// Returns the number of a status, in an exit status or in JSON.
pub fn code(status: Status) -> u8 {
    match status {
        Status::Passed => 0,
        Status::Failed => 1,
        Status::BadInput => 2,
        // `git bisect run` takes this as "skip".
        Status::NotJudged => 125,
    }
}

/// An error that is nobody's bad input, such as a missing device. It keeps the error's words.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct NotJudged(pub anyhow::Error);

/// Returns the status of a command that fails with `error`.
pub fn status_of(error: &anyhow::Error) -> Status {
    if error.is::<NotJudged>() || error.is::<NothingToJudge>() {
        Status::NotJudged
    } else {
        Status::BadInput
    }
}
