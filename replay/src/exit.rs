//! How the process ends. Scripts depend on the numbers of its exit statuses.

use crate::interrupt::{self, Interrupted};
use clreplay_engine::internal::suite::EmptyShard;
use clreplay_engine::{NoLaunch, Status};

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// With our own status.
    Status(Status),
    /// With the exit status of the application that it ran.
    Application(u8),
    /// With the exit status that the interrupt would have caused, had it not been caught.
    Interrupted(Interrupted),
}

impl Exit {
    /// Returns how a command ends that fails with `error`.
    pub fn of_error(error: &anyhow::Error) -> Exit {
        // Work that was cancelled fails with an error of its own, and leaves the interrupt pending.
        let interrupted = error.downcast_ref().copied().or_else(interrupt::take);
        match interrupted {
            Some(interrupted) => Exit::Interrupted(interrupted),
            None => Exit::Status(status_of(error)),
        }
    }

    /// Returns the process's exit status.
    pub fn code(self) -> u8 {
        match self {
            Exit::Status(status) => code(status),
            Exit::Application(code) => code,
            Exit::Interrupted(interrupted) => interrupted.exit_status(),
        }
    }
}

impl From<Status> for Exit {
    fn from(status: Status) -> Exit {
        Exit::Status(status)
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

/// An error that is nobody's bad input, and only leaves something unjudged. It keeps the words of
/// the error that it wraps.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct NotJudged(pub anyhow::Error);

/// Returns a [`NotJudged`] error with this message.
pub fn not_judged(message: String) -> anyhow::Error {
    NotJudged(anyhow::Error::msg(message)).into()
}

/// Returns the status of a command that fails with `error`.
pub fn status_of(error: &anyhow::Error) -> Status {
    if let Some(error) = error.downcast_ref::<clreplay_engine::Error>() {
        return error.status();
    }
    if error.is::<NotJudged>() || error.is::<NoLaunch>() || error.is::<EmptyShard>() {
        Status::NotJudged
    } else {
        Status::BadInput
    }
}
