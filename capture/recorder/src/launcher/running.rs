//! An application that has been started.

use super::error::CannotStart;
use super::unreached::{Unreached, Watch};
use crate::os::processes::{self, Descendants};
use crate::os::{self, SupervisedChild, loading};
use clreplay_wire::warnings::{self, Subject};
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{fmt, thread};
use tempfile::TempDir;

/// How long [`Running::wait`] sleeps between two looks at the application.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Something about the library's reach or its work that the user should hear of at once.
#[derive(Debug)]
pub enum Warning {
    /// The library says this, from inside a process.
    FromLibrary(String),
    /// The library says this of a call that the driver has refused.
    Refusal(String),
    /// The library is not at work in a process.
    Unreached(Unreached),
    /// The application has ended, and this process of its own has yet to load the library.
    LeftBehind { pid: u32 },
    /// The library's file, which had this path, has been removed.
    LibraryRemoved(PathBuf),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Warning::FromLibrary(text) | Warning::Refusal(text) => f.write_str(text),
            Warning::Unreached(process) => process.fmt(f),
            Warning::LeftBehind { pid } => write!(
                f,
                "the application left process {pid} running; its later OpenCL calls are not seen"
            ),
            Warning::LibraryRemoved(file) => write!(
                f,
                "{} was removed while the application ran, so the OpenCL calls of any later \
                 process are not seen; give clreplay a TMPDIR that nothing cleans",
                file.display()
            ),
        }
    }
}

/// A running application. The signals that we get are passed on to it.
pub struct Running {
    /// The process that we started. It may be a script that starts the real application.
    pub(crate) child: SupervisedChild,
    /// It is `None` if the application runs without the library.
    library: Option<LibraryInUse>,
}

/// The capture library while the application runs.
struct LibraryInUse {
    warnings: warnings::Receiver,
    /// What the library has said so far. Each of a job's processes may say the same.
    heard: HashSet<String>,
    watch: Watch,
    /// The library's folder, from which the application's later processes load it too.
    folder: TempDir,
    /// Whether the library's file has been found to be gone.
    is_removed: bool,
}

impl LibraryInUse {
    /// Warns, once, if the library's file is gone. It is not written again, since a file that comes
    /// back would make the application's own removal of the folder fail.
    fn notice_removal(&mut self) -> Option<Warning> {
        let file = self.folder.path().join(loading::LIBRARY_FILE);
        if self.is_removed || file.exists() {
            return None;
        }
        self.is_removed = true;
        Some(Warning::LibraryRemoved(file))
    }

    /// Returns a process that was offered the library, and has not loaded it.
    fn find_latecomer(&self) -> Option<u32> {
        let warnings_file = self.folder.path().join(warnings::FILE);
        let library = self.folder.path().join(loading::LIBRARY_FILE);
        let offered = os::processes_with_variable(warnings::FILE_VARIABLE, warnings_file.as_ref());
        let lacks_library = |files: BTreeSet<_>| !files.is_empty() && !files.contains(&library);
        offered
            .into_iter()
            .find(|&pid| processes::mapped_files(pid).is_some_and(lacks_library))
    }
}

impl Running {
    /// Starts a command as it is.
    pub(super) fn spawn(mut command: Command) -> Result<Running, CannotStart> {
        let child = SupervisedChild::spawn(&mut command).map_err(|cause| CannotStart {
            program: command.get_program().into(),
            cause,
        })?;
        Ok(Running {
            child,
            library: None,
        })
    }

    /// Starts a command that loads the library in `folder`, which is deleted when the result is
    /// dropped.
    pub(super) fn spawn_with_library(
        command: Command,
        folder: TempDir,
        warnings: warnings::Receiver,
    ) -> Result<Running, CannotStart> {
        let mut descendants = Descendants::new();
        let mut running = Running::spawn(command)?;
        descendants.add_ancestor(running.child.pid());
        running.library = Some(LibraryInUse {
            warnings,
            heard: HashSet::new(),
            watch: Watch::start(descendants, folder.path()),
            folder,
            is_removed: false,
        });
        Ok(running)
    }

    /// Returns the warnings that have arisen since the last call.
    pub(crate) fn take_warnings(&mut self) -> Vec<Warning> {
        let Some(library) = &mut self.library else {
            return Vec::new();
        };
        let mut texts = library.warnings.receive();
        texts.retain(|(_, text)| library.heard.insert(text.clone()));
        let removal = library.notice_removal();
        let unreached = library.watch.take_found().map(Warning::Unreached);
        let from_library = texts.into_iter().map(|(subject, text)| match subject {
            Subject::Library => Warning::FromLibrary(text),
            Subject::Refusal => Warning::Refusal(text),
        });
        from_library.chain(removal).chain(unreached).collect()
    }

    /// Waits for the application to end, and returns its exit status.
    pub fn wait(mut self, mut on_warning: impl FnMut(Warning)) -> u8 {
        loop {
            // Polling is what passes signals on.
            let status = self.child.poll(Vec::new);
            for warning in self.take_warnings() {
                on_warning(warning);
            }
            if let Some(status) = status {
                if let Some(pid) = self.library.as_ref().and_then(LibraryInUse::find_latecomer) {
                    on_warning(Warning::LeftBehind { pid });
                }
                return status;
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
}
