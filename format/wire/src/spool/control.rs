//! The spool's control file: the counters through which the application's processes, the sealer
//! and `clreplay trigger` talk to each other. The sealer holds this file's liveness lock.

use crate::os::{self, SharedFile, liveness, load_words};
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The control file, and each process file, starts with this many bytes of shared 64-bit words.
pub(super) const WORDS_BYTES: usize = 256;
const WORD_COUNT: usize = WORDS_BYTES / size_of::<u64>();
/// The version of the spool. It changes with every change to the words or the records.
const VERSION: u64 = 4;

/// The words of the control file, in their order on disk.
#[derive(Clone, Copy)]
pub enum Control {
    /// The version of the spool.
    Version,
    /// How many processes called OpenCL through the library.
    Loaded,
    /// How many trigger files are complete.
    Triggers,
    /// How many bytes have been written to volumes.
    Written,
    /// How many of the written bytes the sealer has dealt with.
    Sealed,
    /// Not zero once nothing further is to be saved, as when the bundle has reached `--max-size`.
    Full,
    /// How many selected launches were dropped because of `Full`.
    Dropped,
    /// How many selected launches could not be written.
    Lost,
    /// The system's error code for the last of the lost launches.
    LostErrno,
    /// Not zero after a panic in the library.
    Panicked,
    /// How many selected launches the driver refused.
    Refused,
    /// How many processes could not join, and so saved nothing.
    Unjoined,
    /// Not zero if a launcher made the spool.
    HasLauncher,
    /// Not zero once the launcher has ended the application, because the selection was saved.
    Stopped,
    /// The process id of the launcher's child, once that has ended by itself.
    EndedChild,
    /// The exit status of that child.
    ExitStatus,
    /// Not zero if that child aborted itself, and did not just pass on such a status.
    ChildAborted,
    /// The process id of the launcher, once it has started its child.
    Launcher,
    /// The process id of that child.
    Child,
    /// Not zero if the child has been seen to run on after the launcher had died.
    ChildRanOn,
    /// The exit status that stands for the first interrupt that the launcher got, if it got one.
    Interrupt,
    /// Not zero if a process came to use OpenCL after the library's file had been removed.
    MissedLibrary,
}

/// How the application ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The launcher's child, which had this process id, ended with this status.
    Exited { pid: u32, status: u8 },
    /// The launcher ended it, because the selection was saved.
    Stopped,
    /// No launcher saw it end.
    Unseen,
}

/// Who makes a spool.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Maker {
    Launcher,
    /// The library, where it is used without a launcher.
    Library,
}

/// The open control file of a spool.
pub struct ControlFile {
    lock: LockAccess,
    words: SharedFile<WORDS_BYTES>,
}

/// How a process gets at the sealer's lock.
enum LockAccess {
    /// A process that may become the sealer keeps the file open.
    Open(File),
    /// The application keeps no file of ours open.
    ByPath(PathBuf),
}

impl ControlFile {
    /// Returns the contents of a new control file.
    pub(super) fn initial_bytes(maker: Maker) -> Vec<u8> {
        let mut words = [0; WORD_COUNT];
        words[Control::Version as usize] = VERSION;
        words[Control::HasLauncher as usize] = u64::from(maker == Maker::Launcher);
        words.into_iter().flat_map(u64::to_ne_bytes).collect()
    }

    /// Returns whether a control file, which need only be open for reading, tells of lost launches.
    pub(super) fn tells_of_losses(file: &File) -> bool {
        use Control::{Full, Lost, Panicked, Unjoined};
        let Ok(words) = load_words::<WORD_COUNT>(file) else {
            return false;
        };
        let is_set = |word: Control| words[word as usize] != 0;
        [Full, Lost, Panicked, Unjoined].into_iter().any(is_set)
    }

    /// Maps a control file that is open for reading and writing.
    pub(super) fn map(file: File) -> io::Result<ControlFile> {
        let words = SharedFile::map(&file)?;
        let lock = LockAccess::Open(file);
        Ok(ControlFile { lock, words })
    }

    /// Maps the control file at an absolute path, for a process of the application.
    pub(super) fn map_in_application(path: PathBuf) -> io::Result<ControlFile> {
        let words = os::with_own_descriptors(|| {
            SharedFile::map(&File::options().read(true).write(true).open(&path)?)
        })?;
        let lock = LockAccess::ByPath(path);
        Ok(ControlFile { lock, words })
    }

    /// Returns whether the spool is of the version that this code reads and writes.
    pub(super) fn is_of_this_release(&self) -> bool {
        self.get(Control::Version) == VERSION
    }

    /// Returns a word itself, which every process of the capture shares.
    #[inline]
    pub fn word(&self, word: Control) -> &AtomicU64 {
        self.words.word(word as usize)
    }

    /// Returns the value of a word.
    #[inline]
    pub fn get(&self, word: Control) -> u64 {
        self.word(word).load(Relaxed)
    }

    /// Replaces the value of a word.
    pub fn set(&self, word: Control, value: u64) {
        self.word(word).store(value, Relaxed);
    }

    /// Adds to a word, and returns the value that it had before.
    pub fn add(&self, word: Control, amount: u64) -> u64 {
        self.word(word).fetch_add(amount, Relaxed)
    }

    /// Records that this process is the launcher, and has started this child.
    pub fn set_child(&self, pid: u32) {
        self.set(Control::Launcher, std::process::id().into());
        self.set(Control::Child, pid.into());
    }

    /// Returns the process id of the launcher's child, if there is a launcher.
    pub fn child(&self) -> Option<u32> {
        Some(self.get(Control::Child) as u32).filter(|&pid| pid != 0)
    }

    /// Records, from inside the application, if the launcher has died and its child has not. That
    /// tells a kill of the launcher alone from a kill of the whole job.
    pub fn note_if_child_runs_on(&self) {
        let launcher = self.get(Control::Launcher) as u32;
        if let Some(child) = self.child()
            && !liveness::process_exists(launcher)
            && liveness::process_exists(child)
        {
            self.set(Control::ChildRanOn, 1);
        }
    }

    /// Records how the application ended, for whoever finishes the sealing.
    pub fn set_ending(&self, ending: Ending) {
        match ending {
            Ending::Exited { pid, status } => {
                self.set(Control::ExitStatus, status.into());
                self.set(Control::EndedChild, pid.into());
            }
            Ending::Stopped => self.set(Control::Stopped, 1),
            Ending::Unseen => {}
        }
    }

    /// Returns how the application ended.
    pub fn ending(&self) -> Ending {
        if self.get(Control::Stopped) != 0 {
            return Ending::Stopped;
        }
        match self.get(Control::EndedChild) {
            0 => Ending::Unseen,
            pid => Ending::Exited {
                pid: pid as u32,
                status: self.get(Control::ExitStatus) as u8,
            },
        }
    }

    /// Returns whether another process is sealing the spool.
    pub fn has_sealer(&self) -> bool {
        match &self.lock {
            LockAccess::Open(file) => liveness::is_held(file),
            LockAccess::ByPath(path) => liveness::is_held_at(path),
        }
    }

    /// Makes this process the spool's one sealer, unless it has one, and returns whether it did.
    pub fn become_sealer(&self) -> bool {
        matches!(&self.lock, LockAccess::Open(file) if liveness::try_hold(file))
    }
}
