//! Watches for processes of the application that the capture library cannot get into.
//!
//! Such a process tells us nothing, so it can only be found by looking at it from outside. One
//! that lives for less time than lies between two looks may be missed.

use super::loader;
use crate::os::loading;
use crate::os::processes::{self, Descendants, Environment};
use clreplay_wire::{settings, trace};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

/// The pause between two looks is this many times as long as a look, within the next two limits.
const PAUSE_PER_LOOK: u32 = 20;
const MIN_PAUSE: Duration = Duration::from_millis(15);
const MAX_PAUSE: Duration = Duration::from_millis(500);
/// How many programs are named. A build under `sudo` may run hundreds.
const MOST_NAMED: usize = 8;

/// The variables of which the library needs one, or it does nothing.
const TASK_VARIABLES: [&str; 2] = [settings::OUTPUT, trace::FOLDER_VARIABLE];

/// A process whose OpenCL calls we do not see.
#[derive(Debug)]
pub struct Unreached {
    pid: u32,
    program: String,
    obstacle: Obstacle,
}

/// What keeps the library out of a process.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Obstacle {
    /// It has an OpenCL loader, and was started without our variables.
    Environment,
    /// It may not read the library. It has an OpenCL loader, or we may not know whether it has.
    AnotherUser,
    /// Its only loader is this one, which has no layers.
    NoLayers(PathBuf),
    /// It has an OpenCL loader, and the library's file was removed before it had loaded that.
    Removed,
}

impl Unreached {
    /// Returns whether the process was meant to have the library, whose file was gone by then.
    pub fn came_after_removal(&self) -> bool {
        self.obstacle == Obstacle::Removed
    }
}

impl fmt::Display for Unreached {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {} ({}) ", self.pid, self.program)?;
        match &self.obstacle {
            Obstacle::Environment => f.write_str(
                "has loaded OpenCL without clreplay's environment variables, so any calls that it \
                 makes are not seen; pass them on, or start it by a clreplay of its own",
            ),
            Obstacle::AnotherUser => f.write_str(
                "runs as another user, so any OpenCL calls that it makes are not seen; run \
                 clreplay as that user",
            ),
            Obstacle::NoLayers(loader) => write!(
                f,
                "has an OpenCL loader without layers, {}, and any calls through it are not seen; \
                 try --via shim",
                loader.display()
            ),
            Obstacle::Removed => f.write_str(
                "has loaded OpenCL after the capture library was removed, so any calls that it \
                 makes are not seen",
            ),
        }
    }
}

/// A thread that looks at the application's processes until this is dropped.
///
/// It is a thread because a look at a process that is stuck in a driver may never return.
pub struct Watch {
    found: mpsc::Receiver<Unreached>,
    _keeps_going: mpsc::Sender<()>,
}

impl Watch {
    /// Starts to watch. `library_folder` holds the library that the processes are meant to load.
    pub fn start(mut descendants: Descendants, library_folder: &Path) -> Watch {
        let (report, found) = mpsc::channel();
        let (keeps_going, stop) = mpsc::channel();
        let mut inspector = Inspector {
            library_folder: library_folder.into(),
            reached: HashMap::new(),
            named: HashSet::new(),
        };
        let watch = move || {
            let mut pause = MIN_PAUSE;
            while stop.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let start = Instant::now();
                for unreached in inspector.find_new(&descendants.look()) {
                    let _ = report.send(unreached);
                }
                pause = (start.elapsed() * PAUSE_PER_LOOK).clamp(MIN_PAUSE, MAX_PAUSE);
            }
        };
        // The application is running already, and must go on even if it cannot be watched.
        let _ = thread::Builder::new().spawn(watch);
        Watch {
            found,
            _keeps_going: keeps_going,
        }
    }

    /// Returns the processes that have been found since the last call.
    pub fn take_found(&self) -> impl Iterator<Item = Unreached> {
        self.found.try_iter()
    }
}

/// What the watching thread remembers.
struct Inspector {
    library_folder: PathBuf,
    /// The processes that have loaded the library, with the environment that they then had.
    reached: HashMap<u32, Environment>,
    /// The programs that have been named, with why.
    named: HashSet<(String, Obstacle)>,
}

impl Inspector {
    /// Returns those of the processes that are unreached, unless their like has been named.
    fn find_new(&mut self, pids: &[u32]) -> Vec<Unreached> {
        self.reached.retain(|pid, _| pids.contains(pid));
        let mut found = Vec::new();
        for &pid in pids {
            let Some(obstacle) = self.inspect(pid) else {
                continue;
            };
            let program = processes::program_name(pid);
            let has_room = self.named.len() < MOST_NAMED;
            if has_room && self.named.insert((program.clone(), obstacle.clone())) {
                found.push(Unreached {
                    pid,
                    program,
                    obstacle,
                });
            }
        }
        found
    }

    fn inspect(&mut self, pid: u32) -> Option<Obstacle> {
        let environment = processes::environment_of(pid);
        // Reading a process's mappings holds it up for a moment, so one that has the library is
        // left alone until it starts another program.
        if let Some(earlier) = self.reached.get(&pid)
            && environment.as_ref().is_none_or(|now| now == earlier)
        {
            return None;
        }
        // This is asked first: a process that lacks the library after that can never load it.
        let is_library_removed = !self.library_folder.join(loading::LIBRARY_FILE).exists();
        let files = processes::mapped_files(pid);
        let is_another_users = processes::runs_as_another_user(pid);
        let Some(files) = files else {
            return is_another_users.then_some(Obstacle::AnotherUser);
        };
        // The process may have ended meanwhile, or started another program.
        let environment = environment.filter(|first| {
            processes::environment_of(pid).is_some_and(|second| second == *first)
        })?;

        let sight = Sight {
            environment,
            files,
            is_another_users,
            is_library_removed,
        };
        let obstacle = sight.obstacle(&self.library_folder);
        if obstacle.is_none() && sight.has_library(&self.library_folder) {
            self.reached.insert(pid, sight.environment);
        }
        obstacle
    }
}

/// What one look at a process shows.
struct Sight {
    environment: Environment,
    /// The files that it has mapped.
    files: BTreeSet<PathBuf>,
    is_another_users: bool,
    is_library_removed: bool,
}

impl Sight {
    fn has_library(&self, library_folder: &Path) -> bool {
        // Once the file is removed, the system lists it under a changed name.
        let is_ours = |file: &PathBuf| file.starts_with(library_folder);
        self.files.iter().any(is_ours)
    }

    /// Returns what is certain to keep the library from its work. That it is not loaded yet proves
    /// nothing, because a loader starts its layers only at the first call.
    fn obstacle(&self, library_folder: &Path) -> Option<Obstacle> {
        let loaders = || self.files.iter().filter(|file| loading::is_loader(file));
        let first_loader = loaders().next()?;
        let is_set = |name| self.environment.contains_key(OsStr::new(name));
        if !TASK_VARIABLES.into_iter().any(is_set) {
            Some(Obstacle::Environment)
        } else if self.has_library(library_folder) {
            None
        } else if self.is_another_users {
            Some(Obstacle::AnotherUser)
        } else if !loading::offers_library(&self.environment, library_folder) {
            Some(Obstacle::Environment)
        } else if self.is_library_removed {
            Some(Obstacle::Removed)
        } else if loaders().all(|file| loader::has_layers(file) == Some(false)) {
            Some(Obstacle::NoLayers(first_loader.clone()))
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FOLDER: &str = "/private";
    const LIBRARY: &str = "/private/libclreplay.so";
    const LOADER: &str = "/wheel/libOpenCL-a5a9.so.1.0.0";
    const TASK: (&str, &str) = ("CLREPLAY_OUTPUT", "/bundle");
    const LAYER: (&str, &str) = ("OPENCL_LAYERS", LIBRARY);

    fn sight(variables: &[(&str, &str)], files: &[&str]) -> Sight {
        let variables = variables.iter();
        Sight {
            environment: variables
                .map(|&(name, value)| (name.into(), value.into()))
                .collect(),
            files: files.iter().map(PathBuf::from).collect(),
            is_another_users: false,
            is_library_removed: false,
        }
    }

    fn obstacle(sight: Sight) -> Option<Obstacle> {
        sight.obstacle(Path::new(FOLDER))
    }

    #[test]
    fn a_process_without_opencl_needs_no_variable() {
        assert_eq!(obstacle(sight(&[], &["/lib/libc.so.6"])), None);
    }

    #[test]
    fn a_process_that_has_yet_to_call_opencl_is_not_named() {
        assert_eq!(obstacle(sight(&[TASK, LAYER], &[LOADER])), None);
    }

    #[test]
    fn a_process_that_lacks_either_variable_is_named() {
        let expected = Some(Obstacle::Environment);
        let other_layer = ("OPENCL_LAYERS", "/other.so");
        assert_eq!(obstacle(sight(&[], &[LOADER])), expected);
        assert_eq!(obstacle(sight(&[TASK, other_layer], &[LOADER])), expected);
        assert_eq!(obstacle(sight(&[LAYER], &[LOADER, LIBRARY])), expected);
    }

    #[test]
    fn after_a_removal_only_a_process_that_lacks_the_library_is_named() {
        let after_removal = |files| Sight {
            is_library_removed: true,
            ..sight(&[TASK, LAYER], files)
        };
        assert_eq!(obstacle(after_removal(&[LOADER])), Some(Obstacle::Removed));
        let with_library = [LOADER, "/private/libclreplay.so (deleted)"];
        assert_eq!(obstacle(after_removal(&with_library)), None);
    }

    #[test]
    fn another_users_process_is_named_unless_it_has_the_library() {
        let of_another_user = |files| Sight {
            is_another_users: true,
            ..sight(&[TASK, LAYER], files)
        };
        let expected = Some(Obstacle::AnotherUser);
        assert_eq!(obstacle(of_another_user(&[LOADER])), expected);
        assert_eq!(obstacle(of_another_user(&[LOADER, LIBRARY])), None);
    }
}
