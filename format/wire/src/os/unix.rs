//! The Unix side of [`os`](super): `fcntl` locks, descriptors and resource limits.
//!
//! The lock that survives closed descriptors needs Linux.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;

/// The byte that carries a POSIX lock, which tells others the holder's process id.
const POSIX_LOCK_BYTE: libc::off_t = 0;
/// The byte that carries an open-file-description (OFD) lock, which tells them no id.
const OFD_LOCK_BYTE: libc::off_t = 1;
/// The lowest descriptor for our long-lived files. It is below the usual limit of 1024.
const FIRST_HIGH_DESCRIPTOR: libc::c_int = 700;

/// Moves a long-lived file away from the low descriptors, which applications close and reuse as
/// they please. If that cannot be done, the file is returned as it is.
pub fn out_of_the_way(file: File) -> File {
    // SAFETY: duplicating an open descriptor has no precondition.
    let high = unsafe {
        libc::fcntl(
            file.as_raw_fd(),
            libc::F_DUPFD_CLOEXEC,
            FIRST_HIGH_DESCRIPTOR,
        )
    };
    if high == -1 {
        return file;
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    unsafe { File::from_raw_fd(high) }
}

/// Fails if this process may not have a file of `size` bytes (`ulimit -f`). Ask before writing
/// from inside an application, because the write itself would kill it with a signal.
pub fn may_write(size: u64) -> io::Result<()> {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: 0,
    };
    // SAFETY: the structure outlives the call.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    if size > limit.rlim_cur {
        return Err(io::Error::from_raw_os_error(libc::EFBIG));
    }
    Ok(())
}

/// Returns whether a file could not be opened only because this process has too many open.
pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::EMFILE)
}

/// Fills `bytes` from the file at `offset`.
pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

/// Writes all of `bytes` to the file at `offset`.
pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Extends the file to `size` bytes, and has the disk set the space aside.
pub(super) fn reserve(file: &File, size: u64) -> io::Result<()> {
    // SAFETY: the descriptor is open.
    match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, size as libc::off_t) } {
        0 => Ok(()),
        errno => Err(io::Error::from_raw_os_error(errno)),
    }
}

/// Takes two locks, because neither kind is enough.
///
/// The POSIX lock tells others our id, but ends when the application closes any descriptor of the
/// file, as a scan of its folders would. The OFD lock outlasts that.
pub(super) fn lock_for_life(file: &File) {
    // This comes first: it closes a descriptor, which would end the POSIX lock.
    lock_through_mapping(file);
    set_lock(file, libc::F_SETLK, &byte_lock(POSIX_LOCK_BYTE));
}

/// Takes an OFD lock that belongs to a mapping alone.
///
/// Such a lock lasts while anything refers to the open file description. Here only a mapping
/// does, which the application cannot close, and which a child of `fork` does not get.
fn lock_through_mapping(file: &File) {
    // Opening the file again gives a description that `file` does not share.
    let path = format!("/proc/self/fd/{}", file.as_raw_fd());
    let Ok(reopened) = File::options().read(true).write(true).open(path) else {
        return;
    };
    set_lock(&reopened, libc::F_OFD_SETLK, &byte_lock(OFD_LOCK_BYTE));
    // SAFETY: a new mapping at an address of the system's choosing disturbs nothing.
    let page = unsafe {
        libc::mmap(
            std::ptr::null_mut(),
            1,
            libc::PROT_NONE,
            libc::MAP_SHARED,
            reopened.as_raw_fd(),
            0,
        )
    };
    if page != libc::MAP_FAILED {
        // SAFETY: the page is ours, and is never touched or unmapped.
        unsafe { libc::madvise(page, 1, libc::MADV_DONTFORK) };
    }
}

/// Takes a POSIX lock on the whole file, without waiting.
pub(super) fn try_lock(file: &File) -> bool {
    set_lock(file, libc::F_SETLK, &whole_file_lock())
}

/// Returns whether any part of the file is locked against us.
pub(super) fn is_locked(file: &File) -> bool {
    conflicting_lock(file, whole_file_lock()).is_some()
}

/// Returns the process id in the file's lock, which is 0 or less where the system cannot tell it.
pub(super) fn lock_holder(file: &File) -> Option<i64> {
    let lock = [POSIX_LOCK_BYTE, OFD_LOCK_BYTE]
        .into_iter()
        .find_map(|byte| conflicting_lock(file, byte_lock(byte)))?;
    Some(lock.l_pid.into())
}

/// Returns whether a process of this id exists, even one that we may not signal.
pub(super) fn process_exists(pid: u32) -> bool {
    std::path::Path::new(&format!("/proc/{pid}")).exists()
}

fn whole_file_lock() -> libc::flock {
    // SAFETY: `flock` is plain data. A start and a length of zero mean the whole file.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = libc::F_WRLCK as _;
    lock
}

fn byte_lock(byte: libc::off_t) -> libc::flock {
    libc::flock {
        l_start: byte,
        l_len: 1,
        ..whole_file_lock()
    }
}

/// Runs `F_SETLK` or `F_OFD_SETLK`, and returns whether the lock was taken.
fn set_lock(file: &File, command: libc::c_int, lock: &libc::flock) -> bool {
    // SAFETY: both commands only read the structure, which outlives the call.
    unsafe { libc::fcntl(file.as_raw_fd(), command, lock) == 0 }
}

/// Returns a lock that would keep us from taking `wanted`.
fn conflicting_lock(file: &File, wanted: libc::flock) -> Option<libc::flock> {
    let mut found = wanted;
    // SAFETY: the structure outlives the call.
    let status = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETLK, &mut found) };
    let is_free = i32::from(found.l_type) == libc::F_UNLCK;
    (status == 0 && !is_free).then_some(found)
}
