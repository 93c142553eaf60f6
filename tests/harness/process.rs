//! A program that a test has started, and assertions on how it ended.

use rustix::process::{Pid, Signal, kill_process_group};
use std::fmt;
use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;

/// How long a test waits for anything. Only a deadlock takes this long.
const DEADLINE: Duration = Duration::from_secs(240);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// What a shell adds to a signal's number, for a process that the signal ended.
const SIGNAL_BASE: i32 = 128;

/// Polls until `condition` holds. `what` names it, for the failure if it never does.
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting for {what}");
        thread::sleep(POLL_INTERVAL);
    }
}

/// A file that takes one of a program's outputs. Reading a pipe to its end would also wait for any
/// process that the program leaves behind.
struct OutputFile(NamedTempFile);

impl OutputFile {
    fn new_in(folder: &Path) -> OutputFile {
        OutputFile(NamedTempFile::new_in(folder).unwrap())
    }

    /// Opens the file for appending, so that processes which write at once lose nothing.
    fn writer(&self) -> File {
        File::options().append(true).open(self.0.path()).unwrap()
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.0.path()).unwrap()).into()
    }
}

/// A running program, in a process group of its own. The group is killed if this is dropped while
/// the program runs, as when a test fails.
pub struct Started {
    child: Child,
    stdout: OutputFile,
    stderr: OutputFile,
}

impl Started {
    /// Starts a command with no input. Its outputs go to files in `folder`.
    pub(super) fn spawn(mut command: Command, folder: &Path) -> Started {
        let stdout = OutputFile::new_in(folder);
        let stderr = OutputFile::new_in(folder);
        command
            .stdin(Stdio::null())
            .stdout(stdout.writer())
            .stderr(stderr.writer());
        command.process_group(0);
        let child = command
            .spawn()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Started {
            child,
            stdout,
            stderr,
        }
    }

    /// Returns the id of the process, which is also that of its group.
    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Waits for the program to end.
    pub fn finish(mut self) -> Finished {
        wait_for("a program to end", || {
            self.child.try_wait().unwrap().is_some()
        });
        let status = self.child.wait().unwrap();
        Finished {
            status: status
                .code()
                .unwrap_or_else(|| SIGNAL_BASE + status.signal().unwrap()),
            stdout: self.stdout.text(),
            stderr: self.stderr.text(),
        }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process_group(self.pid(), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

/// A program that has ended. Its assertions return it, so that they can be chained.
pub struct Finished {
    /// The exit status, as a shell reports it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Asserts that the program ended with this status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{self}");
        self
    }

    /// Asserts that standard output or standard error holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let is_said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(is_said, "expected `{text}` in\n{self}");
        self
    }
}

/// Shows both outputs, for the message of a failed assertion.
impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}
