//! An application that has been started.

use super::error::CannotStart;
use crate::os::SupervisedChild;
use std::process::Command;
use std::thread;
use std::time::Duration;
use tempfile::TempDir;

/// How long [`Running::wait`] sleeps between two looks at the application.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// A running application. The signals that we get are passed on to it.
pub struct Running {
    /// The process that we started. It may be a script that starts the real application.
    pub(crate) child: SupervisedChild,
    /// The folder of the capture library, which the application's later processes load too.
    _library_folder: Option<TempDir>,
}

impl Running {
    /// Starts a command. The folder is deleted when the result is dropped.
    pub(super) fn spawn(
        mut command: Command,
        library_folder: Option<TempDir>,
    ) -> Result<Running, CannotStart> {
        let child = SupervisedChild::spawn(&mut command).map_err(|cause| CannotStart {
            program: command.get_program().into(),
            cause,
        })?;
        Ok(Running {
            child,
            _library_folder: library_folder,
        })
    }

    /// Waits for the application to end, and returns its exit status.
    pub fn wait(mut self) -> u8 {
        loop {
            // Polling is what passes signals on.
            if let Some(status) = self.child.poll(Vec::new) {
                return status;
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
}
