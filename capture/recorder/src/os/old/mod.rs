//! What the executable needs from the operating system.

#[allow(unsafe_code)]
mod signals;

use rustix::fs::{FlockOperation, StatVfsMountFlags};
use rustix::process::{Flock, FlockType, Pid, Signal};
use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

pub use signals::*;
pub use std::os::unix::fs::{FileExt, symlink};

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status
        .code()
        .or(status.signal().map(|signal| 128 + signal))
        .unwrap_or(1) as u8
}

pub fn describe_exit(status: ExitStatus) -> String {
    match status.signal() {
        Some(signal) => format!(
            "was killed by {}",
            signal_hook::low_level::signal_name(signal).unwrap_or("a signal")
        ),
        None => format!("exited with status {}", exit_code(status)),
    }
}

/// A kernel that hangs must not outlive the command that ran it.
pub fn end_with_parent() {
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
    let none = rustix::process::Rlimit {
        current: Some(0),
        ..rustix::process::getrlimit(rustix::process::Resource::Core)
    };
    let _ = rustix::process::setrlimit(rustix::process::Resource::Core, none);
}

/// Lets the application have the processor first. Threads started later inherit this.
pub fn lower_priority() {
    let _ = rustix::process::nice(19);
}

/// The lock lasts until this process closes any handle on the file.
pub fn try_lock(file: &File) -> bool {
    rustix::fs::fcntl_lock(file, FlockOperation::NonBlockingLockExclusive).is_ok()
}

/// The other process that holds a lock on the file; 0 if it is on another machine, or cannot be told.
pub fn lock_holder(file: &File) -> Option<u32> {
    let ask = |start| {
        rustix::process::fcntl_getlk(
            file,
            &Flock {
                start,
                length: 1,
                ..FlockType::WriteLock.into()
            },
        )
    };
    let lock = [0, 1].into_iter().find_map(|byte| ask(byte).ok()?)?;
    Some(Pid::as_raw(lock.pid).max(0) as u32)
}

/// The processes that were started with this variable, and not before us.
pub fn processes_with(name: &str, value: &Path) -> Vec<u32> {
    let wanted = [name.as_bytes(), b"=", value.as_os_str().as_encoded_bytes()].concat();
    let has_it = |pid: &u32| {
        std::fs::read(format!("/proc/{pid}/environ"))
            .is_ok_and(|all| all.split(|&byte| byte == 0).any(|it| it == wanted))
    };
    // Asked first: the environment of a process that is stuck in a driver may never be read.
    let start = |pid: u32| -> Option<u64> {
        std::fs::read_to_string(format!("/proc/{pid}/stat"))
            .ok()?
            .rsplit(')')
            .next()?
            .split_whitespace()
            .nth(19)?
            .parse()
            .ok()
    };
    let (own, own_start) = (std::process::id(), start(std::process::id()));
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| pid != own && start(pid) >= own_start)
        .filter(has_it)
        .collect()
}

pub fn free_space(path: &Path) -> Option<u64> {
    rustix::fs::statvfs(path)
        .ok()
        .map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// A new folder from which code can be loaded, and in which no other user can put or swap a file.
pub fn private_folder() -> io::Result<tempfile::TempDir> {
    let me = rustix::process::geteuid().as_raw();
    let is_safe = |folder: &Path| {
        const STICKY: u32 = 0o1000;
        folder.metadata().is_ok_and(|it| {
            [0, me].contains(&it.uid()) && (it.mode() & 0o022 == 0 || it.mode() & STICKY != 0)
        })
    };
    let named = ["XDG_RUNTIME_DIR", "HOME"]
        .into_iter()
        .filter_map(std::env::var_os)
        .map(PathBuf::from);
    let candidates = [std::env::temp_dir(), "/tmp".into()]
        .into_iter()
        .chain(named)
        .chain(["/dev/shm".into()]);
    let mut usable = candidates
        .filter_map(|folder| folder.canonicalize().ok())
        .filter(|folder| {
            // Search paths have no way to escape these.
            let fits_a_path_list = !folder.to_string_lossy().contains([':', ';', ' ', '$']);
            let runs_code = rustix::fs::statvfs(folder)
                .is_ok_and(|disk| !disk.f_flag.contains(StatVfsMountFlags::NOEXEC));
            fits_a_path_list && runs_code && folder.ancestors().all(is_safe)
        });
    let mut builder = tempfile::Builder::new();
    builder
        .prefix("clreplay-")
        .permissions(PermissionsExt::from_mode(0o700));
    let made = usable.find_map(|folder| builder.tempdir_in(folder).ok());
    made.ok_or_else(|| {
        io::Error::other(
            "no temporary folder is both private and able to hold programs; set TMPDIR",
        )
    })
}

/// The file of a library that this process has loaded.
pub fn loaded_library(name: &str) -> Option<PathBuf> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let mut files = maps
        .lines()
        .filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
    files
        .find(|file| {
            file.file_name()
                .is_some_and(|file| file.to_string_lossy().starts_with(name))
        })
        .map(Into::into)
}
