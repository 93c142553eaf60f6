//! Child processes that do not outlive their parent's interest in them.

use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

/// The signal that ends a process when the system's memory runs out, as [`fatal_signal`] names it.
pub(crate) const OUT_OF_MEMORY_SIGNAL: &str = "SIGKILL";

/// A child process that is ended when this value is dropped, with every process that it started.
pub(crate) struct SupervisedChild(Child);

impl SupervisedChild {
    /// Starts the command in a process group of its own, which its descendants inherit.
    pub(crate) fn spawn(command: &mut Command) -> io::Result<SupervisedChild> {
        command.process_group(0).spawn().map(SupervisedChild)
    }

    /// Returns the child's exit status if it has ended.
    pub(crate) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }
}

impl Drop for SupervisedChild {
    fn drop(&mut self) {
        let _ = process::kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

/// Ends this process without running any exit handler. A driver's could wait for a kernel that
/// never ends.
pub(crate) fn end_at_once() {
    let _ = process::kill_process(process::getpid(), Signal::KILL);
}

/// Keeps a crash of this process from leaving a core file.
pub(crate) fn forbid_core_dumps() {
    let limit = Rlimit {
        current: Some(0),
        ..process::getrlimit(Resource::Core)
    };
    let _ = process::setrlimit(Resource::Core, limit);
}

/// Returns the name of the signal that killed a process, such as `SIGSEGV`, if one did.
pub(crate) fn fatal_signal(status: ExitStatus) -> Option<&'static str> {
    let signal = status.signal()?;
    Some(signal_hook::low_level::signal_name(signal).unwrap_or("a signal"))
}
