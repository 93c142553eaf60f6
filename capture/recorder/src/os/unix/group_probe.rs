//! Tells a signal that went to our whole process group from one that went to us alone.
//!
//! Ctrl-C goes to the group, so the application has it already, and must not get it twice. `kill`
//! goes to us alone, and must be passed on. Nothing in a signal says which of the two it was, but
//! an idle child in our group dies only of the first kind.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

/// An idle child in our process group, whose death shows that the group was signalled.
pub struct GroupProbe {
    /// `None` if it could not be started. Every signal then counts as ours alone.
    child: Option<Child>,
}

impl GroupProbe {
    /// Starts the child. It reads a pipe that we never write to, so it ends when we do.
    pub fn start() -> GroupProbe {
        let child = Command::new("/bin/cat")
            // SIGQUIT leaves a core file in the working directory, but none can be written here.
            .current_dir("/proc")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        GroupProbe { child: child.ok() }
    }

    /// Returns whether the group has had this signal. A probe that has died is replaced.
    pub fn group_received(&mut self, signal: i32) -> bool {
        let Some(child) = &mut self.child else {
            return false;
        };
        let Ok(Some(status)) = child.try_wait() else {
            return false;
        };
        *self = GroupProbe::start();
        status.signal() == Some(signal)
    }
}
