//! Liveness locks, as `fcntl` has them.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::LazyLock;

/// Takes an open-file-description (OFD) lock that belongs to a mapping alone.
///
/// Such a lock lasts while anything refers to the open file description. Here only a mapping
/// does, which the application cannot close, and which a child of `fork` does not get.
///
/// The system does not tell who holds such a lock, but it tells the range. So the range starts at
/// our process id, and its length says where that id is valid.
pub fn lock_for_life(path: &Path) {
    let Ok(file) = File::options().read(true).write(true).open(path) else {
        return;
    };
    let lock = libc::flock {
        l_start: std::process::id().into(),
        l_len: scope_of_pids(),
        ..whole_file_lock()
    };
    set_lock(&file, libc::F_OFD_SETLK, &lock);
    if let Some(page) = map_for_life(&file) {
        // SAFETY: the page is ours, and is never touched or unmapped.
        unsafe { libc::madvise(page, 1, libc::MADV_DONTFORK) };
    }
}

/// Takes a lock of the same kind that others may have too, and that a child of `fork` keeps.
pub fn share_for_life(path: &Path) {
    let Ok(file) = File::open(path) else {
        return;
    };
    let lock = libc::flock {
        l_type: libc::F_RDLCK as _,
        ..whole_file_lock()
    };
    set_lock(&file, libc::F_OFD_SETLK, &lock);
    map_for_life(&file);
}

/// Maps a page that only serves to keep the file open, and returns it.
fn map_for_life(file: &File) -> Option<*mut libc::c_void> {
    // SAFETY: a new mapping at an address of the system's choosing disturbs nothing.
    let page = unsafe {
        libc::mmap(
            std::ptr::null_mut(),
            1,
            libc::PROT_NONE,
            libc::MAP_SHARED,
            file.as_raw_fd(),
            0,
        )
    };
    (page != libc::MAP_FAILED).then_some(page)
}

/// Returns a positive number that differs between machines, and between containers on one.
pub(super) fn scope_of_pids() -> libc::off_t {
    /// With this many bits dropped, any process id can be added without an overflow.
    const DROPPED_BITS: u32 = 2;

    let mut description = fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    description.extend(namespace.as_os_str().as_encoded_bytes());
    let hash = twox_hash::XxHash3_128::oneshot(&description) as u64;
    (hash >> DROPPED_BITS) as libc::off_t + 1
}

/// Takes a POSIX lock on the whole file, without waiting.
pub fn try_lock(file: &File) -> bool {
    set_lock(file, libc::F_SETLK, &whole_file_lock())
}

/// Returns whether any part of the file is locked against us.
pub fn is_locked(file: &File) -> bool {
    conflicting_lock(file).is_some()
}

/// Returns `None` unless a process holds the file's lock for life, and else that process's id, if
/// it is valid here.
pub fn lock_holder(file: &File) -> Option<Option<u32>> {
    static OWN_SCOPE: LazyLock<libc::off_t> = LazyLock::new(scope_of_pids);
    let lock = conflicting_lock(file)?;
    let pid = u32::try_from(lock.l_start).ok();
    Some(pid.filter(|_| lock.l_len == *OWN_SCOPE))
}

/// Returns whether a process of this id exists, even one that we may not signal.
pub fn process_exists(pid: u32) -> bool {
    Path::new(&format!("/proc/{pid}")).exists()
}

fn whole_file_lock() -> libc::flock {
    // SAFETY: `flock` is plain data. A start and a length of zero mean the whole file.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = libc::F_WRLCK as _;
    lock
}

/// Runs `F_SETLK` or `F_OFD_SETLK`, and returns whether the lock was taken.
fn set_lock(file: &File, command: libc::c_int, lock: &libc::flock) -> bool {
    // SAFETY: both commands only read the structure, which outlives the call.
    unsafe { libc::fcntl(file.as_raw_fd(), command, lock) == 0 }
}

/// Returns a lock that would keep us from locking the whole file.
fn conflicting_lock(file: &File) -> Option<libc::flock> {
    let mut found = whole_file_lock();
    // SAFETY: the structure outlives the call.
    let status = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETLK, &mut found) };
    let is_free = i32::from(found.l_type) == libc::F_UNLCK;
    (status == 0 && !is_free).then_some(found)
}
